// What a column's name and values say about it. A column is an entry of `tables/columns`.

const anyOf = (text) => new RegExp(`(^| )(${text})( |$)`);
export const TRUTH = anyOf("true|truth|actuals?|obs|observed|target|gold|outcome");
export const PERHAPS_TRUTH = anyOf("labels?|class|y");
export const PREDICTION = anyOf(
  "preds?|predict|predicted|predictions?|hat|yhat|estimated?|forecast|fitted",
);
export const PERHAPS_PREDICTION = anyOf("model|output|guess|new|candidate|challenger");
export const SCORE = anyOf("scores?|p|probs?|probas?|probability|probabilities|logits?|confidence");
export const PROBABILITY = anyOf("probs?|probas?|probability|probabilities");
export const BASELINE = anyOf("baseline|old|champion|previous|incumbent");
export const CLUSTER = anyOf("clusters?|labels pred");
export const SEGMENT = anyOf("folds?|resample|segment|group|region|split|cohort");
export const WEIGHT = /^sample weights?$/;
export const ERROR = /^(abs |absolute |squared |is )?(errors?|resid|residuals?|correct|loss)$/;
export const ID = /(^| )(id|uuid|guid)$|^id |^(|unnamed \d+|index|idx|row|index level \d+|c 0)$/;
const PERHAPS_ID = anyOf("no|nr|num|number|key|code|ref|account|customer|user|patient|timestamp");

const AMOUNTS = [
  /^\W*\d+[.,]\d+\W*$/, // with decimals
  /^\W*\d{1,3}([\s,.']\d{3})+([.,]\d+)?\W*$/, // with thousands
  /^\p{Sc}\d|\d%$/u, // with a currency or a percent sign
];
const WHOLE_AMOUNT = /^-?[1-9]\d{0,8}$/; // codes and ids are padded, or longer

const MOST_SEGMENTS = 1000;
const FEWEST_ROWS_FOR_AN_ID = 20; // among fewer, any column may be without repeats
const MOST_CLASSES = 20; // whole numbers with more values than this look like amounts

/** A name as words in lower case: `probClass_1` is "prob class 1". */
export const spelled = (name) =>
  (String(name).match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{L}+|\p{N}+/gu) ?? [])
    .join(" ")
    .toLowerCase();

export const named =
  (...patterns) =>
  (column) =>
    patterns.some((pattern) => pattern.test(spelled(column.name)));

export const mentions = (name, label) =>
  name === String(label) || ` ${spelled(name)} `.includes(` ${spelled(label)} `);

export const isNumeric = ({ kind }) => ["number", "integer", "list"].includes(kind);
export const isLabel = ({ kind }) => !["number", "list"].includes(kind);
export const isProbability = ({ kind, min, max }) =>
  kind === "number" && min !== null && min >= 0 && max <= 1;
export const isAmount = ({ kind, n_distinct }) =>
  kind === "number" || (kind === "integer" && n_distinct > MOST_CLASSES);
export const isSegment = (column) =>
  isAmount(column) || (column.kind !== "list" && column.n_distinct <= MOST_SEGMENTS);

/** Named as an id, or else different in each row and no amount: text, or a run of numbers. */
export function isId(column, n_rows) {
  if (named(ID)(column)) return true;
  if (n_rows < FEWEST_ROWS_FOR_AN_ID || column.n_distinct < n_rows) return false;
  if (column.kind !== "integer") return column.kind === "text";
  return column.max - column.min < 2 * n_rows || named(PERHAPS_ID)(column);
}

/** Whether one column could be a prediction of the other, by their classes or their ranges. */
export function resembles(truth, prediction) {
  if (isProbability(prediction) && isLabel(truth)) return truth.n_distinct <= 2;
  if (isAmount(truth) || isAmount(prediction)) {
    const shared = Math.min(truth.max, prediction.max) - Math.max(truth.min, prediction.min);
    const whole = Math.max(truth.max, prediction.max) - Math.min(truth.min, prediction.min);
    return truth.min !== null && prediction.min !== null && 2 * shared >= whole;
  }
  const classes = new Set(truth.examples.map(spelled));
  const predicted = new Set(prediction.examples.map(spelled));
  const shared = [...classes].filter((label) => predicted.has(label)).length;
  return shared > 0 && 2 * shared >= classes.size + predicted.size - shared;
}

/**
 * A column of numbers stays one despite faulty cells or units such as "$", so that the fault is
 * named and no other column takes its place. `asWritten` is the service's own description.
 */
export function asMeant(column) {
  // An infinity makes text of whole numbers, and is no stray word.
  const forms = column.n_distinct > MOST_CLASSES ? [...AMOUNTS, WHOLE_AMOUNT] : AMOUNTS;
  const amounts = column.examples.filter((value) => forms.some((form) => form.test(value)));
  const hasUnits = column.kind === "text" && 2 * amounts.length > column.examples.length;
  const meant = column.stray_words?.rest ?? (hasUnits ? { kind: "number" } : {});
  return { ...column, ...meant, asWritten: column };
}

/** The values of these columns as text in the service's order, or null if there are too many. */
export function classesOf(columns) {
  const written = columns.map((column) => column.asWritten);
  if (written.some(({ examples, n_distinct }) => examples.length < n_distinct)) return null;
  return [...new Set(written.flatMap(({ examples }) => examples.map(String)))].sort();
}
