// A first guess at what a table's columns hold, for the user to confirm.
//
// A proposal has a list of columns for each field. Where several columns fit equally well, the
// list is empty, and the user has to choose: a wrong guess would give a wrong report.

import {
  BASELINE,
  CLUSTER,
  ERROR,
  PERHAPS_PREDICTION,
  PERHAPS_TRUTH,
  PREDICTION,
  PROBABILITY,
  SCORE,
  SEGMENT,
  TRUTH,
  WEIGHT,
  isAmount,
  isId,
  isLabel,
  isNumeric,
  isProbability,
  isSegment,
  mentions,
  named,
  resembles,
  spelled,
} from "./columns.js";

const YES = /^(yes|y|pos|positive)$/i;
const PLAIN_SCORE = /^((y|model|decision|raw) )?(scores?|logits?)$/;
const SHORTEST_STEM = 4;
const MOST_FEATURES = 200;

const without = (columns, ...used) => columns.filter((column) => !used.flat().includes(column));
const sole = (columns) => (columns.length === 1 ? columns[0] : undefined);
const names = (...columns) =>
  columns
    .flat()
    .filter(Boolean)
    .map((column) => column.name);

/** A "model" may be a car's, and a "score" a credit score, so their values have a say. */
const isOutput = (column) =>
  named(PREDICTION, PROBABILITY, PLAIN_SCORE)(column) ||
  (named(SCORE)(column) && (isProbability(column) || column.kind === "list")) ||
  (named(PERHAPS_PREDICTION)(column) && isAmount(column));

export function proposeTask(table) {
  const { rest } = setAside(table);
  const clusters = rest.find(named(CLUSTER));
  if (clusters && !without(rest, clusters).some(named(PREDICTION))) return "clustering";
  const truth = findTruth(rest) ?? findOutput(rest) ?? rest[0];
  return truth && isMeasured(truth, without(rest, truth)) ? "regression" : "classification";
}

export function propose(table, task) {
  const { rest, segment, weight } = setAside(table);
  const group_by = names(segment);
  if (task === "clustering") return { ...clustering(rest), group_by };
  const fields = task === "regression" ? regression(rest) : classification(rest);
  return { ...fields, sample_weight: names(weight), group_by };
}

/** The columns to search for weak segments: no ids, and nothing that gives the outcome away. */
export function proposeFeatures({ columns, n_rows }) {
  const isOutcome = (column) => isOutput(column) || named(TRUTH, BASELINE, ERROR)(column);
  const isFeature = (column) => column.kind !== "list" && column.n_distinct > 1;
  const features = columns.filter((each) => isFeature(each) && !isId(each, n_rows));
  return names(without(features, features.filter(isOutcome))).slice(0, MOST_FEATURES);
}

