// The parts of a file's report, in order, and the request behind each.
//
// An evaluation is `{source, choices, query, amend}`: the file, what the user chose, the query that
// follows, and a function that changes the choices and evaluates again.

import { comparison } from "../answers/baseline.js";
import { classes } from "../answers/classes.js";
import { confusion } from "../answers/confusion.js";
import { gaps } from "../answers/gaps.js";
import { headlines } from "../answers/metrics.js";
import { notes } from "../answers/notes.js";
import { overview } from "../answers/overview.js";
import { plots } from "../answers/plots.js";
import { rankedSegments } from "../answers/segments.js";
import { weakSegments } from "../answers/weaknesses.js";
import { catalog, curl, send } from "../api.js";
import { command, el, fold, hint, panel } from "../dom.js";
import { load } from "../loading.js";
import { doubtsOfAnswer } from "./doubts.js";
import * as queries from "./queries.js";
import { notice, refusal } from "./remedies.js";

export async function report(evaluation, exchange) {
  const { choices, query, amend } = evaluation;
  const request = requestFor(evaluation, "evaluate", queries.reportQuery(query));
  const layOut = ([answer, metrics]) => {
    const later = laterParts(evaluation, answer, metrics);
    const parts = Object.values(later).filter(Boolean);
    loadInTurn(parts, evaluation, exchange);
    return [...layout(evaluation, answer, metrics, later), commands(request, parts)];
  };
  const answers = Promise.all([send(request, exchange), catalog()]);
  return answers.then(layOut, (error) => refusal(error, choices, amend));
}

const requestFor = ({ source, choices }, route, query) => ({
  ...source,
  path: `v1/${choices.task}/${route}`,
  query,
});

function layout(evaluation, answer, metrics, later) {
  const { choices, amend } = evaluation;
  const { classification_report: perClass, confusion_matrix: matrix, groups } = answer;
  const hasSegments = groups?.length > 0 && headlines(answer).length > 0;
  const { baseline, setbacks, weaknesses, fairness } = later;
  return [
    doubtsOfAnswer(choices, answer).map((doubt) => notice(doubt, amend, "caution")),
    overview(answer, evaluation, metrics),
    baseline &&
      panel(
        baseline.title,
        baseline.place,
        setbacks && [el("h3", {}, setbacks.title), setbacks.place],
      ),
    weaknesses && panel(weaknesses.title, weaknesses.place),
    hasSegments && panel("Segments, worst first", rankedSegments(answer, metrics)),
    hasSegments &&
      groups.length > 1 &&
      panel("Gaps between segments", fairness?.place ?? gaps(answer)),
    later.plots && el("section", { ariaLabel: "Plots" }, later.plots.place),
    el("div", { className: "pair" }, perClass && classes(perClass), matrix && confusion(matrix)),
    notes(answer),
  ];
}

/** The parts that need a request of their own. Each has a `place`, which `draw` fills. */
function laterParts(evaluation, answer, metrics) {
  const { query } = evaluation;
  const part = (title, route, own, draw) => {
    const place = el("div", {}, hint("Waiting…"));
    return own && { title, place, draw, request: requestFor(evaluation, route, own) };
  };
  const search = (title, own) => part(title, "weak_segments", own, weakSegments);
  return {
    baseline: part("Against the baseline", "compare", queries.comparisonQuery(query), (found) =>
      comparison(found, answer, query, metrics),
    ),
    setbacks: search("Where the baseline does better", queries.baselineSearchQuery(query, answer)),
    weaknesses: search("Weak segments", queries.searchQuery(query, answer)),
    fairness: part("Gaps in fairness", "evaluate", queries.fairnessQuery(query, answer), (rates) =>
      gaps(answer, rates),
    ),
    plots: part("Plots", "evaluate", queries.plotQuery(query, answer, metrics), (points) =>
      el("div", { className: "plots" }, plots(points, answer)),
    ),
  };
}

/** One at a time, so that a large file takes no more of the service than one request does. */
async function loadInTurn(parts, { choices, amend }, { signal }) {
  for (const { place, request, draw } of parts) {
    if (signal.aborted) return;
    await load(place, ({ onProgress }) =>
      send(request, { signal, onProgress }).then(draw, (error) => refusal(error, choices, amend)),
    );
  }
}

const commands = (request, parts) =>
  panel(
    "The same from the command line",
    hint("Run this in the folder that holds the file."),
    command(curl(request)),
    parts.map((part) => fold(part.title, command(curl(part.request)))),
  );
