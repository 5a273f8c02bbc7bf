// Shows the view that the address names: #evaluate, or #monitors and what follows it.

import { startEvaluate } from "./evaluate.js";
import { leaveMonitors, showMonitors } from "./monitors/view.js";

function route() {
  const view = /^#monitors($|[/?])/.test(location.hash) ? "monitors" : "evaluate";
  for (const each of document.querySelectorAll("main > div")) each.hidden = each.id !== view;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  if (view === "monitors") showMonitors();
  else leaveMonitors();
}

startEvaluate();
addEventListener("hashchange", route);
route();
