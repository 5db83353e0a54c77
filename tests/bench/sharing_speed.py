"""CPU time of a real package over five Pythons: wheelyard, loops of `pip wheel`, and the limit.

  source scripts/environment; PYTHONPATH=tests python3 tests/bench/sharing_speed.py PACKAGE [LEG...]

PACKAGE is causal-conv1d, causal-conv1d-1.5.3 or torch-scatter.
A leg is one build of one loop, such as `pip/3.12`; `pip` alone means all five. Each leg's result is
kept in the cache, so a later run goes on where this one stopped. With no leg it only reports.
Start the loops side by side, one command each, so that a machine whose speed drifts favours none.
Pythons 3.10 to 3.14 must be on PATH, or among pyenv's.

  pip        `pip wheel` of a fresh tree, without build isolation
  ccache     the same with ccache on PATH, which torch's builder then puts before both compilers
  wheelyard  `wheelyard build` as the matrix grows by one Python, from a cold compile cache, with
             its provisioning, audit and smoke test
  python.h   only the compiles of the files that include Python.h; the first Python needs none
  rebuild    the first Python again, with every compile in the cache: all but the compilers' work
"""

import fcntl
import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tarfile

import yaml
from support.programs import BUILD, CACHE, ROOT, TORCH, UV, make_environment, run, wheelyard_json

PYTHONS = ["3.12", "3.11", "3.13", "3.10", "3.14"]
ARCHS = {"causal-conv1d": ["7.5", "8.0", "8.7", "9.0"], "torch-scatter": ["8.0"]}
# The last release before each backward kernel got a deterministic twin, which lengthens every
# build. It has less to share than the matrix's release, so it is the harder case for wheelyard.
EARLIER = {
    "causal-conv1d-1.5.3": (
        "causal-conv1d",
        {
            "sdist": "causal-conv1d==1.5.3.post1",
            "patches": [str(ROOT / "tests/bench/causal-conv1d-archs.patch")],
        },
    )
}
LOOPS = {
    "pip": PYTHONS,
    "ccache": PYTHONS,
    "wheelyard": PYTHONS,
    "python.h": PYTHONS[1:],
    "rebuild": PYTHONS[:1],
}
TOOLKIT = "cuda-toolkit[nvcc,nvvm,crt,cccl,cudart,cublas,cusolver,cusparse,curand]==13.0.*"

# Stands where torch expects ccache. It notes each compile that reads Python.h, and skips them all.
NOTER = """#!/bin/bash
words=("$@")
for i in "${!words[@]}"; do [[ ${words[i]} == -o ]] && object=${words[i+1]}; done
[[ " $* " == *" -c "* ]] || exec "$@"
probe=(); skip=
for word in "$@"; do
    if [[ $skip ]]; then skip=; continue; fi
    case $word in -o | -MF) skip=1 ;; -c | -MD | -MMD) ;; *) probe+=("$word") ;; esac
done
"${probe[@]}" -M >"$object.read" || exit
grep -q '/Python\\.h' "$object.read" && echo "cd ${PWD@Q} && ${words[*]@Q}" >>"$NOTES"
gcc -x c -c /dev/null -o "$object"
"""


def cpu_seconds(argv, log, **options):
    with log.open("w") as output:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(argv, stdout=output, stderr=output, check=True, **options)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def interpreter(python):
    folder = CACHE / "bench" / f"py{python}"
    if not (folder / "bin/ninja").exists():
        shutil.rmtree(folder, ignore_errors=True)
        tools = ["pip", "setuptools", "wheel", "ninja", "packaging"]
        make_environment(folder, python, f"torch=={TORCH}", *tools)
    return folder / "bin/python"


def toolkit():
    folder = CACHE / "bench/toolkit"
    root = folder / "nvidia/cu13"
    if not (root / "lib64").exists():
        run(UV, "pip", "install", "--python", sys.executable, "--target", folder, TOOLKIT)
        (root / "lib/libcudart.so").symlink_to("libcudart.so.13")
        (root / "lib64").symlink_to("lib")
    return root


