// A release as a live grid, beside the causes of whatever did not go well.
import { ago, api, keepFresh, now, path, query, setTitle } from "./api.js";
import { findCauses, shorten } from "./causes.js";
import { $, badge, h, prose, show } from "./dom.js";
import { describe, grid, steerByKeys } from "./grid.js";
import { bar, legend, tallyOf } from "./progress.js";
import { isSyncing, targetsCard } from "./targets.js";
import { compileTimes, count, duration, roughly, stackName } from "./words.js";

const blames = { torch: "torch's fault", farm: "the farm's fault" };
const titles = {
  failed: "Failures",
  published: "Published, but not what installers take",
  queued: "Waiting",
  cancelled: "Cancelled",
  skipped: "Skipped",
};

let release, causes;
let current; // the id of the grid's one stop for the Tab key
let stressed; // the id of a cell whose cause stands out

const cellLink = (cell) => path`cell?release=${release.release}&id=${cell.id}`;

function cellMark(cell, cause, dimmed) {
  const letter = cause?.letter;
  const label = `${stackName(cell)}: ${describe(cell)}${letter ? `, cause ${letter}` : ""}`;
  return h(
    `a.cell.${cell.state}${dimmed ? ".dimmed" : ""}`,
    {
      href: cellLink(cell),
      "data-cell": cell.id,
      "aria-label": label,
      tabindex: cell.id === current ? 0 : -1,
    },
    letter && h("b", letter),
    h("span.word", ["running", "failed"].includes(cell.state) ? cell.stage : cell.state),
  );
}

function causeRow({ cells, state, text, where, letter }) {
  const [first] = cells;
  const link = h(
    "a",
    { href: cellLink(first) },
    count(cells.length, "cell"),
    letter && ` at ${first.stage}`,
  );
  return h(
    "li",
    { "data-cause": first.id },
    h(`span.cell.${state}`, letter && h("b", letter)),
    h(
      "div",
      h(letter ? "div.file" : "div", prose(text)),
      h(
        "div.hint",
        link,
        [blames[first.fault], ...where].map((part) => part && ` · ${part}`),
      ),
    ),
  );
}

function causeList(state) {
  const own = causes.filter((cause) => cause.state === state);
  const list = h("ul.rows.causes", own.map(causeRow));
  if (own.length === 0) return h("div", { hidden: true });
  return state === "skipped"
    ? h("details.card", h("summary", `${titles[state]}, for ${count(own.length, "reason")}`), list)
    : h("section.card", h("h2", titles[state]), list);
}

function heading() {
  const tally = tallyOf(release.cells);
  const work = release.cells.length - tally.skipped;
  const done = work - tally.running - tally.queued;
  const left =
    !release.finished &&
    release.finish_at > now() &&
    `, about ${roughly(release.finish_at - now())} left`;
  setTitle(
    `${release.project}: ${done} of ${work}${tally.failed ? `, ${tally.failed} failed` : ""}`,
  );
  return [
    h("p.crumbs", h("a", { href: path`status?project=${release.project}` }, "All its cells")),
    h("h1", release.project),
    h(
      "p.lead",
      `Release ${release.release} · `,
      release.revision && [h("code", release.revision.slice(0, 10)), " · "],
      "submitted ",
      ago(release.created_at),
      compileTimes(release.compiles) && ` · ${compileTimes(release.compiles)}`,
    ),
    release.held &&
      h(
        "p.callout.held",
        prose(`This release is held. \`wheelyard promote ${release.release}\` publishes `),
        h("a", { href: `held/${release.release}/` }, "the wheels that have passed"),
        ".",
      ),
    h(
      "div.progress",
      h(
        "strong",
        { role: "status" },
        release.finished ? "Finished" : `${done} of ${work} done`,
        left,
      ),
      legend(tally),
    ),
    bar(tally),
  ];
}

function inspect(id) {
  const cell = release.cells.find((one) => one.id === id);
  if (!cell) return;
  const notes = [
    cell.worker && `on ${cell.worker}`,
    cell.seconds > 0 && duration(cell.seconds),
    cell.reused && "built by an earlier release",
    cell.built_for && "shares another cell's build",
  ];
  $("inspector").dataset.cell = id;
  show(
    $("inspector"),
    badge(cell.state, describe(cell)),
    " ",
    h("strong", stackName(cell)),
    notes.map((note) => note && ` · ${note}`),
    h("span.detail", cell.reason ? shorten(cell.reason) : cell.wheel),
  );
}

// Only a grid that is too wide scrolls by itself, since its headings then cannot follow the page.
const fitGrid = () =>
  $("grid").classList.toggle("scroll", $("grid").scrollWidth > $("grid").clientWidth);

function drawGrid() {
  const causeOf = new Map(causes.flatMap((cause) => cause.cells.map((cell) => [cell.id, cause])));
  const render = (cell) =>
    cellMark(
      cell,
      causeOf.get(cell.id),
      stressed && causeOf.get(cell.id) !== causeOf.get(stressed),
    );
  show($("grid"), grid(release.cells, render));
  fitGrid();
}

function stress({ type, target }) {
  const id = type.endsWith("out") ? undefined : target.closest("[data-cause]")?.dataset.cause;
  if (id === stressed) return;
  stressed = id;
  drawGrid();
}

addEventListener("resize", fitGrid);
for (const type of ["mouseover", "mouseout", "focusin", "focusout"])
  $("causes").addEventListener(type, stress);
$("grid").addEventListener("mouseover", ({ target }) => inspect(target.closest("a")?.dataset.cell));
steerByKeys($("grid"), (link) => inspect((current = link.dataset.cell)));

keepFresh(async () => {
  release = await api(path`releases/${release?.release ?? query.get("id") ?? "latest"}`);
  const { targets } = await api("targets");
  causes = findCauses(release.cells);
  current ??= (release.cells.find((cell) => cell.state === "failed") ?? release.cells[0])?.id;
  show($("heading"), heading());
  show($("causes"), Object.keys(titles).map(causeList), targetsCard(targets));
  drawGrid();
  inspect($("inspector").dataset.cell);
  return !release.finished || isSyncing(targets);
});
