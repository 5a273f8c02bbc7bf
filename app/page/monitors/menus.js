// The menus of a monitor. Each changes the address, and the view follows from that.

import { el, field, fill, menu } from "../dom.js";
import * as format from "../format.js";
import { choose } from "./address.js";
import { STEPS } from "./periods.js";
import { FILTER } from "./selection.js";

const LONGEST_MENU = 500;

export const asOptions = (values) => values.map((each) => [each, each]);

/** A menu whose choice is kept in the address under `key`. */
export const addressMenu = (label, key, offered, chosen) =>
  field(
    label,
    menu([...offered], chosen, (value) => choose(key, value)),
  );

export function mainMenus(selection) {
  const { monitor, metrics, metric, periods, period, split } = selection;
  const titles = metrics.map(({ name }) => [name, format.title(name)]);
  const splits = [
    ...(monitor.model_segment ? [] : [["", "Nothing"]]),
    ...asOptions(monitor.segments),
  ];
  const steps = [[null, "Automatic"], ...STEPS];
  return [
    addressMenu("Metric", "metric", titles, metric.name),
    addressMenu("Period", "period", periods, period),
    addressMenu("Window", "window", steps, selection.chosen("window", STEPS.keys())),
    splits.length > 1 && addressMenu("Split by", "split", splits, split),
    monitor.segments.map((segment) => filter(selection, segment)),
  ];
}

function filter(selection, segment) {
  const label = `Only ${segment}`;
  const key = FILTER + segment;
  const chosen = selection.filterOn(segment);
  const values = selection.values.get(segment);
  if (values.length > LONGEST_MENU) {
    const onchange = ({ target }) => choose(key, target.value || null);
    return field(label, el("input", { value: chosen ?? "", placeholder: "All", onchange }));
  }
  // An address may name a value that no row has, and the menu must still tell the truth.
  const offered = chosen === null || values.includes(chosen) ? values : [...values, chosen];
  return addressMenu(label, key, [[null, "All"], ...asOptions(offered)], chosen);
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
