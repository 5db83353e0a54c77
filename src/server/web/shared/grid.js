// Cells as a table: torch and CUDA down the side, OS and Python along the top.
import { h } from "./dom.js";
import { distinct, joined, system } from "./words.js";

const ROOMY_COLUMNS = 6; // up to here, a cell has room for a word

const torchOf = (cell) => joined([cell.torch, cell.torch_source], " ");
const cudaOf = (cell) => joined([cell.cuda.replace("cpu", "CPU"), cell.variant], " ");
const osOf = (cell) => cell.os;
const pythonOf = (cell) => cell.python;

// [[outer, [inner, ...]], ...] for the pairs that occur.
function axis(cells, outer, inner) {
  const groups = Map.groupBy(cells, outer);
  return distinct(groups.keys()).map((key) => [key, distinct(groups.get(key).map(inner))]);
}

export const describe = (cell) =>
  ({ failed: `failed at ${cell.stage}`, running: `running ${cell.stage}` })[cell.state] ??
  cell.state;

// `render` gives the content of a cell's place.
export function grid(cells, render) {
  const rows = axis(cells, torchOf, cudaOf).reverse();
  const columns = axis(cells, osOf, pythonOf);
  const byPlace = Map.groupBy(cells, (cell) =>
    [torchOf(cell), cudaOf(cell), cell.os, cell.python].join(" "),
  );
  const across = (make) =>
    columns.map(([os, pythons]) =>
      pythons.map((python, i) => make(os, python, i === 0 ? ".first" : "")),
    );
  const roomy = columns.flatMap(([, pythons]) => pythons).length <= ROOMY_COLUMNS;

  const row = (torch, cudas) => (cuda, i) =>
    h(
      "tr",
      i === 0 && h("th.torch", { scope: "rowgroup", rowspan: cudas.length }, torch),
      h("th.cuda", { scope: "row" }, cuda),
      across((os, python, edge) =>
        h(`td${edge}`, byPlace.get([torch, cuda, os, python].join(" "))?.map(render)),
      ),
    );

  return h(
    `table.grid${roomy ? ".roomy" : ""}`,
    h(
      "thead",
      h(
        "tr",
        h("td.torch", { colspan: 2 }),
        columns.map(([os, pythons]) =>
          h("th.first", { scope: "colgroup", colspan: pythons.length }, system(os)),
        ),
      ),
      h(
        "tr",
        h("th.torch", { scope: "col" }, "torch"),
        h("th.cuda", { scope: "col" }, "CUDA"),
        across((os, python, edge) =>
          h(`th${edge}`, { scope: "col" }, h("span.word", "Python "), python),
        ),
      ),
    ),
    rows.map(([torch, cudas]) => h("tbody", cudas.map(row(torch, cudas)))),
  );
}

// The link that a key leads to from `link`, passing over places with no cell; or undefined.
function neighbour(link, key) {
  const places = [...link.closest("table").querySelectorAll("tbody tr")].map((row) => [
    ...row.querySelectorAll("td"),
  ]);
  const here = link.closest("td");
  const row = places.find((line) => line.includes(here));
  const column = places.map((line) => line[row.indexOf(here)]);
  const after = (line) => line.slice(line.indexOf(here) + 1);
  const ways = {
    ArrowRight: after(row),
    ArrowLeft: after(row.toReversed()),
    ArrowDown: after(column),
    ArrowUp: after(column.toReversed()),
    Home: row,
    End: row.toReversed(),
  };
  return ways[key]?.map((place) => place.querySelector("a")).find(Boolean);
}

// Makes a grid one stop for the Tab key, with the arrow keys moving within it.
export function steerByKeys(parent, focused) {
  parent.addEventListener("focusin", ({ target }) => {
    if (!target.matches("a.cell")) return;
    parent.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
    target.tabIndex = 0;
    focused?.(target);
  });
  parent.addEventListener("keydown", (event) => {
    const { target, altKey, key } = event;
    const next = target.matches("a.cell") && !altKey && neighbour(target, key);
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}
