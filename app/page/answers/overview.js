// The top of a report: what was compared with what, the main figures, and then all of them.

import { card, cards, el, fold, hint, panel, table } from "../dom.js";
import * as format from "../format.js";
import { reworded } from "./wording.js";

const HEADLINES = [
  ...["accuracy_score", "f1_score", "roc_auc_score", "log_loss", "matthews_corrcoef"],
  ...["balanced_accuracy_score", "average_precision_score"],
  ...["r2_score", "root_mean_squared_error", "mean_absolute_error", "mean_error"],
  ...["silhouette_score", "adjusted_rand_score", "adjusted_mutual_info_score"],
  ...["davies_bouldin_score", "calinski_harabasz_score", "v_measure_score"],
];
const MOST_HEADLINES = 4;
const USUAL_THRESHOLD = 0.5;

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

export const columnNames = (...lists) =>
  format.listing(lists.flatMap((names) => names ?? []).map((name) => `“${name}”`));

export function overview(answer, { choices, query }, catalog) {
  const { metrics } = answer;
  const reason = (name) =>
    metrics[name].value === null &&
    answer.notes
      .filter((note) => note.metric === name)
      .map((note) => reworded(note.message))
      .join(" ");
  const rows = Object.entries(metrics).map(([name, figure]) => [
    titleOf(name, figure),
    format.number(figure.value),
    format.interval(figure),
    el("td", { className: "prose" }, reason(name) || format.meaning(catalog.get(name))),
  ]);
  const headings = ["Metric", "Value", hasIntervals(answer) ? intervalHeading(query) : "", ""];
  const headline = (name) =>
    card(
      titleOf(name, metrics[name]),
      format.numberOrNull(metrics[name].value),
      reason(name) || format.interval(metrics[name]),
    );
  return panel(
    "Report",
    el("p", {}, subject(query)),
    hint(facts(answer, choices, query).filter(Boolean).join(" · ")),
    cards(headlines(answer).map(headline)),
    fold(`All ${rows.length} figures`, table("All figures", headings, rows)),
  );
}

/** A wrong column shows here, beside the figures that it would spoil. */
function subject({ y_true, y_pred, y_score, labels_pred, labels_true, X, sample_weight }) {
  const truth = columnNames(y_true, labels_true);
  const clauses = [
    columnNames(y_pred, y_score, labels_pred),
    truth && `against the truth in ${truth}`,
    X?.length > 0 && `with the coordinates ${columnNames(X)}`,
    sample_weight?.length > 0 && `weighted by ${columnNames(sample_weight)}`,
  ];
  return clauses.filter(Boolean).join(" ");
}

function facts(answer, choices, query) {
  const { metrics, n_samples, n_dropped, n_unknown, n_noise, n_units } = answer;
  const positives = Object.values(metrics).map((figure) => figure.pos_label ?? null);
  const positive = positives.find((label) => label !== null);
  const scores = choices.columnsOf("y_score");
  const isLone = scores.length === 1 && scores[0].kind !== "list";
  const isCut = metrics.accuracy_score && !query.y_pred.length && (isLone || query.threshold);
  const needsCut = isLone && !metrics.accuracy_score && !query.metrics;
  return [
    format.rows(n_samples),
    n_units && `${format.count(n_units)} values of ${columnNames(query.resample_by)}`,
    n_dropped > 0 && `${format.count(n_dropped)} dropped for missing values`,
    n_unknown > 0 && `${format.count(n_unknown)} counted as wrong for being no class`,
    n_noise > 0 && `${format.count(n_noise)} left out as noise`,
    positive !== undefined && `positive class: ${positive}`,
    isCut && `predicted from a score of ${query.threshold ?? USUAL_THRESHOLD}`,
    needsCut && "for accuracy and weak segments, set a threshold under More options",
    hasIntervals(answer) ? `${intervalHeading(query)}s` : "these metrics have no intervals",
  ];
}
