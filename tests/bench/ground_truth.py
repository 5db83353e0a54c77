"""Holds `check` against what real wheels do beside real torches.

    PYTHONPATH=tests python tests/bench/ground_truth.py record|load|report [TORCH ...]

record  saves the verdict of each pair of a package and a torch that has none, with the commit
load    downloads each torch in turn (7 GB), tries what was not yet tried on it, and deletes it
report  prints the tables, with the verdicts that were saved and those that this build gives

All that is seen is saved at once in ground_truth.json, so a step can be stopped and run again. A
package is never loaded before its verdict is saved, and a saved verdict is never replaced.
Downloads go under TMPDIR, or are kept in UV_CACHE_DIR if that is set.
"""

import argparse
import contextlib
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support.ground_truth.load_packages import Environment, Package
from support.ground_truth.loading import Extension, Outcome, faults_of_profile, load_all
from support.programs import CACHE, ROOT, make_environment, run, wheelyard_json
from support.wheels import unpack

RESULTS = Path(__file__).with_suffix(".json")
PYTHON = "3.10"
VERDICTS = ["links", "unknown", "incompatible"]

# Packages, which are really imported.
PACKAGE_TORCHES = ["2.6.0", "2.8.0", "2.9.1", "2.10.0"]
USUALLY_THERE = ["numpy", "setuptools<70"]  # a venv of this Python has pkg_resources
TUNED_ON = [
    Package("metatensor-torch==0.7.6", "import metatensor.torch"),
    Package("metatensor-torch==0.8.4", "import metatensor.torch"),
    Package("torchcodec==0.7.0", "import torchcodec.decoders"),
    Package("executorch==0.7.0", "import executorch.extension.pybindings.portable_lib"),
]
BLIND = [
    Package("auto-gptq==0.7.1", "import autogptq_cuda_256, exllama_kernels"),
    Package("bitsandbytes==0.48.1", "import bitsandbytes"),
    Package("cuequivariance-ops-torch-cu12==0.6.1", "import cuequivariance_ops_torch"),
    Package("deepmd-kit==3.1.1", "import deepmd.pt.cxx_op", "mpich"),
    Package("dgl==2.1.0", "import dgl", "torchdata==0.7.1 pandas pyyaml pydantic"),
    Package("fairseq2n==0.4.6", "import fairseq2n.bindings"),
    Package("fairseq2n==0.5.2", "import fairseq2n.bindings"),
    *(Package(f"fbgemm-gpu-cpu=={v}", "import fbgemm_gpu") for v in ("1.1.0", "1.3.0", "1.4.0")),
    Package("featomic-torch==0.7.0", "import featomic.torch"),
    Package("intel-extension-for-pytorch==2.8.0", "import intel_extension_for_pytorch"),
    Package("metatomic-torch==0.1.5", "import metatomic.torch"),
    Package("sphericart-torch==1.0.3", "import sphericart.torch"),
    Package("tensordict==0.10.0", "import tensordict._C"),
    Package("torch-c-dlpack-ext==0.1.5", "import torch_c_dlpack_ext", "packaging"),
    Package("torch-xla==2.6.0", "import torch_xla"),
    Package("torchrl==0.7.2", "import torchrl._torchrl", "tensordict==0.7.2"),
    Package("torchrl==0.10.0", "import torchrl._torchrl"),
    Package(
        "torchvision-extra-decoders==0.0.2",
        "import torchvision_extra_decoders as decoders; decoders.expose_extra_decoders()",
    ),
    Package("vesin-torch==0.4.2", "import vesin.torch"),
    Package("vllm-flash-attn==2.6.2", "import vllm_flash_attn"),
]

# Extensions, whose binaries are opened by themselves.
TORCHES = ["1.13.1", "2.0.1", "2.1.2", "2.3.1", "2.4.0", "2.4.1", "2.5.1", "2.6.0", "2.7.1"]
TORCHES += ["2.8.0", "2.9.1", "2.10.0", "2.11.0", "2.12.1", "2.13.0", "2.14.1"]
VISION = "torchvision/_C*.so torchvision/image*.so"
VISIONS = "0.14.1 0.15.2 0.18.1 0.19.0 0.19.1 0.21.0 0.23.0 0.25.0 0.28.0 0.29.1"
AUDIO = "torchaudio/lib/libtorchaudio.*so torchaudio/**/_torchaudio.*so"
AUDIOS = "0.13.1 2.3.1 2.4.0 2.6.0 2.8.0 2.9.1 2.11.0"
DIRECTML = "torch_directml/libdirectml.so torch_directml_native*.so"
WSL_DRIVER = "torch_directml/libd3d12.so torch_directml/libdxcore.so"
EXTENSIONS = [
    *(Extension(f"torchvision=={version}", VISION) for version in VISIONS.split()),
    *(Extension(f"torchaudio=={version}", AUDIO) for version in AUDIOS.split()),
    Extension("xformers==0.0.16", "xformers/_C*.so"),
    Extension("xformers==0.0.27.post2", "xformers/_C*.so"),
    Extension("xformers==0.0.32.post2", "xformers/_C.so xformers/flash_attn_3/_C.so"),
    Extension("xformers==0.0.35", "xformers/_C.so"),
    Extension("torchtext==0.18.0", "torchtext/lib/libtorchtext.so torchtext/_torchtext.so"),
    Extension("torchao==0.9.0", "torchao/_C*.so"),
    Extension("autoawq-kernels==0.0.7", "*.so"),
    Extension("torch-directml==0.1.13.1.dev230413", DIRECTML, WSL_DRIVER),
]


