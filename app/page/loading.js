// What stands in a place while its request runs, and after the request has failed.

import { Refusal } from "./api.js";
import { el, fill, hint, warning } from "./dom.js";

const running = new WeakMap();

export const progressBar = () => el("progress", { ariaLabel: "Progress" });

/**
 * Shows progress in `place`, and then what `build` returns or why it was refused. `build` gets
 * the options for `send`. A later call for the same place cancels this one, which gives false.
 */
export async function load(place, build) {
  running.get(place)?.abort();
  running.set(place, new AbortController());
  const { signal } = running.get(place);
  const bar = progressBar();
  const text = el("span", {}, "Working…");
  const onProgress = (share) => {
    text.textContent = share < 1 ? `Uploading: ${Math.floor(100 * share)}%` : "Working…";
    if (share < 1) bar.value = share;
    else bar.removeAttribute("value");
  };
  fill(place, el("div", { className: "row hint", role: "status" }, bar, text));
  const content = await build({ signal, onProgress }).catch(explain);
  if (!signal.aborted) fill(place, content);
  return !signal.aborted;
}

/** Any error but a refusal is a fault of the page, so it goes to the console too. */
export function explain(error) {
  if (!(error instanceof Refusal)) reportError(error);
  const others = error.others?.map((each) => hint(each));
  return warning(error.message, others);
}
