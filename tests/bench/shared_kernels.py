"""How many of a real package's kernel files two torches share, by their keys alone.

  source scripts/environment
  PYTHONPATH=tests python3 tests/bench/shared_kernels.py RECIPE [--torch A B] [--files GLOB...]

RECIPE names a file of matrices/. Under each torch, the package's own build gives the commands, and
for each kernel file only the preprocessor and cicc's front end run, for one architecture. That
costs about a third of compiling those files. --files takes a sample, by the files' names.
"""

import argparse
import fnmatch
import json
import os
import shlex
import sys
from pathlib import Path

from sharing import Bench, Package, interpreter
from support.programs import BUILD, NEWER_TORCH, TORCH, run

PYTHON = "3.12"


def stand_in(notes, torch_folder, patterns, compiler, *words):
    """Stands where torch expects ccache. It notes each key, and leaves an empty object."""
    if "-c" not in words:
        os.execvp(compiler, [compiler, *words])
    run("gcc", "-x", "c", "-c", os.devnull, "-o", words[words.index("-o") + 1])
    source = next((Path(word) for word in words if word.endswith(".cu")), None)
    if not source or not any(fnmatch.fnmatch(source.name, p) for p in patterns.split()):
        return

    # The launcher does the same: torch has one path in every cell, and gets the C++ that it needs.
    link = Path(notes).with_name("torch")
    words = [word.replace(torch_folder, str(link)) for word in words]
    words = ["-std=c++20" if word.startswith("-std=") else word for word in words]
    helper = BUILD / "tests/unit/build/nvcc_steps"
    key = run(helper, link.parent, "key", compiler, *words, timeout=None).stdout.strip()
    with open(notes, "a") as file:
        print(json.dumps([str(source.absolute()).partition("/keys-tree/")[2], key]), file=file)


def keys_under(bench, torch, patterns, log):
    folder = bench.folder / "keys"
    folder.mkdir(exist_ok=True)
    notes, link, shim = folder / "notes", folder / "torch", folder / "ccache"
    [torch_folder] = interpreter(torch, PYTHON).parents[1].glob("lib/*/site-packages/torch")
    link.unlink(missing_ok=True)
    link.symlink_to(torch_folder)
    notes.write_text("")
    line = [sys.executable, __file__, "--stand-in", notes, torch_folder, " ".join(patterns)]
    path = shlex.quote(str(Path(__file__).parents[1]))
    shim.write_text(f'#!/bin/sh\nPYTHONPATH={path} exec {shlex.join(map(str, line))} "$@"\n')
    # Without ninja, torch puts nothing in front of the host compiler.
    host = folder / "g++"
    host.write_text(f'#!/bin/sh\nexec {shlex.quote(str(shim))} /usr/bin/g++ "$@"\n')
    for script in (shim, host):
        script.chmod(0o755)
    seconds = bench.pip_wheel("keys", (torch, PYTHON), log, f"{folder}:")
    keys = dict(map(json.loads, notes.read_text().splitlines()))
    assert keys, "no kernel file of that name went through the stand-in"
    return {"cpu_s": seconds, "keys": keys}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("recipe")
    parser.add_argument("--torch", nargs=2, default=[TORCH, NEWER_TORCH])
    parser.add_argument("--files", nargs="+", default=["*"])
    options = parser.parse_args()

    bench = Bench(f"{options.recipe}-keys", Package(options.recipe))
    bench.prepare([(torch, PYTHON) for torch in options.torch])
    legs = [f"keys-{torch}-{'+'.join(options.files)}" for torch in options.torch]
    for torch, leg in zip(options.torch, legs, strict=True):
        bench.measure(leg, lambda log, torch=torch: keys_under(bench, torch, options.files, log))

    first, second = (bench.result(leg) for leg in legs)
    shared = [name for name, key in first["keys"].items() if second["keys"].get(name) == key]
    for name in sorted(first["keys"]):
        print("shared   " if name in shared else "different", name)
    print(
        f"{options.recipe}: torch {' and '.join(options.torch)} share {len(shared)} of "
        f"{len(first['keys'])} kernel files ({first['cpu_s'] + second['cpu_s']:.0f} s of CPU)"
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--stand-in"]:
        stand_in(*sys.argv[2:])
    else:
        main()
