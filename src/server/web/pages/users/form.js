// The form of "Find my wheel", which the coordinator's page and the static picker share.
import { $, h } from "./dom.js";
import { build, distinct, system, systems } from "./words.js";

const form = $("stack");
export const parts = ["torch", "cuda", "python", "os", "gpu", "driver", "glibc"];
let choices;
let buildIsAssumed; // then it is PyPI's, and changes with torch

export const readForm = () => Object.fromEntries(new FormData(form));

// A value that is not on the menu, such as a nightly from a paste, joins it.
function setMenu(name, values, chosen, label = (value) => value, blank = "choose…") {
  const all = chosen && !values.includes(chosen) ? [chosen, ...values] : values;
  form[name].replaceChildren(
    ...(blank ? [new Option(blank, "")] : []),
    ...all.map((value) => new Option(label(value), value, false, value === chosen)),
  );
}

const buildsOf = (torch, os) =>
  choices.builds.filter((one) => one.os === os && (!torch || one.torch === torch));

export const capabilityOf = (gpu) =>
  choices.gpus.find(({ names }) => names.includes(gpu))?.capability ?? gpu;

// Each menu offers what exists beside the choices before it.
export function writeForm(values) {
  const { project, variant, torch, python, gpu, driver = "", glibc = "" } = values;
  const os = values.os || (navigator.userAgent.includes("Windows") ? "windows" : "linux");
  const builds = buildsOf(torch, os);
  const usual = torch && builds.find(({ pypi }) => pypi)?.cuda;
  // PyPI's build for Windows has no CUDA, so whoever wants these wheels has installed another.
  const cuda = values.cuda || (usual === "cpu" ? "" : usual);
  buildIsAssumed = !values.cuda;
  const names = choices.gpus.flatMap((generation) => generation.names).sort();
  const capabilities = choices.gpus.map((generation) => generation.capability);

  setMenu(
    "project",
    choices.projects,
    project,
    undefined,
    choices.projects.length !== 1 && "choose…",
  );
  const variants = choices.projects.includes(form.project.value)
    ? choices.variants[form.project.value]
    : [];
  setMenu("variant", variants, variants.includes(variant) && variant, undefined, "any");
  form.variant.parentNode.hidden = variants.length === 0;
  setMenu("os", Object.keys(systems), os, system, null);
  setMenu("torch", distinct(buildsOf(null, os).map((one) => one.torch)).reverse(), torch);
  setMenu("cuda", distinct(builds.map((one) => one.cuda)), cuda, (value) =>
    value === usual ? `${build(value)} (PyPI)` : build(value),
  );
  setMenu("python", distinct(builds.flatMap((one) => one.pythons)).reverse(), python);
  setMenu(
    "gpu",
    [...names, ...capabilities],
    gpu,
    (value) =>
      names.includes(value) ? `${value} (${capabilityOf(value)})` : `Compute capability ${value}`,
    "any",
  );
  form.driver.value = driver;
  form.glibc.value = glibc;
}

// What the user still has to do before there is an answer; or null.
export function whatIsLacking() {
  const names = {
    project: "the package",
    torch: "your torch",
    cuda: "its build",
    python: "your Python",
  };
  const lacking = Object.keys(names)
    .filter((part) => !form[part].value)
    .map((part) => names[part]);
  if (choices.projects.length === 0) return "No wheel has been published yet.";
  if (lacking.length > 0) return `Choose ${new Intl.ListFormat("en-GB").format(lacking)}.`;
  return form.querySelector(":invalid")?.title ?? null;
}

// The address always holds the form, so that an answer can be sent as a link.
export function keepInAddress() {
  const given = Object.entries(readForm()).filter(([, value]) => value);
  if (location.search || form.torch.value || form.python.value)
    history.replaceState(null, "", `?${new URLSearchParams(given)}`);
}

function changed({ target }) {
  if (target.name === "cuda") buildIsAssumed = false;
  const values = { ...readForm(), ...(buildIsAssumed && { cuda: "" }) };
  const exists = buildsOf(values.torch, values.os).some(({ cuda }) => cuda === values.cuda);
  if (["torch", "os"].includes(target.name))
    writeForm({ ...values, cuda: exists ? values.cuda : "" });
  if (target.name === "project") writeForm(values);
}

// `answer` is called now and after each change, and `pasted` with each new text.
export function startForm(all, answer, pasted) {
  let pause;
  choices = all;
  writeForm(Object.fromEntries(new URLSearchParams(location.search)));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", (event) => {
    changed(event);
    answer();
  });
  $("paste").addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(() => pasted($("paste").value.trim()), 250);
  });
  answer();
  // Text can be pasted, or restored by the browser, before the choices arrive.
  if ($("paste").value) $("paste").dispatchEvent(new Event("input"));
}

export const prompt = (text) => h("p.card.waiting", text);
