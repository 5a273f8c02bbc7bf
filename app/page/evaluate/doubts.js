// Choices that the service accepts, and that are probably not what the user meant.
//
// A doubt is `{text, remedies}`.

import { CAUTIONS } from "../answers/notes.js";
import { reworded } from "../answers/wording.js";
import { sum } from "../arithmetic.js";
import * as format from "../format.js";
import { BY_NOTE, COUNT_AS_WRONG, keepAsClasses } from "./remedies.js";

const MOST_ROWS_OF_A_SLIP = 2;
const ROWS_A_CLASS = 10; // with fewer, any class may be rare

/** A doubt that has to be settled before there is a report, or undefined. */
export const doubtOfChoices = (choices, query) =>
  sameColumn(choices) ??
  (choices.task === "classification" ? strayWord(choices, query) : undefined);

export function doubtsOfAnswer(choices, answer) {
  const noted = answer.notes
    .filter(({ code }) => CAUTIONS.includes(code))
    .map(({ code, message }) => ({ text: reworded(message), remedies: [BY_NOTE[code]] }));
  return [reversedScores(choices, answer), slipsInTruth(choices, answer), ...noted].filter(Boolean);
}

function sameColumn(choices) {
  const [truth] = choices.columnsOf("y_true", "labels_true");
  if (!choices.columnsOf("y_pred", "y_score", "labels_pred").includes(truth)) return undefined;
  const text = `The column '${truth.name}' is both the truth and the model’s answer. Change one.`;
  return { text, remedies: [] };
}

/** A word among numbers is a class if the truth and a model both use it. Otherwise we ask. */
function strayWord(choices, query) {
  if (query.labels || !choices.classes) return undefined;
  const truth = choices.columnsOf("y_true");
  const predictions = choices.columnsOf("y_pred", "baseline_pred");
  const isStray = (others) => (column) =>
    column.stray_words &&
    !others.some(({ asWritten }) => asWritten.examples.includes(column.stray_words.first));
  const inTruth = truth.find(isStray(predictions));
  const column = inTruth ?? (!query.unknown_predictions && predictions.find(isStray(truth)));
  if (!column) return undefined;
  const { place, first, n_rows } = column.stray_words;
  const text =
    `${place ? `${place}, column` : "Column"} '${column.name}': '${first}' is a word among ` +
    `${column.kind === "boolean" ? "true and false" : "numbers"}. ` +
    `Correct or empty it${n_rows > 1 ? ` (${format.rows(n_rows)} have words)` : ""}, or else:`;
  const remedies = [!inTruth && COUNT_AS_WRONG, keepAsClasses(choices.classes)];
  return { text, remedies: remedies.filter(Boolean) };
}

/** A misspelt truth is a class of its own, which drags every average over the classes down. */
function slipsInTruth({ fields }, { confusion_matrix, n_samples }) {
  if (!confusion_matrix || fields.sample_weight.length > 0) return undefined;
  const { labels, matrix } = confusion_matrix;
  if (labels.length <= 2 || n_samples < ROWS_A_CLASS * labels.length) return undefined;
  const isRare = (place) => sum(matrix[place]) > 0 && sum(matrix[place]) <= MOST_ROWS_OF_A_SLIP;
  const isPredicted = (place) => matrix.some((row) => row[place] > 0);
  const slips = labels.filter((_, place) => isRare(place) && !isPredicted(place));
  if (!slips.length) return undefined;
  const text =
    `These true classes have only a row or two, and are never predicted: ${quoted(slips)}. ` +
    "If they are slips, correct them, since each weighs as much as any class in an average.";
  return { text, remedies: [] };
}

const quoted = (labels) => format.listing(labels.map((label) => `'${label}'`));

/** A model that is surely worse than chance has most likely scored the other class. */
function reversedScores({ truth, fields }, { metrics }) {
  const area = metrics.roc_auc_score;
  if (fields.y_score?.length !== 1 || truth.n_distinct !== 2) return undefined;
  if ((area?.pos_label ?? null) === null) return undefined;
  if ((area.upper ?? area.value ?? 1) >= 0.5) return undefined;
  const other = truth.examples.find((label) => String(label) !== String(area.pos_label));
  const change = (choices) => (choices.positive = other);
  return {
    text:
      `As scores for the class ${area.pos_label}, '${fields.y_score[0]}' does worse than chance. ` +
      `It may hold the scores for the class ${other}.`,
    remedies: [{ label: `Make ${other} the positive class`, change }],
  };
}
