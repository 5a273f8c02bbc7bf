// What two intervals of the service say of a metric. benchmarks/health.py measures these rules.
//
// A metric's error is its distance from a perfect value, such as 0.15 for an accuracy of 0.85.

// Among millions of rows any wobble is significant, so in a fall the error grows by this share.
export const LEAST_FALL = 0.05;
// A metric held only if the intervals rule out that its error grew by more than this share.
export const MOST_UNSEEN_FALL = 0.4;
// With less than this of the usual share of labels, they may have stopped or be one-sided.
const USUAL_LABELS = 0.8;

/** Each group is one more chance of a false alarm, so many groups get wider intervals. */
export function confidenceFor(groupCount) {
  if (groupCount <= 5) return 0.99;
  return groupCount <= 100 ? 0.999 : 0.9999;
}

/** "fell" or "held", or else the reason why neither is shown. The figures are series' points. */
export function verdictOn(metric, current, before) {
  if (!hasInterval(current)) return "noInterval";
  if (!hasInterval(before)) return "nothingBefore";
  const now = errorOf(metric, current);
  const then = errorOf(metric, before);
  if (now.least > Math.max(then.most, grown(then.value, LEAST_FALL))) return "fell";
  if (labelledShare(current) < USUAL_LABELS * labelledShare(before)) return "fewLabels";
  return now.most <= grown(then.least, MOST_UNSEEN_FALL) ? "held" : "fewRows";
}

export const hasFallen = ({ verdict }) => verdict === "fell";

export const labelledShare = ({ n_samples, n_unlabelled }) =>
  n_samples / (n_samples + n_unlabelled);

const hasInterval = (point) => Number.isFinite(point?.lower) && Number.isFinite(point?.upper);

const grown = (error, share) => error + share * Math.abs(error);

function errorOf({ direction, range }, { value, lower, upper }) {
  const perfect = (direction === "higher" ? range[1] : range[0]) ?? 0;
  if (direction === "higher")
    return { value: perfect - value, least: perfect - upper, most: perfect - lower };
  return { value: value - perfect, least: lower - perfect, most: upper - perfect };
}
