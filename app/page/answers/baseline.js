// An answer of `compare`: the model beside its baseline, with the service's verdicts.

import { el, fold, hint, table } from "../dom.js";
import * as format from "../format.js";
import { headlines, intervalHeading, titleOf, withMetricMenu } from "./metrics.js";
import { noteList } from "./notes.js";
import { MOST_SEGMENTS_SHOWN, segmentName } from "./segments.js";

const VERDICTS = { better: "Better", worse: "Worse", inconclusive: "Can’t tell" };
export const CHANCE =
  "“Can’t tell” does not mean equal: the interval shows how far apart the two may be. " +
  "Among many verdicts, a few come by chance.";

/** CHANCE says what this note does. */
export const isNews = ({ code }) => code !== "unadjusted";

/** `report` is the answer for the model alone, whose notes are shown elsewhere. */
export function comparison(answer, report, query, catalog) {
  const { metrics, groups, n_samples } = answer;
  const isInReport = ({ message, metric }) =>
    report.notes.some((note) => note.message === message && note.metric === metric);
  const notes = answer.notes.filter((note) => isNews(note) && !isInReport(note));
  const ours = format.columnNames(query.y_pred, query.y_score);
  const theirs = format.columnNames(query.baseline_pred, query.baseline_score);
  const headings = ["Verdict", "Model", "Baseline", "Difference", intervalHeading(query)];
  const rows = (names) =>
    names.map((name) => [titleOf(name, metrics[name]), ...comparisonCells(metrics[name])]);
  const segments = (name) => bySegment(answer, catalog.get(name), headings);
  const main = headlines(answer);
  const others = Object.keys(metrics).filter((name) => !main.includes(name));
  return [
    el("p", {}, `The model ${ours} against the baseline ${theirs}, on ${format.rows(n_samples)}`),
    table("Against the baseline", ["Metric", ...headings], rows(main)),
    hint(CHANCE),
    others.length > 0 &&
      fold(`${others.length} more figures`, [
        table("More against the baseline", ["Metric", ...headings], rows(others)),
        noteList(notes.filter((note) => others.includes(note.metric))),
      ]),
    groups?.length > 0 && fold("In each segment", withMetricMenu("Compare by", answer, segments)),
    noteList(notes.filter((note) => !others.includes(note.metric))),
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
function bySegment({ groups }, metric, headings) {
  const figureOf = (group) => group.metrics[metric.name];
  const isSigned = metric.direction === "zero";
  const change = (group) => {
    const { value, baseline, difference } = figureOf(group);
    return isSigned && difference !== null ? Math.abs(value) - Math.abs(baseline) : difference;
  };
  const rows = format
    .worstFirst(groups, isSigned ? { direction: "lower" } : metric, change)
    .slice(0, MOST_SEGMENTS_SHOWN)
    .map((group) => [segmentName(group.key), ...comparisonCells(figureOf(group))]);
  return [
    table("Segments against the baseline", ["Segment", ...headings], rows),
    groups.length > rows.length &&
      hint(`These are the worst ${rows.length} of ${format.count(groups.length)} segments.`),
  ];
}
