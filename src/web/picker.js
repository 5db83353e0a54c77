// "Find my wheel" with no coordinator. It judges nothing: picker.c has left it a table.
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

const gpuFloor = ({ gpus }, { gpu }) =>
  gpus.find(({ capability }) => capability === capabilityOf(gpu));

function obstacles(floors, stack) {
  const gpu = gpuFloor(floors, stack);
  const lacks = (part, floor) =>
    stack[part] &&
    floor &&
    compareVersions(stack[part], floor) < 0 &&
    `it needs ${part} ${floor} or newer, and the stack has ${stack[part]}`;
  return [
    gpu?.obstacle,
    lacks("driver", (gpu ?? floors).driver),
    lacks("glibc", floors.glibc),
  ].filter(Boolean);
}

function matchOf({ wheel, url: place, sha256 }, verdict, checked) {
  // Of what a URL may hold, only these mean something to a shell between double quotes.
  const absolute = new URL(place, location.href).href.replaceAll("$", "%24").replaceAll("!", "%21");
  const url = `${absolute}#sha256=${sha256}`;
  return {
    ...verdict,
    wheel,
    url,
    unchecked: verdict.unchecked.filter((part) => !checked[part]),
    install: verdict.install.replace("{url}", url),
    install_uv: verdict.install_uv.replace("{url}", url),
  };
}

function lookUp(stack) {
  const answer = { project: stack.project, match: null, rejected: [] };
  for (const fit of table.fits[stack.project]?.[axes.map((axis) => stack[axis]).join(" ")] ?? []) {
    const [floors, variant, file, verdict] = fit.map((index) => table.values[index]);
    if (stack.variant && stack.variant !== variant) continue;
    const reasons = obstacles(floors, stack);
    if (reasons.length > 0) {
      answer.rejected.push({ wheel: file.wheel, reasons });
      continue;
    }
    answer.match = matchOf(file, verdict, { ...stack, gpu: gpuFloor(floors, stack) });
    break;
  }
  return answer;
}

// Stacks on the same machine that do have a wheel, from the least trouble to reach.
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
        others.map((other) =>
          h("li", h("a", { href: `?${new URLSearchParams(other)}` }, stackName(other))),
        ),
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

startForm(table.choices, answer, pasted);
