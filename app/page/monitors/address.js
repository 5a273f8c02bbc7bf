// The view's state is its address, so that it can be reloaded, shared and gone back to:
// #monitors/<name>?metric=f1_score&period=7d

export const addressOf = (name, choices = "") =>
  `#monitors/${encodeURIComponent(name)}${String(choices) && `?${choices}`}`;

/** The monitor's name, which is empty if there is none, and the menus' choices. */
export function readAddress() {
  const [, name, query] = location.hash.match(/^#monitors\/?([^?]*)\??(.*)/);
  // Typed by hand, a plus is meant as one. Ours are escaped, and so are our spaces.
  return { name: decoded(name), choices: new URLSearchParams(query.replaceAll("+", "%2B")) };
}

/** Adds a step to the history, and has it shown at once. Null takes a choice back. */
export function choose(key, value) {
  const { name, choices } = readAddress();
  if (value === null) choices.delete(key);
  else choices.set(key, value);
  history.pushState(null, "", addressOf(name, String(choices).replaceAll("+", "%20")));
  reload();
}

export const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** A typed name may have a percent sign of its own. */
function decoded(name) {
  return name.replace(/(%[0-9a-f]{2})+/gi, (escaped) => {
    try {
      return decodeURIComponent(escaped);
    } catch {
      return escaped;
    }
  });
}
