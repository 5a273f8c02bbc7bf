// Numbers, times and metric names as people read them.

export const CONFIDENCE = 0.95;
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const TITLES = {
  r2_score: "R²",
  f1_score: "F1",
  roc_auc_score: "ROC AUC",
  matthews_corrcoef: "Matthews correlation",
  brier_score_loss: "Brier score",
  cohen_kappa_score: "Cohen’s kappa",
  root_mean_squared_error: "RMSE",
  mean_squared_error: "MSE",
  mean_absolute_error: "MAE",
  mean_absolute_percentage_error: "MAPE",
  calinski_harabasz_score: "Calinski-Harabasz",
  davies_bouldin_score: "Davies-Bouldin",
  fowlkes_mallows_score: "Fowlkes-Mallows",
  adjusted_rand_score: "Adjusted Rand",
  v_measure_score: "V-measure",
};

export function title(metric) {
  const words = metric.replace(/_score$/, "").replaceAll("_", " ");
  return TITLES[metric] ?? words[0].toUpperCase() + words.slice(1);
}

const DIRECTIONS = {
  higher: "Higher is better.",
  lower: "Lower is better.",
  zero: "Nearer to 0 is better.",
};

export const meaning = (metric) =>
  metric.direction ? `${metric.meaning} ${DIRECTIONS[metric.direction]}` : metric.meaning;

/** A group's key in one column. */
export const key = (value) => value ?? "(missing)";

/**
 * Items from the worst value of a metric to the best, and then those where it is undefined.
 * Where neither direction is better, the lowest comes first.
 */
export function worstFirst(items, { direction }, valueOf) {
  const merit = (value) => {
    if (value === null) return Number.MAX_VALUE;
    if (direction === "zero") return -Math.abs(value);
    return direction === "lower" ? -value : value;
  };
  return items.toSorted((a, b) => merit(valueOf(a)) - merit(valueOf(b)));
}

export function number(value) {
  if (value === null) return "undefined";
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-4)) return value.toExponential(2);
  if (size > 0 && size < 0.01) return value.toPrecision(2);
  if (size > 0.999 && size < 1) return String(Math.trunc(value * 1e5) / 1e5); // not yet perfect
  const digits = size < 10 ? 3 : size < 1000 ? 2 : 0;
  return value.toLocaleString("en-US", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

export const numberOrNull = (value) => (value === null ? null : number(value));

/** A number of rows, or a sum of their weights. */
export const count = (value) =>
  Number.isSafeInteger(value) ? value.toLocaleString("en-US") : number(value);

export const rows = (n) => `${count(n)} ${n === 1 ? "row" : "rows"}`;

const MOST_LISTED = 8;

export function listing(names) {
  const distinct = [...new Set(names.filter(Boolean))];
  const more = distinct.length - MOST_LISTED;
  return distinct.slice(0, MOST_LISTED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** Lists of columns, of which any may be absent, as one listing. */
export const columnNames = (...lists) =>
  listing(lists.flatMap((names) => names ?? []).map((name) => `“${name}”`));

export const percent = (share) =>
  share.toLocaleString("en-US", { style: "percent", maximumFractionDigits: 1 });

export const interval = ({ lower, upper }) =>
  (lower ?? upper ?? null) === null ? "" : `${number(lower)} to ${number(upper)}`;

export const time = (moment) =>
  `${new Date(moment).toISOString().slice(0, 16).replace("T", " ")} UTC`;

export const day = (moment) => new Date(moment).toISOString().slice(0, 10);

/** How long ago a moment was. One that is plainly in the future is given in full. */
export function age(moment) {
  const elapsed = Date.now() - new Date(moment);
  if (elapsed < -HOUR) return time(moment);
  if (elapsed < MINUTE) return "just now";
  const units = { day: DAY, hour: HOUR, minute: MINUTE };
  const [unit, length] = Object.entries(units).find(([, each]) => elapsed >= each);
  return new Intl.RelativeTimeFormat("en-US").format(-Math.floor(elapsed / length), unit);
}
