// The checks of a monitor, laid out to be read at a glance.

import { el, fold, hint } from "../dom.js";
import * as format from "../format.js";
import { hasFallen, LEAST_FALL, STRICT_CONFIDENCE } from "./checks.js";
import { columnName } from "./drift.js";
import { hasFutureRows } from "./periods.js";

const FEW_ROWS = 100; // below which finding no fall says little
const PLAIN_DRIFT = 0.00001; // the p-value at which the alert ColumnDrifted fires too
const HEADLINES = {
  bad: "Needs a look",
  unknown: "Not everything can be judged",
  good: "No fall or drift found",
};

export function health(selection, checks) {
  const title = selection.title(checks.metric);
  const findings = [
    overallFinding(title, checks, selection.monitor),
    checks.segments && segmentFinding(title, checks.segments, selection.split),
    driftFinding(checks.drift),
  ].filter(Boolean);
  const state = Object.keys(HEADLINES).find((each) => findings.some((one) => one.state === each));
  const item = ({ state, text }) => el("li", { className: state }, text);
  return [
    el(
      "div",
      { className: `health ${state}`, role: "group", ariaLabel: "Health" },
      el("h3", {}, HEADLINES[state], scope(selection)),
      el("ul", {}, findings.map(item)),
    ),
    el("dl", { className: "cards" }, cards(selection, checks, title)),
    hasFutureRows(selection.monitor, selection.now) && futureRows(selection),
    fold("How this is checked", method(selection.monitor)),
  ];
}

function scope(selection) {
  const filtered = selection.monitor.segments.filter((segment) => selection.only(segment));
  const terms = filtered.map((segment) => `${segment} is ${selection.only(segment)}`);
  return terms.length > 0 && `, where ${terms.join(" and ")}`;
}

const bad = (text) => ({ state: "bad", text });
const good = (text) => ({ state: "good", text });
const unknown = (text) => ({ state: "unknown", text });

const change = ({ value, before }) =>
  `from ${format.number(before.value)} to ${format.number(value)}`;
const namedChanges = (groups) =>
  format.listing(groups.map((each) => `${each.name} (${change(each)})`));

const isChecked = ({ status, n_samples, before }) =>
  status !== null && Math.min(n_samples, before.n_samples) >= FEW_ROWS;

function overallFinding(title, { overall, settled }, { model_segment, window }) {
  const { found, refusal } = overall;
  const fallen = found.filter(hasFallen);
  const unchecked = found.filter((group) => !isChecked(group));
  if (fallen.length && model_segment) return bad(`${title} got worse for ${namedChanges(fallen)}.`);
  if (fallen.length) return bad(`${title} got worse over all rows, ${change(fallen[0])}.`);
  const when = `in the ${window} up to ${format.day(settled.to)}`;
  if (found.length && !unchecked.length)
    return good(`${title} ${when} is not clearly worse than before.`);
  const whose =
    model_segment && found.length ? ` of ${format.listing(unchecked.map((e) => e.name))}` : "";
  return unknown(`${title}${whose} cannot be judged. ${refusal ?? whyUnchecked(unchecked[0])}`);
}

function whyUnchecked(group) {
  if (!group?.n_samples) return "No recent row has a label.";
  if (!group.hasInterval) return group.notes[0]?.message ?? "It has no interval.";
  if (group.status === null) return "There is no earlier interval to hold it to.";
  return `With under ${FEW_ROWS} labelled rows, now or before, only a large fall would show.`;
}

function segmentFinding(title, { found, refusal }, segment) {
  const fallen = found.filter(hasFallen);
  const checked = found.filter(isChecked).length;
  if (refusal) return unknown(`It was not checked by ${segment}. ${refusal}`);
  if (fallen.length) return bad(`${title} got worse by ${segment}: ${namedChanges(fallen)}.`);
  if (!checked) return unknown(`No ${segment} has enough labelled rows to be judged.`);
  const text = `No ${segment} is clearly worse than before`;
  if (checked === found.length) return good(`${text}.`);
  return unknown(`${text}, but only ${checked} of ${found.length} can be judged.`);
}

function driftFinding({ found, refusal }) {
  if (refusal) return unknown(`Drift was not checked. ${refusal}`);
  if (!found.length) return unknown("There are no predictions from the last 24 hours.");
  const drifted = found.filter((row) => row.drifted);
  const flagged = `Drifted in the last 24 hours: ${format.listing(drifted.map(columnName))}.`;
  if (drifted.some((row) => row.p_value < PLAIN_DRIFT)) return bad(flagged);
  if (drifted.length) return unknown(`${flagged} The sign is weak, and may be chance.`);
  const doubtful = found.filter((row) => row.note);
  if (!doubtful.length) return good("No column drifted in the last 24 hours.");
  const names = format.listing(doubtful.map(columnName));
  return unknown(`No drift was found, but ${names} cannot be judged. ${doubtful[0].note}`);
}

const card = (name, value, ...remarks) =>
  el(
    "div",
    {},
    el("dt", {}, name),
    el("dd", { className: value === null ? "value none" : "value" }, value ?? "none"),
    remarks.filter(Boolean).map((remark) => el("dd", { className: "hint" }, remark)),
  );

function cards({ monitor }, { overall, estimates, settled }, title) {
  const whose = (model) => (monitor.model_segment ? `${format.key(model)}: ` : "");
  const shown = (value) => (value === null ? null : format.number(value));
  const measured = (group) =>
    card(
      `${whose(group.name)}${title}${group.provisional ? ", provisional" : ""}`,
      shown(group.value),
      `${format.day(settled.from)} to ${format.day(settled.to)}, ${format.rows(group.n_samples)}`,
      group.before?.hasInterval && `Before that: ${format.number(group.before.value)}`,
    );
  const estimated = ({ model, estimate, estimate_lower, estimate_upper, estimate_note }) =>
    card(
      `${whose(model)}Estimate, last 24 hours`,
      shown(estimate),
      estimate_note ?? format.interval({ lower: estimate_lower, upper: estimate_upper }),
      estimate !== null && "From the scores alone: no proof of health",
    );
  return [
    overall.found.map(measured),
    estimates?.found.map(estimated),
    card(
      "Labelled",
      format.percent(monitor.label_coverage ?? 0),
      `Of the monitor’s ${format.rows(monitor.n_predictions)}`,
      monitor.last_label_time && `The last label came ${format.age(monitor.last_label_time)}`,
    ),
  ];
}

const futureRows = ({ monitor, period }) =>
  hint(
    `Some rows are dated in the future, up to ${format.time(monitor.last_prediction_time)}. `,
    period !== "future" && "They are left out, unless you choose them under Period.",
  );

const method = ({ window, label_delay }) => [
  hint(
    `The metric is measured over the monitor’s window of ${window}`,
    label_delay && `, ending ${label_delay} ago since labels take that long`,
    `. It got worse if its whole ${format.percent(STRICT_CONFIDENCE)} interval lies beyond that ` +
      `of the four windows before, and ${format.percent(LEAST_FALL)} further from perfect than ` +
      "they were. So a small or slow fall can pass. Of the segments, only the one under Split " +
      "by is checked.",
  ),
  hint(
    "Drift is tested against the monitor’s reference, and needs a look if its p-value is under " +
      `${PLAIN_DRIFT}. The filters apply to both checks, and the period does not.`,
  ),
];
