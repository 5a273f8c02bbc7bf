// The checks of a monitor as sentences. A finding is `{state, text}`.

import { reworded } from "../../answers/wording.js";
import * as format from "../../format.js";
import { columnName } from "../drift.js";
import { spelledDuration } from "../periods.js";
import { hasFallen, labelledShare } from "./verdicts.js";

const PLAIN_DRIFT = 0.00001; // the p-value at which the alert ColumnDrifted fires too

const bad = (text) => ({ state: "bad", text });
const good = (text) => ({ state: "good", text });
const unknown = (text) => ({ state: "unknown", text });

export function findings(selection, checks) {
  const bySegment = [...checks.segments.keys()].map((segment) =>
    segmentFinding(selection, checks, segment),
  );
  const window = spelledDuration(selection.monitor.window);
  return [overallFinding(selection, checks), ...bySegment, driftFinding(checks.drift, window)];
}

function overallFinding(selection, { overall, metrics, settled }) {
  const { model_segment, window } = selection.monitor;
  const title = selection.title(metrics[0]);
  const fallen = firstFalls(overall.found);
  if (fallen.length && model_segment) return bad(falls(selection, fallen, "for"));
  if (fallen.length)
    return bad(`${selection.title(fallen[0].metric)} got worse overall, ${fromTo(fallen[0])}.`);
  const when = `in the ${spelledDuration(window)} up to ${format.day(settled.to)}`;
  if (overall.refusal) return unknown(`${title} cannot be judged. ${reworded(overall.refusal)}`);
  if (!overall.found.length)
    return unknown(`${title} cannot be judged: there are no rows ${when}.`);
  const doubtful = unsettled(overall.found, metrics[0]);
  if (!doubtful.length) return good(`${title} ${when} is near its earlier level, or better.`);
  const whose = model_segment ? ` of ${format.listing(doubtful.map(({ name }) => name))}` : "";
  return unknown(`${title}${whose} cannot be judged. ${whyUnsettled(doubtful[0])}`);
}

function segmentFinding(selection, { segments, metrics }, segment) {
  const { found, refusal } = segments.get(segment);
  if (refusal) return unknown(`No ${segment} can be judged. ${reworded(refusal)}`);
  const fallen = firstFalls(found);
  const groupCount = found.length / metrics.length;
  // Such a segment is not where the fault lies, so its values would only distract.
  if (fallen.length > 1 && fallen.length === groupCount) return bad(`Every ${segment} got worse.`);
  if (fallen.length) return bad(falls(selection, fallen, `by ${segment}:`));
  const doubtful = unsettled(found, metrics[0]);
  if (doubtful.length === groupCount)
    return unknown(`No ${segment} can be judged. ${found.length ? whyUnsettled(doubtful[0]) : ""}`);
  if (!doubtful.length) return good(`Each ${segment} is near its earlier level, or better.`);
  const names = format.listing(doubtful.map(({ name }) => name));
  return unknown(`No ${segment} is shown to be worse, but these cannot be judged: ${names}.`);
}

/** Each group that fell, with the first of the metrics in which it did. */
const firstFalls = (changes) =>
  [...Map.groupBy(changes.filter(hasFallen), ({ name }) => name).values()].map(([first]) => first);

const unsettled = (changes, lead) =>
  changes.filter(({ metric, verdict }) => metric === lead && verdict !== "held");

const fromTo = ({ before, current }) =>
  `from ${format.number(before.value)} to ${format.number(current.value)}`;

function falls(selection, fallen, preposition) {
  const sentence = ([metric, changes]) => {
    const groups = format.listing(changes.map((change) => `${change.name} (${fromTo(change)})`));
    return `${selection.title(metric)} got worse ${preposition} ${groups}.`;
  };
  return [...Map.groupBy(fallen, ({ metric }) => metric)].map(sentence).join(" ");
}

function whyUnsettled({ verdict, current, before }) {
  if (verdict === "noInterval") return reworded(current.note ?? "It has no interval.");
  if (verdict === "nothingBefore") return "There are too few earlier labels to compare with.";
  if (verdict === "fewRows") return "No fall is shown, but more rows are needed to rule one out.";
  const share = (point) => format.percent(labelledShare(point));
  return `Only ${share(current)} of the rows have a label, against ${share(before)} before.`;
}

function driftFinding({ window, today, weekAgo }, length) {
  const refusal = window.refusal ?? today.refusal;
  if (refusal) return unknown(`Drift cannot be judged. ${reworded(refusal)}`);
  // A weekend may differ from the reference every week, which only the whole window evens out.
  const recurring = weekAgo.found.filter(({ drifted }) => drifted).map(columnName);
  const sudden = today.found.filter((row) => isPlain(row) && !recurring.includes(columnName(row)));
  const lasting = window.found.filter(isPlain);
  if (sudden.length || lasting.length) {
    const period = sudden.length && !lasting.length ? "24 hours" : length;
    return bad(`Drifted in the last ${period}: ${columnNames([...lasting, ...sudden])}.`);
  }
  if (!today.found.length) return unknown("There are no predictions from the last 24 hours.");
  if (!window.found.length) return unknown(`There are no predictions from the last ${length}.`);
  const flagged = [...window.found, ...today.found].filter(({ drifted }) => drifted);
  if (flagged.length)
    return unknown(`${columnNames(flagged)} drifted, perhaps by chance or by the day of the week.`);
  const doubtful = window.found.filter(({ note }) => note);
  if (!doubtful.length) return good(`No column drifted in the last ${length}.`);
  const reason = reworded(doubtful[0].note);
  return unknown(`No drift was found, but ${columnNames(doubtful)} cannot be judged. ${reason}`);
}

const isPlain = ({ drifted, p_value }) => drifted && p_value < PLAIN_DRIFT;

const columnNames = (rows) => format.listing(rows.map(columnName));
