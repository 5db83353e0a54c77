// What users asked for in vain, with the line that would build each.
import { api, attempt, path, setTitle } from "./api.js";
import { $, bullets, command, h, prose, show } from "./dom.js";
import { day, joined, sentence, stackName } from "./words.js";

const wanted = [];
let next = 0;

const wantedRow = (miss) =>
  h(
    "li",
    h(
      "div.tally",
      h("strong", miss.count.toLocaleString("en")),
      h("span.share", { style: `width: ${((100 * miss.count) / wanted[0].count).toFixed(1)}%;` }),
    ),
    h(
      "div",
      h("strong", miss.project, miss.version),
      h(
        "div",
        joined([
          stackName(miss),
          miss.gpu && `GPU ${miss.gpu}`,
          miss.driver && `driver ${miss.driver}`,
          miss.glibc && `glibc ${miss.glibc}`,
        ]),
      ),
      h("div.hint", `Last asked for on ${day(miss.asked_at)}`),
    ),
    h(
      "div",
      miss.advice && h("div.hint", prose(sentence(miss.advice)), miss.line ? ":" : "."),
      miss.line && command(miss.line, `the line for ${miss.project}`),
      h("div.hint", bullets(miss.notes.map(sentence))),
    ),
  );

async function readMore() {
  $("more").hidden = true;
  const reply = await api(path`demand?offset=${next}`);
  wanted.push(...reply.wanted);
  next = reply.next;
  show(
    $("wanted"),
    wanted.length > 0
      ? h("ul.card.rows.wanted", wanted.map(wantedRow))
      : h("p.card.waiting", "Nobody has asked for a wheel that the farm lacks."),
  );
  $("more").hidden = next === null;
}

setTitle("Demand");
$("more").firstChild.addEventListener("click", () => attempt(readMore));
attempt(readMore);
