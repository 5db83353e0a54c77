// The jobs that run, and page by page those that wait.
import { api, keepFresh, path, secondsSince, setTitle } from "./api.js";
import { $, h, prose, show } from "./dom.js";
import { offset, pager } from "./pager.js";
import { jobLink } from "./progress.js";
import { count, duration, joined } from "./words.js";

const PAGE = 50;

const jobRow = (job, ...notes) =>
  h("li", jobLink(job), h("span.hint", `${job.helps ? "helping" : job.stage} · `, notes));

setTitle("Jobs");
keepFresh(async () => {
  const [{ jobs, total }, { workers }] = await Promise.all([
    api(path`queue?offset=${offset(PAGE)}`),
    api("workers"),
  ]);
  const running = workers.flatMap(({ name, attempts }) => attempts.map((job) => [job, name]));
  show($("summary"), `${count(running.length, "job")} running · ${total} in the queue`);
  show(
    $("running"),
    h("h2", "Running"),
    h(
      "ul.rows.pairs",
      running.map(([job, worker]) =>
        jobRow(job, joined([`on ${worker}`, duration(secondsSince(job.started_at))])),
      ),
    ),
  );
  show(
    $("queue"),
    h("h2", "Queue"),
    h(
      "ul.rows.pairs",
      jobs.map((job) => jobRow(job, prose(job.reason ?? "waiting for a free worker"))),
    ),
  );
  show($("pager"), pager(total, PAGE));
  $("running").hidden = running.length === 0 || offset(PAGE) > 0;
  $("queue").hidden = jobs.length === 0;
  return total > 0 || running.length > 0;
});
