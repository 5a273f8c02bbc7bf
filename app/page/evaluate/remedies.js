// A refusal or a doubt, with buttons that put it right.
//
// A remedy is `{label, change}`, where `change` alters the user's choices.

import { rewordedRefusal, unquoted } from "../answers/wording.js";
import { explain } from "../api.js";
import { el, field, form, hint, menu } from "../dom.js";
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

/** The remedies for the options that a message of the service names. */
export function remediesFor(message, choices) {
  const says = (words) => words.test(unquoted(message));
  const separator = message.match(/([|;,])[^'"]*['"…] looks like several labels/)?.[1];
  return [
    says(/set missing to/) && turning(DROP_MISSING),
    says(/fold_labels/) && setting("Merge the spellings of a class", "fold_labels", true),
    says(/set unknown_predictions/) && COUNT_AS_WRONG,
    says(/label_sets/) && setting("Read each cell as a list of tags", "label_sets", true),
    says(/label_separator/) && setting(`Split tags at ${separator}`, "label_separator", separator),
    says(/list (both|the classes) in labels/) && keepAsClasses(choices.classes),
    says(/decimal=comma/) && setting("The decimal mark is a comma", "decimal", "comma"),
    says(/decimal=point/) && setting("The decimal mark is a point", "decimal", "point"),
    says(/probability of whichever class/) && WITHOUT_SCORES,
    says(/noise_label/) && setting("Leave out cluster -1 as noise", "noise_label", -1),
  ].filter(Boolean);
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
  return notice({ text, others, remedies: remediesFor(error.message, choices) }, amend);
}

/** Why a file could not be read. `onEncoding` reads it again in another encoding. */
export function unreadable(error, onEncoding) {
  if (!isAboutTheFile(error)) return explain(error);
  let [[encoding]] = ENCODINGS;
  const encodings = menu(ENCODINGS, encoding, (chosen) => (encoding = chosen));
  return [
    notice({ text: rewordedRefusal(error.message), remedies: [] }),
    /charset=/.test(unquoted(error.message)) &&
      form(
        () => onEncoding(encoding),
        el("div", { className: "fields wide" }, field("Encoding", encodings)),
        el("button", { className: "primary" }, "Read it in this encoding"),
      ),
  ];
}

const isAboutTheFile = ({ status }) => status >= 400 && status < 500;
