// The workers with what each is doing, and the queue with why each job waits.
import { ago, api, keepFresh, secondsSince, setTitle } from "./api.js";
import { $, badge, h, prose, show } from "./dom.js";
import { offset, pager } from "./pager.js";
import { jobLink } from "./progress.js";
import { count, duration, joined, size, system } from "./words.js";

const looks = {
  busy: "running",
  idle: "queued",
  drained: "cancelled",
  quarantined: "failed",
  away: "lost",
};
const JOBS_SHOWN = 6;
const PAGE = 25;

function hardware({
  os,
  glibc,
  cpu,
  cores,
  memory,
  disk,
  gpus,
  driver,
  toolkits,
  slots,
  image,
  labels,
  ending,
  smoke_only: smokeOnly,
}) {
  const cards = [...Map.groupBy(gpus, ({ name }) => name)].map(
    ([name, same]) => `${same.length} × ${name}`,
  );
  return [
    joined([
      system(os),
      glibc && `glibc ${glibc}`,
      image,
      smokeOnly ? "smoke tests only" : slots && count(slots, "slot"),
    ]),
    joined([
      cores && count(cores, "core"),
      memory && size(memory),
      disk && `${size(disk)} of disk`,
      cpu,
    ]),
    joined([
      ...cards,
      driver && `driver ${driver}`,
      toolkits.length > 0 && `CUDA ${toolkits.join(", ")}`,
    ]),
    joined([labels.length > 0 && `labels: ${labels.join(", ")}`, ending && "near its deadline"]),
  ].map((line) => line && h("div.hint", line));
}

const workerRow = ({ name, state, reason, seen_at: seenAt, offer, attempts }) =>
  h(
    "li",
    h("div", h("strong", name), " ", badge(looks[state], state), offer && hardware(offer)),
    h(
      "div",
      reason && h("div", prose(reason)),
      state === "away" && seenAt > 0 && h("div.hint", "Last heard from ", ago(seenAt)),
      h(
        "ul.pairs",
        attempts.map((one) =>
          h(
            "li",
            jobLink(one),
            h(
              "span.hint",
              `${one.helps ? "helping" : one.stage} · ${duration(secondsSince(one.started_at))}`,
            ),
          ),
        ),
      ),
    ),
  );

const waitRow = ([reason, jobs]) =>
  h(
    "li",
    h(
      "div",
      h("strong", count(jobs.length, "job")),
      ": ",
      prose(reason ?? "waiting for a free worker"),
    ),
    h(
      "ul.pairs",
      jobs.slice(0, JOBS_SHOWN).map((job) => h("li", jobLink(job), h("span.hint", job.stage))),
    ),
    jobs.length > JOBS_SHOWN &&
      h("a.hint", { href: "jobs" }, `and ${jobs.length - JOBS_SHOWN} more`),
  );

const poolRow = ({ name, jobs, trouble }) =>
  h(
    "li",
    h("strong", name),
    ` ${count(jobs, "job")} on its cluster`,
    trouble && h("p.callout.failed", prose(trouble)),
  );

setTitle("Workers");
keepFresh(async () => {
  const { workers, waiting, queue, pools } = await api("workers");
  const states = [...Map.groupBy(workers, ({ state }) => state)].map(
    ([state, own]) => `${own.length} ${state}`,
  );
  show($("summary"), joined([...states, `${count(waiting, "job")} in the queue`]));
  show(
    $("workers"),
    workers.length > 0
      ? h("ul.card.rows.workers", workers.slice(offset(PAGE), offset(PAGE) + PAGE).map(workerRow))
      : h(
          "p.card.waiting",
          prose("No worker has connected yet. `wheelyard-worker HOST:PORT` starts one."),
        ),
  );
  show(
    $("queue"),
    h("h2", waiting > queue.length ? `The first ${queue.length} of the queue` : "Queue"),
    h("ul.rows.notes", [...Map.groupBy(queue, ({ reason }) => reason)].map(waitRow)),
  );
  show($("pager"), pager(workers.length, PAGE));
  show($("pools"), h("h2", "Pools"), h("ul.rows.notes", pools.map(poolRow)));
  $("queue").hidden = queue.length === 0;
  $("pools").hidden = pools.length === 0;
  return waiting > 0 || workers.some(({ state }) => state === "busy");
});
