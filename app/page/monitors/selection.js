// What the address selects of a monitor, with the usual choice wherever it makes none.

import { catalog } from "../api.js";
import * as format from "../format.js";
import { read } from "./access.js";
import { fittingStep, periodsOf, rangeOf, STEPS, usualPeriod } from "./periods.js";

export const FILTER = "segment.";
const MOST_LINES_UNASKED = 20;

/** Asks what there is to choose from. Its requests, and the selection's, end with `signal`. */
export async function select(monitor, choices, signal) {
  const ask = (steps, query) => read([monitor.name, ...steps], query, signal);
  const entries = await catalog();
  const metrics = (await ask(["metrics"])).map((name) => entries.get(name));
  const values = new Map();
  for (const segment of monitor.segments) values.set(segment, await ask(["segments", segment]));
  return new Selection({ monitor, choices, metrics, values, ask });
}

class Selection {
  now = Date.now();

  constructor({ monitor, choices, metrics, values, ask }) {
    Object.assign(this, { monitor, choices, metrics, values, ask });
    this.metric = metrics.find(({ name }) => name === choices.get("metric")) ?? metrics[0];
    this.models = values.get(monitor.model_segment) ?? [];
    this.periods = periodsOf(monitor, this.now);
    this.period = this.chosen("period", this.periods.keys()) ?? usualPeriod(monitor, this.now);
    this.range = rangeOf(this.period, this.now);
    this.split = this.chosen("split", ["", ...monitor.segments]) ?? this.#usualSplit();
    // The segments that tell lines apart. Figures never mix models, so theirs is always one.
    this.groupBy = [...new Set([monitor.model_segment, this.split])].filter(Boolean);
    this.usualStep = fittingStep(monitor, this.range, this.#lineCount());
    this.step = this.chosen("window", STEPS.keys()) ?? this.usualStep;
    this.filters = Object.fromEntries(
      monitor.segments.map((segment) => [FILTER + segment, this.only(segment)]),
    );
  }

  /** The address's choice, if it is one of those offered. */
  chosen(key, offered) {
    return [...offered].find((each) => each === this.choices.get(key)) ?? null;
  }

  only(segment) {
    return this.choices.get(FILTER + segment) || null;
  }

  /** A route's answer for the selected rows. `query` overrides their range and filters. */
  read(route, query) {
    return this.ask([route], { ...this.range, ...this.filters, ...query });
  }

  get canEstimate() {
    return this.monitor.task === "classification" && this.monitor.inputs.includes("y_score");
  }

  /** A metric's title, with the class or the average that the monitor's definition implies. */
  title(metric = this.metric) {
    const { pos_label, task } = this.monitor;
    const title = format.title(metric.name);
    if (task !== "classification" || !metric.options.includes("average")) return title;
    return pos_label === null ? `${title} (macro average)` : `${title} (class ${pos_label})`;
  }

  #usualSplit() {
    const { model_segment, segments } = this.monitor;
    if (this.models.length > 1) return model_segment;
    const suits = (segment) =>
      segment !== model_segment && this.values.get(segment).length <= MOST_LINES_UNASKED;
    return segments.find(suits) ?? model_segment ?? "";
  }

  #lineCount() {
    return this.groupBy.reduce((n, segment) => n * (this.values.get(segment).length || 1), 1);
  }
}

/** A segment's value in a row of an answer, where its own name may be taken. */
export const valueIn = (row, segment) =>
  row[Object.hasOwn(row, FILTER + segment) ? FILTER + segment : segment];

/** What the page calls the rows that have this key. */
export const nameOf = (key, groupBy) =>
  groupBy.map((segment) => format.key(valueIn(key, segment))).join(" · ") || "All rows";
