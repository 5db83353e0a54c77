// The places that wheels are published to, each with its state.
import { ago, now } from "./api.js";
import { badge, bullets, h, prose } from "./dom.js";
import { count, roughly } from "./words.js";

const looks = {
  paused: "unknown",
  current: "published",
  pending: "running",
  waiting: "queued",
  incomplete: "unknown",
  failed: "failed",
};

function targetRow({
  name,
  kind,
  url,
  state,
  wheels,
  pending,
  problem,
  refused,
  next_attempt_at: next,
  synced_at: synced,
}) {
  return h(
    "li",
    h(
      "div.spread",
      h("strong", /^https?:/.test(url) ? h("a", { href: url }, name) : name),
      badge(looks[state], state),
    ),
    h(
      "div.hint",
      `${kind} · ${wheels - pending} of ${count(wheels, "wheel")}`,
      state === "current" && synced > 0 && [" · ", ago(synced)],
      state === "waiting" && next > now() && ` · next try in ${roughly(next - now())}`,
    ),
    problem && h(`p.hint.callout.${state === "failed" ? "failed" : "unknown"}`, prose(problem)),
    refused.length > 0 &&
      h("details", h("summary", `${count(refused.length, "file")} refused`), bullets(refused)),
  );
}

export const targetsCard = (targets) =>
  h(
    "section.card",
    { hidden: targets.length === 0 },
    h("h2", "Published to"),
    h("ul.rows.notes", targets.map(targetRow)),
  );

export const isSyncing = (targets) => targets.some(({ state }) => state === "pending");
