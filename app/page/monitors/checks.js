// Asks the service whether a monitor is well today. `require` and `drift` give the verdicts.

import { isLocal } from "./access.js";
import { duration, lastDay, settledUntil, WHOLE_RANGE } from "./periods.js";
import { nameOf } from "./selection.js";

// Many groups are checked at once. At this level, chance hardly ever makes one of them fail.
export const STRICT_CONFIDENCE = 0.99;
// Among millions of rows any wobble is significant, so the error must also grow by this share.
export const LEAST_FALL = 0.05;
const EARLIER_WINDOWS = 4;
const MOST_RULES = 20; // in one request

/** Each check is `{found}`, a list, or has a `refusal` too where it could not be made. */
export async function runChecks(selection) {
  const { monitor, metrics, now, groupBy } = selection;
  const hasBetterSide = ({ direction }) => ["higher", "lower"].includes(direction);
  const metric = [selection.metric, ...metrics].find(hasBetterSide);
  const to = settledUntil(monitor, now);
  const settled = { from: Math.max(to - duration(monitor.window), 0), to: Math.max(to, 0) };
  const models = monitor.model_segment ? [monitor.model_segment] : [];
  const fallsBy = (segments) => attempt(falls(selection, metric, settled, segments));
  return {
    metric,
    settled,
    overall: await fallsBy(models),
    segments: groupBy.length > models.length ? await fallsBy(groupBy) : null,
    estimates: selection.canEstimate ? await attempt(estimates(selection, metric)) : null,
    drift: await attempt(selection.read("drift", { ...lastDay(now), step: WHOLE_RANGE })),
  };
}

async function attempt(asked) {
  try {
    return { found: await asked };
  } catch (error) {
    if (!isLocal(error)) throw error;
    return { found: [], refusal: error.message };
  }
}

const estimates = (selection, metric) =>
  selection.read("series", {
    ...lastDay(selection.now),
    step: WHOLE_RANGE,
    metrics: metric.name,
    estimate: true,
  });

/**
 * Each group's metric in a range, held to the bad end of its own interval in the time before.
 * `status` is null where there was no rule, or no interval to hold to it.
 */
async function falls(selection, metric, range, groupBy) {
  const report = (query) =>
    selection.read("report", {
      metrics: metric.name,
      group_by: groupBy.length ? groupBy : null,
      confidence: STRICT_CONFIDENCE,
      estimate: false,
      ...query,
    });
  const from = Math.max(range.from - EARLIER_WINDOWS * (range.to - range.from), 0);
  const earlier = groupsOf(await report({ from, to: range.from }), metric, groupBy);
  const before = new Map(earlier.map((group) => [group.name, group]));
  const rules = rulesFor(earlier, metric);
  const answer = await report({ ...range, require: rules.size ? [...rules.values()] : null });
  const isOwn = (group) => (check) =>
    check.rule === rules.get(group.name) &&
    (check.key ? nameOf(check.key, groupBy) === group.name : !groupBy.length);
  return groupsOf(answer, metric, groupBy).map((group) => ({
    ...group,
    before: before.get(group.name),
    status: group.hasInterval ? (answer.checks?.find(isOwn(group))?.status ?? null) : null,
  }));
}

/** A rule for each of the largest groups, by name. */
function rulesFor(groups, metric) {
  const largest = groups
    .filter((group) => group.hasInterval)
    .toSorted((a, b) => b.n_samples - a.n_samples)
    .slice(0, MOST_RULES);
  return new Map(largest.map((group) => [group.name, rule(metric, group)]));
}

function rule({ name, direction, range: [least, most] }, { value, lower, upper }) {
  const best = direction === "higher" ? most : least;
  const margin = LEAST_FALL * Math.abs(value - (best ?? 0));
  if (direction === "higher")
    return `${name}>=${Math.max(Math.min(lower, value - margin), least ?? -Infinity)}`;
  return `${name}<=${Math.min(Math.max(upper, value + margin), most ?? Infinity)}`;
}

function groupsOf(report, metric, groupBy) {
  const groups = groupBy.length ? (report.groups ?? []) : [report];
  return groups.map(({ key, metrics, n_samples, notes, provisional }) => {
    const { value = null, lower = null, upper = null } = metrics[metric.name] ?? {};
    const hasInterval = lower !== null && upper !== null;
    const name = nameOf(key, groupBy);
    return { name, value, lower, upper, hasInterval, n_samples, notes, provisional };
  });
}

export const hasFallen = ({ status }) => status === "failed";
