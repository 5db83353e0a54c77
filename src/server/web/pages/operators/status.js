// The farm as package × torch, or with ?project= one package's cells, beside the causes of failures.
import { api, keepFresh, path, query, setTitle } from "./api.js";
import { shorten } from "./causes.js";
import { $, badge, h, prose, show } from "./dom.js";
import { grid, steerByKeys } from "./grid.js";
import { isSyncing, targetsCard } from "./targets.js";
import { count, cpuTime, joined, sentence, stackName } from "./words.js";

const CELLS_NAMED = 20;
const looks = {
  published: "published",
  failing: "failed",
  building: "running",
  missing: "missing",
  held: "held",
};
const blames = { torch: "torch's fault", farm: "the farm's fault" };
const project = query.get("project");
let report, targets;
let current; // the id of the grid's one stop for the Tab key

const cellLink = (release, id) => path`cell?release=${release}&id=${id}`;
const statesIn = (counts) => Object.keys(looks).filter((state) => counts[state] > 0);
const hasGaps = ({ counts }) => counts.failing + counts.building + counts.missing > 0;

function heading() {
  if (!project)
    return [
      h("h1", "Status"),
      h("p.lead", `The cells of ${count(report.projects.length, "package")}, by version of torch.`),
    ];
  return [
    h("p.crumbs", h("a", { href: "status" }, "Status")),
    h("h1", report.name),
    h(
      "p.lead",
      report.wheels > 0 && [h("a", { href: path`project?name=${report.name}` }, "Wheels"), " · "],
      h("a", { href: path`releases?project=${report.name}` }, "Releases"),
    ),
  ];
}

const tile = (look, value, label) => h(`li.card${look}`, h("strong", value), h("span", label));

const tiles = ({ counts, compiles }) => [
  Object.entries(looks)
    .filter(([state]) => state !== "held" || counts.held > 0)
    .map(([state, look]) =>
      tile(`.${look}${counts[state] ? "" : ".none"}`, counts[state].toLocaleString("en"), state),
    ),
  compiles?.spent_ms + compiles?.saved_ms > 0 && [
    tile("", cpuTime(compiles.spent_ms), "spent compiling"),
    tile("", cpuTime(compiles.saved_ms), "saved by the cache"),
  ],
];

const countMarks = (counts) =>
  h(
    "div.counts",
    statesIn(counts).map((state) =>
      h(
        `span.cell.${looks[state]}`,
        { title: `${counts[state]} ${state}` },
        counts[state],
        h("span.unseen", ` ${state}`),
      ),
    ),
  );

function farmTable({ projects, torches }) {
  const row = ({ name, version, torches: own }) =>
    h(
      "tr",
      h(
        "th",
        { scope: "row" },
        h("a", { href: path`status?project=${name}` }, name),
        h("span.hint.word", version),
      ),
      torches.map(({ torch }) => {
        const found = own.find((one) => one.torch === torch);
        return h("td", found && countMarks(found.counts));
      }),
    );
  return h(
    "table.grid.farm",
    h(
      "thead",
      h(
        "tr",
        h("th", { scope: "col" }, "Package"),
        torches.map(({ torch }) => h("th", { scope: "col" }, h("span.word", "torch "), torch)),
      ),
    ),
    h("tbody", projects.filter((one) => !$("unwell").checked || hasGaps(one)).map(row)),
  );
}

function cellMark(cell) {
  const label = `${stackName(cell)}: ${cell.state}`;
  const word = h("span.word", cell.state === "published" ? cell.version : cell.state);
  const attributes = { title: joined([label, cell.reason && shorten(cell.reason)], "\n") };
  if (!cell.release) return h(`span.cell.${looks[cell.state]}`, attributes, word);
  current ??= cell.id;
  return h(
    `a.cell.${looks[cell.state]}`,
    {
      ...attributes,
      href: cellLink(cell.release, cell.id),
      "aria-label": label,
      "data-cell": cell.id,
      tabindex: cell.id === current ? 0 : -1,
    },
    word,
  );
}

const failureRow = ({ cause, stage, fault, projects, cells }) =>
  h(
    "li",
    h("span.cell.failed", cells.length),
    h(
      "div",
      h("div.file", prose(shorten(cause ?? "").replace(/^\*: /, ""))),
      h(
        "details.hint",
        h("summary", joined([`At ${stage}`, blames[fault], !project && projects.join(", ")])),
        cells
          .slice(0, CELLS_NAMED)
          .map((one) =>
            h(
              "div",
              h("a", { href: cellLink(one.release, one.cell) }, `${one.project} ${one.cell}`),
            ),
          ),
        cells.length > CELLS_NAMED && h("div", `and ${cells.length - CELLS_NAMED} more`),
      ),
    ),
  );

function draw() {
  const { failures, problems } = report;
  const rows = project ? report.cells : report.projects;
  show($("heading"), heading());
  show($("tiles"), tiles(report));
  show(
    $("problems"),
    problems.map((problem) => h("p.callout.unknown", prose(sentence(problem)))),
    rows.length === 0 &&
      h("p.card.waiting", prose("There is no cell yet. `wheelyard submit MATRIX` builds some.")),
  );
  show($("grid"), project ? grid(rows, cellMark) : farmTable(report));
  show(
    $("causes"),
    h(
      "section.card",
      { hidden: failures.length === 0 },
      h("h2", "Failures by cause"),
      h("ul.rows.causes", failures.map(failureRow)),
    ),
    targetsCard(targets),
  );
  $("sheet").hidden = rows.length === 0;
  $("unwell").parentNode.hidden = Boolean(project);
}

setTitle(project ?? "Status");
if (project) steerByKeys($("grid"), (link) => (current = link.dataset.cell));
$("unwell").addEventListener("input", draw);
keepFresh(async () => {
  [report, { targets }] = await Promise.all([
    api(project ? path`projects/${project}` : "status"),
    api("targets"),
  ]);
  draw();
  return report.counts.building > 0 || isSyncing(targets);
});
