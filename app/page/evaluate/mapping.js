// The form in which the user confirms what the columns hold.

import { checkbox, el, field, fill, fold, form, menu } from "../dom.js";
import { Choices } from "./choices.js";
import { asMeant, isLabel, isNumeric, isSegment } from "./columns.js";
import { columnMenu, columnPicker } from "./pickers.js";
import { proposeTask, usualPositive } from "./proposal.js";

const TASKS = [
  ["classification", "Classification"],
  ["regression", "Regression"],
  ["clustering", "Clustering"],
];
const SCORES =
  "One column for the positive class, or one for each class: named after them, or else in" +
  " their sorted order.";
const BASELINE = "Another model’s scores for the same rows, to compare with.";
const SEGMENTS = "Each value, or combination of values, gets figures of its own.";
const FEATURES = "These are searched for the kinds of row on which the model does worse.";

/**
 * `onEvaluate` gets the choices, their query, and a function that amends the choices and evaluates
 * again. `onChange` says that an earlier report is out of date.
 */
export function mappingForm({ n_rows, columns }, { onEvaluate, onChange }) {
  // A query cannot pick a column that has no name.
  const table = { n_rows, columns: columns.filter(({ name }) => name !== "").map(asMeant) };
  const usual = slot();
  const further = slot();
  const switches = slot();
  const typed = el("input", { placeholder: "average=weighted", spellcheck: false });
  let choices = new Choices(table, proposeTask(table));

  function draw() {
    const drawSwitches = () => fill(switches, checkboxes(choices));
    const controls = new Controls(choices, drawSwitches);
    fill(usual, controls[choices.task]());
    fill(further, controls.further());
    drawSwitches();
  }

  function start(task) {
    choices = new Choices(table, task);
    draw();
  }

  function amend(change) {
    change(choices);
    draw();
    submit();
  }

  const submit = () => onEvaluate(choices, { ...choices.query, ...parseQuery(typed.value) }, amend);
  draw();
  const others = field("Options of the API, as a query string", typed);
  const whole = form(
    submit,
    el("div", { className: "fields" }, field("Task", menu(TASKS, choices.task, start)), usual),
    fold("More options", el("div", { className: "fields" }, further, others)),
    el("div", { className: "row" }, el("button", { className: "primary" }, "Evaluate"), switches),
  );
  return Object.assign(whole, { oninput: onChange });
}

const slot = () => el("div", { className: "contents" });

const checkboxes = (choices) =>
  choices.switches.map((each) => checkbox(each.label, each.isOn, (on) => choices.turn(each, on)));

function parseQuery(text) {
  const parameters = new URLSearchParams(text.trim());
  return Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)]));
}

/** The controls of each task. Those that depend on the chosen columns are drawn again with them. */
class Controls {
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
  return field("Positive class", Object.assign(control, { required }), check);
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
