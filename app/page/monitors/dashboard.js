// One monitor's panels. They load one after another, so a viewer takes one turn of the service.

import { rewordedRefusal } from "../answers/wording.js";
import { el, fill, hint, panel, warning } from "../dom.js";
import * as format from "../format.js";
import { progressBar } from "../loading.js";
import { affectsOnlyItself } from "./access.js";
import { reload } from "./address.js";
import { drift } from "./drift.js";
import { health } from "./health/banner.js";
import { runChecks } from "./health/checks.js";
import { mainMenus, showMenus } from "./menus.js";
import { comparison, modelMenus } from "./models.js";
import { timeline } from "./timeline.js";
import { worstRows } from "./worst-rows.js";

export const retryButton = () => el("button", { onclick: reload }, "Try again");

const slot = () => el("div", { className: "slot" });
const menuRow = () => el("div", { className: "fields narrow" });

/** It outlives a change of the menus: old figures stay, dimmed, until the new ones have come. */
export class Dashboard {
  #status = el("span", { className: "hint", role: "status" });
  #menus = menuRow();
  #modelMenus = menuRow();
  #slots = { health: slot(), timeline: slot(), models: slot(), drift: slot(), worst: slot() };
  #models = panel("Models side by side", this.#modelMenus, this.#slots.models);

  constructor(name) {
    const refresh = el("button", { onclick: reload }, "Refresh");
    const title = el("h2", {}, name);
    const heading = el("div", { className: "row heading" }, title, this.#status, refresh);
    this.name = name;
    this.element = el(
      "div",
      {},
      el("section", {}, heading, this.#menus, this.#slots.health),
      el("section", { ariaLabel: "Over time" }, this.#slots.timeline),
      this.#models,
      panel("Drift by column", this.#slots.drift),
      panel("The worst rows", this.#slots.worst),
    );
    this.markLoading();
  }

  markLoading() {
    fill(this.#status, progressBar());
    for (const each of Object.values(this.#slots)) each.ariaBusy = "true";
  }

  markOutdated() {
    if (this.#status.querySelector("strong")) return;
    this.#status.append(". ", el("strong", {}, "The monitor has changed since."));
  }

  async show(selection, signal) {
    const load = async (place, build) => {
      const content = await build(selection).catch(refusal);
      signal.throwIfAborted();
      fill(place, content);
      place.ariaBusy = null;
    };
    showMenus(this.#menus, mainMenus(selection));
    showMenus(this.#modelMenus, modelMenus(selection));
    this.#models.hidden = selection.models.length < 2;

    const checks = await runChecks(selection);
    await load(this.#slots.health, async () => health(selection, checks));
    await load(this.#slots.timeline, () => timeline(selection, checks));
    if (!this.#models.hidden) await load(this.#slots.models, comparison);
    await load(this.#slots.drift, drift);
    await load(this.#slots.worst, worstRows);
    fill(this.#status, `As of ${format.time(selection.now)}`);
  }
}

/** One panel's refusal leaves the others standing. */
function refusal(error) {
  if (!affectsOnlyItself(error)) throw error;
  const isTooMuch = error.status === 413;
  const remedy = isTooMuch && hint("Choose a shorter period, a longer window or fewer lines.");
  return [warning(rewordedRefusal(error.message)), remedy || retryButton()];
}
