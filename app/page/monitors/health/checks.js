// Asks the service for the figures by which a monitor's health is judged.

import { DAY } from "../../format.js";
import { affectsOnlyItself } from "../access.js";
import { duration, lastDay, settledUntil, until, WHOLE_RANGE } from "../periods.js";
import { nameOf } from "../selection.js";
import { confidenceFor, verdictOn } from "./verdicts.js";

export const EARLIER_WINDOWS = 12;
// One metric can hide a fall: among rare positives, accuracy stays high whatever the model does.
const ALWAYS_WATCHED = ["accuracy_score", "f1_score", "roc_auc_score", "mean_absolute_error"];

/** Each check is `{found}`, a list, and has a `refusal` too where it could not be made. */
export async function runChecks(selection) {
  const { monitor, now } = selection;
  const metrics = watchedMetrics(selection);
  const settled = until(settledUntil(monitor, now), duration(monitor.window));
  const changesBy = (segment) => attempt(changes(selection, metrics, settled, segment));
  const overall = await changesBy(null);
  const segments = new Map();
  for (const segment of watchedSegments(selection)) segments.set(segment, await changesBy(segment));
  const drift = (range) => attempt(readWhole(selection, "drift", range));
  return {
    metrics,
    settled,
    overall,
    segments,
    estimates: selection.hasEstimates ? await attempt(estimates(selection, metrics[0])) : null,
    drift: {
      window: await drift(until(lastDay(now).to, duration(monitor.window))),
      today: await drift(lastDay(now)),
      weekAgo: await drift(lastDay(now - 7 * DAY)),
    },
  };
}

/** The first is the one that is shown, unless that is neither better high nor low. */
function watchedMetrics({ metric, metrics }) {
  const hasBetterSide = ({ direction }) => ["higher", "lower"].includes(direction);
  const lead = [metric, ...metrics].find(hasBetterSide);
  return [...new Set([lead, ...metrics.filter(({ name }) => ALWAYS_WATCHED.includes(name))])];
}

const watchedSegments = (selection) =>
  selection.plainSegments.filter(
    (segment) => segment === selection.split || selection.hasFewValues(segment),
  );

async function attempt(asked) {
  try {
    return { found: await asked };
  } catch (error) {
    if (!affectsOnlyItself(error)) throw error;
    return { found: [], refusal: error.message };
  }
}

const readWhole = (selection, route, query) =>
  selection.read(route, { ...query, step: WHOLE_RANGE });

const estimates = (selection, metric) =>
  readWhole(selection, "series", {
    ...lastDay(selection.now),
    metrics: metric.name,
    estimate: true,
  });

/** For each group and metric, the series' point for the `recent` range, and for the time before. */
async function changes(selection, metrics, recent, segment) {
  const groupBy = [selection.monitor.model_segment, segment].filter(Boolean);
  const read = (range) =>
    readWhole(selection, "series", {
      ...range,
      metrics: metrics.map(({ name }) => name),
      group_by: groupBy.length ? groupBy : null,
      confidence: confidenceFor(selection.countGroups(groupBy)),
    });
  const earlier = await read(until(recent.from, EARLIER_WINDOWS * (recent.to - recent.from)));
  const keyOf = (point) => `${point.metric} ${nameOf(point, groupBy)}`;
  const earlierByKey = new Map(earlier.map((point) => [keyOf(point), point]));
  return (await read(recent)).map((current) => {
    const metric = metrics.find(({ name }) => name === current.metric);
    const before = earlierByKey.get(keyOf(current));
    const verdict = verdictOn(metric, current, before);
    return { name: nameOf(current, groupBy), metric, current, before, verdict };
  });
}
