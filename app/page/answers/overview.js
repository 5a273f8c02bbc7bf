// The top of a report: what was compared with what, the main figures, and then all of them.

import { card, cards, el, fold, hint, panel, table } from "../dom.js";
import * as format from "../format.js";
import { hasIntervals, headlines, intervalHeading, titleOf } from "./metrics.js";
import { reworded } from "./wording.js";

const USUAL_THRESHOLD = 0.5;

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
  const truth = format.columnNames(y_true, labels_true);
  const clauses = [
    format.columnNames(y_pred, y_score, labels_pred),
    truth && `against the truth in ${truth}`,
    X?.length > 0 && `with the coordinates ${format.columnNames(X)}`,
    sample_weight?.length > 0 && `weighted by ${format.columnNames(sample_weight)}`,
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
    n_units && `${format.count(n_units)} values of ${format.columnNames(query.resample_by)}`,
    n_dropped > 0 && `${format.count(n_dropped)} dropped for missing values`,
    n_unknown > 0 && `${format.count(n_unknown)} counted as wrong for being no class`,
    n_noise > 0 && `${format.count(n_noise)} left out as noise`,
    positive !== undefined && `positive class: ${positive}`,
    isCut && `predicted from a score of ${query.threshold ?? USUAL_THRESHOLD}`,
    needsCut && "for accuracy and weak segments, set a threshold under More options",
    hasIntervals(answer) ? `${intervalHeading(query)}s` : "these metrics have no intervals",
  ];
}
