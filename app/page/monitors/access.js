// Reading the monitors, and asking for the token that it may take.

import { send } from "../api.js";
import { el, field, form, hint, panel, warning } from "../dom.js";
import { reload } from "./address.js";

const TOKEN = "scoreline-token"; // kept for as long as the tab is open, and sent only as a header

/** GET what these steps of a path name under /v1/monitors. */
export const read = (steps, query, signal) =>
  send(
    { path: ["v1", "monitors", ...steps].map(encodeURIComponent).join("/"), query },
    { signal, token: sessionStorage.getItem(TOKEN) },
  );

/** Whether other requests may still succeed. They cannot without the service, token or monitor. */
export const affectsOnlyItself = ({ status }) => status >= 400 && ![401, 403, 404].includes(status);

export function tokenForm() {
  const wasWrong = sessionStorage.getItem(TOKEN) !== null;
  sessionStorage.removeItem(TOKEN);
  const input = el("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "[ -~]+",
    title: "A token is plain ASCII.",
  });
  const submit = () => {
    sessionStorage.setItem(TOKEN, input.value.trim());
    reload();
  };
  return panel(
    "Monitors need a token",
    wasWrong && warning("The service did not accept that token. It may have been changed."),
    hint(
      "Enter the service’s SCORELINE_READ_TOKEN or SCORELINE_TOKEN. It is forgotten when " +
        "you close this tab.",
    ),
    form(
      submit,
      el("div", { className: "fields" }, field("Token", input)),
      el("button", { className: "primary" }, "Continue"),
    ),
  );
}
