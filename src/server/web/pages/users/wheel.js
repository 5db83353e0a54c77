// A wheel: the builds of torch, the GPUs and the drivers that it loads on.
import { api, attempt, path, query, setTitle } from "./api.js";
import { $, badge, bullets, h, show } from "./dom.js";
import { evidenceCard, folded, gpuCode, manifestCard } from "./evidence.js";
import { build, compareVersions, count, sentence, size, system } from "./words.js";

const route = path`wheels/${query.get("sha256")}`;
let compatibility;

function heading(wheel) {
  const file = wheel.channel && `whl/${wheel.channel}${path`/${wheel.project}/${wheel.wheel}`}`;
  const home = file
    ? [
        "in the channel ",
        h("a", { href: `whl/${wheel.channel}/` }, wheel.channel),
        " · ",
        h("a", { href: file }, "download"),
        " · ",
        h("a", { href: `${file}.evidence.json` }, "evidence as JSON"),
        " · ",
        h("a", { href: `${file}.sigstore.json` }, "signed provenance"),
      ]
    : wheel.origin
      ? `imported from ${wheel.origin}`
      : "not published";
  return [
    h("p.crumbs", h("a", { href: path`project?name=${wheel.project}` }, wheel.project)),
    h("h1.name", wheel.wheel),
    h("p.lead", `${size(wheel.size)} · `, home, h("br"), h("code", `sha256 ${wheel.sha256}`)),
    wheel.yanked !== null && h("p.callout.cancelled", h("strong", "Yanked. "), wheel.yanked),
  ];
}

function buildRow({ profile, official, torch, cuda, os, ruled_out: ruledOut, admitted, verdict }) {
  const kind = verdict?.verdict ?? (ruledOut && "incompatible");
  const several = compatibility.builds.some((other) => other.os !== os);
  return h(
    "details",
    { "data-profile": profile },
    h(
      "summary",
      h(
        "span",
        h("strong", torch),
        ` ${build(cuda)}`,
        several && ` · ${system(os)}`,
        !official && ` · own build ${profile.slice(0, 8)}`,
      ),
      !admitted &&
        kind !== "incompatible" &&
        h("span.hint", `but it pins torch${compatibility.torch_pin}`),
      kind ? badge(kind) : badge("queued", "judging"),
    ),
    verdict && [
      bullets([...verdict.reasons, ...verdict.notes].map(sentence)),
      folded(count(verdict.missing.length, "missing symbol"), verdict.missing),
    ],
  );
}

const drawBuilds = () => show($("builds"), compatibility.builds.map(buildRow));

async function judge(one) {
  one.verdict ??= await api(route + path`/reach/${one.profile}`);
  drawBuilds();
}

function gpuTable(needs, generations) {
  if (!gpuCode(needs.gpu_code))
    return h(
      "p",
      "It has no GPU code, ",
      compatibility.floors.driver
        ? `but needs driver ${compatibility.floors.driver} or newer.`
        : "and needs no driver.",
    );
  const row = ({ capability, driver, obstacle }) => {
    const { names } = generations.find((one) => one.capability === capability);
    return h(
      "tr",
      h("th", { scope: "row" }, capability),
      h("td.hint", names.join(", ")),
      h(
        "td.end",
        { title: obstacle },
        obstacle
          ? badge("incompatible", obstacle.startsWith("torch") ? "no code in torch" : "no code")
          : badge("passed", driver ? `driver ≥ ${driver}` : "any driver"),
      ),
    );
  };
  return [
    h("p.hint", `By compute capability. It holds code for ${gpuCode(needs.gpu_code)}.`),
    h("table.list", h("tbody", compatibility.floors.gpus.map(row))),
  ];
}

// The audit has stored which builds are ruled out, but not why: that is asked when a row opens.
$("builds").addEventListener(
  "toggle",
  ({ target }) => {
    const one = compatibility.builds.find(({ profile }) => profile === target.dataset.profile);
    if (one) attempt(() => judge(one));
  },
  { capture: true },
);

attempt(async () => {
  const wheel = await api(route);
  setTitle(wheel.wheel);
  show($("heading"), heading(wheel));
  if (!wheel.manifest) return;
  show($("evidence"), manifestCard(wheel.manifest), evidenceCard(wheel.evidence));

  const [found, { gpus }] = await Promise.all([api(`${route}/reach`), api("choices")]);
  compatibility = found;
  found.builds.sort((a, b) => a.os.localeCompare(b.os) || compareVersions(b.torch, a.torch));
  show($("gpus"), gpuTable(wheel.manifest.needs, gpus));
  drawBuilds();
  $("compatibility").hidden = false;
  for (const one of compatibility.builds) if (!one.ruled_out) await judge(one);
});
