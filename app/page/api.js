// The service's public API, and the same requests as curl commands.
//
// A request is `{path, query, file}`: a POST of the file, or a GET without one. A file that is not
// in UTF-8 comes with its `charset`.

const NO_ANSWER = "There was no answer. Check that the service is running.";
const FILE_CHANGED = "If the file has changed on disk, choose it again.";

export class Refusal extends Error {
  constructor(status, problem, { file }) {
    const silence = file ? `${NO_ANSWER} ${FILE_CHANGED}` : NO_ANSWER;
    super(problem?.detail ?? (status ? `The answer had status ${status}.` : silence));
    this.status = status;
    this.options = problem?.options ?? [];
    const [first, ...others] = problem?.errors ?? [];
    this.field = first?.pointer.split("/")[1];
    this.others = others.map(({ pointer, detail }) => `${pointer}: ${detail}`);
  }
}

export async function send(request, { signal, onProgress, token } = {}) {
  if (signal?.aborted) throw new Refusal(0, null, request);
  const exchange = new XMLHttpRequest(); // unlike fetch, it reports how far an upload has got
  exchange.open(request.file ? "POST" : "GET", address(request));
  // The service tells a file's format from its bytes, which is surer than the browser's guess.
  if (request.file) exchange.setRequestHeader("Content-Type", contentType(request));
  if (token) exchange.setRequestHeader("Authorization", `Bearer ${token}`);
  exchange.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
  const abort = () => exchange.abort();
  signal?.addEventListener("abort", abort);
  await new Promise((resolve) => {
    exchange.onloadend = resolve;
    exchange.send(request.file);
  });
  signal?.removeEventListener("abort", abort);
  // A proxy's own errors are not JSON.
  const isJson = exchange.getResponseHeader("Content-Type")?.includes("json");
  const answer = isJson ? JSON.parse(exchange.responseText, keepLongIntegers) : null;
  if (exchange.status !== 200) throw new Refusal(exchange.status, answer, request);
  return answer;
}

const contentType = ({ charset }) =>
  `application/octet-stream${charset ? `; charset=${charset}` : ""}`;

/** As a JavaScript number, a label such as a 64-bit id would lose its last digits. */
const keepLongIntegers = (_key, value, context) =>
  typeof value === "number" &&
  Math.abs(value) > Number.MAX_SAFE_INTEGER &&
  /^-?\d+$/.test(context?.source)
    ? context.source
    : value;

let metrics;

/** Every metric's catalogue entry, by name. */
export async function catalog() {
  metrics ??= new Map((await send({ path: "v1/catalog" })).map((entry) => [entry.name, entry]));
  return metrics;
}

export function curl(request) {
  const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
  const header = request.charset ? ` -H ${quote(`Content-Type: ${contentType(request)}`)}` : "";
  const file = quote(`@./${request.file.name}`);
  return `curl --data-binary ${file}${header} \\\n  ${quote(address(request))}`;
}

/** An option that is null is left out. An empty list is sent, and means "no column". */
function address({ path, query = {} }) {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== null)
    .flatMap(([name, value]) => {
      const items = [value].flat().map(encodeURIComponent);
      // Commas separate a list, unless its items have commas of their own.
      const values = items.some((item) => item.includes("%2C")) ? items : [items.join(",")];
      return values.map((each) => `${encodeURIComponent(name)}=${each}`);
    });
  return new URL(pairs.length ? `${path}?${pairs.join("&")}` : path, document.baseURI).href;
}
