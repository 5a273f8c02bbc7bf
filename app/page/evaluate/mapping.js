// The form in which the user confirms what the columns hold.

import { checkbox, el, field, fill, fold, form, menu } from "../dom.js";
import { Choices } from "./choices.js";
import { asMeant } from "./columns.js";
import { Controls, slot } from "./controls.js";
import { proposeTask } from "./proposal.js";

const TASKS = [
  ["classification", "Classification"],
  ["regression", "Regression"],
  ["clustering", "Clustering"],
];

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
  whole.oninput = onChange;
  return whole;
}

const checkboxes = (choices) =>
  choices.switches.map((each) => checkbox(each.label, each.isOn, (on) => choices.turn(each, on)));

function parseQuery(text) {
  const parameters = new URLSearchParams(text.trim());
  return Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)]));
}
