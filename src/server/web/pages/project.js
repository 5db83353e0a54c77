// A package's wheels, published or imported.
import { ago, api, attempt, path, query, setTitle } from "./api.js";
import { $, badge, h, show } from "./dom.js";
import { size } from "./words.js";

const project = query.get("name");

const wheelRow = (wheel) =>
  h(
    "li",
    h("a.file", { href: path`wheel?sha256=${wheel.sha256}` }, wheel.wheel),
    h(
      "span.hint",
      wheel.yanked !== null && [badge("cancelled", "yanked"), " "],
      `${size(wheel.size)} · `,
      wheel.published_at ? ago(wheel.published_at) : "imported",
    ),
  );

async function search() {
  const name = $("name").value;
  const { wheels, more } = await api(path`projects/${project}/wheels?name=${name.trim()}`);
  if (name !== $("name").value) return;
  show(
    $("wheels"),
    [...Map.groupBy(wheels, (wheel) => wheel.version)].map(([version, own]) =>
      h("section.card", h("h2", version), h("ul.pairs", own.map(wheelRow))),
    ),
    more && h("p.card.waiting", `These are the newest ${wheels.length}. Search for the others.`),
    wheels.length === 0 && h("p.card.waiting", "There is no such wheel."),
  );
}

setTitle(project);
show(
  $("heading"),
  h("h1", project),
  h(
    "p.lead",
    "Every wheel that is published or imported. ",
    h("a", { href: path`find?project=${project}` }, "Find the one for your machine"),
    ".",
  ),
);
$("name").addEventListener("input", () => attempt(search));
attempt(search);
