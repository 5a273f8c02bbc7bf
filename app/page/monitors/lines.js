// A series' points as lines: which stand out, in what color, and how each is drawn.

import { sum } from "../arithmetic.js";
import { band, line, PALETTE, themeColor, WARNING } from "../charts.js";
import * as format from "../format.js";
import { valueIn } from "./selection.js";

// A color says which line this is, not how it is doing, so none is the color of a warning.
const MORE_COLORS = ["#a5714f", "#6a6ff0", "#4aa83c", "#c04fc8", "#4f93a8"];
const COLORS = [...PALETTE.filter((color) => color !== WARNING), ...MORE_COLORS];
const MOST_WITH_BANDS = 4; // and the most in color, among too many lines
const ESTIMATE_OVERLAP = 2; // windows

/** The lines, worst first. Those in `fallen` come before the others, and stand out. */
export function linesOf(points, selection, fallen) {
  const all = [...Map.groupBy(points, (point) => point.name)].map(([name, own]) => ({
    name,
    points: own,
    hasFallen: fallen.has(name),
  }));
  const lines = format
    .worstFirst(all, selection.metric, recentLevel)
    .toSorted((a, b) => b.hasFallen - a.hasFallen);
  const fallenCount = all.filter((each) => each.hasFallen).length;
  const leading = Math.min(fallenCount || MOST_WITH_BANDS, MOST_WITH_BANDS);
  const inColor = lines.length > PALETTE.length ? leading : lines.length;
  const colors = colorsFor(lines.slice(0, inColor), selection);
  const hasBand = (each, place) =>
    inColor <= MOST_WITH_BANDS ? place < inColor : each.hasFallen && place < leading;
  return lines.map((each, place) => ({
    ...each,
    color: colors.get(each.name),
    hasBand: hasBand(each, place),
  }));
}

/** Of a line's last tenth, for ordering only: a mean of windows is not the metric of their rows. */
function recentLevel({ points }) {
  const known = points.filter((point) => point.y !== null);
  const last = known.slice(-Math.ceil(known.length / 10));
  const rows = sum(last.map((point) => point.n_samples));
  return rows ? sum(last.map((point) => point.y * point.n_samples)) / rows : null;
}

/** A color follows from the key's place among the monitor's values, unless it is taken. */
function colorsFor(lines, { groupBy, values }) {
  const placeOf = ({ points: [point] }) =>
    groupBy.reduce((place, segment) => {
      const known = [...values.get(segment), null];
      return place * (known.length - 1) + Math.max(known.indexOf(valueIn(point.row, segment)), 0);
    }, 0);
  const taken = new Map();
  for (const each of lines.toSorted((a, b) => placeOf(a) - placeOf(b))) {
    let place = placeOf(each);
    while (taken.has(COLORS[place % COLORS.length])) place += 1;
    taken.set(COLORS[place % COLORS.length], each.name);
  }
  return new Map([...taken].map(([color, name]) => [name, color]));
}

/** The API leaves out windows with no rows. A blank point there breaks the line and its band. */
export function withGaps(points, length) {
  const follows = (point, place) => !place || point.x - points[place - 1].x < 1.5 * length;
  return points.flatMap((point, place) =>
    follows(point, place) ? [point] : [{ x: point.x - length, y: null }, point],
  );
}

/** What was measured. A provisional point is hollow, and its line is dashed. */
export function measured(series, length) {
  const points = withGaps(series.points, length);
  const isProvisional = (index) => points[index]?.provisional;
  const isLone = (index) => (points[index - 1]?.y ?? points[index + 1]?.y ?? null) === null;
  const radius = ({ dataIndex }) => (isProvisional(dataIndex) || isLone(dataIndex) ? 3 : 1.5);
  const dash = ({ p0DataIndex, p1DataIndex }) =>
    isProvisional(p0DataIndex) || isProvisional(p1DataIndex) ? [5, 4] : undefined;
  const fill = ({ dataIndex, dataset }) =>
    isProvisional(dataIndex) ? themeColor("--panel") : dataset.borderColor;
  const style = {
    pointRadius: radius,
    pointBackgroundColor: fill,
    pointBorderWidth: 1,
    segment: { borderDash: dash },
    ...(series.hasFallen && series.color && { borderWidth: 3.5 }),
  };
  return [line({ ...series, points }, style), ...intervals({ ...series, points })];
}

/**
 * The estimates of the windows that still wait for labels, and of a few before them, where
 * they can be held against what was measured.
 */
export function estimatesOf({ points, color }) {
  const lacksLabels = (point) =>
    point.n_unlabelled > 0 && (point.provisional || point.n_unlabelled > point.n_samples);
  const first = points.findIndex(lacksLabels);
  if (first < 0 || !color) return [];
  return points.slice(Math.max(first - ESTIMATE_OVERLAP, 0)).map(({ row, ...point }) => ({
    ...point,
    y: row.estimate ?? null,
    lower: lacksLabels(point) ? (row.estimate_lower ?? null) : null,
    upper: lacksLabels(point) ? (row.estimate_upper ?? null) : null,
  }));
}

export function estimated(series, length) {
  const points = withGaps(estimatesOf(series), length);
  if (!points.some((point) => point.y !== null)) return [];
  const estimate = { ...series, name: `${series.name}, estimated`, points };
  const style = {
    borderDash: [2, 3],
    pointStyle: "rectRot",
    pointRadius: 3.5,
    pointBorderWidth: 0,
  };
  return [line(estimate, style), ...intervals(estimate)];
}

/** A band, and an upright stroke for each interval that has no neighbor to make one with. */
function intervals({ points, color, hasBand }) {
  if (!hasBand) return [];
  const hasInterval = (point) => (point?.lower ?? point?.upper ?? null) !== null;
  const isLone = (point, place) =>
    hasInterval(point) && !hasInterval(points[place - 1]) && !hasInterval(points[place + 1]);
  const strokes = points
    .filter(isLone)
    .flatMap(({ x, lower, upper }) => [lower, upper, null].map((y) => ({ x, y })));
  const style = { silent: true, borderWidth: 5 };
  const lone = line({ name: "Lone intervals", color: `${color}55`, points: strokes }, style);
  return [...band({ color, points }), lone];
}
