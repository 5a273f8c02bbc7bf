// An answer of `evaluate`, laid out for reading.

import { confusion } from "./confusion.js";
import { el, fold, hint, panel, table } from "./dom.js";
import * as format from "./format.js";
import { rankedSegments, segmentName } from "./segments.js";

const HEADLINES = [
  ...[
    "accuracy_score",
    "f1_score",
    "roc_auc_score",
    "log_loss",
    "matthews_corrcoef",
    "balanced_accuracy_score",
    "average_precision_score",
  ],
  ...["r2_score", "root_mean_squared_error", "mean_absolute_error", "mean_error"],
  ...[
    "silhouette_score",
    "adjusted_rand_score",
    "adjusted_mutual_info_score",
    "davies_bouldin_score",
    "calinski_harabasz_score",
    "v_measure_score",
  ],
];
const MOST_CLASSES_IN_ORDER = 12; // more would hide the worst below the fold
const MOST_LISTED = 8;
const ALL_ROWS = "all rows together";
const GAP_NOTES = ["no_gap", "no_gap_interval", "no_ratio", "partial_gap"]; // the page shows no gaps

/** The four metrics that say the most, among those of a report. */
const headlines = ({ metrics }) =>
  [...new Set([...HEADLINES.filter((name) => name in metrics), ...Object.keys(metrics)])].slice(
    0,
    4,
  );

/** `plots` go between the figures and the tables. */
export function report(answer, catalog, plots) {
  const { classification_report: perClass, confusion_matrix: matrix, groups } = answer;
  return [
    figures(answer, catalog),
    groups?.length > 0 &&
      headlines(answer).length > 0 &&
      panel("Segments, worst first", rankedSegments(answer, headlines(answer), catalog)),
    plots,
    el("div", { className: "pair" }, perClass && classes(perClass), matrix && confusion(matrix)),
    notes(answer),
  ];
}

function figures(answer, catalog) {
  const { metrics, n_samples, n_dropped } = answer;
  const positive = Object.values(metrics).find(
    (figure) => (figure.pos_label ?? null) !== null,
  )?.pos_label;
  const facts = [
    format.rows(n_samples),
    n_dropped > 0 && `${format.count(n_dropped)} dropped for missing values`,
    positive !== undefined && `positive class: ${positive}`,
    answer.confidence && `${format.percent(answer.confidence)} intervals`,
  ];
  const named = (name) =>
    format.title(name) +
    (["binary", null, undefined].includes(metrics[name].average)
      ? ""
      : ` (${metrics[name].average})`);
  const reason = (name) =>
    metrics[name].value === null &&
    answer.notes
      .filter((note) => note.metric === name)
      .map((note) => note.message)
      .join(" ");
  const card = (name) =>
    el(
      "div",
      {},
      el("dt", {}, named(name)),
      el(
        "dd",
        { className: metrics[name].value === null ? "value none" : "value" },
        format.number(metrics[name].value),
      ),
      el("dd", { className: "hint" }, reason(name) || format.interval(metrics[name])),
    );
  const rows = Object.entries(metrics).map(([name, figure]) => {
    const text = el(
      "td",
      { className: "prose" },
      reason(name) || format.meaning(catalog.get(name)),
    );
    return [named(name), format.number(figure.value), format.interval(figure), text];
  });
  return panel(
    "Report",
    hint(facts.filter(Boolean).join(" · ")),
    el("dl", { className: "cards" }, headlines(answer).map(card)),
    fold(
      `All ${rows.length} figures`,
      table("All figures", ["Metric", "Value", answer.confidence ? "Interval" : "", ""], rows),
    ),
  );
}

function classes({ per_label, macro_avg, weighted_avg }) {
  const row = (name, { precision, recall, f1_score, support }) => [
    name,
    ...[precision, recall, f1_score].map(format.number),
    format.count(support),
  ];
  const many = per_label.length > MOST_CLASSES_IN_ORDER;
  const lines = many
    ? format.worstFirst(per_label, { direction: "higher" }, (line) => line.f1_score)
    : per_label;
  const rows = lines.map((line) => row(String(line.label), line));
  const averages = [row("Macro avg.", macro_avg), row("Weighted avg.", weighted_avg)];
  return panel(
    many ? "Classes, worst F1 first" : "Classes",
    table("Classes", ["Class", "Precision", "Recall", "F1", "Support"], rows, averages),
  );
}

/** Each message once, with the metrics and segments that it is about. */
function notes(answer) {
  const from = (place, list = []) => list.map((note) => ({ ...note, place }));
  const found = [
    ...from(ALL_ROWS, answer.notes),
    ...from(
      ALL_ROWS,
      answer.classification_report?.notes.map((note) => ({
        ...note,
        metric: "classification_report",
      })),
    ),
    ...(answer.groups ?? []).flatMap((group) => from(segmentName(group.key), group.notes)),
  ].filter((note) => !GAP_NOTES.includes(note.code));
  const grouped = (items, ...key) => [
    ...Map.groupBy(items, (item) => JSON.stringify(key.map((each) => item[each]))).values(),
  ];
  const located = grouped(found, "message", "metric").map((same) => ({
    ...same[0],
    places: same.map(({ place }) => place),
  }));
  const items = grouped(located, "message", "places").map((same) => {
    const [{ message, places }] = same;
    const metrics = listing(same.map(({ metric }) => metric && format.title(metric)));
    return el(
      "li",
      {},
      metrics && el("strong", {}, `${metrics}: `),
      message,
      answer.groups && hint(`In ${listing(places)}.`),
    );
  });
  return items.length > 0 && panel("Notes", el("ul", { className: "notes" }, items));
}

function listing(names) {
  const distinct = [...new Set(names.filter(Boolean))];
  const more = distinct.length - MOST_LISTED;
  return distinct.slice(0, MOST_LISTED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
