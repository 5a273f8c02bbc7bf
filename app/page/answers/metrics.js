// Which of an answer's metrics come first, and what they are called.

import { el, field, fill, menu } from "../dom.js";
import * as format from "../format.js";

const HEADLINES = [
  ...["accuracy_score", "f1_score", "roc_auc_score", "log_loss", "matthews_corrcoef"],
  ...["balanced_accuracy_score", "average_precision_score"],
  ...["r2_score", "root_mean_squared_error", "mean_absolute_error", "mean_error"],
  ...["silhouette_score", "adjusted_rand_score", "adjusted_mutual_info_score"],
  ...["davies_bouldin_score", "calinski_harabasz_score", "v_measure_score"],
];
const MOST_HEADLINES = 4;

/** The metrics that say the most, among those of an answer. */
export function headlines({ metrics }) {
  const ordered = [...HEADLINES.filter((name) => name in metrics), ...Object.keys(metrics)];
  return [...new Set(ordered)].slice(0, MOST_HEADLINES);
}

/** A metric's title, with the average that was taken over the classes. */
export const titleOf = (name, { average }) =>
  format.title(name) + (average && average !== "binary" ? ` (${average})` : "");

export const hasIntervals = ({ metrics }) => Object.values(metrics).some((each) => "lower" in each);

/** As in "95% interval". */
export const intervalHeading = ({ confidence }) => `${format.percent(Number(confidence))} interval`;

/** A menu of the answer's metrics, above what `draw` makes of the chosen one's name. */
export function withMetricMenu(label, answer, draw) {
  const [first] = headlines(answer);
  const place = el("div", {}, draw(first));
  const choices = Object.keys(answer.metrics).map((name) => [name, format.title(name)]);
  const control = menu(choices, first, (name) => fill(place, draw(name)));
  return [el("div", { className: "fields" }, field(label, control)), place];
}
