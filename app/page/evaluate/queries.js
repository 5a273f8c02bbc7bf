// The query for each part of a report, from the form's. Null where the part does not apply.

const BASELINE = ["baseline_pred", "baseline_score", "baseline_threshold"];
const GROUPING = ["group_by", "bins", "min_group_size", "require"];
/** What says how the rows are read, whichever figures are asked for. */
const DATA = [
  ...["y_true", "y_pred", "y_score", "sample_weight", "frequency_weights", "resample_by"],
  ...["labels", "pos_label", "threshold", "fold_labels", "unknown_predictions"],
  ...["label_sets", "label_separator", "missing", "decimal", "confidence", "random_state"],
];
const POINTS_IN_ALL_CURVES = 10_000;
const FAIRNESS = ["selection_rate", "recall_score", "false_positive_rate"];

const filtered = (query, keep) =>
  Object.fromEntries(Object.entries(query).filter(([name]) => keep(name)));
const pick = (query, ...names) => filtered(query, (name) => names.flat().includes(name));
const omit = (query, ...names) => filtered(query, (name) => !names.flat().includes(name));

const hasBaseline = (query) => query.baseline_pred?.length > 0 || query.baseline_score?.length > 0;

export const reportQuery = (query) => omit(query, BASELINE, "features");

export const comparisonQuery = (query) => (hasBaseline(query) ? omit(query, "features") : null);

/** Scores that are no probabilities predict no class, and then no row is right or wrong. */
export function searchQuery(query, { metrics }) {
  const canSearch = query.features?.length > 0 && (metrics.accuracy_score || metrics.r2_score);
  // Left empty, the baseline's fields take no column that has their name.
  const baselines = Object.keys(pick(query, "baseline_pred", "baseline_score"));
  const none = baselines.map((name) => [name, []]);
  return canSearch ? { ...pick(query, DATA, "features"), ...Object.fromEntries(none) } : null;
}

export function baselineSearchQuery(query, report) {
  const search = searchQuery(query, report);
  return search && hasBaseline(query) ? { ...search, ...pick(query, BASELINE) } : null;
}

/** The rates by which fairness is judged are not among the usual figures. */
export function fairnessQuery(query, { metrics, groups }) {
  const isBinary = metrics.recall_score?.average === "binary";
  if (!isBinary || !(groups?.length > 1)) return null;
  return { ...pick(query, DATA, "group_by", "bins", "min_group_size"), metrics: FAIRNESS };
}

/** Named in the report's own query, the points would be repeated for every segment. */
export function plotQuery(query, report, catalog) {
  const asked = plotOptions(report.metrics);
  if (!asked) return null;
  // The service refuses an option that none of the named metrics takes.
  const takers = (option) =>
    [...catalog.values()].filter((metric) => metric.options.includes(option));
  const applies = (option) =>
    !takers(option).length || takers(option).some(({ name }) => asked.metrics.includes(name));
  const data = filtered(omit(reportQuery(query), GROUPING, "resample_by"), applies);
  // A row that was dropped for having no segment has to be dropped here too.
  const segments =
    report.n_dropped > 0 && report.groups
      ? { group_by: query.group_by, min_group_size: report.n_samples + 1 }
      : { group_by: [] };
  return { ...asked, ...data, ...segments, metrics: asked.metrics };
}

function plotOptions(metrics) {
  if (metrics.r2_score) return { metrics: ["residual_sample"], max_points: 2000 };
  if (metrics.silhouette_score) return { metrics: ["silhouette_profile"], max_points: 1000 };
  if (!metrics.roc_auc_score) return null;
  const curves = ["roc_curve", "precision_recall_curve"];
  const classes = metrics.roc_auc_score.labels?.length ?? 1;
  const max_points = Math.min(500, Math.ceil(POINTS_IN_ALL_CURVES / classes) + 10);
  // A report has a log loss exactly when the scores are probabilities.
  if (!metrics.log_loss) return { metrics: curves, max_points };
  return { metrics: [...curves, "calibration_curve"], max_points, n_bins: 10 };
}
