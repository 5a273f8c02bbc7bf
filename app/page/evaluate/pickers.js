// Controls that choose columns. Each gives `onChoice` a list of names.

import { checkbox, el, field, fold, hint, menu } from "../dom.js";
import * as format from "../format.js";
import { isAmount } from "./columns.js";

const MOST_NAMES_SHOWN = 5;
const MOST_VALUES_SHOWN = 5;

/** A menu, with a glimpse of the chosen column's values. Without `none`, a choice is required. */
export function columnMenu({ label, columns, chosen, onChoice, none }) {
  const values = el("span", { className: "glimpse" });
  const show = (name) => {
    const column = columns.find((each) => each.name === name);
    values.textContent = column ? glimpse(column) : "";
  };
  const choices = [[null, none ?? "Choose…"], ...columns.map(({ name }) => [name, name])];
  const control = menu(choices, chosen?.[0], (name) => {
    show(name);
    onChoice(name === null ? [] : [name]);
  });
  control.required = !none;
  show(chosen?.[0]);
  return field(label, control, values);
}

function glimpse(column) {
  const { examples, n_distinct, min, max } = column;
  if (isAmount(column) && min !== null && max !== null)
    return `${format.count(min)} to ${format.count(max)}`;
  const more = n_distinct - MOST_VALUES_SHOWN;
  const shown = examples.slice(0, MOST_VALUES_SHOWN).join(", ");
  return more > 0 ? `${format.count(n_distinct)} values: ${shown}…` : shown;
}

/** Checkboxes that fold away, so that hundreds of columns take one line and one stop of Tab. */
export function columnPicker({ label, columns, chosen, onChoice, help }) {
  const names = columns.map(({ name }) => name);
  const update = () => {
    const checked = names.filter((_, place) => boxes[place].control.checked);
    picker.firstChild.textContent = summary(checked);
    onChoice(checked);
  };
  const checkAll = (checked) => {
    for (const box of boxes) box.control.checked = checked;
    update();
  };
  const boxes = names.map((name) => checkbox(name, chosen.includes(name), update));
  const all =
    names.length > MOST_NAMES_SHOWN &&
    checkbox(el("em", {}, "All of them"), chosen.length === names.length, checkAll);
  const choices = el("div", { className: "choices" }, help && hint(help), all, boxes);
  const picker = fold(summary(chosen), choices);
  return el("fieldset", { className: "field" }, el("legend", {}, label), picker);
}

const summary = (names) =>
  names.length > MOST_NAMES_SHOWN ? `${names.length} columns` : names.join(", ") || "None";
