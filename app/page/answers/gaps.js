// How far apart the segments are in each metric, and whether chance could explain it.

import { el, fold, hint, table } from "../dom.js";
import * as format from "../format.js";
import { hasIntervals, headlines, titleOf } from "./metrics.js";
import { GAP_NOTES, noteList } from "./notes.js";

const MEANING =
  "The gap is the highest segment minus the lowest, and the ratio the lowest over the highest.";
const CHANCE =
  " A gap is real when its interval stays above 0, though among many a few do so by chance.";
const NO_INTERVALS = " Without intervals, chance may explain any of them.";
const FAIRNESS =
  " Equal selection rates are demographic parity, and equal recall and false positive rates " +
  "are equalised odds.";

/** `fairness` is a second answer, with the rates by which that is judged. */
export function gaps(report, fairness) {
  const metrics = { ...report.metrics, ...fairness?.metrics };
  const spreads = { ...report.across_groups, ...fairness?.across_groups };
  const main = [...new Set([...headlines(report), ...Object.keys(fairness?.metrics ?? {})])];
  const others = Object.keys(metrics).filter((name) => !main.includes(name));
  const notes = [...report.notes, ...(fairness?.notes ?? [])].filter(({ code }) =>
    GAP_NOTES.includes(code),
  );
  const columns = COLUMNS.filter((column) => hasIntervals(report) || !column.needsIntervals);
  const listed = (title, names) => [
    table(
      title,
      ["Metric", ...columns.map(({ heading }) => heading)],
      names.map((name) => [
        titleOf(name, metrics[name]),
        ...columns.map(({ cell }) => cell(spreads[name])),
      ]),
    ),
    noteList(notes.filter(({ code, metric }) => code !== "no_ratio" && names.includes(metric))),
  ];
  return [
    listed("Gaps", main),
    hint(MEANING, hasIntervals(report) ? CHANCE : NO_INTERVALS, fairness && FAIRNESS),
    others.length > 0 && fold(`${others.length} more gaps`, listed("More gaps", others)),
  ];
}

const COLUMNS = [
  { heading: "Gap", cell: ({ gap }) => el("strong", {}, format.number(gap)) },
  { heading: "Finding", cell: finding, needsIntervals: true },
  { heading: "Interval", cell: (s) => bounds(s.gap_lower, s.gap_upper), needsIntervals: true },
  { heading: "Lowest", cell: ({ min }) => format.number(min) },
  { heading: "Highest", cell: ({ max }) => format.number(max) },
  { heading: "Ratio", cell: ({ ratio }) => (ratio === null ? "" : format.number(ratio)) },
  { heading: "Interval", cell: (s) => bounds(s.ratio_lower, s.ratio_upper), needsIntervals: true },
];

function finding({ gap_lower }) {
  if (gap_lower === null) return el("span", { className: "verdict" }, "Can’t tell");
  return gap_lower > 0
    ? el("span", { className: "verdict worse" }, "Real")
    : el("span", { className: "verdict" }, "May be chance");
}

const bounds = (lower, upper) =>
  lower !== null && upper === null
    ? `${format.number(lower)} or more`
    : format.interval({ lower, upper });
