// A monitor's series: the metric over time, its estimate, and how many rows have a label.

import { reworded } from "../answers/wording.js";
import { median, sum } from "../arithmetic.js";
import { chart, GREY, line, shaded } from "../charts.js";
import { el, fill, fold, hint, table } from "../dom.js";
import * as format from "../format.js";
import { timeAxis, timeSpan, valueAxis, valueRange } from "./axes.js";
import { hasFallen } from "./health/verdicts.js";
import { estimated, estimatesOf, linesOf, measured, withGaps } from "./lines.js";
import { duration, STEPS } from "./periods.js";
import { isProvisional, nameOf, NO_ROWS } from "./selection.js";

const MOST_REASONS = 3;

export async function timeline(selection, checks) {
  const points = (await readSeries(selection)).map((row) => ({
    row,
    name: nameOf(row, selection.groupBy),
    x: Date.parse(row.time),
    y: row.value,
    lower: row.lower,
    upper: row.upper,
    n_samples: row.n_samples,
    n_unlabelled: row.n_unlabelled,
    provisional: isProvisional(row),
  }));
  if (!points.length) return hint(NO_ROWS);
  const length = duration(selection.step);
  const times = points.map((point) => point.x);
  const x = timeAxis(timeSpan(times, selection.now, length), length);
  const { found } = checks.segments.get(selection.split) ?? checks.overall;
  const fallen = found.filter((change) => change.metric === selection.metric && hasFallen(change));
  const lines = linesOf(points, selection, new Set(fallen.map(({ name }) => name)));
  return el(
    "div",
    { className: "timeline" },
    el("div", {}, metricChart(selection, lines, x, length), reasons(points)),
    coverageChart(points, x, length),
    figures(points, selection),
  );
}

function readSeries(selection) {
  const { metric, step, groupBy } = selection;
  return selection.read("series", {
    metrics: metric.name,
    step,
    group_by: groupBy.length ? groupBy : null,
    confidence: format.CONFIDENCE,
    estimate: selection.hasEstimates,
  });
}

function metricChart(selection, lines, x, length) {
  const title = selection.title();
  const scaled = lines.flatMap(pointsToFit);
  if (!scaled.length) return el("h2", {}, `${title}: no window has a value`);
  const estimates = lines.flatMap((each) => estimated(each, length));
  const isHollow = (point) => point.provisional && point.y !== null;
  const hasProvisional = lines.some(({ points }) => points.some(isHollow));
  const legendEntry = (each) => ({
    ...each,
    name: each.name + (each.hasFallen ? ": got worse" : ""),
  });
  return chart({
    title,
    about: about(selection, estimates.length > 0),
    x,
    y: valueAxis(valueRange(scaled)),
    datasets: [...lines.flatMap((each) => measured(each, length)), ...estimates],
    series: selection.groupBy.length ? lines.map(legendEntry) : [],
    marks: [
      hasProvisional && el("li", { className: "provisional" }, "provisional"),
      estimates.length > 0 && el("li", { className: "estimated" }, "estimated"),
    ],
    tip: (point) => [
      format.time(point.x),
      `${format.number(point.y)}  ${format.interval(point)}`,
      labelled(point) + (point.provisional ? ", provisional" : ""),
    ],
  });
}

/** A window with a sliver of the usual labels is mostly noise, and must not set the scale. */
function pointsToFit(series) {
  const known = series.points.filter((point) => point.y !== null);
  const usual = median(known.map((point) => point.n_samples));
  const points = [
    ...known.filter((point) => point.n_samples >= usual / 10),
    ...estimatesOf(series).filter((point) => point.y !== null),
  ];
  return series.hasBand ? points : points.map(({ y }) => ({ y, lower: null, upper: null }));
}

const about = ({ metric, step }, hasEstimates) =>
  [
    format.meaning(metric),
    `Each point is ${STEPS.get(step).toLowerCase()} from its time, in UTC.`,
    `Bands are ${format.percent(format.CONFIDENCE)} intervals.`,
    hasEstimates &&
      "An estimate needs no labels, but it stays level when scores lose their meaning: " +
        "where it parts from a solid line, believe the line.",
  ]
    .filter(Boolean)
    .join(" ");

/** The service's notes, each once: why windows have no value, no interval or no estimate. */
function reasons(points) {
  const notes = points.flatMap(({ row, n_unlabelled }) => [
    row.note,
    n_unlabelled > 0 && row.estimate_note,
  ]);
  const counted = [...Map.groupBy(notes.filter(Boolean), (note) => note)]
    .toSorted(([, a], [, b]) => b.length - a.length)
    .slice(0, MOST_REASONS);
  const total = format.count(points.length);
  const hasFewRows = (point) => point.n_samples === 1;
  return [
    counted.map(([note, all]) =>
      hint(`${format.count(all.length)} of ${total} points: ${reworded(note)}`),
    ),
    points.filter(hasFewRows).length > points.length / 2 &&
      hint("Most windows have one labelled row. Choose a longer window."),
  ];
}

function coverageChart(points, x, length) {
  const coverage = [...Map.groupBy(points, (point) => point.x)].map(([time, own]) => {
    const n_samples = sum(own.map((point) => point.n_samples));
    const n_unlabelled = sum(own.map((point) => point.n_unlabelled));
    return { x: time, y: n_samples / (n_samples + n_unlabelled), n_samples, n_unlabelled };
  });
  const shares = { color: GREY, points: withGaps(coverage, length) };
  return chart({
    title: "Label coverage",
    about: "The share of predictions whose true value has arrived. Only those are scored.",
    x,
    y: valueAxis({ min: 0, max: 1, ticks: { stepSize: 0.5, callback: format.percent } }),
    datasets: [line(shares, { ...shaded({}), pointRadius: 1.5 })],
    tip: (point) => [format.time(point.x), labelled(point)],
    tall: false,
  });
}

const labelled = ({ n_samples, n_unlabelled }) =>
  `${format.count(n_samples)} of ${format.rows(n_samples + n_unlabelled)} labelled`;

/** The same figures as text, latest first, with the reason for any that is undefined. */
function figures(points, selection) {
  const { hasEstimates } = selection;
  const estimate = ({ estimate, estimate_lower: lower, estimate_upper: upper }) =>
    estimate === null ? "" : `${format.number(estimate)} (${format.interval({ lower, upper })})`;
  const row = (point) => [
    format.time(point.x),
    point.name,
    format.number(point.y),
    point.provisional ? "provisional" : format.interval(point),
    ...(hasEstimates ? [estimate(point.row)] : []),
    labelled(point),
    el("td", { className: "prose" }, point.row.note && reworded(point.row.note)),
  ];
  const headings = [
    ...["From", selection.groupBy.join(" · "), selection.title(), "Interval"],
    ...(hasEstimates ? ["Estimate"] : []),
    ...["Rows", ""],
  ];
  const place = el("div");
  const folded = fold("The figures as a table", place);
  // The table can be long, so it is built only when it is opened.
  folded.ontoggle = () =>
    fill(place, folded.open && table("The figures", headings, points.toReversed().map(row)));
  return folded;
}
