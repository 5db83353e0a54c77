// The site with no coordinator. Its "Find my wheel" judges nothing: picker.c has left it a table.
import { hitCard, missCard } from "./answer.js";
import { $, h, show } from "./dom.js";
import {
  capabilityOf,
  keepInAddress,
  prompt,
  readForm,
  startForm,
  whatIsLacking,
  writeForm,
} from "./form.js";
import { showPackage } from "./package.js";
import { showPackages } from "./packages.js";
import { compareVersions, stackName } from "./words.js";

const table = JSON.parse($("table").textContent);
const axes = ["torch", "cuda", "python", "os"];
const ALTERNATIVES = 5;

// Where the probe and collect_env print each part. Only a coordinator reads other text.
const patterns = {
  torch: /PyTorch version: (\d[\w.]*)/,
  cuda: /CUDA used to build PyTorch: (None|[\d.]+)/,
  python: /Python version: (3\.\d+)/,
  os: /Python platform: (Windows|Linux.*aarch64|Linux|macOS)/,
  glibc: /Libc version: glibc-(2\.\d+)/,
  gpu: /, (\d+\.\d), \d{3}\./,
  driver: /(?:driver version: |, \d+\.\d, )(\d{3}[\d.]*)/,
};

const gpuMinimum = ({ gpus }, { gpu }) =>
  gpus.find(({ capability }) => capability === capabilityOf(gpu));

const lacks = (stack, part, minimum) =>
  stack[part] &&
  minimum &&
  compareVersions(stack[part], minimum) < 0 &&
  `it needs ${part} ${minimum} or newer, and the stack has ${stack[part]}`;

const oldDriver = (minimums, stack) =>
  lacks(stack, "driver", (gpuMinimum(minimums, stack) ?? minimums).driver);

const mayUseCompat = ({ os, gpu }) => os !== "windows" && table.cuda_compat.includes(gpu);

// Each of these gives the sentences about one wheel, or nothing in their place.
const obstacles = ({ minimums }, stack) => [
  gpuMinimum(minimums, stack)?.obstacle,
  !mayUseCompat(stack) && oldDriver(minimums, stack),
  lacks(stack, "glibc", minimums.glibc),
];
const driverDoubts = ({ minimums }, stack) => [
  oldDriver(minimums, stack) &&
    `${oldDriver(minimums, stack)}; it runs only if NVIDIA's cuda-compat package is in use`,
];
const gpuDoubts = (wheel, stack) => [stack.gpu && wheel.gpu_doubt];

const sentences = (find, { wheels }, stack) =>
  wheels.flatMap((wheel, i) =>
    find(wheel, stack)
      .filter(Boolean)
      .map((text) => (i ? `it needs ${wheel.wheel}, but ${text}` : text)),
  );

