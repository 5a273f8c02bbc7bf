// The notes of an answer: each message once, with the metrics and segments that it is about.

import { el, hint, panel } from "../dom.js";
import * as format from "../format.js";
import { segmentName } from "./segments.js";
import { reworded } from "./wording.js";

const ALL_ROWS = "all rows together";
/** The notes that change what the figures mean, and so stand above them. */
export const CAUTIONS = ["predicted_only", "dropped_predictions", "noise_as_cluster"];
export const GAP_NOTES = ["no_gap", "no_gap_interval", "no_ratio", "partial_gap"];
const SHOWN_ELSEWHERE = [...CAUTIONS, ...GAP_NOTES];

export function notes({ notes: overall, classification_report: perClass, groups }) {
  const from = (place, list) => list.map((note) => ({ ...note, place }));
  const ofClasses = perClass?.notes.map((note) => ({ ...note, metric: "classification_report" }));
  const found = [
    ...from(ALL_ROWS, [...overall, ...(ofClasses ?? [])]),
    ...(groups ?? []).flatMap((group) => from(segmentName(group.key), group.notes)),
  ].filter((note) => !SHOWN_ELSEWHERE.includes(note.code));
  const located = grouped(found, "message", "metric").map((same) => ({
    ...same[0],
    places: groups && same.map(({ place }) => place),
  }));
  return located.length > 0 && panel("Notes", noteList(located));
}

/** A note may have the `places` where it applies. */
export function noteList(list) {
  const items = grouped(list, "message", "places").map((same) => {
    const [{ message, places }] = same;
    const metrics = format.listing(same.map(({ metric }) => metric && format.title(metric)));
    return el(
      "li",
      {},
      metrics && el("strong", {}, `${metrics}: `),
      reworded(message),
      places && hint(`In ${format.listing(places)}.`),
    );
  });
  return items.length > 0 && el("ul", { className: "notes" }, items);
}

const grouped = (items, ...key) => [
  ...Map.groupBy(items, (item) => JSON.stringify(key.map((each) => item[each]))).values(),
];
