// The newest releases, and the listed packages.
import { ago, api, keepFresh, path } from "./api.js";
import { $, h, prose, show } from "./dom.js";
import { bar, isBusy, legend } from "./progress.js";
import { isSyncing, targetsCard } from "./targets.js";
import { count } from "./words.js";

const releaseRow = (release) =>
  h(
    "li",
    h(
      "div",
      h("a", { href: path`release?id=${release.release}` }, h("strong", release.project)),
      h(
        "div.hint",
        `Release ${release.release} · `,
        release.revision && `${release.revision.slice(0, 10)} · `,
        ago(release.created_at),
      ),
    ),
    h("div", bar(release), legend(release)),
  );

const projectRow = ({ project, version, wheels }) =>
  h(
    "li",
    h("a", { href: path`project?name=${project}` }, project),
    h("span.hint", `${version} · ${count(wheels, "wheel")}`),
  );

keepFresh(async () => {
  const [{ releases, projects }, { targets }] = await Promise.all([
    api("overview"),
    api("targets"),
  ]);
  show($("targets"), targetsCard(targets));
  show(
    $("releases"),
    releases.length > 0
      ? h("ul.card.rows.releases", releases.map(releaseRow))
      : h(
          "p.card.waiting",
          prose("There is no release yet. `wheelyard submit MATRIX` starts one."),
        ),
  );
  show($("projects"), h("h2", "Packages"), h("ul.pairs", projects.map(projectRow)));
  $("projects").hidden = projects.length === 0;
  return releases.some(isBusy) || isSyncing(targets);
});
