// A monitor's series: the metric over time in its interval band, and how many rows have a label.

import { band, chart, colored, GREY, line, shaded } from "./charts.js";
import { el, fill, fold, hint, table } from "./dom.js";
import * as format from "./format.js";

const MOST_TICKS = 10;
const TICK_MINUTES = [1, 5, 15, 30, 60, 180, 360, 720];
const AXIS_WIDTH = 64; // the same in both charts, so that their times line up

/** `segment` is the column that tells the lines apart, if there is one. */
export function timeline(rows, metric, segment) {
  if (!rows.length) return hint("There are no predictions in this period and segment.");
  const points = rows.map((row) => ({
    ...row,
    x: Date.parse(row.time),
    y: row.value,
    name: segment === null ? "All rows" : format.key(row[segment]),
  }));
  const times = [...new Set(points.map((point) => point.x))];
  const gaps = times.slice(1).map((time, place) => time - times[place]);
  const step = gaps.length ? Math.min(...gaps) : format.DAY;
  const x = timeAxis(times, step);
  // No line across a time with no rows.
  const inStep = (dataset) => ({ ...dataset, spanGaps: step });

  const lines = [...Map.groupBy(points, (point) => point.name)].map(([name, own]) => ({
    name,
    points: own,
  }));
  const series = colored(format.worstFirst(lines, metric, typical));
  const bands = series.filter((each) => each.color).flatMap(band);
  const coverage = [...Map.groupBy(points, (point) => point.x)].map(([time, own]) => {
    const [n_samples, n_unlabelled] = [
      sum(own, (row) => row.n_samples),
      sum(own, (row) => row.n_unlabelled),
    ];
    return { x: time, y: n_samples / (n_samples + n_unlabelled), n_samples, n_unlabelled };
  });
  return [
    chart({
      title: format.title(metric.name),
      about: `${format.meaning(metric)} Bands are ${format.percent(format.CONFIDENCE)} intervals, and times are in UTC.`,
      x,
      y: valueAxis(),
      datasets: [...series.map((each) => line(each, { pointRadius: 1.5 })), ...bands].map(inStep),
      series: segment === null ? [] : series,
      tip: (point) => [
        format.time(point.x),
        `${format.number(point.y)}  ${format.interval(point)}`,
        labelled(point),
      ],
    }),
    chart({
      title: "Label coverage",
      about: "The share of predictions whose true value has arrived. Only those are scored.",
      x,
      y: valueAxis({
        min: 0,
        max: 1,
        ticks: { stepSize: 0.5, callback: (share) => format.percent(share) },
      }),
      datasets: [
        inStep(line({ color: GREY, points: coverage }, { ...shaded({}), pointRadius: 1.5 })),
      ],
      tip: (point) => [format.time(point.x), labelled(point)],
      tall: false,
    }),
    figures(points, metric, segment),
  ];
}

const sum = (rows, of) => rows.reduce((total, row) => total + of(row), 0);

/** A line's level, for ordering only: a mean of windows is not the metric of their rows. */
function typical({ points }) {
  const known = points.filter((point) => point.y !== null);
  return known.length
    ? sum(known, (point) => point.y * point.n_samples) / sum(known, (point) => point.n_samples)
    : null;
}

const labelled = ({ n_samples, n_unlabelled }) =>
  `${format.count(n_samples)} of ${format.rows(n_samples + n_unlabelled)} labelled`;

const valueAxis = (options) => ({ afterFit: (axis) => (axis.width = AXIS_WIDTH), ...options });

/** Ticks on round times of UTC, to which the windows are aligned. */
function timeAxis(times, step) {
  const [min, max] = [times[0] - step / 2, times.at(-1) + step / 2];
  const least = Math.max(step, (max - min) / MOST_TICKS);
  const stride =
    TICK_MINUTES.map((each) => each * 60_000).find((each) => each >= least) ??
    Math.ceil(least / format.DAY) * format.DAY;
  const ticks = [];
  for (let value = Math.ceil(times[0] / stride) * stride; value <= max; value += stride)
    ticks.push({ value });
  const clock = stride < format.DAY && { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const year = max - min > 300 * format.DAY && { year: "numeric" };
  const spelling = new Intl.DateTimeFormat("en-US", {
    month: "short",
    day: "numeric",
    timeZone: "UTC",
    ...clock,
    ...year,
  });
  return {
    min,
    max,
    afterBuildTicks: (axis) => (axis.ticks = ticks.length ? ticks : [{ value: times[0] }]),
    ticks: {
      maxTicksLimit: undefined,
      autoSkipPadding: 12,
      callback: (time) => spelling.format(time),
    },
  };
}

/** The same figures as text, latest first, with the reason for any that is undefined. */
function figures(points, metric, segment) {
  const row = (point) => [
    format.time(point.x),
    point.name,
    format.number(point.y),
    format.interval(point),
    labelled(point),
    el("td", { className: "prose" }, point.note),
  ];
  const headings = ["From", segment ?? "", format.title(metric.name), "Interval", "Rows", ""];
  const missing = points.filter((point) => point.y === null).length;
  const undefinedOnes = missing ? ` (${format.count(missing)} undefined, with the reason)` : "";
  const place = el("div");
  const folded = fold(`The figures as a table${undefinedOnes}`, place);
  folded.ontoggle = () =>
    // The table can be long, so it is built only when it is opened.
    fill(place, folded.open && table("The figures", headings, points.toReversed().map(row)));
  return folded;
}
