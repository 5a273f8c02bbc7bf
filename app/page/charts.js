// Chart.js in the page's style. A series is `{name, color, points}`, with points of `{x, y}`.

import { el, hint } from "./dom.js";

// Mid tones, which stand out on both backgrounds. The worst series gets the first.
export const PALETTE = [
  "#d9541e",
  "#3b7ddd",
  "#1a9c78",
  "#a463d6",
  "#b88a00",
  "#d6569b",
  "#22a0bd",
  "#7c8b2c",
];
export const [WARNING, ACCENT] = PALETTE;
export const GREY = "#8a93a0";
const MOST_IN_COLOR = 4; // when there are too many series for the palette
const POINTER_REACH = 40; // pixels

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.locale = "en-US";
Chart.defaults.borderColor = `${GREY}2e`;
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.display = false;

export const themeColor = (name) => getComputedStyle(document.body).getPropertyValue(name);
const textColor = () => themeColor("--muted");
matchMedia("(prefers-color-scheme: dark)").onchange = () =>
  charts().forEach((chart) => chart.update());

// A chart holds on to its canvas and listeners until it is destroyed.
const charts = () => Object.values(Chart.instances);
const shown = new WeakSet();
new MutationObserver(() => {
  for (const chart of charts()) {
    if (chart.canvas.isConnected) shown.add(chart);
    else if (shown.has(chart)) chart.destroy();
  }
}).observe(document.body, { childList: true, subtree: true });

/** Colors for series that come worst first. Of very many, only the worst get one. */
export function colored(series) {
  const most = series.length > PALETTE.length ? MOST_IN_COLOR : series.length;
  const colors = series.length === 1 ? [ACCENT] : PALETTE.slice(0, most);
  return series.map((each, place) => ({ ...each, color: colors[place] }));
}

export function line({ name, color, points }, style = {}) {
  const stroke = color ?? `${GREY}40`;
  const look = { borderColor: stroke, backgroundColor: stroke, borderWidth: color ? 2 : 1 };
  return { label: name, data: points, showLine: true, pointRadius: 0, clip: 6, ...look, ...style };
}

export const dots = (points) =>
  line({ color: `${ACCENT}80`, points }, { showLine: false, pointRadius: 2.5, borderWidth: 0 });

/** The style of a line with the area under it filled in. */
export const shaded = ({ color = GREY }) => ({ fill: "origin", backgroundColor: `${color}38` });

/** A dashed line to read the data against. */
export const guide = (...ends) =>
  line(
    { color: GREY, points: ends.map(([x, y]) => ({ x, y })) },
    { borderWidth: 1, borderDash: [4, 4], silent: true },
  );

/** The area between the points' `lower` and `upper`. */
export function band({ color, points }) {
  const edge = (bound, style) =>
    line(
      { points: points.map((each) => ({ x: each.x, y: each[bound] ?? null })) },
      { borderWidth: 0, silent: true, ...style },
    );
  return [edge("lower"), edge("upper", { fill: "-1", backgroundColor: `${color}26` })];
}

/**
 * A chart with its title and legend, which ends with the items in `marks`. `tip` gives the lines
 * of text about a point.
 */
export function chart({ title, about, x, y, datasets, tip, series = [], marks = [], tall = true }) {
  const canvas = el("canvas", { role: "img", ariaLabel: `${title}. ${about ?? ""}` });
  const frame = el("div", { className: tall ? "chart tall" : "chart" }, canvas);
  const callbacks = { title: ([item]) => item?.dataset.label ?? "", label: ({ raw }) => tip(raw) };
  const filter = (item) => !item.dataset.silent;
  const options = {
    scales: { x: axis(x), y: axis(y) },
    interaction: { mode: "nearestPoint" },
    plugins: { tooltip: { callbacks, filter, displayColors: false } },
  };
  new Chart(canvas, { type: "scatter", data: { datasets }, options });
  const caption = el("figcaption", {}, title);
  return el("figure", {}, caption, frame, legend(series, marks), about && hint(about));
}

/** The one point of data nearest to the pointer, passing over guides and bands. */
Chart.Interaction.modes.nearestPoint = (chart, event) => {
  let nearest = [];
  let least = POINTER_REACH;
  chart.data.datasets.forEach((dataset, datasetIndex) => {
    if (dataset.silent) return;
    chart.getDatasetMeta(datasetIndex).data.forEach((element, index) => {
      const distance = Math.hypot(element.x - event.x, element.y - event.y);
      if (element.skip || !(distance < least)) return;
      nearest = [{ element, datasetIndex, index }];
      least = distance;
    });
  });
  return nearest;
};

const axis = ({ title, ticks, ...rest }) => ({
  title: { display: Boolean(title), text: title, color: textColor },
  ticks: { color: textColor, maxTicksLimit: 7, maxRotation: 0, ...ticks },
  ...rest,
});

function legend(series, marks) {
  const entry = (color, text) => el("li", { style: { "--color": color } }, text);
  const others = series.filter((each) => !each.color).length;
  const entries = series.filter((each) => each.color).map((each) => entry(each.color, each.name));
  const items = [...entries, others > 0 && entry(GREY, `${others} others`), ...marks];
  return items.some(Boolean) && el("ul", { className: "legend" }, items);
}
