// A cell: its stages, their logs, and what is known of its wheel.
import { api, attempt, keepFresh, path, query, secondsSince, setTitle } from "./api.js";
import { shorten } from "./causes.js";
import { $, badge, bullets, facts, h, prose, show } from "./dom.js";
import { evidenceCard, folded, manifestCard } from "./evidence.js";
import { describe } from "./grid.js";
import { openLog, readLog } from "./log.js";
import { compileTimes, count, duration, sentence, size, stackName } from "./words.js";

const stages = ["snapshot", "build", "stamp", "audit", "smoke"];
const blames = {
  torch: "This is torch's fault, not the package's.",
  farm: "This is the farm's fault, not the package's.",
};
const [release, id] = [query.get("release"), query.get("id")];

let cell, attempts, wheel;
let chosen; // the attempt whose log the user asked for; until then, the newest

const seconds = (one) =>
  one.finished_at ? (one.finished_at - one.started_at) / 1000 : secondsSince(one.started_at);

// A helper only compiles some files for the attempt that decides the stage.
const deciding = () => attempts.filter(({ helps }) => !helps);
const lastResult = (key) => deciding().findLast(({ result }) => result?.[key])?.result[key];

const heading = () => [
  h(
    "p.crumbs",
    h("a", { href: path`release?id=${release}` }, `${cell.project}, release ${release}`),
  ),
  h("h1", stackName(cell), badge(cell.state, describe(cell))),
  h(
    "p.lead.file",
    cell.sha256 ? h("a", { href: path`wheel?sha256=${cell.sha256}` }, cell.wheel) : cell.id,
  ),
  cell.reason &&
    h(
      `p.callout.${cell.state === "published" ? "unknown" : cell.state}`,
      h(cell.state === "failed" ? "span.file" : "span", prose(shorten(cell.reason))),
      " ",
      blames[cell.fault],
    ),
  bullets(
    [
      ...(cell.reused ? ["an earlier release had already published this wheel"] : []),
      ...cell.notes,
    ].map(sentence),
  ),
];

function attemptRow(one, shown) {
  const longest = Math.max(...attempts.map(seconds), 0.001);
  return h(
    "li",
    h(
      `button.${one.outcome}`,
      { type: "button", "data-attempt": one.id, "aria-pressed": String(one === shown) },
      h("strong", one.helps ? "help" : one.stage),
      h("span", duration(seconds(one))),
      h("span.hint", `${one.outcome.replace("_", " ")} on ${one.worker}`),
      h("span.share", { style: `width: ${((100 * seconds(one)) / longest).toFixed(1)}%;` }),
    ),
  );
}

function stageRows(shown) {
  const busy = ["queued", "running"].includes(cell.state);
  const begun = deciding().at(-1)?.outcome === "running" ? 1 : 0;
  const ahead = busy ? stages.slice(Math.max(stages.indexOf(cell.stage), 0) + begun) : [];
  return [
    attempts.map((one) => attemptRow(one, shown)),
    ahead.map((stage) => h("li", h("div.queued", h("strong", stage)))),
  ];
}

function buildCard() {
  const environment = lastResult("environment");
  const warnings = [...new Set(deciding().flatMap(({ result }) => result?.warnings ?? []))];
  if (!environment && !cell.compiles && warnings.length === 0) return null;
  const {
    python,
    torch,
    nvcc,
    compiler,
    toolchain,
    glibc,
    gpu_archs: archs = [],
    left_out_archs: leftOut = [],
    packages = [],
    variables = {},
    adjustments = [],
  } = environment ?? {};
  const settings = Object.entries(variables).map((pair) => pair.join("="));
  return h(
    "section.card",
    h("h2", "Build"),
    facts([
      [
        "Built for",
        cell.built_for &&
          h("a", { href: path`cell?release=${release}&id=${cell.built_for}` }, cell.built_for),
      ],
      ["Peak memory", cell.peak_memory > 0 && size(cell.peak_memory)],
      [
        "Compiles",
        cell.compiles &&
          `${cell.compiles.total}, of which ${cell.compiles.cache_hits} came from the cache`,
      ],
      ["CPU time", compileTimes(cell.compiles)],
      ["Python", python],
      ["torch", torch],
      ["nvcc", nvcc],
      ["Compiler", compiler],
      ["Toolchain", toolchain],
      ["glibc", glibc],
      ["GPU targets", archs.join(", ")],
      ["Left out", leftOut.join(", ")],
      ["Adjustments", bullets(adjustments)],
      ["Warnings", bullets(warnings)],
    ]),
    folded(count(packages.length, "package"), packages),
    folded(count(settings.length, "variable"), settings),
  );
}

async function drawWork() {
  const shown = attempts.find((one) => one.id === chosen) ?? deciding().at(-1);
  $("work").hidden = !shown || cell.state === "skipped";
  if ($("work").hidden) return;
  show($("stages"), stageRows(shown));
  show($("log-title"), sentence(`${shown.stage} log`));
  openLog(shown.id);
  await readLog(shown);
}

$("stages").addEventListener("click", ({ target }) => {
  chosen = Number(target.closest("button")?.dataset.attempt ?? chosen);
  attempt(drawWork);
});

keepFresh(async () => {
  const before = cell;
  [cell, { attempts }] = await Promise.all([
    api(path`releases/${release}/cells/${id}`),
    api(path`releases/${release}/attempts?cell=${id}`),
  ]);
  if (["sha256", "state", "stage"].some((key) => cell[key] !== before?.[key]))
    wheel = cell.sha256 && (await api(path`wheels/${cell.sha256}`));
  setTitle(`${cell.id}: ${describe(cell)}`);
  show($("heading"), heading());
  // A wheel that several cells share holds the evidence of whichever was tested last.
  const evidence = lastResult("evidence") ?? (cell.reused && wheel?.evidence);
  show(
    $("evidence"),
    buildCard(),
    wheel?.manifest && [manifestCard(wheel.manifest), evidenceCard(evidence)],
  );
  await drawWork();
  return ["queued", "running"].includes(cell.state);
});
