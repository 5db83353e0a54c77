// How far a release has come, from its count of cells in each state.
import { badge, h } from "./dom.js";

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
