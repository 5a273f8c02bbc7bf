// The form's controls for each task.

import { el, field, fill, menu } from "../dom.js";
import { isLabel, isNumeric, isSegment } from "./columns.js";
import { columnMenu, columnPicker } from "./pickers.js";
import { usualPositive } from "./proposal.js";

const SCORES =
  "One column for the positive class, or one for each class: named after them, or else in" +
  " their sorted order.";
const BASELINE = "Another model’s scores for the same rows, to compare with.";
const SEGMENTS = "Each value, or combination of values, gets figures of its own.";
const FEATURES = "These are searched for the kinds of row on which the model does worse.";

/** A place whose children are laid out as its parent's own. */
export const slot = () => el("div", { className: "contents" });

/** The controls that depend on the chosen columns are drawn again when those change. */
export class Controls {
  constructor(choices, onColumns) {
    this.choices = choices;
    this.columns = choices.table.columns;
    this.numeric = this.columns.filter(isNumeric);
    this.dependents = [onColumns];
  }

  classification() {
    return [
      this.one("True classes", "y_true", this.columns),
      this.one("Predicted classes", "y_pred", this.columns, "From the scores"),
      this.several("Scores", "y_score", this.numeric, SCORES),
      this.dependent(() => positiveClass(this.choices)),
      this.one("Baseline’s classes", "baseline_pred", this.columns.filter(isLabel), "None"),
      this.several("Baseline’s scores", "baseline_score", this.numeric, BASELINE),
      this.segments(),
      this.features(),
      this.weights(),
    ];
  }

  regression() {
    return [
      this.one("True values", "y_true", this.columns),
      this.one("Predictions", "y_pred", this.columns),
      this.one("Baseline’s predictions", "baseline_pred", this.numeric, "None"),
      this.segments(),
      this.features(),
      this.weights(),
    ];
  }

  clustering() {
    return [
      this.one("Clusters", "labels_pred", this.columns),
      this.several("Coordinates", "X", this.numeric),
      this.one("True classes", "labels_true", this.columns, "None"),
      this.segments(),
    ];
  }

  further() {
    const { task } = this.choices;
    const keys = this.columns.filter(isLabel);
    return [
      task === "classification" && threshold(this.choices),
      task !== "clustering" &&
        this.one("Rows from one user or patient share", "resample_by", keys, "Nothing"),
    ];
  }

  segments = () => this.several("Segments", "group_by", this.columns.filter(isSegment), SEGMENTS);

  weights = () => this.one("Weights", "sample_weight", this.numeric, "None");

  features = () =>
    this.dependent(() =>
      columnPicker({
        label: "Look for weaknesses in",
        columns: this.choices.spareColumns,
        chosen: this.choices.features,
        onChoice: (names) => (this.choices.features = names),
        help: this.choices.spareColumns.length > 0 ? FEATURES : "The file has no other columns.",
      }),
    );

  one = (label, name, columns, none) => columnMenu({ label, columns, none, ...this.binding(name) });

  several = (label, name, columns, help) =>
    columnPicker({ label, columns, help, ...this.binding(name) });

  binding(name) {
    const onChoice = (names) => {
      this.choices.choose(name, names);
      for (const draw of this.dependents) draw();
    };
    return { chosen: this.choices.fields[name], onChoice };
  }

  dependent(build) {
    const place = slot();
    this.dependents.push(() => fill(place, build()));
    return fill(place, build());
  }
}

/** One column of scores means nothing without its class, so then the user has to have one. */
function positiveClass(choices) {
  const { truth, positive } = choices;
  const scores = choices.columnsOf("y_score");
  const required = scores.length === 1 && scores[0].kind !== "list";
  const none = required ? "Choose…" : "None: average them";
  const labels = new Set(truth ? [usualPositive(truth), ...truth.examples] : [null]);
  const check = el("span", {}, "Proposed: please check it.");
  check.hidden = !choices.isPositiveProposed || positive === null;
  const control = menu(
    [...labels].map((label) => [label, String(label ?? none)]),
    positive,
    (label) => {
      choices.positive = label;
      check.hidden = true;
    },
  );
  control.required = required;
  return field("Positive class", control, check);
}

function threshold(choices) {
  const control = el("input", {
    type: "number",
    step: "any",
    placeholder: "0.5",
    value: choices.threshold ?? "",
    oninput: () => (choices.threshold = control.value || null),
  });
  return field("Threshold", control, "A score of this or more predicts the positive class.");
}
