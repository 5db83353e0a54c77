// The API, and what every page of the coordinator does with it.
import { $, h, show } from "./dom.js";
import { roughly } from "./words.js";

export const query = new URLSearchParams(location.search);

// Relative, so that it holds behind a proxy that adds a prefix; and with no user name in it.
const base = new URL("api/v1/", location.origin + location.pathname);
let clockOffset = 0;

// The coordinator's time, since the browser's may be wrong.
export const now = () => Date.now() + clockOffset;

export const secondsSince = (time) => Math.max(Math.floor((now() - time) / 1000), 0);

// path`releases/${id}` escapes each value.
export const path = (strings, ...values) =>
  String.raw({ raw: strings }, ...values.map(encodeURIComponent));

export async function request(route, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const reply = await fetch(new URL(route, base), options).catch(() => {
    throw new Error("The coordinator does not answer");
  });
  const offset = Date.parse(reply.headers.get("Date")) - Date.now();
  if (Math.abs(offset - clockOffset) > 5000) clockOffset = offset;
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  throw new Error(problem.error ?? `The server answers with status ${reply.status}`);
}

export const api = async (route, body) => (await request(route, body)).json();

// Runs a step of a page, and shows its error until a step succeeds.
export async function attempt(step) {
  let problem = null;
  const result = await step().catch((error) => void (problem = error));
  show($("trouble"), problem?.message);
  $("trouble").hidden = !problem;
  return result;
}

// Refreshes for as long as the page is in sight: often while `refresh` says that work goes on.
export async function keepFresh(refresh) {
  for (;;) {
    const busy = await attempt(refresh);
    await new Promise((resolve) => setTimeout(resolve, busy ? 1500 : 5000));
    if (document.hidden)
      await new Promise((resolve) =>
        document.addEventListener("visibilitychange", resolve, { once: true }),
      );
  }
}

export function ago(time) {
  const date = new Date(time);
  const text = now() - time < 60000 ? "just now" : `${roughly(now() - time)} ago`;
  return h("time", { datetime: date.toISOString(), title: date.toLocaleString() }, text);
}

const siteTitle = document.title;
export const setTitle = (text) => (document.title = `${text} · ${siteTitle}`);

for (const link of document.querySelectorAll("header nav a, .tabs a"))
  if (link.pathname === location.pathname) link.ariaCurrent = "page";
