// An answer of `which`, as a card.
import { badge, bullets, command, h, prose } from "./dom.js";
import { sentence } from "./words.js";

const headlines = {
  tested: "This wheel was tested on your stack",
  links: "This wheel fits your stack, but was not tested on it",
  unknown: "This wheel may load, but that cannot be proven",
};

// The look and the words. Green is only for a wheel whose every part was seen to work.
function summary({ verdict, cpu_only: cpuOnly, gpu_untested: gpuUntested }) {
  if (cpuOnly) return ["unknown", "This wheel has no GPU code"];
  if (verdict === "tested" && gpuUntested)
    return ["links", "This wheel loaded on your stack, but no GPU has run it"];
  return [verdict, headlines[verdict]];
}

const partNames = { gpu: "GPU", libstdcxx: "libstdc++" };

const rejections = (rejected, summary) =>
  rejected.length > 0 &&
  h(
    "details",
    h("summary", summary),
    rejected.map(({ wheel, reasons }) => [h("p.file", wheel), bullets(reasons.map(sentence))]),
  );

// `file` is the wheel's name, perhaps as a link.
export function hitCard({ match, rejected }, file) {
  const unchecked = match.unchecked.map((part) => partNames[part] ?? part).join(", ");
  const [look, headline] = summary(match);
  return h(
    `section.card.verdict.${look}`,
    h("h2", badge(look, match.verdict), headline),
    h("p.file", file),
    h(
      "div.installers",
      h("span", "pip"),
      command(match.install, "the line for pip"),
      h("span", "uv"),
      command(match.install_uv, "the line for uv"),
    ),
    bullets(
      [...match.reasons, ...match.notes, ...(unchecked ? [`Not checked: ${unchecked}`] : [])].map(
        sentence,
      ),
    ),
    rejections(rejected, "Why not a newer wheel?"),
  );
}

export const missCard = ({ project, rejected }, ...advice) =>
  h(
    "section.card.verdict.incompatible",
    h("h2", badge("incompatible", "no wheel"), `No wheel of ${project} fits your stack`),
    rejected.length > 0 &&
      h("p", prose(`The nearest fails because ${rejected[0].reasons.join("; ")}.`)),
    advice,
    rejections(rejected, "Why the nearest wheels do not fit"),
  );
