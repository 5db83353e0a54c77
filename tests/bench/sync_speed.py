"""A sync with nothing to do, for 50 packages and 10,000 cells, beside two peers.

Run it from the checkout as `PYTHONPATH=tests python3 tests/bench/sync_speed.py`. The coordinator,
the git repositories and the index on loopback are real, and the first sync makes the releases.
Their cells are then marked as published in the database, each with a wheel's row, since building
10,000 would show nothing more about a sync.

One peer is the script that a farm's owner would write: it reads the same recipes, tags and index,
and looks for each wanted cell in the database, without comparing any settings. The other is only
the `git ls-remote` of each repository, which any such tool must run.
"""

import contextlib
import json
import re
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from pathlib import Path

import yaml
from support.farm import StateFolder, serving
from support.programs import run
from support.recipes import publish_tag, torch_index, write_yaml

PACKAGES, ROUNDS = 50, 5
TORCHES = ["2.10.0", "2.11.0", "2.12.1", "2.13.0", "2.14.1"]
VARIANTS = ["cu126", "cu128", "cu130", "cu132"]
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
CELLS = PACKAGES * len(TORCHES) * len(VARIANTS) * len(PYTHONS) * 2

PUBLISH = """
INSERT INTO wheels (id, project, version, build, tags, torch_pin, filename, sha256, audited, smoked,
                    size, target, channel, published_at, ruled_out)
SELECT id, project, '1.0', 0, tags, '', project || '-1.0-' || tags || '.whl', sha, sha, sha, 1,
       target, replace(substr(name, 1, instr(name, '-py') - 1), '-', '/'), 1, '[]'
FROM (SELECT cells.id, project, name, target, printf('%064x', cells.id) AS sha,
             substr(name, instr(name, '-py') + 1) AS tags
      FROM cells JOIN releases ON releases.id = release);
UPDATE cells SET state = 'published', stage = 'publish', wheel = id, raw = printf('%064x', id);
UPDATE jobs SET open = 0;
"""


def write_recipes(root):
    write_yaml(
        root / "recipes/defaults.yaml",
        matrix={"torch": "newest 5", "cuda": "all", "python": "all", "os": ["linux", "windows"]},
        build={"gpu_archs": ["8.0", "9.0+PTX"]},
        overrides=[{"when": {"os": "windows"}, "build": {"env": {"CL": "/bigobj"}}}],
    )
    for name in (f"pkg{number}" for number in range(PACKAGES)):
        publish_tag(root / name, "v1.0")
        source = {"git": str(root / name), "ref": "v*"}
        write_yaml(root / f"recipes/{name}.yaml", extends="defaults.yaml", name=name, source=source)


def list_tags(repository):
    return re.findall(r"refs/tags/(v[\d.]+)$", run("git", "ls-remote", repository).stdout, re.M)


def script(root, index):
    """Prints the number of missing cells."""
    builds = set()
    for variant in VARIANTS:
        with urllib.request.urlopen(index.format(variant=variant) + "/torch/") as page:
            text = urllib.parse.unquote(page.read().decode())
        for torch, minor, platform in re.findall(r">torch-(.+?)\+.*?-cp3(\d+)-.*?-(\w)", text):
            system = "windows" if platform == "w" else "linux"
            builds.add(f"torch{torch}-{variant}-py3.{minor}-{system}")
    with contextlib.closing(sqlite3.connect(root / "state/wheelyard.db")) as db:
        sql = "SELECT project, source ->> 'ref', name FROM cells JOIN releases r ON r.id = release"
        published = set(db.execute(f"{sql} WHERE state = 'published'"))
    wanted = set()
    for path in root.glob("recipes/pkg*.yaml"):
        recipe = yaml.safe_load(path.read_text())
        tag = max(list_tags(recipe["source"]["git"]))
        wanted |= {(recipe["name"], tag, build) for build in builds}
    assert len(wanted) == CELLS
    print(len(wanted - published))


def cpu_seconds(pid):
    own = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return own / 100 + children.ru_utime + children.ru_stime


def measure(farm, contenders):
    """The median wall and CPU seconds of each, taken in turns. The coordinator's CPU counts too."""
    times = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, work in contenders.items():
            wall, cpu = time.monotonic(), cpu_seconds(farm.process.pid)
            work()
            times[name].append((time.monotonic() - wall, cpu_seconds(farm.process.pid) - cpu))
    return {
        name: [*map(statistics.median, zip(*each, strict=True))] for name, each in times.items()
    }


def main(root, index):
    def sync():
        report = farm.run(*argv)
        assert report["published"] == CELLS and not any(r["release"] for r in report["recipes"])

    def peer():
        assert run(sys.executable, __file__, root, index.url).stdout == "0\n"

    def tags_only():
        assert all(list_tags(root / f"pkg{number}") for number in range(PACKAGES))

    for torch in TORCHES:
        index.release(torch, VARIANTS, PYTHONS, ["linux", "windows"])
    write_recipes(root)
    argv = ["sync", root / "recipes", "--torch-index", index.url]
    assert StateFolder(root / "state").run(*argv, "--max-cells", CELLS)["new"] == CELLS
    with contextlib.closing(sqlite3.connect(root / "state/wheelyard.db")) as db:
        db.executescript(PUBLISH)

    with serving(root / "state", stderr=subprocess.DEVNULL) as farm:
        times = measure(farm, {"sync": sync, "script": peer, "git ls-remote": tags_only})
    for name, (wall, cpu) in times.items():
        ratio = round(times["sync"][0] / wall, 2)
        row = {"seconds": round(wall, 2), "CPU seconds": round(cpu, 2), "sync to this": ratio}
        print(json.dumps({"what": name, **row}))


if __name__ == "__main__":
    if len(sys.argv) == 3:
        script(Path(sys.argv[1]), sys.argv[2])
    else:
        with tempfile.TemporaryDirectory() as folder, torch_index() as local:
            main(Path(folder), local)
