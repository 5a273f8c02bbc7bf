// From a file to its report: ask the service for the columns, have them confirmed, evaluate.

import { send } from "../api.js";
import { el, hint, panel } from "../dom.js";
import * as format from "../format.js";
import { load } from "../loading.js";
import { doubtOfChoices } from "./doubts.js";
import { EXAMPLES, exampleFile } from "./examples.js";
import { mappingForm } from "./mapping.js";
import { notice, unreadable } from "./remedies.js";
import { report } from "./report.js";

const byId = (id) => document.getElementById(id);
const clearReport = () => load(byId("report"), async () => null);

export function startEvaluate() {
  const input = byId("file");
  byId("choose").onclick = () => input.click();
  input.onchange = () => {
    open({ file: input.files[0] });
    input.value = ""; // so that the same file can be chosen again, once it is fixed
  };
  for (const task of Object.keys(EXAMPLES)) {
    const onclick = () => open({ file: exampleFile(task) }, { simulated: true });
    byId("examples").append(el("button", { onclick }, task));
  }
  acceptDrops();
}

/** A file may be dropped anywhere, in any view. */
function acceptDrops() {
  const highlight = (on) => byId("drop").classList.toggle("over", on);
  document.ondragleave = () => highlight(false);
  document.ondragover = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(true);
  };
  document.ondrop = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(false);
    location.hash = "evaluate";
    open({ file: event.dataTransfer.files[0] });
  };
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");

/** The `source` is the `file`, with its `charset` once the user has had to name one. */
async function open(source, { simulated = false } = {}) {
  clearReport();
  const { file } = source;
  const onEvaluate = (choices, query, amend) => evaluate({ source, choices, query, amend });
  const confirmation = (table) => [
    hint(`${format.rows(table.n_rows)}. Check the proposed columns. `, simulated && download(file)),
    mappingForm(table, { onEvaluate, onChange: clearReport }),
  ];
  const refused = (error) => unreadable(error, (charset) => open({ file, charset }));
  const isShown = await load(byId("columns"), async (exchange) => {
    const described = send({ ...source, path: "v1/tables/columns" }, exchange);
    return panel(file.name, await described.then(confirmation, refused));
  });
  if (isShown) byId("columns").querySelector("select")?.focus();
}

const download = (file) =>
  el("a", { href: URL.createObjectURL(file), download: file.name }, "Download this simulated file");

async function evaluate(evaluation) {
  const doubt = doubtOfChoices(evaluation.choices, evaluation.query);
  const build = async (exchange) =>
    doubt ? notice(doubt, evaluation.amend) : report(evaluation, exchange);
  if (await load(byId("report"), build)) byId("report").focus();
}
