// A first guess at what a table's columns hold, for the user to confirm.
//
// A proposal is a query of `evaluate`. Each field has a list of columns, which may be empty.

import { CONFIDENCE } from "./format.js";

const words = (text) => new RegExp(`(^| )(${text})( |$)`);
const TRUTH = words("true|truth|actuals?|obs|observed|target|gold|outcome");
const PERHAPS_TRUTH = words("labels?|class|y");
const PREDICTION = words(
  "preds?|predict|predicted|predictions?|hat|yhat|estimated?|forecast|fitted",
);
const SCORE = words("scores?|p|probs?|probas?|probability|probabilities|logits?|confidence");
const CLUSTER = words("clusters?|labels pred");
const SEGMENT = words("folds?|resample|segment|group|region|split|cohort");
const WEIGHT = /^sample weights?$/;
const ROW_NUMBER = /^(|unnamed 0|index|row|id|row id|index level 0)$/;
const YES = /^(yes|y|pos|positive)$/i;

const MOST_CLASSES_IN_A_GUESS = 20; // whole numbers with more values than this look like amounts
const MOST_SEGMENTS = 1000;
const MOST_SILHOUETTES = 20_000; // every pair of rows is measured

/** A name as words in lower case: `probClass_1` is "prob class 1". */
const spelled = (name) =>
  (String(name).match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{L}+|\p{N}+/gu) ?? [])
    .join(" ")
    .toLowerCase();
const named =
  (...patterns) =>
  (column) =>
    patterns.some((pattern) => pattern.test(spelled(column.name)));
const mentions = (name, label) =>
  name === String(label) || ` ${spelled(name)} `.includes(` ${spelled(label)} `);
const without = (columns, ...used) => columns.filter((column) => !used.flat().includes(column));
const names = (...columns) =>
  columns
    .flat()
    .filter(Boolean)
    .map((column) => column.name);

export const isNumeric = ({ kind }) => ["number", "integer", "list"].includes(kind);
export const isSegment = ({ kind, n_distinct }) => kind !== "list" && n_distinct <= MOST_SEGMENTS;
const isLabel = ({ kind }) => !["number", "list"].includes(kind);
const isProbability = ({ kind, min, max }) =>
  kind === "number" && min !== null && min >= 0 && max <= 1;

/**
 * Text that is mostly decimals has a faulty cell. Used as numbers, it gets a refusal that names
 * it.
 */
export function asMeant(column) {
  const decimals = column.examples.filter((value) => /^\W*\d+[.,]\d/.test(value));
  return column.kind === "text" && 2 * decimals.length > column.examples.length
    ? { ...column, kind: "number" }
    : column;
}

export function proposeTask({ columns }) {
  const { rest } = setAside(columns);
  const clusters = rest.find(named(CLUSTER));
  if (clusters && !without(rest, clusters).some(named(PREDICTION))) return "clustering";
  const truth = findTruth(rest);
  return truth && isAmount(truth, without(rest, truth)) ? "regression" : "classification";
}

export function propose({ columns, n_rows }, task) {
  const { rest, segment, weight } = setAside(columns);
  const group_by = names(segment);
  if (task !== "clustering") {
    const fields =
      task === "regression" ? regression(rest.filter(isNumeric)) : classification(rest);
    return { ...fields, sample_weight: names(weight), group_by, confidence: CONFIDENCE };
  }
  const fields = clustering(rest);
  return {
    ...fields,
    group_by,
    sample_size: fields.X.length && n_rows > MOST_SILHOUETTES ? MOST_SILHOUETTES : null,
  };
}

/** The class that the service takes as positive unless told otherwise, or else null. */
export function usualPositive({ kind, examples }) {
  const within = (...pair) => examples.every((label) => pair.includes(label));
  return kind === "boolean"
    ? true
    : kind === "integer" && (within(0, 1) || within(-1, 1))
      ? 1
      : null;
}

