// The service's messages in the page's words. Where they name an option, the page has a control.

const FIELDS = {
  y_true: "the true values",
  y_pred: "the predictions",
  y_score: "the scores",
  baseline_pred: "the baseline’s predictions",
  baseline_score: "the baseline’s scores",
  labels_pred: "the clusters",
  labels_true: "the true classes",
  sample_weight: "the weights",
  group_by: "the segments",
  pos_label: "the positive class",
  resample_by: "the column of users",
};

const PHRASES = [
  [/ To count a prediction that is no class as wrong, set unknown_predictions to "wrong"\./, ""],
  [/ Name its column in the query, .*/s, ""],
  [/ Name it in the query to use it, .*/s, " Rename it, or choose it above."],
  [/ Add decimal=point or decimal=comma to the query\./, ""],
  [/ Set fold_labels to true to merge them, or list both in labels\./, ""],
  [/: fold_labels accepts those/, ""],
  [/ Send lists of names, or set label_se\w+ to [^.]+\. If it is one class, list .*/, ""],
  [/ If these are the names of each row's labels, set label_sets to true\./, ""],
  [/Setting missing to "drop" leaves its row out, which/, "To drop its row"],
  [/, or set missing to "drop"/, ", or drop such rows"],
  [/, list the classes in labels/, ", keep it"],
  [/ or, if it is [a-z ]+, send the rows as JSON[^.]*/, ""],
  [/ or, if every prediction is wrong, list all the classes in labels/, ""],
  [/, or set labels to the class of each, in order/, ""],
  [/Set labels to the class of each column, in order/, "Choose one column for each class"],
  [/For two models, send one column for each/, "A second model goes under Baseline’s scores"],
  [/Send one column for each model/, "Choose one under Scores and one under Baseline’s scores"],
  [/send them as y_score, or use a regression metric/, "choose them under Scores, or Regression"],
  [/ Send null for missing\./, ""],
  [/, set noise_label to -1/, ", leave it out"],
  [/(positive class, which is never guessed\. )Set pos_label to one of/, "$1Choose it from"],
  [/Set pos_label to one of/, "Choose a positive class from"],
  [/Set pos_label to the class/, "Choose as positive the class"],
  [/Set pos_label\./, "Choose a positive class."],
  [/no pos_label/, "no positive class"],
  [/y_pred already holds the predictions\. Send one of the two/, "Predicted classes need none"],
  [/Send a threshold/, "Set a threshold under More options"],
  [/^Send X, /, "Choose coordinates, "],
  [/^Send (?=\w+, \w+ or both)/, "Choose "],
  [/ To search ranges of them, send numbers/, " To search ranges of them, write them as numbers"],
  [/leave it out of features/, "untick it under “Look for weaknesses in”"],
  [/Give silhouette_score a sample_size, .*/, "Sample the rows for the silhouette."],
  [/Save the file as UTF-8, or name its encoding, .*/, "Which encoding does the file have?"],
  [/If it is UTF-16, add charset=.*/, "Which encoding does it have?"],
  [/ If the file has rows, its line breaks were lost: .*/, ""],
  [/ as the body itself, plain or gzip/, ""],
  [/, and send that/, ", and choose that"],
  [/Send it as CSV/, "Save it as CSV"],
  [/, or set average to 'macro'( to score both)?/, ""],
  [/Set pos_label for that/, "Choose a positive class for that"],
  [/ and, unless force_finite is true, /, " and "],
  [/weighted_absolute_percentage_error allows/, "The weighted absolute percentage error allows"],
  [/ (The agreement scores and pair|multilabel)_confusion_matrix .*take any number\./, ""],
  [/Lower n_resamples, name fewer metrics, or use/, "Use"],
  [/\blabel_delay\b/, "the time that labels take"],
  [/Send their labels/, "Log their labels"],
  [/Add one to the query/, "Put one in the monitor’s definition"],
  [/Look at the drift of y_score/, "Look at their drift"],
  [/ To leave them out, end the range with to\./, ""],
  [/^The body/, "The file"],
  [/\bgroup(?=s?\b)/g, "segment"],
  [/\bSend\b/g, "Use"],
];

// What is in quotes is the user's own text, which a long value ends with "…".
const QUOTED = /((?<!\w)'(?!macro')[^'…]*['…]|(?<!\w)"(?!drop"|wrong")[^"…]*["…])/;
const HELD = /\0(\d+)\0/g;
const FIELD = new RegExp(`\\b(${Object.keys(FIELDS).join("|")})\\b`, "g");

export function reworded(message) {
  const pieces = message.split(QUOTED);
  let text = pieces.map((piece, place) => (place % 2 ? `\0${place}\0` : piece)).join("");
  for (const [phrase, replacement] of PHRASES) text = text.replace(phrase, replacement);
  text = text.replace(FIELD, (name) => FIELDS[name]);
  return capitalised(text.replace(HELD, (_, place) => pieces[place]));
}

/** A refusal begins with a pointer, which says nothing new where the line and column follow. */
export function rewordedRefusal(message) {
  const [, field, detail] = message.match(/^(?:\/([^/:]*).*?: )?(.*)$/s);
  const needsField = field && !/^(Line|Row|In columns?|Send) /.test(detail);
  return needsField
    ? `${capitalised(FIELDS[field] ?? field)}: ${reworded(detail)}`
    : reworded(detail);
}

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
