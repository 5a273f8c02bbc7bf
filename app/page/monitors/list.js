// The list of monitors, and what to do when there is none.

import { command, el, fill, fold, hint, panel, table } from "../dom.js";
import * as format from "../format.js";
import { addressOf } from "./address.js";

const HEADINGS = [
  "Name",
  "Task",
  "Predictions",
  "Labelled",
  "Last prediction",
  "Last label",
  "Labels with no prediction",
];

/** The list is redrawn as it changes, so it keeps how far it was scrolled, and its focus. */
export function showList(place, monitors, shownName) {
  const focused = place.querySelector("a:focus")?.hash;
  const { scrollTop, scrollLeft } = place.querySelector(".scroll") ?? {};
  const box = fill(place, monitorList(monitors, shownName)).querySelector(".scroll");
  if (!box) return;
  const shownRow = box.querySelector("tr:has([aria-current])");
  box.scrollTo(scrollLeft ?? 0, scrollTop ?? (shownRow?.offsetTop ?? 0) - box.clientHeight / 2);
  [...box.querySelectorAll("a")]
    .find(({ hash }) => hash === focused)
    ?.focus({ preventScroll: true });
}

function monitorList(monitors, shownName) {
  if (!monitors.length) return firstSteps();
  const link = (name) =>
    el("a", { href: addressOf(name), ariaCurrent: name === shownName ? "true" : null }, name);
  const when = (moment) => (moment ? format.age(moment) : "never");
  const rows = monitors.map((monitor) => [
    link(monitor.name),
    monitor.task,
    format.count(monitor.n_predictions),
    monitor.label_coverage === null ? "" : format.percent(monitor.label_coverage),
    when(monitor.last_prediction_time),
    when(monitor.last_label_time),
    format.count(monitor.n_unmatched_actuals),
  ]);
  return panel("Monitors", table("Monitors", HEADINGS, rows));
}

function firstSteps() {
  const demo = `scoreline demo --url ${new URL(".", location).href.slice(0, -1)}`;
  return panel(
    "No monitors yet",
    el(
      "p",
      {},
      "A monitor keeps a model’s predictions, takes the true values when they arrive, and " +
        "shows any metric over time. To see one with a month of simulated traffic, run this " +
        "in the folder where you ran “make run”:",
    ),
    command(`.venv/bin/${demo}`),
    fold("If you started the service another way", [
      hint("With Docker Compose:"),
      command("docker compose exec scoreline scoreline demo"),
      hint("Installed with pip:"),
      command(demo),
    ]),
    hint("If the service has a token, set SCORELINE_TOKEN to it first."),
    el(
      "p",
      {},
      "For your own model, create one with PUT /v1/monitors/{name} and post its " +
        "predictions: see the ",
      el("a", { href: "docs", target: "_blank" }, "API"),
      ".",
    ),
  );
}
