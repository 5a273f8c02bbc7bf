// The service's public API, and the same requests as curl commands.
//
// A request is `{path, query, file}`: a POST of the file, or a GET without one. A file that is not
// in UTF-8 comes with its `charset`.

import { el, fill, hint, warning } from "./dom.js";

const NO_ANSWER = "There was no answer. Check that the service is running.";
const FILE_CHANGED = "If the file has changed on disk, choose it again.";

class Refusal extends Error {
  constructor(status, problem, { file }) {
    const silence = file ? `${NO_ANSWER} ${FILE_CHANGED}` : NO_ANSWER;
    super(problem?.detail ?? (status ? `The answer had status ${status}.` : silence));
    this.status = status;
    this.options = problem?.options ?? [];
    const [first, ...others] = problem?.errors ?? [];
    this.field = first?.pointer.split("/")[1];
    this.others = others.map(({ pointer, detail }) => `${pointer}: ${detail}`);
  }
}

export async function send(request, { signal, onProgress, token } = {}) {
  if (signal?.aborted) throw new Refusal(0, null, request);
  const exchange = new XMLHttpRequest(); // unlike fetch, it reports how far an upload has got
  exchange.open(request.file ? "POST" : "GET", address(request));
  // The service tells a file's format from its bytes, which is surer than the browser's guess.
  if (request.file) exchange.setRequestHeader("Content-Type", contentType(request));
  if (token) exchange.setRequestHeader("Authorization", `Bearer ${token}`);
  exchange.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
  const abort = () => exchange.abort();
  signal?.addEventListener("abort", abort);
  await new Promise((resolve) =>
    Object.assign(exchange, { onloadend: resolve }).send(request.file),
  );
  signal?.removeEventListener("abort", abort);
  // A proxy's own errors are not JSON.
  const isJson = exchange.getResponseHeader("Content-Type")?.includes("json");
  const answer = isJson ? JSON.parse(exchange.responseText, keepLongIntegers) : null;
  if (exchange.status !== 200) throw new Refusal(exchange.status, answer, request);
  return answer;
}

const contentType = ({ charset }) =>
  `application/octet-stream${charset ? `; charset=${charset}` : ""}`;

/** As a JavaScript number, a label such as a 64-bit id would lose its last digits. */
const keepLongIntegers = (_key, value, context) =>
  typeof value === "number" &&
  Math.abs(value) > Number.MAX_SAFE_INTEGER &&
  /^-?\d+$/.test(context?.source)
    ? context.source
    : value;

let metrics;

/** Every metric's catalogue entry, by name. */
export async function catalog() {
  metrics ??= new Map((await send({ path: "v1/catalog" })).map((entry) => [entry.name, entry]));
  return metrics;
}

export function curl(request) {
  const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
  const header = request.charset ? ` -H ${quote(`Content-Type: ${contentType(request)}`)}` : "";
  return `curl --data-binary ${quote(`@./${request.file.name}`)}${header} \\\n  ${quote(address(request))}`;
}

const running = new WeakMap();

/**
 * Show progress in `place`, and then what `build` returns or why it was refused. `build` gets
 * the options for `send`. A later call for the same place cancels this one, which gives false.
 */
export async function load(place, build) {
  running.get(place)?.abort();
  const { signal } = running.set(place, new AbortController()).get(place);
  const [bar, text] = [el("progress", { ariaLabel: "Progress" }), el("span", {}, "Working…")];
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

export function explain(error) {
  if (!(error instanceof Refusal)) reportError(error);
  const others = error.others?.map((each) => hint(each));
  return warning(error.message, others);
}

/** An option that is null is left out. An empty list is sent, and means "no column". */
function address({ path, query = {} }) {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== null)
    .flatMap(([name, value]) => {
      const items = [value].flat().map(encodeURIComponent);
      // Commas separate a list, unless its items have commas of their own.
      const values = items.some((item) => item.includes("%2C")) ? items : [items.join(",")];
      return values.map((each) => `${encodeURIComponent(name)}=${each}`);
    });
  return new URL(pairs.length ? `${path}?${pairs.join("&")}` : path, document.baseURI).href;
}
