// The menus of a monitor. Each changes the address, and the view follows from that.

import { el, field, fill, menu } from "../dom.js";
import * as format from "../format.js";
import { choose } from "./address.js";
import { STEPS } from "./periods.js";
import { FILTER } from "./selection.js";

const LONGEST_MENU = 500;

export const named = (values) => values.map((each) => [each, each]);

export const choice = (label, key, offered, chosen) =>
  field(
    label,
    menu([...offered], chosen, (value) => choose(key, value)),
  );

export function mainMenus(selection) {
  const { monitor, metrics, metric, periods, period, split } = selection;
  const titles = metrics.map(({ name }) => [name, format.title(name)]);
  const splits = [...(monitor.model_segment ? [] : [["", "Nothing"]]), ...named(monitor.segments)];
  const steps = [[null, "Automatic"], ...STEPS];
  return [
    choice("Metric", "metric", titles, metric.name),
    choice("Period", "period", periods, period),
    choice("Window", "window", steps, selection.chosen("window", STEPS.keys())),
    splits.length > 1 && choice("Split by", "split", splits, split),
    monitor.segments.map((segment) => filter(selection, segment)),
  ];
}

function filter(selection, segment) {
  const label = `Only ${segment}`;
  const key = FILTER + segment;
  const chosen = selection.only(segment);
  const values = selection.values.get(segment);
  if (values.length > LONGEST_MENU) {
    const onchange = ({ target }) => choose(key, target.value || null);
    return field(label, el("input", { value: chosen ?? "", placeholder: "All", onchange }));
  }
  // An address may name a value that no row has, and the menu must still tell the truth.
  const offered = chosen === null || values.includes(chosen) ? values : [...values, chosen];
  return choice(label, key, [[null, "All"], ...named(offered)], chosen);
}

/** Menus that offer the same as before stay where they are, and so stay open and in focus. */
export function showMenus(place, menus) {
  const fresh = fill(place.cloneNode(), menus);
  if (!fresh.isEqualNode(place)) return fill(place, ...fresh.childNodes);
  const controls = place.querySelectorAll("select, input");
  fresh.querySelectorAll("select, input").forEach(({ value }, index) => {
    controls[index].value = value;
  });
}
