// The confusion heat map. Shade is the share of a true class, so that rare classes show too.

import { sum } from "../arithmetic.js";
import { ACCENT, WARNING } from "../charts.js";
import { el, hint, panel, table } from "../dom.js";
import * as format from "../format.js";

const MOST_CLASSES_WITH_COUNTS = 12;
const MISTAKES_LISTED = 10;
const LONGEST_HEADING = 12;
const LONGEST_HEADINGS_TOGETHER = 48;

/** `unknown` counts each class's predictions that are no class. */
export function confusion({ labels, matrix, unknown }) {
  const cells = matrix.map((known, row) => {
    const counts = unknown ? [...known, unknown[row]] : known;
    const total = sum(counts);
    return counts.map((n, column) => ({
      truth: String(labels[row]),
      predicted: String(labels[column] ?? "No class"),
      n,
      share: n / total || 0,
      color: row === column ? ACCENT : WARNING,
    }));
  });
  const key =
    "Rows are true classes and columns predicted ones. Shade is the share of the row: " +
    "blue is right, orange wrong.";
  if (labels.length <= MOST_CLASSES_WITH_COUNTS)
    return panel("Confusion matrix", counted(cells), hint(key));
  return [panel("Confusion matrix", painted(cells), hint(key)), mistakes(cells)];
}

const describe = ({ truth, predicted, n, share }) =>
  `True ${truth}, predicted ${predicted}: ${format.count(n)} (${format.percent(share)})`;

function counted(cells) {
  const shaded = (cell) => {
    const style = {
      background: `color-mix(in srgb, ${cell.color} ${70 * cell.share}%, transparent)`,
    };
    return el("td", { style, title: describe(cell) }, format.count(cell.n));
  };
  // Long names are read beside the rows, and a letter stands for each above the columns.
  const names = cells.map(([{ truth }]) => truth);
  const areLong =
    names.some((name) => name.length > LONGEST_HEADING) ||
    names.join("").length > LONGEST_HEADINGS_TOGETHER;
  const letter = (place) => areLong && place < names.length && String.fromCharCode(65 + place);
  const headings = [
    "True \\ predicted",
    ...cells[0].map((cell, at) => letter(at) || cell.predicted),
  ];
  const rows = cells.map((row, at) => [
    areLong ? `${letter(at)}: ${names[at]}` : names[at],
    ...row.map(shaded),
  ]);
  return el(
    "div",
    { className: "heat", style: { "--classes": cells.length } },
    table("Confusion matrix", headings, rows),
  );
}

/** A pixel for each cell, stretched to fit. */
function painted(cells) {
  const size = cells.length;
  const canvas = el("canvas", {
    width: cells[0].length,
    height: size,
    className: "heat",
    role: "img",
    ariaLabel: "Confusion heat map",
  });
  const context = canvas.getContext("2d");
  cells.forEach((row, y) =>
    row.forEach(({ share, color }, x) => {
      if (!share) return;
      // The root lifts small shares into sight.
      Object.assign(context, { fillStyle: color, globalAlpha: Math.sqrt(share) });
      context.fillRect(x, y, 1, 1);
    }),
  );
  const readout = el("p", { className: "readout" }, `${size} classes. Point at a cell to read it.`);
  canvas.onpointermove = canvas.onpointerdown = ({ offsetX, offsetY }) => {
    const x = Math.floor((canvas.width * offsetX) / canvas.clientWidth);
    const y = Math.floor((canvas.height * offsetY) / canvas.clientHeight);
    if (cells[y]?.[x]) readout.textContent = describe(cells[y][x]);
  };
  return [canvas, readout];
}

function mistakes(cells) {
  const wrong = cells.flatMap((row) => row.filter((cell) => cell.n > 0 && cell.color === WARNING));
  const rows = wrong
    .sort((a, b) => b.n - a.n)
    .slice(0, MISTAKES_LISTED)
    .map(({ truth, predicted, n, share }) => [
      `${truth} → ${predicted}`,
      format.count(n),
      format.percent(share),
    ]);
  const name = "Most frequent mistakes";
  return (
    rows.length > 0 && panel(name, table(name, ["True → predicted", "Count", "Of the class"], rows))
  );
}
