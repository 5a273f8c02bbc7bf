// Precision, recall and F1 of each class.

import { panel, table } from "../dom.js";
import * as format from "../format.js";

const MOST_CLASSES_IN_ORDER = 12; // more would hide the worst below the fold

export function classes({ per_label, macro_avg, weighted_avg }) {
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