/** The class that a lone score column is named after, or that reads as a yes. Otherwise none. */
export function proposePositive(truth, scores) {
  const scored =
    scores.length === 1 ? truth.examples.filter((label) => mentions(scores[0], label)) : [];
  // "not spam" also mentions "spam".
  const longest = scored.toSorted((a, b) => String(b).length - String(a).length)[0];
  const yes = truth.n_distinct <= 2 ? truth.examples.find((label) => YES.test(label)) : null;
  return longest ?? usualPositive(truth) ?? yes ?? null;
}

/** The `rest` are the columns that are neither row numbers, a segment nor weights. */
function setAside(columns) {
  const segment = columns
    .filter(isSegment)
    .find((each) => named(SEGMENT)(each) && !named(TRUTH, PREDICTION)(each));
  const weight = columns.find(named(WEIGHT));
  return {
    segment,
    weight,
    rest: without(columns, segment, weight, columns.filter(named(ROW_NUMBER))),
  };
}

function findTruth(columns) {
  const possible = without(columns, columns.filter(named(PREDICTION)));
  const unscored = without(possible, possible.filter(named(SCORE)));
  return (
    unscored.find(named(TRUTH)) ??
    possible.find(named(TRUTH)) ??
    unscored.find(named(PERHAPS_TRUTH)) ??
    unscored[0] ??
    columns[0]
  );
}

function isAmount(truth, others) {
  if (truth.kind !== "integer" || truth.n_distinct <= 2) return truth.kind === "number";
  const prediction = others.find(named(PREDICTION));
  if (prediction?.kind === "number") return !isProbability(prediction);
  return truth.n_distinct > MOST_CLASSES_IN_A_GUESS && !others.some(isProbability);
}

function regression(columns) {
  const truth = findTruth(columns);
  const rest = without(columns, truth);
  return { y_true: names(truth), y_pred: names(rest.find(named(PREDICTION)) ?? rest[0]) };
}

function classification(columns) {
  const truth = findTruth(columns);
  const rest = without(columns, truth);
  const labels = rest.filter(
    (each) => (isLabel(each) || each.kind === truth.kind) && !named(SCORE)(each),
  );
  const sharesClasses = (column) => column.examples.some((value) => truth.examples.includes(value));
  const prediction = labels.find(named(PREDICTION)) ?? labels.find(sharesClasses);
  const scores = truth && findScores(without(rest, prediction).filter(isNumeric), truth);
  return { y_true: names(truth), y_pred: names(prediction), y_score: names(scores) };
}

/** A column of lists, a column for each class, or else the one column that scores two classes. */
function findScores(columns, truth) {
  const byName = columns.filter(named(SCORE, PREDICTION));
  const lists = byName.findLast(({ kind }) => kind === "list"); // Spark's rawPrediction comes first
  if (lists) return lists;
  const byClass = withSiblings(
    columns.filter(({ name }) => truth.examples.some((label) => mentions(name, label))),
    columns,
  );
  if (byClass.length >= Math.max(truth.n_distinct, 2)) return byClass;
  const guesses = [byClass, byName, columns.filter(isProbability)];
  // Two columns that are not named after the classes are more likely to be two models.
  if (truth.n_distinct <= 2) return guesses.flat()[0];
  return guesses.find((each) => each.length === truth.n_distinct);
}

/** Beside p_cat and p_dog, p_fox is a class too, although no true label shows it. */
function withSiblings(found, columns) {
  const firstWord = ({ name }) => spelled(name).split(" ")[0];
  const shared = found.length > 1 && new Set(found.map(firstWord)).size === 1;
  return shared ? columns.filter((each) => firstWord(each) === firstWord(found[0])) : found;
}

function clustering(columns) {
  const labels = columns.filter(isLabel);
  const clusters = labels.find(named(CLUSTER)) ?? labels.find(named(PREDICTION)) ?? labels.at(-1);
  const truth = without(labels, clusters).find(named(TRUTH, PERHAPS_TRUTH));
  return {
    labels_pred: names(clusters),
    labels_true: names(truth),
    X: names(without(columns, clusters, truth).filter(isNumeric)),
  };
}
