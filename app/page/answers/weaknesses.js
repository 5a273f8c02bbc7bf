// An answer of `weak_segments`: the kinds of row on which the model does worse.

import { el, hint, table } from "../dom.js";
import * as format from "../format.js";
import { noteList } from "./notes.js";

const SEARCH_NOTES = [
  "worse_overall",
  "one_row_rules",
  "restates_outcome",
  "dates_as_text",
  "some_pairs",
];
const NONE = "No such segment was found. One that is small or mild takes more rows to find.";
const ORDER =
  "The most harmful comes first. Each was confirmed on rows that the search did not see, " +
  "and they may overlap.";

export function weakSegments(answer) {
  const { segments, features, n_samples, notes } = answer;
  const searched = `${format.rows(n_samples)} were searched by ${format.columnNames(features)}.`;
  const listed = "baseline" in answer ? againstBaseline : againstRest;
  return [
    segments.length > 0 ? listed(answer) : el("p", {}, NONE),
    noteList(notes.filter(({ code }) => SEARCH_NOTES.includes(code))),
    hint(segments.length > 0 && `${ORDER} `, searched),
  ];
}

const strong = (value) => el("strong", {}, format.number(value));

function againstRest({ metric, segments }) {
  const rows = segments.map((segment) => [
    segment.description,
    strong(segment.value),
    format.number(segment.rest),
    format.interval(segment),
    format.count(segment.n_samples),
  ]);
  const headings = ["Rows where", format.title(metric), "Other rows", "Segment’s interval", "Rows"];
  return table("Weak segments", headings, rows);
}

function againstBaseline({ metric, segments }) {
  const rows = segments.map((segment) => [
    segment.description,
    strong(segment.value),
    format.number(segment.baseline),
    format.number(segment.difference),
    format.interval(segment),
    format.count(segment.n_samples),
  ]);
  const headings = [format.title(metric), "Baseline", "Difference", "Interval", "Rows"];
  return table("Where the baseline does better", ["Rows where", ...headings], rows);
}
