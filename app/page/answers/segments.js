// The groups of a report side by side, worst first.

import { extent } from "../arithmetic.js";
import { el, hint, table } from "../dom.js";
import * as format from "../format.js";
import { hasIntervals, headlines, withMetricMenu } from "./metrics.js";

export const MOST_SEGMENTS_SHOWN = 200;

export const segmentName = (key) => Object.values(key).map(format.key).join(" · ");

/** The table with a menu for the metric that orders it. The main figures stand beside that one. */
export const rankedSegments = (report, catalog) =>
  withMetricMenu("Order by", report, (name) => segments(report, catalog.get(name)));

function segments(report, metric) {
  const { groups, across_groups, metrics } = report;
  const { name } = metric;
  const end = metric.direction ? "worst" : "lowest";
  const others = headlines(report).filter((each) => each !== name);
  const shown = format
    .worstFirst(groups, metric, (group) => group.metrics[name].value)
    .slice(0, MOST_SEGMENTS_SHOWN);
  const bar = bars(
    shown.map((group) => group.metrics[name]),
    metrics[name].value,
  );
  const rows = shown.map((group) => {
    const figure = group.metrics[name];
    const cells = [
      el("strong", {}, format.number(figure.value)),
      format.interval(figure),
      bar(figure),
    ];
    const rest = others.map((each) => format.number(group.metrics[each].value));
    return [segmentName(group.key), ...cells, format.count(group.n_samples), ...rest];
  });
  const summary = (label, part) => {
    const [first, ...rest] = [name, ...others].map((each) =>
      format.number(across_groups[each][part]),
    );
    return [label, first, "", "", "", ...rest];
  };
  const headings = [
    Object.keys(groups[0].key).join(" · "),
    format.title(name),
    hasIntervals(report) ? "Interval" : "",
    "",
    "Rows",
    ...others.map(format.title),
  ];
  return [
    table("Segments", headings, rows, [summary("Mean", "mean"), summary("Std. dev.", "std")]),
    hint(
      "The upright line marks all rows together. The mean gives each segment the same weight.",
      groups.length > shown.length &&
        ` These are the ${end} ${shown.length} of ${format.count(groups.length)} segments.`,
    ),
  ];
}

/** Draws a figure as a dot in its interval, on a scale that all of them share. */
function bars(figures, overall) {
  const ends = [
    overall,
    ...figures.flatMap(({ value, lower, upper }) => [value, lower, upper]),
  ].filter(Number.isFinite);
  const { min, max } = extent(ends);
  const at = (value) => `${100 * (max > min ? (value - min) / (max - min) : 0.5)}%`;
  return ({ value, lower, upper }) => {
    const places = {
      "--value": at(value),
      "--lower": at(lower ?? value),
      "--upper": at(upper ?? value),
      "--overall": at(overall ?? value),
    };
    return el("td", { className: "bar" }, value !== null && el("div", { style: places }, el("i")));
  };
}
