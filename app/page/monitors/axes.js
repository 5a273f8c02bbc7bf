// The axes of a monitor's charts.

import { extent, median } from "../arithmetic.js";
import { DAY, MINUTE } from "../format.js";

const MOST_TICKS = 10;
const TICK_MINUTES = [1, 5, 15, 30, 60, 180, 360, 720];
const AXIS_WIDTH = 64; // the same in each chart, so that their times line up
const MARGIN = 0.06; // of the axis, at each end

/** The windows' extent. It goes on to now, so that a stop shows, unless that would crush them. */
export function timeSpan(times, now, length) {
  const first = times[0];
  const last = times.at(-1);
  const reachesNow = last <= now && now - last <= last - first + length;
  const max = (reachesNow ? Math.max(last, now - length) : last) + length / 2;
  return { min: first - length / 2, max, end: reachesNow ? now : last };
}

/** Ticks on round times of UTC, to which the windows are aligned. */
export function timeAxis({ min, max }, length) {
  const first = min + length / 2;
  const least = Math.max(length, (max - min) / MOST_TICKS);
  const stride =
    TICK_MINUTES.map((each) => each * MINUTE).find((each) => each >= least) ??
    roundUp(least, Math.max(length, DAY));
  const ticks = [];
  for (let value = roundUp(first, Math.min(stride, DAY)); value <= max; value += stride)
    ticks.push({ value });
  const clock = stride < DAY && { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const year = (max - min > 300 * DAY || Date.now() - max > 300 * DAY) && { year: "numeric" };
  const parts = { month: "short", day: "numeric", timeZone: "UTC", ...clock, ...year };
  const spelling = new Intl.DateTimeFormat("en-US", parts);
  return {
    min,
    max,
    afterBuildTicks: (axis) => (axis.ticks = ticks.length ? ticks : [{ value: first }]),
    ticks: {
      maxTicksLimit: undefined,
      autoSkipPadding: 12,
      callback: (time) => spelling.format(time),
    },
  };
}

const roundUp = (value, unit) => Math.ceil(value / unit) * unit;

export const valueAxis = ({ ticks, ...options }) => ({
  afterFit: (axis) => (axis.width = AXIS_WIDTH),
  ticks: { callback: shortNumber, includeBounds: false, ...ticks },
  ...options,
});

/** Such as 12.5M, which fits beside a chart whatever its size. */
function shortNumber(value) {
  const size = Math.abs(value);
  const isExtreme = size >= 1e15 || (size > 0 && size < 1e-4);
  const notation = isExtreme ? "scientific" : size < 1e4 ? "standard" : "compact";
  return value.toLocaleString("en-US", { notation, maximumSignificantDigits: isExtreme ? 3 : 5 });
}

/** Room for every value and for a band of the usual width. Wider bands run off the chart. */
export function valueRange(points) {
  const values = extent(points.map(({ y }) => y));
  const banded = points.filter(({ lower, upper }) => lower !== null && upper !== null);
  const usual = median(banded.map(({ lower, upper }) => upper - lower)) ?? 0;
  const bounds = extent(banded.flatMap(({ lower, upper }) => [lower, upper]));
  const min = Math.min(values.min, Math.max(bounds.min, values.min - usual));
  const max = Math.max(values.max, Math.min(bounds.max, values.max + usual));
  const margin = MARGIN * (max - min || Math.abs(max) || 1);
  return { min: min - margin, max: max + margin };
}
