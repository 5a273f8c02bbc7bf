// Ranges of time, and the windows that they are cut into. Times are epoch milliseconds.

import { DAY, HOUR, MINUTE } from "../format.js";

const CLOCK_SKEW = 5 * MINUTE; // how far the browser's clock may be from the service's
const UNITS = {
  ms: { name: "millisecond", length: 1 },
  s: { name: "second", length: 1000 },
  m: { name: "minute", length: MINUTE },
  h: { name: "hour", length: HOUR },
  d: { name: "day", length: DAY },
  w: { name: "week", length: 7 * DAY },
  mo: { name: "month", length: 30 * DAY },
};
const FEWEST_WINDOWS = 7;
const MOST_WINDOWS = 100;
const ROWS_A_POINT = 50;
const ROWS_WITHIN_A_DAY = 200; // a day is the easiest to read, so a shorter step takes more

export const STEPS = new Map([
  ["1m", "A minute"],
  ["15m", "15 minutes"],
  ["1h", "An hour"],
  ["6h", "6 hours"],
  ["1d", "A day"],
  ["1w", "A week"],
  ["1mo", "A month"],
]);

/** A step so long that any range is one window. */
export const WHOLE_RANGE = "99999d";

const PERIODS = [
  ["1d", "Since yesterday"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
  ["90d", "Last 90 days"],
  ["all", "All until now"],
];
const WITH_FUTURE = ["future", "All, with the future"];

/** The API writes a duration as a number and a unit, such as 7d. */
function parseDuration(text) {
  const [, number, unit] = text.match(/(\d+)(\w+)/);
  return { count: Number(number), unit: UNITS[unit] };
}

export function duration(text) {
  const { count, unit } = parseDuration(text);
  return count * unit.length;
}

export function spelledDuration(text) {
  const { count, unit } = parseDuration(text);
  return count.toLocaleString("en-US", { style: "unit", unit: unit.name, unitDisplay: "long" });
}

export const hasFutureRows = (monitor, now) =>
  Date.parse(monitor.last_prediction_time) > now + CLOCK_SKEW;

export const periodsOf = (monitor, now) =>
  new Map(hasFutureRows(monitor, now) ? [...PERIODS, WITH_FUTURE] : PERIODS);

export const usualPeriod = (monitor, now) =>
  Date.parse(monitor.last_prediction_time) >= rangeOf("90d", now).from ? "90d" : "all";

/** A period starts with a day of UTC, so that its first window is not a sliver. */
export function rangeOf(period, now) {
  if (period === "future") return { from: null, to: null };
  const midnight = now - (now % DAY);
  return { from: period === "all" ? null : midnight - duration(period), to: now + CLOCK_SKEW };
}

/** The range of this length that ends at `to`. The API takes no time before 1970. */
export const until = (to, length) => ({ from: Math.max(to - length, 0), to: Math.max(to, 0) });

export const lastDay = (now) => ({ from: now - DAY, to: now + CLOCK_SKEW });

/** Rows before this time are old enough to have their labels. */
export const settledUntil = ({ label_delay }, now) =>
  label_delay ? now - duration(label_delay) - CLOCK_SKEW : now + CLOCK_SKEW;

/** The shortest step that gives few enough windows, each with enough rows. */
export function fittingStep(monitor, { from, to }, lineCount) {
  const first = Math.max(Date.parse(monitor.first_prediction_time), from ?? 0);
  const last = Math.min(Date.parse(monitor.last_prediction_time), to ?? Infinity);
  const fits = (step) => {
    const windows = (last - first) / duration(step);
    const rows = monitor.n_predictions / lineCount / windows;
    const enough = duration(step) < DAY ? ROWS_WITHIN_A_DAY : ROWS_A_POINT;
    return windows <= FEWEST_WINDOWS || (windows <= MOST_WINDOWS && rows >= enough);
  };
  const steps = [...STEPS.keys()];
  return steps.find(fits) ?? steps.at(-1);
}
