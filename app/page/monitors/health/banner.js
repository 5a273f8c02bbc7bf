// A monitor's health, laid out to be read at a glance.

import { reworded } from "../../answers/wording.js";
import { card, cards, el, fold, hint } from "../../dom.js";
import * as format from "../../format.js";
import { hasFutureRows, spelledDuration } from "../periods.js";
import { isProvisional } from "../selection.js";
import { EARLIER_WINDOWS } from "./checks.js";
import { findings } from "./findings.js";
import { LEAST_FALL, MOST_UNSEEN_FALL } from "./verdicts.js";

/** The worst state comes first. */
const HEADLINES = {
  bad: "Needs a look",
  unknown: "Not everything can be judged",
  good: "No fall or drift found",
};

export const health = (selection, checks) => [
  banner(selection, checks),
  cards([
    measuredCards(selection, checks),
    estimateCards(selection, checks),
    coverageCard(selection.monitor),
  ]),
  hasFutureRows(selection.monitor, selection.now) && futureRows(selection),
  fold("How this is checked", method(selection, checks)),
];

function banner(selection, checks) {
  const found = findings(selection, checks);
  const worst = Object.keys(HEADLINES).find((each) => found.some(({ state }) => state === each));
  const items = found.map(({ state, text }) => el("li", { className: state }, text));
  const isSkipped = (segment) => !checks.segments.has(segment);
  const skipped = format.listing(selection.plainSegments.filter(isSkipped));
  return el(
    "div",
    { className: `health ${worst}`, role: "group", ariaLabel: "Health" },
    el("h3", {}, HEADLINES[worst], scope(selection)),
    el("ul", {}, items),
    skipped !== "" &&
      hint(`Not checked, for their many values: ${skipped}. Split by one to check it.`),
  );
}

function scope(selection) {
  const filtered = selection.monitor.segments.filter((segment) => selection.filterOn(segment));
  const terms = filtered.map((segment) => `${segment} is ${selection.filterOn(segment)}`);
  return terms.length > 0 && `, where ${terms.join(" and ")}`;
}

const whose = ({ monitor }, model) => (monitor.model_segment ? `${format.key(model)}: ` : "");

function measuredCards(selection, { overall, metrics: [lead], settled }) {
  const period = `${spelledDuration(selection.monitor.window)} to ${format.day(settled.to)}`;
  const title = selection.title(lead);
  const measured = ({ name, current, before }) =>
    card(
      `${whose(selection, name)}${title}${isProvisional(current) ? ", provisional" : ""}`,
      format.numberOrNull(current.value),
      period,
      `${format.rows(current.n_samples)} with a label`,
      Number.isFinite(before?.value) && `Before that: ${format.number(before.value)}`,
    );
  return overall.found.filter(({ metric }) => metric === lead).map(measured);
}

function estimateCards(selection, { estimates, metrics: [lead] }) {
  const estimated = ({ model, estimate, estimate_lower, estimate_upper, estimate_note }) =>
    card(
      `${whose(selection, model)}${selection.title(lead)}, estimated`,
      format.numberOrNull(estimate),
      "Last 24 hours",
      format.interval({ lower: estimate_lower, upper: estimate_upper }),
      estimate_note ? reworded(estimate_note) : "From the scores alone: no proof of health",
    );
  return estimates?.found.filter((point) => point.n_unlabelled > 0).map(estimated);
}

const coverageCard = ({ label_coverage, n_predictions, last_label_time }) =>
  card(
    "Labelled",
    format.percent(label_coverage ?? 0),
    `Of the monitor’s ${format.rows(n_predictions)}`,
    last_label_time && `The last label came ${format.age(last_label_time)}`,
  );

const futureRows = ({ monitor, period }) =>
  hint(
    `Some rows are dated in the future, up to ${format.time(monitor.last_prediction_time)}. `,
    period !== "future" && "They are left out, unless you choose them under Period.",
  );

function method(selection, { metrics }) {
  const { window, label_delay } = selection.monitor;
  const titles = metrics.map((metric) => selection.title(metric));
  return [
    hint(
      `The monitor’s window of ${spelledDuration(window)}`,
      label_delay && `, ending ${spelledDuration(label_delay)} ago since labels take that long,`,
      ` is compared with the ${EARLIER_WINDOWS} windows before it, in ${format.listing(titles)}. ` +
        "A metric got worse if the two intervals are apart, and its distance from perfect grew " +
        `by ${format.percent(LEAST_FALL)} or more. ${titles[0]} is near its earlier level if ` +
        `they rule out a growth of ${format.percent(MOST_UNSEEN_FALL)}.`,
    ),
    hint(
      "The last window and the last 24 hours are tested for drift from the monitor’s reference. " +
        "The filters apply to every check, and the period does not.",
    ),
  ];
}
