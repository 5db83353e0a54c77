// The releases, from the newest, and the publish targets.
import { ago, api, keepFresh, path, query, setTitle } from "./api.js";
import { $, h, prose, show } from "./dom.js";
import { offset, pager } from "./pager.js";
import { bar, isBusy, legend } from "./progress.js";
import { isSyncing, targetsCard } from "./targets.js";

const PAGE = 30;
const project = query.get("project");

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

setTitle("Releases");
if (project) show($("title"), `Releases of ${project}`);
keepFresh(async () => {
  const [{ releases, total }, { targets }] = await Promise.all([
    api(path`overview?offset=${offset(PAGE)}` + (project ? path`&project=${project}` : "")),
    api("targets"),
  ]);
  show($("targets"), targetsCard(targets));
  show(
    $("releases"),
    releases.length > 0
      ? h("ul.card.rows.releases", releases.map(releaseRow))
      : total === 0 &&
          h(
            "p.card.waiting",
            prose("There is no release yet. `wheelyard submit MATRIX` starts one."),
          ),
  );
  show($("pager"), pager(total, PAGE));
  return releases.some(isBusy) || isSyncing(targets);
});
