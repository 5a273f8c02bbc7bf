// What the user has chosen for a table and a task, and the query that follows from it.

import { CONFIDENCE } from "../format.js";
import { ID, classesOf, isAmount, named } from "./columns.js";
import { propose, proposeFeatures, proposePositive } from "./proposal.js";

const LABEL_FIELDS = ["y_true", "y_pred", "baseline_pred"];
const MOST_SILHOUETTES = 20_000; // every pair of rows is measured
const MOST_NUMBERS_AS_SEGMENTS = 50;
const RANGES = 5;

/** A switch sets one `option` of the API to a `value`, and has a `label` in the user's words. */
export const DROP_MISSING = {
  label: "Drop rows with missing values",
  option: "missing",
  value: "drop",
};
const SAMPLE = {
  label: `Sample ${MOST_SILHOUETTES.toLocaleString("en-US")} rows for the silhouette`,
  option: "sample_size",
  value: MOST_SILHOUETTES,
};
const CUT = { label: `Cut numeric segments into ${RANGES} ranges`, option: "bins", value: RANGES };

export class Choices {
  threshold = null;
  #positive; // undefined until the user chooses
  #features;
  #switches = new Map([[DROP_MISSING.option, { ...DROP_MISSING, isOn: false }]]);

  constructor(table, task) {
    this.table = table;
    this.task = task;
    this.fields = propose(table, task);
    this.#features = new Set(proposeFeatures(table));
    this.#offerSwitches();
  }

  columnsOf(...fields) {
    const names = fields.flatMap((field) => this.fields[field] ?? []);
    return names.map((name) => this.table.columns.find((column) => column.name === name));
  }

  choose(field, names) {
    this.fields[field] = names;
    if (LABEL_FIELDS.includes(field)) this.#switches.delete("labels");
    if (field === "y_true" && !this.truth?.examples.includes(this.#positive))
      this.#positive = undefined;
    this.#offerSwitches();
  }

  get truth() {
    return this.columnsOf("y_true")[0]?.asWritten;
  }

  /** Every true and predicted class, or null if there are too many to know them all. */
  get classes() {
    return classesOf(this.columnsOf(...LABEL_FIELDS));
  }

  /** A choice stays, while a proposal follows the columns. */
  get positive() {
    if (!this.isPositiveProposed) return this.#positive;
    return this.truth ? proposePositive(this.truth, this.fields.y_score) : null;
  }

  set positive(label) {
    this.#positive = label;
  }

  get isPositiveProposed() {
    return this.#positive === undefined;
  }

  /** The columns that no field but the segments has taken. */
  get spareColumns() {
    const fields = Object.keys(this.fields).filter((field) => field !== "group_by");
    const taken = this.columnsOf(...fields);
    return this.table.columns.filter((each) => each.kind !== "list" && !taken.includes(each));
  }

  get features() {
    return this.spareColumns.map(({ name }) => name).filter((name) => this.#features.has(name));
  }

  set features(names) {
    this.#features = new Set(names);
  }

  get switches() {
    return [...this.#switches.values()];
  }

  turn(choice, isOn) {
    this.#switches.set(choice.option, { ...choice, isOn });
  }

  get query() {
    const on = this.switches.filter(({ isOn }) => isOn);
    const options = Object.fromEntries(on.map(({ option, value }) => [option, value]));
    const query = { ...this.fields, ...options };
    if (this.task === "clustering") return query;
    const common = { ...query, features: this.features, confidence: CONFIDENCE };
    if (this.task === "regression") return common;
    return { ...common, pos_label: this.positive, threshold: this.threshold };
  }

  #offerSwitches() {
    const { n_rows } = this.table;
    const needsRanges = (column) =>
      isAmount(column) && column.n_distinct > MOST_NUMBERS_AS_SEGMENTS && !named(ID)(column);
    this.#offer(SAMPLE, this.fields.X?.length > 0 && n_rows > MOST_SILHOUETTES);
    this.#offer(CUT, this.columnsOf("group_by").some(needsRanges));
  }

  #offer(choice, applies) {
    if (!applies) this.#switches.delete(choice.option);
    else if (!this.#switches.has(choice.option)) this.turn(choice, true);
  }
}
