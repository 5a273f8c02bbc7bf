// The labelled rows that the model got most wrong.

import { hint, table } from "../dom.js";
import * as format from "../format.js";
import { valueIn } from "./selection.js";

const SHOWN = 10;

export async function worstRows(selection) {
  const rows = await selection.read("rows", { order: "worst", limit: SHOWN });
  if (!rows.length) return hint("There are no labelled rows in this period and segment.");
  const columns = columnsOf(selection.monitor, rows[0]);
  const headings = columns.map(([heading]) => heading);
  const cells = rows.map((row) => columns.map(([, cell]) => cell(row)));
  return [table("The worst rows", headings, cells), hint(order(selection.monitor))];
}

/** Pairs of a heading and the text of a row under it. */
function columnsOf({ task, labels, pos_label, segments, features }, example) {
  const outcome = task === "regression" ? format.number : (label) => String(format.key(label));
  const ownScore = ({ y_score, y_true }) => format.number(y_score[labels.indexOf(y_true)]);
  const score = Array.isArray(example.y_score)
    ? ["Score of the true class", ownScore]
    : [`Score of class ${pos_label}`, (row) => format.number(row.y_score)];
  return [
    ["Id", (row) => format.key(row.id)],
    ["True", (row) => outcome(row.y_true)],
    "y_pred" in example && ["Predicted", (row) => outcome(row.y_pred)],
    "y_score" in example && score,
    ["Time", (row) => format.time(row.timestamp)],
    ...[...segments, ...features].map((name) => [name, (row) => plain(valueIn(row, name))]),
  ].filter(Boolean);
}

/** A whole number may be a year or a code, so it gets no commas. */
const plain = (value) =>
  typeof value === "number" && !Number.isInteger(value)
    ? format.number(value)
    : String(format.key(value));

function order({ task, inputs }) {
  if (task === "regression") return "The largest absolute errors of the period.";
  if (inputs.includes("y_score")) return "The period’s lowest scores for the true class.";
  return "Rows of the period, wrong predictions first. With no scores, none is worse than another.";
}
