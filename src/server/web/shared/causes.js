// Cells grouped by why they failed, wait or were left out.
import { build, distinct, joined, system } from "./words.js";

// One fault reads differently in each cell: in its attempt's folder, its Python and its torch.
const folders = /(?:[A-Z]:)?[/\\]\S*[/\\](?:work[/\\]source|site-packages)[/\\]/g;
const particulars = /(?<=\.cpython-|\.cp|-cp|python)3\.?\d+t?|(?<=torch ?)\d[\d.]*\d(?:\+\w+)?/g;

export const shorten = (reason) => reason.replace(/^the build failed: /, "").replace(folders, "");
const gist = ({ state, reason }) =>
  state === "failed" ? shorten(reason).replace(particulars, "*") : reason;

const letter = (index) =>
  (index >= 26 ? letter(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + (index % 26));

const axisNames = {
  torch: (values) => `torch ${values.join(", ")}`,
  torch_source: (values) => joined(values, ", "),
  cuda: (values) => values.map(build).join(", "),
  python: (values) => `Python ${values.join(", ")}`,
  os: (values) => values.map(system).join(", "),
  variant: (values) => joined(values, ", "),
};

// The first of the texts, with a star for each particular that another lacks.
function commonText(texts) {
  const all = texts.map((text) => text.match(particulars) ?? []);
  let place = -1;
  return texts[0].replace(particulars, (own) => {
    place++;
    return all.every((found) => found[place] === own) ? own : "*";
  });
}

// What sets some cells apart from the others.
function inCommon(some, all) {
  return Object.entries(axisNames).map(([axis, name]) => {
    const [own, every] = [some, all].map((cells) =>
      distinct(cells.map((cell) => cell[axis] ?? "")),
    );
    return own.length < every.length && own.length <= 3 && name(own);
  });
}

// {cells, state, text, where, letter}, from the most common. Only a failure has a letter.
export function findCauses(all) {
  const explained = all.filter((cell) => cell.reason);
  const groups = [
    ...Map.groupBy(explained, (cell) => `${cell.state} ${cell.stage} ${gist(cell)}`).values(),
  ];
  const planned = all.filter((cell) => cell.state !== "skipped");
  let failures = 0;
  return groups
    .sort((a, b) => b.length - a.length)
    .map((cells) => {
      const { state } = cells[0];
      return {
        cells,
        state,
        text: commonText(cells.map((cell) => shorten(cell.reason))),
        where: state === "skipped" ? [] : inCommon(cells, planned),
        letter: state === "failed" && letter(failures++),
      };
    });
}
