// The monitors' view: the list, and under it the monitor that the address names.

import { el, fill, hint, panel, warning } from "../dom.js";
import { explain, progressBar } from "../loading.js";
import { read, tokenForm } from "./access.js";
import { addressOf, readAddress } from "./address.js";
import { Dashboard, retryButton } from "./dashboard.js";
import { showList } from "./list.js";
import { select } from "./selection.js";

const POLL_EVERY = 15_000;

const place = document.getElementById("monitors");
const list = el("div", { className: "listing" });
const detail = el("div");
let dashboard = null;
let requests = new AbortController();

/** Cancels every request of the view. */
export function leaveMonitors() {
  requests.abort();
}

export async function showMonitors() {
  leaveMonitors();
  requests = new AbortController();
  const { signal } = requests;
  if (dashboard?.name === readAddress().name) dashboard.markLoading();
  else showDetail(progressBar());
  await show(signal).catch((error) => showFailure(error, signal));
}

async function show(signal) {
  const monitors = await read([], {}, signal);
  // An address with no name gets one, so that it goes on meaning this monitor.
  if (!readAddress().name && monitors.length)
    history.replaceState(null, "", addressOf(monitors[0].name, readAddress().choices));
  const { name, choices } = readAddress();
  const monitor = monitors.find((each) => each.name === name);
  showList(list, monitors, name);
  if (monitor?.n_predictions) await showDashboard(await select(monitor, choices, signal), signal);
  else showDetail(name && absence(name, monitor));
  watch(name, monitors, signal);
}

function showDetail(content) {
  dashboard = null;
  if (!detail.isConnected) fill(place, fill(list), detail); // at first, and after a failure
  fill(detail, content || null);
}

function showDashboard(selection, signal) {
  if (!dashboard) {
    dashboard = new Dashboard(selection.monitor.name);
    fill(detail, dashboard.element);
  }
  return dashboard.show(selection, signal);
}

const absence = (name, monitor) =>
  panel(
    name,
    monitor
      ? hint(`There are no predictions yet. Post them to /v1/monitors/${name}/predictions.`)
      : warning("There is no monitor of this name. It may have been deleted."),
  );

/** Nothing that was shown can be vouched for any more, so the failure takes its place. */
function showFailure(error, signal) {
  if (signal.aborted) return;
  leaveMonitors();
  dashboard = null;
  const needsToken = error.status === 401;
  fill(place, needsToken ? tokenForm() : panel("Monitors", explain(error), retryButton()));
  place.querySelector("input")?.focus();
}

/** Keeps the list true. Figures cost more, so the dashboard only says that they are out of date. */
function watch(name, seen, signal) {
  const stateOf = (monitors) =>
    JSON.stringify(name ? monitors.find((each) => each.name === name) : monitors);
  const poll = async () => {
    const monitors = await read([], {}, signal);
    const hasChanged = stateOf(monitors) !== stateOf(seen);
    const hasRows = monitors.some((each) => each.name === name && each.n_predictions);
    if (hasChanged && !(dashboard && hasRows)) return showMonitors();
    if (hasChanged) dashboard.markOutdated();
    if (monitors.length) showList(list, monitors, name);
  };
  const pollIfVisible = () => {
    if (!document.hidden) poll().catch((error) => isBusy(error) || showFailure(error, signal));
  };
  const timer = setInterval(pollIfVisible, POLL_EVERY);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", pollIfVisible, { signal });
  addEventListener("focus", pollIfVisible, { signal });
}

const isBusy = ({ status }) => status === 503;
