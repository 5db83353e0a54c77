// The front page's packages and their search, for the coordinator and the static site.
import { $, h, show } from "./dom.js";
import { count, joined } from "./words.js";

const FIRST_SHOWN = matchMedia("(max-width: 46rem)").matches ? 6 : 12;

// Names are compared as installers compare them, so flash_attn finds flash-attn.
const plain = (text) =>
  text
    .toLowerCase()
    .replace(/[-_.\s]+/g, " ")
    .trim();

// The closer the match, the lower; -1 for none.
function closeness({ project, summary }, wanted) {
  const name = plain(project);
  const words = `${name} ${plain(summary ?? "")}`;
  return [
    name === wanted,
    name.startsWith(wanted),
    name.replaceAll(" ", "").includes(wanted.replaceAll(" ", "")),
    wanted.split(" ").every((word) => words.includes(word)),
  ].indexOf(true);
}

const torchRange = (torches) =>
  torches.length > 0 && `torch ${[...new Set([torches[0], torches.at(-1)])].join(" – ")}`;

const packageCard = ({ project, version, summary, wheels, torches }, href) =>
  h(
    "li",
    h(
      "a.card",
      { href },
      h("span.spread", h("strong", project), h("span.version", version)),
      h("span.summary", summary),
      h("span.hint", joined([torchRange(torches), count(wheels, "wheel")])),
    ),
  );

// `linkTo` gives the address of a package's page, from its name.
export function showPackages(cards, linkTo) {
  const offered = cards.filter(({ wheels }) => wheels > 0);
  const wheels = offered.reduce((sum, card) => sum + card.wheels, 0);
  let unfolded = false;

  function draw() {
    const wanted = plain($("search").value);
    const found = offered
      .map((card) => [closeness(card, wanted), card])
      .filter(([place]) => place >= 0)
      .sort(([a], [b]) => a - b)
      .map(([, card]) => card);
    const shown = wanted || unfolded ? found : found.slice(0, FIRST_SHOWN);
    show(
      $("packages"),
      shown.map((card) => packageCard(card, linkTo(card.project))),
    );
    show(
      $("found"),
      shown.length < found.length &&
        h("button", { type: "button" }, `Show all ${found.length} packages`),
      wanted && `${found.length} of ${count(offered.length, "package")}`,
    );
  }

  if (wheels > 0)
    show($("totals"), `${count(offered.length, "package")} · ${count(wheels, "wheel")}`);
  $("search").addEventListener("input", draw);
  $("search").addEventListener("keydown", ({ key }) => {
    if (key === "Enter" && $("search").value) $("packages").querySelector("a")?.click();
  });
  $("found").addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    unfolded = true;
    draw();
    $("packages").children[FIRST_SHOWN].firstChild.focus();
  });
  draw();
  // The list has just pushed the finder down, and a link to an answer is meant for that.
  const query = new URLSearchParams(location.search);
  if (location.hash === "#finder" || query.has("project") || query.has("torch"))
    $("finder").scrollIntoView();
}
