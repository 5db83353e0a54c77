// What is known of a wheel: its manifest and its smoke test.
import { bullets, facts, h } from "./dom.js";
import { count, stackName } from "./words.js";

const torchAbis = {
  cxx: "torch's C++ ABI",
  stable: "torch's stable ABI",
  none: "no symbol of torch's",
};

export const codes = (words) => words.length > 0 && h("code", words.join(", "));
export const gpuCode = ({ cubin, ptx }) =>
  [...cubin, ...ptx.map((arch) => `${arch}+PTX`)].join(", ");

export const folded = (summary, lines) =>
  lines.length > 0 &&
  h("details", h("summary", summary), h("pre.listing", { tabindex: 0 }, lines.join("\n")));

function binary({ path, needed, import_groups: groups, gpu_code: code }) {
  const imports = groups.flatMap(({ names }) => names);
  return h(
    "details",
    h("summary.file", path),
    facts([
      ["Needs", codes(needed)],
      ["GPU code", gpuCode(code)],
    ]),
    folded(count(imports.length, "import"), imports),
  );
}

export const manifestCard = ({ needs, ...manifest }) =>
  h(
    "section.card",
    h("h2", "Manifest"),
    facts([
      ["Name", [manifest.project, " ", manifest.version]],
      ["Tags", codes(manifest.tags)],
      [
        "Requires",
        codes([
          ...manifest.requires,
          ...(manifest.requires_python ? [`python${manifest.requires_python}`] : []),
        ]),
      ],
      ["Uses", [torchAbis[needs.torch_abi], needs.min_torch && `, from ${needs.min_torch} on`]],
      ["GPU code", gpuCode(needs.gpu_code) || "none"],
      ["CUDA runtime", needs.cuda_runtime],
      ["Oldest driver", needs.min_driver],
      ["Oldest glibc", needs.min_glibc],
      ["Oldest libstdc++", needs.min_libstdcxx && `GLIBCXX_${needs.min_libstdcxx}`],
      ["Problems", bullets(manifest.problems)],
    ]),
    manifest.binaries.map(binary),
  );

export const evidenceCard = (evidence) =>
  h(
    "section.card",
    h("h2", "Smoke test"),
    evidence
      ? facts([
          ["Passed on", stackName(evidence.target)],
          ["Interpreter", evidence.interpreter],
          ["Imported", codes(evidence.imported)],
          ["Operators", codes(evidence.operators)],
          ["Also loaded", codes(evidence.loaded)],
          ["Not loaded", codes(evidence.skip_load)],
          ["Its own script", evidence.ran_script ? "passed" : "none was run"],
          [
            "GPU",
            evidence.gpu ? `${evidence.gpu}, driver ${evidence.driver}` : "no GPU has run it",
          ],
          ["Waivers", bullets(evidence.waivers)],
        ])
      : h("p.hint", "None has passed."),
  );
