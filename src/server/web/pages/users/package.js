// A package's page, for the coordinator and the static site.
import { $, badge, facts, h, show } from "./dom.js";
import { grid, steerByKeys } from "./grid.js";
import { count, day, joined, size, stackName } from "./words.js";

const FILES_AT_ONCE = 25;

const packageHeading = (card, links) => [
  h("p.crumbs", h("a", { href: links.home }, "Packages")),
  h(
    "div.spread.title-row",
    h(
      "div",
      h("h1", card.project, " ", h("span.version", card.version)),
      card.summary && h("p.lead", card.summary),
    ),
    h("a.button", { href: links.finder }, "Find my wheel"),
  ),
  h(
    "div.about",
    facts([
      [
        "Upstream",
        /^https?:\/\//i.test(card.upstream) &&
          h("a", { href: card.upstream, rel: "noreferrer" }, card.upstream.replace(/^.*?\/\//, "")),
      ],
      ["Licence", card.license],
      ["Wheels", card.wheels.toLocaleString("en")],
      ["Last published", card.published_at > 0 && day(card.published_at)],
    ]),
  ),
];

// One wheel for each cell: the one that installers take or, given a version, the best of that.
function coveredCells(files, version) {
  const cells = files
    .filter((file) => file.yanked === null && (!version || file.version === version))
    .flatMap((file) =>
      file.pythons.map((python) => ({
        ...file,
        python,
        taken: file.preferred_on.includes(python),
      })),
    );
  return [...Map.groupBy(cells, stackName).values()].map(
    (rivals) => rivals.find(({ taken }) => taken) ?? rivals[0],
  );
}

function drawCoverage(card, links) {
  const cells = coveredCells(card.files, $("version").value);
  const lookOf = (cell) =>
    !cell.taken ? "superseded" : cell.version === card.version ? "published" : "older";
  const meanings = {
    published: `${card.version}, the newest version`,
    older: "only an older version",
    superseded: "superseded",
  };
  const mark = (cell) =>
    h(
      `a.cell.${lookOf(cell)}`,
      {
        href: links.wheel(cell),
        title: cell.wheel,
        "aria-label": `${stackName(cell)}: ${cell.version}${cell.taken ? "" : ", superseded"}`,
        tabindex: -1,
      },
      h("span.word", cell.version),
    );
  show($("grid"), grid(cells, mark));
  $("grid").querySelector("a")?.setAttribute("tabindex", 0);
  show(
    $("key"),
    Object.entries(meanings)
      .filter(([look]) => cells.some((cell) => lookOf(cell) === look))
      .map(([look, meaning]) => badge(look, meaning)),
  );
}

const fileRow = (file, links) =>
  h(
    file.superseded_by || file.yanked !== null ? "li.past" : "li",
    h(
      "div",
      h("a.file", { href: links.wheel(file) }, file.wheel),
      file.superseded_by && h("div.hint", `Installers take ${file.superseded_by}`),
      !file.superseded_by && file.yanked && h("div.hint", file.yanked),
    ),
    h(
      "span.hint",
      file.superseded_by && [badge("superseded"), " "],
      file.yanked !== null && [badge("cancelled", "yanked"), " "],
      joined([size(file.size), file.published_at ? day(file.published_at) : "imported, untested"]),
    ),
  );

function drawFiles(card, links, limit) {
  const text = $("name").value.trim().toLowerCase();
  const found = card.files.filter(({ wheel }) => wheel.toLowerCase().includes(text));
  show(
    $("wheels"),
    [...Map.groupBy(found.slice(0, limit), (file) => file.version)].map(([version, own]) => [
      h("h3", version),
      h(
        "ul.rows.pairs",
        own.map((file) => fileRow(file, links)),
      ),
    ]),
  );
  show(
    $("listed"),
    found.length > limit
      ? [`${limit} of ${found.length} files `, h("button", { type: "button" }, "Show more")]
      : count(found.length, "file"),
  );
}

// `links` has the addresses of the front page and the finder, and a function for that of a wheel.
export function showPackage(card, links) {
  const tested = card.files.filter((file) => file.pythons.length > 0 && file.yanked === null);
  const versions = [...new Set(tested.map((file) => file.version))];
  let limit = FILES_AT_ONCE;

  show($("heading"), packageHeading(card, links));
  $("version").append(
    new Option("what installers take", ""),
    ...versions.map((version) => new Option(version)),
  );
  $("version").parentNode.hidden = versions.length < 2;
  $("version").addEventListener("input", () => drawCoverage(card, links));
  $("name").addEventListener("input", () => drawFiles(card, links, (limit = FILES_AT_ONCE)));
  $("listed").addEventListener("click", ({ target }) => {
    if (target.matches("button")) drawFiles(card, links, (limit += 4 * FILES_AT_ONCE));
  });
  steerByKeys($("grid"));
  drawCoverage(card, links);
  drawFiles(card, links, limit);
  $("coverage").hidden = tested.length === 0;
  $("files").hidden = false;
}
