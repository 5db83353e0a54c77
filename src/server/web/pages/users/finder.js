// "Find my wheel", answered by the coordinator's `which` and `doctor`.
import { hitCard, missCard } from "./answer.js";
import { api, path } from "./api.js";
import { $, badge, bullets, command, h, prose, show } from "./dom.js";
import {
  keepInAddress,
  parts,
  prompt,
  readForm,
  startForm,
  whatIsLacking,
  writeForm,
} from "./form.js";
import { sentence, stackName } from "./words.js";

const MAX_PASTE_CHARS = 256 * 1024;

// A paste knows more than the form can show, such as a second GPU or a torch from conda. So its
// stack is what is asked about, with only the parts that the user has changed since laid over it.
let pasted = { stack: {}, form: {} };
let latest = 0;
// The farm counts the stacks that have no wheel. One that is asked about again counts once.
const asked = new Set();

function question(form) {
  const changed = parts.filter((part) => form[part] !== pasted.form[part]);
  const stack = { ...pasted.stack, notes: [] };
  for (const part of changed) delete stack[part === "gpu" ? "gpus" : part];
  const given = changed.filter((part) => form[part]).map((part) => [part, form[part]]);
  const cell = stackName(form) + form.project;
  const repeat = asked.has(cell);
  return api(`${path`which/${form.project}`}?${new URLSearchParams(given)}`, {
    stack,
    variant: form.variant || null,
    repeat,
  }).then((reply) => {
    if (!reply.match) asked.add(cell);
    return reply;
  });
}

function card(answer) {
  const { match, nearest, matrix_row: row, notes } = answer;
  if (match)
    return hitCard(answer, h("a", { href: path`wheel?sha256=${match.sha256}` }, match.wheel));
  return missCard(
    answer,
    nearest?.advice &&
      h("p.advice", "The smallest change that gives you one: ", h("strong", nearest.advice), "."),
    bullets(notes.map(sentence)),
    row && [
      h("p", "Or ask the maintainer to add this to the matrix's ", h("code", "include"), ":"),
      command(row, "the matrix's row"),
    ],
  );
}

async function answer() {
  const turn = ++latest;
  const lacking = whatIsLacking();
  const shown = lacking
    ? prompt(lacking)
    : await question(readForm()).then(card, (error) => prompt(sentence(error.message)));
  if (turn !== latest) return;
  show($("answer"), shown);
  keepInAddress();
}

const diagnosisCard = ({ cause, candidates, symptoms, advice, project }, projects) =>
  h(
    "section.card",
    h("h2", badge(cause === "unknown" ? "unknown" : "failed", cause), "What the error means"),
    symptoms.map(({ evidence, meaning }) => [
      h("pre", evidence),
      meaning && h("p", prose(sentence(meaning)), "."),
    ]),
    cause === "unknown" &&
      candidates.length > 0 &&
      h("p", `The text does not decide between ${candidates.join(", ")}.`),
    advice
      .split("\n")
      .map((line) =>
        line.startsWith("  ") ? command(line.trim(), "the command") : h("p.advice", prose(line)),
      ),
    project &&
      !projects.includes(project) &&
      h("p", h("strong", `This farm has no wheel of ${project}.`)),
  );

function formOf(stack) {
  const arm = stack.os === "linux" && stack.arch === "aarch64";
  return {
    torch: stack.torch,
    cuda: stack.cuda,
    driver: stack.driver ?? "",
    glibc: stack.glibc ?? "",
    python: stack.python?.replace(/^(\d+\.\d+).*?(t?)$/, "$1$2"),
    os: arm ? "linux-aarch64" : stack.os,
    gpu: stack.gpus[0]?.capability,
  };
}

// Reading holds up the coordinator. A long log names its stack first and its error last.
function excerpt(text) {
  if (text.length <= MAX_PASTE_CHARS) return text;
  return `${text.slice(0, MAX_PASTE_CHARS / 4)}\n${text.slice((-3 * MAX_PASTE_CHARS) / 4)}`;
}

async function read(whole, projects) {
  const text = excerpt(whole).toWellFormed();
  const diagnosis = text && (await api("doctor", { text }).catch(() => null));
  const project = projects.includes(diagnosis?.project) ? diagnosis.project : readForm().project;
  const reply = text && (await api("which/-", { text }).catch((error) => ({ error })));
  if (whole !== $("paste").value.trim()) return;

  pasted = { stack: {}, form: {} };
  show($("diagnosis"), diagnosis?.symptoms?.length > 0 && diagnosisCard(diagnosis, projects));
  if (reply.stack) {
    const form = { project, ...formOf(reply.stack) };
    writeForm({ ...form, variant: readForm().variant });
    pasted = { stack: reply.stack, form: readForm() };
    const cut =
      whole.length > MAX_PASTE_CHARS
        ? ["only the start and the end of this long text were read"]
        : [];
    show(
      $("understood"),
      `Understood: ${stackName(form)}`,
      bullets([...reply.stack.notes, ...cut].map(sentence)),
    );
  } else {
    show($("understood"), reply.error && prose(sentence(reply.error.message)));
  }
  await answer();
}

export async function startFinder() {
  const choices = await api("choices");
  startForm(choices, answer, (text) => read(text, choices.projects));
}
