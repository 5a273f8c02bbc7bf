// Shows the view that the address names: #evaluate, #api, #monitors or #monitors/<name>.

import { startEvaluate } from "./evaluate.js";
import { showMonitors } from "./monitors.js";

function route() {
  const [first, name] = location.hash.slice(1).split("/");
  const view = ["monitors", "api"].includes(first) ? first : "evaluate";
  for (const each of document.querySelectorAll("main > div")) each.hidden = each.id !== view;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  if (view === "monitors") showMonitors(document.getElementById(view), name);
  if (view === "api") document.querySelector("iframe").src ||= "docs";
}

startEvaluate();
addEventListener("hashchange", route);
route();
