// How far a release has come, from its count of cells in each state.
import { path } from "./api.js";
import { badge, h } from "./dom.js";
import { joined } from "./words.js";

export const states = ["published", "held", "failed", "cancelled", "running", "queued", "skipped"];
export const isBusy = (tally) => tally.running + tally.queued > 0;

export const tallyOf = (cells) =>
  Object.fromEntries(
    states.map((state) => [state, cells.filter((cell) => cell.state === state).length]),
  );

// Skipped cells are no work, so the bar leaves them out.
export const bar = (tally) =>
  h(
    "div.bar",
    { "aria-hidden": "true" },
    states
      .filter((state) => tally[state] && state !== "skipped")
      .map((state) => h(`span.${state}`, { style: `flex-grow: ${tally[state]};` })),
  );

export const legend = (tally) =>
  h(
    "div.legend",
    states.filter((state) => tally[state]).map((state) => badge(state, `${tally[state]} ${state}`)),
  );

export const jobLink = ({ release, project, cell }) =>
  h(
    "a",
    { href: cell ? path`cell?release=${release}&id=${cell}` : path`release?id=${release}` },
    joined([project, cell], " "),
  );
