// What the address selects of a monitor, with the usual choice wherever it makes none.

import { catalog } from "../api.js";
import * as format from "../format.js";
import { read } from "./access.js";
import { fittingStep, periodsOf, rangeOf, STEPS, usualPeriod } from "./periods.js";

export const FILTER = "segment.";
export const NO_ROWS = "There are no predictions in this period and segment.";
const FEW_VALUES = 20; // a segment with more is drawn and checked only if the user asks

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
    this.metric = this.#metricNamed(choices.get("metric")) ?? this.#usualMetric();
    this.models = values.get(monitor.model_segment) ?? [];
    this.periods = periodsOf(monitor, this.now);
    this.period = this.chosen("period", this.periods.keys()) ?? usualPeriod(monitor, this.now);
    this.range = rangeOf(this.period, this.now);
    this.split = this.chosen("split", ["", ...monitor.segments]) ?? this.#usualSplit();
    // The segments that tell lines apart. Figures never mix models, so theirs is always one.
    this.groupBy = [...new Set([monitor.model_segment, this.split])].filter(Boolean);
    this.usualStep = fittingStep(monitor, this.range, this.countGroups(this.groupBy));
    this.step = this.chosen("window", STEPS.keys()) ?? this.usualStep;
    this.filters = Object.fromEntries(
      monitor.segments.map((segment) => [FILTER + segment, this.filterOn(segment)]),
    );
  }

  /** The address's choice, if it is one of those offered. */
  chosen(key, offered) {
    return [...offered].find((each) => each === this.choices.get(key)) ?? null;
  }

  /** The one value of a segment that is shown, or null for all. */
  filterOn(segment) {
    return this.choices.get(FILTER + segment) || null;
  }

  /** A route's answer for the selected rows. `query` overrides their range and filters. */
  read(route, query) {
    return this.ask([route], { ...this.range, ...this.filters, ...query });
  }

  /** An estimate needs scores, and only stands in for labels that have not come. */
  get hasEstimates() {
    const { inputs, n_labelled, n_predictions } = this.monitor;
    return inputs.includes("y_score") && n_labelled < n_predictions;
  }

  /** A metric's title, with the class or the average that the monitor's definition implies. */
  title(metric = this.metric) {
    const { pos_label, task } = this.monitor;
    const title = format.title(metric.name);
    if (task !== "classification" || !metric.options.includes("average")) return title;
    return pos_label === null ? `${title} (macro average)` : `${title} (class ${pos_label})`;
  }

  /** The segments, but for the one that tells models apart. */
  get plainSegments() {
    return this.monitor.segments.filter((segment) => segment !== this.monitor.model_segment);
  }

  hasFewValues(segment) {
    return this.values.get(segment).length <= FEW_VALUES;
  }

  /** The most groups that these segments can make. */
  countGroups(segments) {
    return segments.reduce((n, segment) => n * (this.values.get(segment).length || 1), 1);
  }

  #metricNamed(name) {
    return this.metrics.find((metric) => metric.name === name);
  }

  /** Scores with no threshold may be logits, which predict no class and so have no accuracy. */
  #usualMetric() {
    const { inputs, threshold, labels } = this.monitor;
    const mayLackClasses = labels?.length === 2 && !inputs.includes("y_pred") && threshold === null;
    return (mayLackClasses && this.#metricNamed("roc_auc_score")) || this.metrics[0];
  }

  #usualSplit() {
    const { model_segment } = this.monitor;
    if (this.models.length > 1) return model_segment;
    return this.plainSegments.find((each) => this.hasFewValues(each)) ?? model_segment ?? "";
  }
}

/** A segment's value in a row of an answer, where its own name may be taken. */
export const valueIn = (row, segment) =>
  row[Object.hasOwn(row, FILTER + segment) ? FILTER + segment : segment];

/** A segment may have taken the name of this field too. */
export const isProvisional = (point) => point.is_provisional ?? point.provisional;

/** What the page calls the rows that have this key. */
export const nameOf = (key, groupBy) =>
  groupBy.map((segment) => format.key(valueIn(key, segment))).join(" · ") || "All rows";
