// How each plot of an evaluation is drawn.

import { ACCENT, chart, colored, dots, guide, line, shaded } from "../charts.js";
import { hint } from "../dom.js";
import * as format from "../format.js";
import { reworded } from "./wording.js";

const { number } = format;
const unitAxis = (title) => ({ title, min: 0, max: 1 });

export function plots(answer, { metrics }) {
  return [
    answer.roc_curve && roc(answer.roc_curve, metrics.roc_auc_score),
    answer.precision_recall_curve && precisionRecall(answer.precision_recall_curve, metrics),
    answer.calibration_curve && calibration(answer.calibration_curve),
    answer.residual_sample && residuals(answer.residual_sample),
    answer.silhouette_profile && silhouettes(answer.silhouette_profile),
  ];
}

const about = (text, { notes }) => [text, ...notes.map((each) => reworded(each.message))].join(" ");

/** Each class's part of a figure, by label. With a positive class there is just the one. */
const parts = (figure) =>
  new Map(figure?.labels?.map((label, place) => [label, figure.values[place]]) ?? []);

/** A series for each class, named with its `figure`. Ordered by ROC AUC, they keep their colors. */
function curves({ points, pos_label }, [x, y], figure, auc) {
  const areas = parts(figure);
  const order = parts(auc);
  const series = [...Map.groupBy(points, (point) => point.label ?? pos_label)].map(
    ([label, own]) => ({
      name: `${label}: ${number(areas.has(label) ? areas.get(label) : (figure?.value ?? null))}`,
      points: own.map((point) => ({ ...point, x: point[x], y: point[y] })),
      rank: order.get(label) ?? Number.MAX_VALUE,
    }),
  );
  return colored(series.sort((a, b) => a.rank - b.rank));
}

const atThreshold = (x, y) => (point) => [
  `${y} ${number(point.y)}`,
  `${x} ${number(point.x)}`,
  point.threshold === null ? "Above every score" : `Threshold ${number(point.threshold)}`,
];

function roc(curve, auc) {
  const series = curves(curve, ["fpr", "tpr"], auc, auc);
  const x = "False positive rate";
  const y = "True positive rate";
  return chart({
    title: "ROC curve",
    about: about(
      series.length > 1
        ? "Each class against the rest, with its area, worst first."
        : "The positive class, with its area.",
      curve,
    ),
    x: unitAxis(x),
    y: unitAxis(y),
    datasets: [...series.map((each) => line(each)), guide([0, 0], [1, 1])],
    series,
    tip: atThreshold(x, y),
  });
}

function precisionRecall(curve, metrics) {
  const series = curves(
    curve,
    ["recall", "precision"],
    metrics.average_precision_score,
    metrics.roc_auc_score,
  );
  return chart({
    title: "Precision and recall",
    about: about("The figure beside a class is its average precision.", curve),
    x: unitAxis("Recall"),
    y: unitAxis("Precision"),
    // In steps, since a straight line between two thresholds would promise too much.
    datasets: series.map((each) => line(each, { stepped: "before" })),
    series,
    tip: atThreshold("Recall", "Precision"),
  });
}

function calibration(curve) {
  const points = curve.points.map((bin) => ({ ...bin, x: bin.prob_pred, y: bin.prob_true }));
  return chart({
    title: "Calibration",
    about: about("On the diagonal, probabilities come true as often as they say.", curve),
    x: unitAxis("Predicted probability"),
    y: unitAxis("Observed frequency"),
    datasets: [line({ color: ACCENT, points }, { pointRadius: 3 }), guide([0, 0], [1, 1])],
    tip: (bin) => [
      `Predicted ${number(bin.x)}`,
      `Observed ${number(bin.y)}`,
      `Support ${format.count(bin.support)}`,
    ],
  });
}

function residuals(sample) {
  const span = (...names) => {
    const values = sample.points.flatMap((point) => names.map((name) => point[name]));
    return [Math.min(...values), Math.max(...values)];
  };
  const scatter = (x, y) =>
    dots(sample.points.map((point) => ({ ...point, x: point[x], y: point[y] })));
  const tip = (point) => [
    `True ${number(point.y_true)}`,
    `Predicted ${number(point.y_pred)}`,
    `Error ${number(point.error)}`,
  ];
  return [
    chart({
      title: "Predicted against true",
      about: about("A perfect prediction is on the diagonal.", sample),
      x: { title: "True" },
      y: { title: "Predicted" },
      datasets: [
        guide(...span("y_true", "y_pred").map((end) => [end, end])),
        scatter("y_true", "y_pred"),
      ],
      tip,
    }),
    chart({
      title: "Residuals",
      about: "A curve or a funnel here is a pattern that the model has missed.",
      x: { title: "Predicted" },
      y: { title: "Predicted minus true" },
      datasets: [guide(...span("y_pred").map((end) => [end, 0])), scatter("y_pred", "error")],
      tip,
    }),
  ];
}

/** Clusters side by side, each as wide as its share of the rows. */
function silhouettes(profile) {
  if (profile.value === null) return hint(about("There is no silhouette plot.", profile));
  let end = 0;
  const clusters = profile.per_label
    .toSorted((a, b) => a.value - b.value)
    .map(({ label, n_samples, value, values }) => {
      const start = end;
      const step = n_samples / values.length;
      end += n_samples;
      const points = [...values, values.at(-1)].map((y, place) => ({ x: start + place * step, y }));
      return { name: `${label}: ${number(value)} (${format.rows(n_samples)})`, points };
    });
  const series = colored(clusters);
  return chart({
    title: "Silhouette plot",
    about: about(
      "Clusters with their means, worst first. A row below 0 is nearer to another " +
        "cluster. The dashes mark the mean of all.",
      profile,
    ),
    x: {
      title: "Rows, by cluster",
      min: 0,
      max: end,
      ticks: { display: false },
      grid: { display: false },
    },
    y: { title: "Silhouette", max: 1, suggestedMin: 0 },
    datasets: [
      guide([0, profile.value], [end, profile.value]),
      ...series.map((each) => line(each, { ...shaded(each), stepped: "before" })),
    ],
    series,
    tip: (point) => `Silhouette ${number(point.y)}`,
  });
}