class Results(dict):
    """Maps "TORCH REQUIREMENT" to what is known of that pair, one to a line of the file."""

    def __init__(self):
        super().__init__(json.loads(RESULTS.read_text()) if RESULTS.exists() else {})

    def of(self, torch, subject):
        return self.get(f"{torch} {subject}", {})

    def add(self, torch, subject, **facts):
        self[f"{torch} {subject}"] = self.of(torch, subject) | facts
        rows = [f"{json.dumps(key)}: {json.dumps(self[key])}" for key in sorted(self)]
        RESULTS.write_text("{\n" + ",\n".join(rows) + "\n}\n")


def check(subject, torch=None, env=None):
    stack = ["--env", env] if env else ["--torch", torch, "--python", PYTHON, "--os", "linux"]
    return wheelyard_json("check", subject.wheel(PYTHON), *stack, status=None)


def record(results, torches):
    changed = run("git", "status", "--porcelain", "src", "include", "data", "workers", cwd=ROOT)
    assert not changed.stdout, "commit the rules first"
    commit = run("git", "rev-parse", "--short", "HEAD", cwd=ROOT).stdout.strip()
    for torch in set(torches) & set(PACKAGE_TORCHES):
        for package in TUNED_ON + BLIND:
            if not results.of(torch, package.requirement):
                verdict = check(package, torch)["verdict"]
                results.add(torch, package.requirement, commit=commit, verdict=verdict)


def load_packages(results, torch, python, packages):
    with contextlib.closing(Environment(python)) as environment:
        for package in packages:
            wheel = package.wheel(PYTHON)
            with environment.installed(package, wheel):
                if "probed" not in results.of(torch, package.requirement):
                    probed = check(package, env=python)["verdict"]
                    results.add(torch, package.requirement, probed=probed)
                results.add(torch, package.requirement, outcome=environment.load(package, wheel))


def load_extensions(results, torch, python, scratch):
    unpacked = {e: unpack(e.wheel(PYTHON), Path(scratch, e.requirement)) for e in EXTENSIONS}
    mapped, outcomes = load_all(python, unpacked)
    for extension, outcome in outcomes.items():
        results.add(torch, extension.requirement, outcome=[outcome.kind, outcome.name])
    results.add(torch, "profile", faults=faults_of_profile(torch, mapped))


def load(results, torches):
    kept_cache = os.environ.get("UV_CACHE_DIR")
    for torch in torches:
        pairs = {package: results.of(torch, package.requirement) for package in TUNED_ON + BLIND}
        packages = [p for p, known in pairs.items() if known and "outcome" not in known]
        if not packages and results.of(torch, "profile"):
            continue
        with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", CACHE)) as scratch:
            os.environ["UV_CACHE_DIR"] = kept_cache or f"{scratch}/uv"
            more = USUALLY_THERE if packages else []
            python = make_environment(f"{scratch}/env", PYTHON, f"torch=={torch}", *more)
            load_packages(results, torch, python, packages)
            if not results.of(torch, "profile"):
                load_extensions(results, torch, python, scratch)


def print_table(title, pairs):
    """`pairs` holds an outcome and a verdict for each."""
    totals = Counter(pairs)
    print(f"\n{title}: {len(pairs)} pairs\n{'':18}", *(f"{verdict:>12}" for verdict in VERDICTS))
    for kind in sorted({kind for kind, _ in pairs}):
        print(f"{kind:18}", *(f"{totals[kind, verdict]:12}" for verdict in VERDICTS))


def report_packages(results, torches, title, packages):
    """Returns the pairs that this build gets wrong."""
    rows, faults = [], []
    for package in packages:
        for torch in torches:
            known = results.of(torch, package.requirement)
            if "outcome" not in known:
                continue
            (kind, detail), now = known["outcome"], check(package, torch)["verdict"]
            rows.append({**known, "kind": kind, "now": now})
            line = f"{torch:8}{package.requirement:38}{known['verdict']:13}{known['probed']:13}"
            print(line := f"{line}{now:13}{kind:8}{detail[:80]}")
            if now == ("incompatible" if kind == "works" else "links"):
                faults.append(line)
    for key, name in ("verdict", "as saved"), ("probed", "as saved, with --env"), ("now", "now"):
        print_table(f"{title}, {name}", [(row["kind"], row[key]) for row in rows])
    return faults


def report_extensions(results, torches):
    pairs, faults, named = [], [], 0
    for torch in filter(lambda torch: results.of(torch, "profile"), torches):
        faults += [f"{torch:8}{fault}" for fault in results.of(torch, "profile")["faults"]]
        for extension in EXTENSIONS:
            outcome = Outcome(*results.of(torch, extension.requirement)["outcome"])
            verdict = check(extension, torch)
            pairs.append((outcome.kind, verdict["verdict"]))
            named += outcome.kind != "loads" and outcome.is_named_in(verdict)
            if not outcome.agrees_with(verdict):
                faults.append(f"{torch:8}{extension.requirement:38}{outcome}: {verdict['reasons']}")
    print_table("Binaries opened by themselves", pairs)
    print(f"{named} verdicts name the symbol or library that the loader named")
    return faults


def report(results, torches):
    faults = report_packages(results, torches, "Packages that the rules were tuned on", TUNED_ON)
    faults += report_packages(results, torches, "Packages tried blind", BLIND)
    faults += report_extensions(results, torches)
    print(f"\n{len(faults)} disagreements", *faults, sep="\n")
    return 1 if faults else 0


def main():
    steps = {step.__name__: step for step in (record, load, report)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("step", choices=steps)
    parser.add_argument("torches", nargs="*", default=TORCHES)
    options = parser.parse_args()
    return steps[options.step](Results(), options.torches)


if __name__ == "__main__":
    sys.exit(main())
