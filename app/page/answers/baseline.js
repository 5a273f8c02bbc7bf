// An answer of `compare`: the model beside its baseline, with the service's verdicts.

import { el, field, fill, fold, hint, menu, table } from "../dom.js";
import * as format from "../format.js";
import { noteList } from "./notes.js";
import { columnNames, headlines, intervalHeading, titleOf } from "./overview.js";
import { MOST_SEGMENTS_SHOWN, segmentName } from "./segments.js";

const VERDICTS = { better: "Better", worse: "Worse", inconclusive: "Can’t tell" };
export const CHANCE =
  "“Can’t tell” does not mean equal: the interval shows how far apart the two may be. " +
  "Among many verdicts, a few come by chance.";
/** The report's own notes have the rest. */
const isOwnNote = ({ code, message }) =>
  ["no_interval", "no_verdict", "undefined", "left_out"].includes(code) ||
  message.includes("baseline");

export function comparison(answer, query, catalog) {
  const { metrics, groups, n_samples, notes } = answer;
  const ours = columnNames(query.y_pred, query.y_score);
  const theirs = columnNames(query.baseline_pred, query.baseline_score);
  const headings = ["Verdict", "Model", "Baseline", "Difference", intervalHeading(query)];
  const rows = (names) =>
    names.map((name) => [titleOf(name, metrics[name]), ...comparisonCells(metrics[name])]);
  const main = headlines(answer);
  const others = Object.keys(metrics).filter((name) => !main.includes(name));
  return [
    el("p", {}, `The model ${ours} against the baseline ${theirs}, on ${format.rows(n_samples)}`),
    table("Against the baseline", ["Metric", ...headings], rows(main)),
    hint(CHANCE),
    others.length > 0 &&
      fold(`${others.length} more figures`, [
        table("More against the baseline", ["Metric", ...headings], rows(others)),
        noteList(notes.filter((note) => isOwnNote(note) && others.includes(note.metric))),
      ]),
    groups?.length > 0 && fold("In each segment", bySegment(answer, headings, catalog)),
    noteList(notes.filter((note) => isOwnNote(note) && !others.includes(note.metric))),
  ];
}

export const comparisonCells = (figure) => [
  el("span", { className: `verdict ${figure.verdict}` }, VERDICTS[figure.verdict]),
  format.number(figure.value),
  format.number(figure.baseline),
  (figure.difference > 0 ? "+" : "") + format.number(figure.difference),
  format.interval(figure),
];

/** The segment that lost most comes first. */
function bySegment(answer, headings, catalog) {
  const { groups, metrics } = answer;
  const place = el("div");
  const draw = (name) => {
    const metric = catalog.get(name);
    const change = ({ metrics: { [name]: figure } }) =>
      metric.direction === "zero" && figure.difference !== null
        ? Math.abs(figure.value) - Math.abs(figure.baseline)
        : figure.difference;
    const order = metric.direction === "zero" ? { direction: "lower" } : metric;
    const rows = format
      .worstFirst(groups, order, change)
      .slice(0, MOST_SEGMENTS_SHOWN)
      .map((group) => [segmentName(group.key), ...comparisonCells(group.metrics[name])]);
    fill(
      place,
      table("Segments against the baseline", ["Segment", ...headings], rows),
      groups.length > rows.length &&
        hint(`These are the worst ${rows.length} of ${format.count(groups.length)} segments.`),
    );
  };
  const [first] = headlines(answer);
  draw(first);
  const choices = Object.keys(metrics).map((name) => [name, format.title(name)]);
  return [
    el("div", { className: "fields" }, field("Compare by", menu(choices, first, draw))),
    place,
  ];
}
