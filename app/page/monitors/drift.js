// Drift over time: a strip for each column, with a mark for each window.

import { reworded } from "../answers/wording.js";
import { el, fold, hint } from "../dom.js";
import * as format from "../format.js";
import { timeSpan } from "./axes.js";
import { duration, spelledDuration, STEPS } from "./periods.js";
import { NO_ROWS } from "./selection.js";

const MOST_UNFOLDED = 10;
const STATES = { drifted: "drifted", steady: "no drift found", doubtful: "cannot tell" };

export const columnName = (row) =>
  "model" in row ? `${row.column} (${format.key(row.model)})` : row.column;

/** A note says that the test was not made, or could show little. */
function stateOf({ drifted, note }) {
  if (drifted) return "drifted";
  return note ? "doubtful" : "steady";
}

export async function drift(selection) {
  const rows = await selection.read("drift", { step: selection.step });
  if (!rows.length) return hint(NO_ROWS);
  const length = duration(selection.step);
  const times = rows.map((row) => Date.parse(row.time));
  const span = timeSpan(times, selection.now, length);
  const lastDrift = (own) => Date.parse(own.findLast((row) => row.drifted)?.time) || 0;
  const strips = [...Map.groupBy(rows, columnName)]
    .toSorted(([, a], [, b]) => lastDrift(b) - lastDrift(a))
    .map(([name, own]) => strip(name, own, span, length));
  const others = strips.slice(MOST_UNFOLDED);
  const ends = [times[0], span.end].map((end) => el("span", {}, format.time(end)));
  const keys = Object.entries(STATES).map(([className, text]) => el("li", { className }, text));
  return [
    stripList("Drift", strips.slice(0, MOST_UNFOLDED)),
    el("div", { className: "ends hint" }, ends),
    others.length > 0 && fold(`${others.length} more`, stripList("More drift", others)),
    el("ul", { className: "legend" }, keys),
    hint(about(selection)),
    notes(rows),
  ];
}

const stripList = (ariaLabel, strips) => el("ul", { className: "strips", ariaLabel }, strips);

function strip(name, rows, { min, max }, length) {
  const share = (time) => `${(100 * time) / (max - min)}%`;
  const mark = (row) =>
    el("span", {
      className: stateOf(row),
      title: details(row),
      style: { left: share(Date.parse(row.time) - length / 2 - min), width: share(length) },
    });
  return el(
    "li",
    {},
    el("span", { className: "name" }, name),
    el("div", { className: "strip" }, rows.map(mark)),
    el("span", { className: "hint" }, summary(rows)),
  );
}

function summary(rows) {
  const tested = rows.filter((row) => stateOf(row) !== "doubtful").length;
  const drifted = rows.filter((row) => row.drifted).length;
  if (!tested) return STATES.doubtful;
  return `drifted in ${drifted} of ${tested}${rows.at(-1).drifted ? ", the latest too" : ""}`;
}

function details(row) {
  const hasMeans = row.mean !== null && row.reference_mean !== null;
  return [
    `${format.time(row.time)}: ${STATES[stateOf(row)]}, ${format.rows(row.n_samples)}`,
    row.p_value !== null && `Stability index ${format.number(row.population_stability_index)}`,
    hasMeans && `Mean ${format.number(row.mean)}, against ${format.number(row.reference_mean)}`,
    row.missing_share > 0 && `${format.percent(row.missing_share)} missing`,
    row.note && reworded(row.note),
  ]
    .filter(Boolean)
    .join("\n");
}

function about({ monitor: { reference, window }, step }) {
  const range = reference
    ? `${format.time(reference.from)} to ${format.time(reference.to)}`
    : `the first ${spelledDuration(window)} of rows`;
  return (
    `Each mark holds ${STEPS.get(step).toLowerCase()} of rows against the reference, which is ` +
    `${range}. Point at one for its figures. Up to 1 window in 20 has a column flagged by ` +
    "chance, and drift need not harm the model."
  );
}

function notes(rows) {
  const doubtful = rows.filter((row) => stateOf(row) === "doubtful");
  const reasons = new Set(doubtful.map((row) => reworded(row.note)));
  return [...reasons].map((reason) => hint(`Cannot tell: ${reason}`));
}
