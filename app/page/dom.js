// Elements from plain values. A string only ever becomes a text node, never markup.

import { cueOverflow } from "./overflow.js";

/** An element with these properties. Children may be nested lists; null and false are skipped. */
export function el(tag, { style, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style ?? {})) node.style.setProperty(name, value);
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((each) => (each ?? false) !== false));
  return node;
}

export const hint = (...text) => el("p", { className: "hint" }, text);

export const warning = (text, ...more) =>
  el("div", { className: "refusal", role: "alert" }, el("p", {}, text), more);

export const panel = (title, ...content) => el("section", {}, el("h2", {}, title), content);

export const fold = (title, content, open = false) =>
  el("details", { open }, el("summary", {}, title), content);

export const cards = (list) => el("dl", { className: "cards" }, list);

/** A figure in large type, with remarks under it. A `value` of null is shown as undefined. */
export function card(name, value, ...remarks) {
  return el(
    "div",
    {},
    el("dt", {}, name),
    el("dd", { className: value === null ? "value none" : "value" }, value ?? "undefined"),
    remarks.filter(Boolean).map((remark) => el("dd", { className: "hint" }, remark)),
  );
}

/** A box that scrolls when its content is large, also by keyboard. */
function scroller(name, content) {
  const box = el("div", { className: "scroll", tabIndex: 0, role: "region", ariaLabel: name });
  const cue = el("button", { type: "button", ariaLabel: "More columns", hidden: true }, "›");
  cueOverflow(fill(box, content), cue);
  return el("div", { className: "scroller" }, box, cue);
}

/** A table whose rows each begin with their heading. A cell is its content, or a whole `td`. */
export function table(name, headings, rows, footer = []) {
  const cell = (content) =>
    content instanceof HTMLTableCellElement ? content : el("td", {}, content);
  const heading = (scope, text) => el("th", { scope }, el("div", {}, text));
  const row = ([first, ...cells]) => el("tr", {}, heading("row", first), cells.map(cell));
  const head = el(
    "tr",
    {},
    headings.map((text) => heading("col", text)),
  );
  const parts = [
    el("thead", {}, head),
    el("tbody", {}, rows.map(row)),
    el("tfoot", {}, footer.map(row)),
  ];
  return scroller(name, el("table", { ariaLabel: name }, parts));
}

export const field = (label, control, help) =>
  el(
    "div",
    { className: "field" },
    el("label", {}, el("span", {}, label), control),
    help && hint(help),
  );

/** A menu of `[value, text]` pairs. `onChoice` gets the value itself, whatever its type. */
export function menu(choices, chosen, onChoice) {
  const options = choices.map(([value, text]) =>
    el("option", { value: value ?? "", selected: value === chosen }, text),
  );
  return el(
    "select",
    { onchange: ({ target }) => onChoice?.(choices[target.selectedIndex][0]) },
    options,
  );
}

export const checkbox = (label, checked, onChoice) =>
  el(
    "label",
    { className: "check" },
    el("input", { type: "checkbox", checked, onchange: ({ target }) => onChoice(target.checked) }),
    label,
  );

/** A form that calls `onSubmit` and never navigates. */
export function form(onSubmit, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return el("form", { onsubmit }, content);
}

export function command(text) {
  const copy = el("button", { type: "button" }, "Copy");
  copy.onclick = async () => {
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
  };
  // Browsers offer the clipboard only on localhost and over HTTPS.
  return el(
    "div",
    { className: "command" },
    el("pre", { tabIndex: 0 }, text),
    navigator.clipboard && copy,
  );
}
