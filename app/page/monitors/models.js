// Two models of a monitor, and the verdicts of its `compare`.

import { CHANCE, comparisonCells, isNews } from "../answers/baseline.js";
import { noteList } from "../answers/notes.js";
import { el, hint, table } from "../dom.js";
import * as format from "../format.js";
import { addressMenu, asOptions } from "./menus.js";
import { settledUntil } from "./periods.js";
import { FILTER } from "./selection.js";

/** By default the last model by name, which is often the newest, meets the one before it. */
function pairOf(selection) {
  const model = selection.chosen("model", selection.models) ?? selection.models.at(-1);
  const others = selection.models.filter((each) => each !== model);
  return { model, others, baseline: selection.chosen("baseline", others) ?? others.at(-1) };
}

export function modelMenus(selection) {
  const { model, others, baseline } = pairOf(selection);
  return [
    addressMenu("Model", "model", asOptions(selection.models), model),
    addressMenu("Baseline", "baseline", asOptions(others), baseline),
  ];
}

export async function comparison(selection) {
  const { monitor, metric, metrics } = selection;
  const { model, baseline } = pairOf(selection);
  const end = settledEnd(selection);
  const answer = await selection.read("compare", {
    model,
    baseline,
    metrics: metric.default ? null : metric.name,
    confidence: format.CONFIDENCE,
    [FILTER + monitor.model_segment]: null,
    ...(end && { to: end }),
  });
  const extent = end ? `the period up to ${format.time(end)}, whose labels are due` : "the period";
  if (!answer.n_samples) return hint(`No labelled id was scored by both models in ${extent}.`);
  const row = ([name, figure]) => [
    selection.title(metrics.find((each) => each.name === name)),
    ...comparisonCells(figure),
  ];
  const interval = `${format.percent(format.CONFIDENCE)} interval`;
  const headings = ["Metric", "Verdict", model, baseline, "Difference", interval];
  const subject = `The model ${model} against the baseline ${baseline}`;
  return [
    el(
      "p",
      {},
      `${subject}, on the ${format.rows(answer.n_samples)} that both scored in ${extent}.`,
    ),
    table("Models", headings, Object.entries(answer.metrics).map(row)),
    hint(CHANCE),
    noteList(answer.notes.filter(isNews)),
  ];
}

/** Young rows would make the whole provisional, so they are left out if there are older ones. */
function settledEnd({ monitor, range, now }) {
  const end = settledUntil(monitor, now);
  const start = Math.max(range.from ?? 0, Date.parse(monitor.first_prediction_time));
  return monitor.label_delay && end > start ? end : null;
}
