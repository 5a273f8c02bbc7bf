// Shows the view that the address names: #evaluate, #api, or #monitors and what follows it.

import { startEvaluate } from "./evaluate/upload.js";
import { leaveMonitors, showMonitors } from "./monitors/view.js";

function route() {
  const view = location.hash.match(/^#(monitors|api)($|[/?])/)?.[1] ?? "evaluate";
  for (const each of document.querySelectorAll("main > div")) each.hidden = each.id !== view;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  if (view === "monitors") showMonitors();
  else leaveMonitors();
  if (view === "api") document.querySelector("iframe").src ||= "docs";
}

startEvaluate();
addEventListener("hashchange", route);
route();
