// A refusal or a doubt, with buttons that put it right.
//
// A remedy is `{label, change}`, where `change` alters the user's choices.

import { rewordedRefusal } from "../answers/wording.js";
import { el, field, form, hint, menu } from "../dom.js";
import { explain } from "../loading.js";
import { DROP_MISSING } from "./choices.js";

const ENCODINGS = [
  ["windows-1252", "Western European (Windows-1252)"],
  ["windows-1250", "Central European (Windows-1250)"],
  ["windows-1251", "Cyrillic (Windows-1251)"],
  ["mac-roman", "Older Macs (Mac Roman)"],
  ["utf-16", "Unicode text (UTF-16)"],
  ["cp932", "Japanese (Shift JIS)"],
  ["gb18030", "Chinese (GB 18030)"],
  ["cp949", "Korean (EUC-KR)"],
];

/** It turns on a switch, which the form then shows, so that it can be undone. */
const turning = (choice) => ({ label: choice.label, change: (all) => all.turn(choice, true) });
const setting = (label, option, value) => turning({ label, option, value });

export const COUNT_AS_WRONG = setting(
  "Count predictions that are no class as wrong",
  "unknown_predictions",
  "wrong",
);
const WITHOUT_SCORES = {
  label: "Leave out the scores",
  change: (all) => all.choose("y_score", []),
};
export const keepAsClasses = (classes) =>
  classes && setting("Keep every value as a class", "labels", classes);

function splitTags(choices) {
  const names = choices.columnsOf("y_true", "y_pred").flatMap(({ examples }) => examples);
  const mark = ["|", ";", ","].find((each) => names.join("").includes(each));
  return mark && setting(`Split tags at ${mark}`, "label_separator", mark);
}

/** The remedies for each of the `options` that a refusal may name. */
const BY_OPTION = {
  missing: () => turning(DROP_MISSING),
  fold_labels: () => setting("Merge the spellings of a class", "fold_labels", true),
  unknown_predictions: () => COUNT_AS_WRONG,
  label_sets: () => setting("Read each cell as a list of tags", "label_sets", true),
  label_separator: splitTags,
  labels: ({ classes }) => keepAsClasses(classes),
  decimal: () => [
    setting("The decimal mark is a comma", "decimal", "comma"),
    setting("The decimal mark is a point", "decimal", "point"),
  ],
};

/** The remedy for each note that changes what the figures mean, by its code. */
export const BY_NOTE = {
  predicted_only: COUNT_AS_WRONG,
  dropped_predictions: COUNT_AS_WRONG,
  noise_as_cluster: setting("Leave out cluster -1 as noise", "noise_label", -1),
};

function remediesFor({ options, field }, choices) {
  const canSpareScores = field === "y_score" && choices.fields.y_pred?.length > 0;
  const remedies = [...new Set(options)].flatMap((option) => BY_OPTION[option]?.(choices));
  return [...remedies, canSpareScores && WITHOUT_SCORES].filter(Boolean);
}

/** A message in a box. `amend` applies a remedy's change, and evaluates again. */
export function notice({ text, remedies, others = [] }, amend, className = "refusal") {
  const button = ({ label, change }) => el("button", { onclick: () => amend(change) }, label);
  return el(
    "div",
    { className: `notice ${className}` },
    el("p", { role: "alert" }, text),
    others.map((each) => hint(each)),
    remedies.length > 0 && el("div", { className: "row" }, remedies.map(button)),
  );
}

/** Why an evaluation was refused. */
export function refusal(error, choices, amend) {
  if (!isAboutTheFile(error)) return explain(error);
  const text = rewordedRefusal(error.message);
  const others = error.others.map(rewordedRefusal);
  return notice({ text, others, remedies: remediesFor(error, choices) }, amend);
}

/** Why a file could not be read. `onEncoding` reads it again in another encoding. */
export function unreadable(error, onEncoding) {
  if (!isAboutTheFile(error)) return explain(error);
  const encodings = menu(ENCODINGS);
  return [
    notice({ text: rewordedRefusal(error.message), remedies: [] }),
    error.options.includes("charset") &&
      form(
        () => onEncoding(encodings.value),
        el("div", { className: "fields wide" }, field("Encoding", encodings)),
        el("button", { className: "primary" }, "Read it in this encoding"),
      ),
  ];
}

const isAboutTheFile = ({ status }) => status >= 400 && status < 500;