/** The class that the service takes as positive unless told otherwise, or else null. */
export function usualPositive({ kind, examples }) {
  const within = (...pair) => examples.every((label) => pair.includes(label));
  if (kind === "boolean") return true;
  return kind === "integer" && (within(0, 1) || within(-1, 1)) ? 1 : null;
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

/** The `rest` are the columns that are neither ids, a segment nor weights. */
function setAside({ columns, n_rows }) {
  const hasRole = (column) =>
    named(TRUTH, PERHAPS_TRUTH, PREDICTION, CLUSTER)(column) ||
    columns.some((other) => named(PREDICTION)(other) && mentions(other.name, column.name));
  const ids = columns.filter((each) => isId(each, n_rows) && !hasRole(each));
  const segments = columns.filter((each) => named(SEGMENT)(each) && isSegment(each));
  const segment = segments.find((each) => each.n_distinct > 0 && !hasRole(each));
  const weight = columns.find(named(WEIGHT));
  return { segment, weight, rest: without(columns, segment, weight, ids) };
}

/** The model's output that says most about the truth: classes or amounts before probabilities. */
function findOutput(columns) {
  const outputs = columns.filter(isOutput);
  return outputs.find((each) => named(PREDICTION)(each) && !isProbability(each)) ?? outputs[0];
}

/** By its own name, by the name of the model's output, or else by its values. */
function findTruth(columns) {
  const outputs = columns.filter(isOutput);
  const possible = without(columns, outputs, columns.filter(named(BASELINE)));
  const output = findOutput(columns);
  const fitting = possible.filter((column, place) =>
    (output ? [output] : possible.slice(place + 1)).some((other) => resembles(column, other)),
  );
  const namesakes = possible.filter((column) => outputs.some((each) => sharesStem(column, each)));
  return (
    possible.find(named(TRUTH)) ??
    outputs.find((each) => named(TRUTH)(each) && !named(PREDICTION)(each)) ??
    sole(namesakes.filter((each) => outputs.some(({ name }) => mentions(name, each.name)))) ??
    fitting.find(named(PERHAPS_TRUTH)) ??
    sole(fitting.filter((each) => namesakes.includes(each))) ??
    possible.find(named(PERHAPS_TRUTH)) ??
    sole(fitting) ??
    sole(fitting.filter((each) => !isProbability(each))) ??
    (output ? sole(possible) : columns.length <= 2 ? columns[0] : undefined)
  );
}

/** As `churned` does with `churn_probability`. */
function sharesStem(column, output) {
  const stems = ({ name }) =>
    spelled(name)
      .split(" ")
      .filter((word) => word.length >= SHORTEST_STEM)
      .map((word) => word.slice(0, SHORTEST_STEM));
  return (
    mentions(output.name, column.name) || stems(column).some((stem) => stems(output).includes(stem))
  );
}

/** Whether the truth is an amount and no class. Whole numbers may be either. */
function isMeasured(truth, others) {
  if (isProbability(truth) && isOutput(truth) && !named(TRUTH)(truth)) return false;
  if (truth.kind !== "integer" || truth.n_distinct <= 2) return truth.kind === "number";
  const prediction = others.find(named(PREDICTION));
  if (prediction?.kind === "number") return !isProbability(prediction);
  return isAmount(truth) && others.filter(isProbability).length < truth.n_distinct;
}

function regression(columns) {
  const truth = findTruth(columns);
  const rest = without(columns, truth);
  const fitting = rest.filter((each) => truth && isNumeric(each) && resembles(truth, each));
  const baseline = fitting.find(named(BASELINE));
  const numeric = without(rest, baseline).filter(isNumeric);
  const prediction =
    without(rest, baseline).find(named(PREDICTION)) ??
    numeric.find(isOutput) ??
    sole(without(fitting, baseline)) ??
    sole(numeric);
  return { y_true: names(truth), y_pred: names(prediction), baseline_pred: names(baseline) };
}

function classification(columns) {
  const truth = findTruth(columns);
  const rest = without(columns, truth);
  const older = rest.filter((each) => truth && named(BASELINE)(each) && isBaseline(each, truth));
  const ours = model(without(rest, older), truth);
  const theirs = model(older, truth);
  return {
    y_true: names(truth),
    y_pred: names(ours.prediction),
    y_score: names(ours.scores),
    baseline_pred: names(theirs.prediction),
    baseline_score: names(theirs.scores),
  };
}

const isBaseline = (column, truth) => isOutput(column) || resembles(truth, column);

/** A model's predicted classes and its scores, of which either may be absent. */
function model(columns, truth) {
  const labels = columns.filter(
    (each) => (isLabel(each) || each.kind === truth?.kind) && !named(SCORE)(each),
  );
  const fitting = labels.filter((each) => truth && resembles(truth, each));
  const byName = labels.find(named(PREDICTION)) ?? fitting.find(named(PERHAPS_PREDICTION));
  const numeric = without(columns, byName).filter(isNumeric);
  const scores = truth ? findScores(numeric, truth, byName) : numeric.find(isOutput);
  // Beside scores, another column of 0 and 1, or of yes and no, is more likely a feature.
  const mayBeUnnamed = !scores || truth?.n_distinct > 2;
  return { prediction: byName ?? (mayBeUnnamed ? sole(fitting) : undefined), scores };
}

/** A column of lists, a column for each class, or else the one column that scores two classes. */
function findScores(columns, truth, prediction) {
  const byName = columns.filter(isOutput);
  const lists = byName.findLast(({ kind }) => kind === "list"); // Spark's rawPrediction comes first
  if (lists) return lists;
  const isOfClass = (column) =>
    truth.examples.some((label) => mentions(column.name, label)) &&
    (truth.kind === "text" || isProbability(column) || named(SCORE, PREDICTION)(column));
  const byClass = withSiblings(columns.filter(isOfClass), columns);
  if (byClass.length >= Math.max(truth.n_distinct, 2)) return byClass;
  const probabilities = columns.filter(isProbability);
  if (truth.n_distinct > 2) {
    // If a class has no column, it may be a slip in the truth, which the refusal then shows.
    if (byClass.length > 1 && byClass.every(isProbability)) return byClass;
    const perClass = [byName, probabilities].find((each) => each.length === truth.n_distinct);
    // A slip also makes three classes of two, which must not cost a model of two its scores.
    if (perClass || !(prediction?.n_distinct === 2 || byClass.length === 1)) return perClass;
  }
  // Two columns that are not named after the classes are more likely to be two models.
  const unnamed = prediction ? undefined : (sole(probabilities) ?? columns.find(named(SCORE)));
  return (
    byName.find(isOfClass) ??
    byName.find(isProbability) ??
    byName[0] ??
    byClass.find(isProbability) ??
    unnamed
  );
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
  const others = without(labels, clusters).filter((each) => !named(CLUSTER)(each));
  const isCoordinate = (column) => named(/^y$/)(column) && columns.some(named(/^x$/));
  const truth = others.find((each) => named(TRUTH, PERHAPS_TRUTH)(each) && !isCoordinate(each));
  const coordinates = without(columns, clusters, truth, columns.filter(named(CLUSTER)));
  return {
    labels_pred: names(clusters),
    labels_true: names(truth),
    X: names(coordinates.filter(isNumeric)),
  };
}
