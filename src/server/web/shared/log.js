// An attempt's log, as it grows. It opens at the first error, or else follows the end.
import { path, request } from "./api.js";
import { $, h, show } from "./dom.js";
import { count, size } from "./words.js";

const BLOCK_LINES = 400; // the browser lays out only the blocks that are in sight
const MATCHED_CHARS = 2000;
const escapes = /\x1b\[[0-?]*[ -/]*[@-~]|\r(?=\n)/g;
const errorLine = new RegExp(
  [
    /(?:^|[:)] ?)\s*(?:fatal |catastrophic )?error(?: [A-Z]+\d+| #\d+)? ?:/,
    /^\s*(?:(?:nvcc|ptxas|nvlink) +(?:fatal|error)|ERROR\b|Killed$)/,
    /^\s*[\w.]*(?:Error|Exception)(?::|$)/,
    /undefined reference to|undefined symbol|cannot find -l|Segmentation fault/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
);

const view = $("log");
let log; // {id, offset, decoder, rest, errors, place}

export function openLog(id) {
  if (log?.id === id) return;
  log = { id, offset: 0, decoder: new TextDecoder(), rest: h("div"), errors: [], place: -1 };
  view.replaceChildren(log.rest);
}

// `reason` quotes the line that the coordinator took for the cause, whatever it looks like.
function lineNode(line, reason) {
  if (line.startsWith("== ")) return h("b", `${line}\n`); // a step of the stage
  const text = line.trim().slice(0, MATCHED_CHARS);
  if (!errorLine.test(text) && !(text.length > 8 && reason?.includes(text))) return `${line}\n`;
  log.errors.push(h("mark", `${line}\n`));
  return log.errors.at(-1);
}

function append(text, reason) {
  const lines = (log.rest.textContent + text).replace(escapes, "").split("\n");
  log.rest.textContent = lines.pop();
  for (let i = 0; i < lines.length; i += BLOCK_LINES) {
    const some = lines.slice(i, i + BLOCK_LINES);
    const block = h(
      "div.block",
      { style: `contain-intrinsic-height: auto ${some.length}lh;` },
      some.map((line) => lineNode(line, reason)),
    );
    block.normalize();
    log.rest.before(block);
  }
}

function describe() {
  const errors =
    log.place < 0
      ? count(log.errors.length, "error")
      : `error ${log.place + 1} of ${log.errors.length}`;
  show(
    $("log-status"),
    log.offset ? size(log.offset) : "empty",
    log.errors.length > 0 && ` · ${errors}`,
  );
  $("next-error").hidden = log.errors.length === 0;
}

function goToNextError() {
  log.errors[log.place]?.removeAttribute("aria-current");
  log.place = (log.place + 1) % log.errors.length;
  const mark = log.errors[log.place];
  mark.ariaCurrent = "true";
  mark.parentNode.classList.add("laid-out");
  // Twice, since the blocks that come into sight then take their true height.
  const scroll = () =>
    (view.scrollTop +=
      mark.getBoundingClientRect().top - view.getBoundingClientRect().top - view.clientHeight / 4);
  scroll();
  requestAnimationFrame(() => requestAnimationFrame(scroll));
  describe();
}

// Reads what the open log has gained, given its attempt as the API now reports it.
export async function readLog({ id, log_size: end, outcome, result }) {
  const own = log;
  const following = view.scrollHeight - view.scrollTop - view.clientHeight < 40;
  const openAtError = () =>
    outcome === "failed" && own.errors.length > 0 && own.place < 0 && goToNextError();
  while (own.id === id && own.offset < end) {
    const from = own.offset;
    const bytes = await (await request(path`attempts/${id}/log?offset=${from}`)).arrayBuffer();
    if (own !== log || own.offset !== from) return;
    if (bytes.byteLength === 0) break;
    own.offset += bytes.byteLength;
    append(own.decoder.decode(bytes, { stream: true }), result?.reason);
    openAtError();
  }
  if (outcome !== "running" && own.rest.textContent) append("\n", result?.reason);
  openAtError();
  if (following && own.place < 0) view.scrollTop = view.scrollHeight;
  describe();
}

$("next-error").addEventListener("click", goToNextError);