class Bench:
    def __init__(self, name):
        package, source = EARLIER.get(name, (name, None))
        self.package, self.folder = package, CACHE / "bench" / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.matrix = yaml.load((ROOT / f"matrices/{package}.yaml").read_text(), yaml.BaseLoader)
        self.build = self.matrix.setdefault("build", {})
        source = self.matrix["source"] = source or self.matrix["source"]
        source["patches"] = [str(ROOT / "matrices" / path) for path in source.get("patches", [])]

    def prepare(self):
        """Fetches what the loops share. One does it, and those started beside it wait."""
        with (self.folder.parent / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            toolkit()
            for python in PYTHONS:
                interpreter(python)
            self.snapshot = self.take_snapshot()

    def fresh_tree(self, loop):
        """The source as wheelyard's snapshot has it, with its patches."""
        folder = self.folder / f"{loop}-tree"
        shutil.rmtree(folder, ignore_errors=True)
        with tarfile.open(self.snapshot) as archive:
            archive.extractall(folder)
        return folder

    def take_snapshot(self):
        """No worker has Windows here, so this release ends once it has its snapshot."""
        state = self.folder / "snapshot"
        matrix = self.write_matrix("snapshot", PYTHONS[:1], system="windows")
        return (
            state
            / "blobs"
            / wheelyard_json("build", matrix, "--state", state, status=1)["snapshot"]
        )

    def write_matrix(self, name, pythons, system="linux"):
        axes = {"torch": TORCH, "cuda": "13.0", "python": pythons, "os": system}
        build = {**self.build, "gpu_archs": ARCHS[self.package], "jobs": 2}
        smoke = {key: value for key, value in self.matrix["smoke"].items() if key != "script"}
        path = self.folder / f"{name}.yaml"
        path.write_text(json.dumps({**self.matrix, "matrix": axes, "build": build, "smoke": smoke}))
        return path

    def warmed(self, loop, python):
        """A copy of what the loop's last leg left, so that a leg cut short warms no later try."""
        folder, place = self.folder / f"{loop}-{python}.kept", PYTHONS.index(python)
        before = ("wheelyard", python) if loop == "rebuild" else (loop, PYTHONS[place - 1])
        shutil.rmtree(folder, ignore_errors=True)
        if place or loop == "rebuild":
            assert self.result(*before), f"run {'/'.join(before)} first"
            shutil.copytree(self.folder / f"{'-'.join(before)}.kept", folder)
        return folder

    def pip_wheel(self, loop, python, log, path="", **variables):
        program = interpreter(python)
        env = {
            **self.build.get("env", {}),
            "PATH": f"{path}{program.parent}:/usr/bin:/bin",
            "CUDA_HOME": str(toolkit()),
            "FORCE_CUDA": "1",
            "MAX_JOBS": "2",
            "TORCH_CUDA_ARCH_LIST": ";".join(ARCHS[self.package]),
            **variables,
        }
        argv = [program, "-m", "pip", "wheel", "-v", "--no-deps", "--no-build-isolation", "."]
        return {"cpu_s": cpu_seconds(argv, log, cwd=self.fresh_tree(loop), env=env)}

    def python_h(self, python, log):
        noter, notes = self.folder / "noter/ccache", self.folder / "noter/notes.sh"
        noter.parent.mkdir(exist_ok=True)
        noter.write_text(NOTER)
        noter.chmod(0o755)
        notes.write_text("")
        self.pip_wheel("python.h", python, log, f"{noter.parent}:", NOTES=str(notes))
        compiles = notes.read_text().splitlines()
        files = [
            word
            for line in compiles
            for word in shlex.split(line)
            if word.endswith((".cpp", ".cu"))
        ]
        return {"cpu_s": cpu_seconds(["bash", "-e", notes], log), "files": files}

    def wheelyard(self, loop, python, log, *options):
        kept = self.warmed(loop, python)
        state = kept / "state"
        matrix = self.write_matrix("matrix", PYTHONS[: PYTHONS.index(python) + 1])
        env = {**os.environ, "CCACHE_DIR": str(kept / "ccache")}
        argv = [BUILD / "wheelyard", "build", matrix, "--state", state, *options]
        total = cpu_seconds(argv, log, env=env)
        attempts = wheelyard_json("logs", "--state", state)["attempts"]
        return {
            "cpu_s": total,
            "stages": {a["stage"]: a["result"]["cpu_ms"] / 1000 for a in attempts},
            "compiles": wheelyard_json("status", "--state", state)["cells"][-1]["compiles"],
        }

    def measure(self, loop, python):
        log = self.folder / f"{loop}-{python}.log"
        legs = {
            "pip": lambda: self.pip_wheel(loop, python, log, TORCH_NO_COMPILER_WRAPPER="1"),
            "ccache": lambda: self.pip_wheel(
                loop, python, log, CCACHE_DIR=str(self.warmed(loop, python))
            ),
            "wheelyard": lambda: self.wheelyard(loop, python, log),
            "python.h": lambda: self.python_h(python, log),
            "rebuild": lambda: self.wheelyard(loop, python, log, "--rebuild"),
        }
        if not self.result(loop, python):
            log.with_suffix(".json").write_text(json.dumps(legs[loop]()))

    def result(self, loop, python):
        path = self.folder / f"{loop}-{python}.json"
        return json.loads(path.read_text()) if path.exists() else None

    def total(self, loop, pythons):
        return sum(self.result(loop, python)["cpu_s"] for python in pythons)

    def report(self):
        totals = {}
        for loop, pythons in LOOPS.items():
            legs = {python: self.result(loop, python) for python in pythons}
            shown = [
                f"{p}: {leg['cpu_s']:.0f}" if leg else f"{p}: not run" for p, leg in legs.items()
            ]
            if all(legs.values()):
                totals[loop] = self.total(loop, pythons)
                shown.append(f"in all {totals[loop]:.0f} s")
            print(f"{loop:10}", "   ".join(shown))

        for peer in ("pip", "ccache"):
            both = [p for p in PYTHONS if self.result(peer, p) and self.result("wheelyard", p)]
            if both:
                ratio = self.total(peer, both) / self.total("wheelyard", both)
                print(
                    f"{peer} / wheelyard, over {len(both)} of {len(PYTHONS)} Pythons: {ratio:.2f}"
                )
        if self.result("pip", PYTHONS[0]):
            self.report_against_one_build(totals)

    def report_against_one_build(self, totals):
        """Every `pip wheel` is one full build, but only the first ran beside wheelyard's own."""
        builds = [leg["cpu_s"] for python in PYTHONS if (leg := self.result("pip", python))]
        if {"python.h", "wheelyard"} <= totals.keys():
            for which, bare in {"first": builds[0], "mean": statistics.mean(builds)}.items():
                ratio = totals["wheelyard"] / (bare + totals["python.h"])
                print(f"wheelyard / limit, with the {which} `pip wheel`: {ratio:.2f}")
        for loop, cache in {"wheelyard": "an empty", "rebuild": "a full"}.items():
            if leg := self.result(loop, PYTHONS[0]):
                share = (leg["cpu_s"] - leg["stages"]["smoke"]) / builds[0]
                print(f"a cell before its smoke test / `pip wheel`, {cache} cache: {share:.3f}")


if __name__ == "__main__":
    bench = Bench(sys.argv[1])
    if sys.argv[2:]:
        bench.prepare()
    for leg in sys.argv[2:]:
        loop, _, python = leg.partition("/")
        for each in [python] if python else LOOPS[loop]:
            bench.measure(loop, each)
    bench.report()