const escaped = (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`;

// As wy_url_for_shells() in lines.c, which gives the reasons.
const forShells = (url) =>
  url
    .replace(/[^\w.~:/?#[\]@&()*+,;=%-]|%(?![\da-f]{2})/gi, escaped)
    .replace(/(?<=%[a-f][\da-f])[\w:]/gi, escaped)
    .replace(/%(?=CD%)/gi, "%25");

const urlOf = ({ url, sha256 }) =>
  `${forShells(new URL(url, location.href).href)}#sha256=${sha256}`;

function verdictOf(fit, stack) {
  const { verdict } = fit;
  const doubts = [driverDoubts, gpuDoubts].flatMap((find) => sentences(find, fit, stack));
  if (doubts.length === 0) return verdict;
  return {
    ...verdict,
    verdict: "unknown",
    reasons: [...(verdict.verdict === "unknown" ? verdict.reasons : []), ...doubts],
    notes: verdict.notes.filter((note) => !doubts.includes(note)),
  };
}

function matchOf(fit, stack) {
  const { wheels } = fit;
  const verdict = verdictOf(fit, stack);
  const checked = { ...stack, gpu: gpuMinimum(wheels[0].minimums, stack) };
  const filled = (line) => {
    const urls = wheels.map(urlOf);
    return line.replaceAll("{url}", () => urls.shift());
  };
  return {
    ...verdict,
    wheel: wheels[0].wheel,
    url: urlOf(wheels[0]),
    unchecked: verdict.unchecked.filter((part) => !checked[part]),
    install: filled(verdict.install),
    install_uv: filled(verdict.install_uv),
  };
}

// The first of a fit's wheels is the answer, and the others are the farm's own that it needs.
function readFit(indexes) {
  const [variant, verdict, ...pairs] = indexes.map((index) => table.values[index]);
  const wheels = pairs.flatMap((minimums, i) => (i % 2 ? [] : { minimums, ...pairs[i + 1] }));
  return { variant, verdict, wheels };
}

function lookUp(stack) {
  const answer = { project: stack.project, match: null, rejected: [] };
  const all = table.fits[stack.project]?.[axes.map((axis) => stack[axis]).join(" ")] ?? [];
  const flaws = (fit) =>
    2 * fit.verdict.other_torch +
    (mayUseCompat(stack) && sentences(driverDoubts, fit, stack).length > 0);
  for (const fit of all.map(readFit).sort((a, b) => flaws(a) - flaws(b))) {
    if (stack.variant && stack.variant !== fit.variant) continue;
    const reasons = sentences(obstacles, fit, stack);
    if (reasons.length > 0) {
      answer.rejected.push({ wheel: fit.wheels[0].wheel, reasons });
      continue;
    }
    answer.match = matchOf(fit, stack);
    break;
  }
  return answer;
}

// Stacks on the same machine that do have a wheel, from the smallest change.
function alternatives(stack) {
  const trouble = (other) =>
    (other.cuda === stack.cuda ? 0 : other.cuda === "cpu" ? 50 : 3) +
    4 * (other.torch !== stack.torch) +
    6 * (other.python !== stack.python);
  return Object.keys(table.fits[stack.project] ?? {})
    .map((key) => ({
      ...stack,
      ...Object.fromEntries(key.split(" ").map((value, i) => [axes[i], value])),
    }))
    .filter((other) => other.os === stack.os && lookUp(other).match)
    .sort((a, b) => trouble(a) - trouble(b) || compareVersions(b.torch, a.torch))
    .slice(0, ALTERNATIVES);
}

function card(stack) {
  const answer = lookUp(stack);
  if (answer.match) return hitCard(answer, h("a", { href: answer.match.url }, answer.match.wheel));
  const others = alternatives(stack);
  return missCard(
    answer,
    others.length > 0 && [
      h("p", "There are wheels for:"),
      h(
        "ul",
        others.map((other) => h("li", h("a", { href: address(other) }, stackName(other)))),
      ),
    ],
  );
}

function answer() {
  const lacking = whatIsLacking();
  show($("answer"), lacking ? prompt(lacking) : card(readForm()));
  keepInAddress();
}

function pasted(text) {
  const stack = Object.fromEntries(
    Object.entries(patterns).map(([part, pattern]) => [part, text.match(pattern)?.[1]]),
  );
  if (!stack.torch)
    return show(
      $("understood"),
      text && "This names no torch. Paste all that the line above prints.",
    );
  stack.cuda =
    text.match(/PyTorch version: \S+\+(rocm[\d.]+|xpu)/)?.[1] ?? stack.cuda?.replace("None", "cpu");
  stack.os = stack.os?.toLowerCase().replace(/^linux.+/, "linux-aarch64");
  if (stack.python && text.includes("free-threading")) stack.python += "t";
  writeForm({ ...readForm(), ...stack });
  show($("understood"), `Understood: ${stackName(stack)}`);
  answer();
}

const address = (parts) => `?${new URLSearchParams(parts)}`;
const asked = new URLSearchParams(location.search).get("package");
const opened = table.packages.find(({ project }) => project === asked);
if (opened) {
  document.title = `${asked} · ${document.title}`;
  [$("front").hidden, $("package").hidden] = [true, false];
  showPackage(opened, { home: "?", finder: address({ project: asked }), wheel: ({ url }) => url });
} else {
  $("search").value = asked ?? "";
  showPackages(table.packages, (name) => address({ package: name }));
  startForm(table.choices, answer, pasted);
}
