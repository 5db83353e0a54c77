"""Writes formats/N.tar.gz: a small state folder of the programs' format N, and their replies.

Run it from the checkout as `PYTHONPATH=tests python3 tests/server/db/freeze.py`, once for each new
migration, after making it fill any new table. WHEELYARD_BUILD names a folder of other programs.
"""

import contextlib
import json
import os
import sqlite3
import sys
import tarfile
import tempfile
from pathlib import Path

from support.binaries import elf_library
from support.farm import StateFolder, serving, wait_for, write_matrix
from support.peer import Peer, fail_smoke_on
from support.programs import TORCH, wheelyard
from support.projects import failing, states
from support.wheels import make_wheel

FORMATS = Path(__file__).resolve().parent / "formats"
# A state folder keeps absolute paths. These mean the same wherever the archive is unpacked.
HERE = Path("/proc/self/cwd")
LEFT_OUT = ("token", "identity.pem", "signing-key.pem", "reserve")
COMPILES = {"total": 2, "cache_hits": 1, "spent_ms": 60_000, "saved_ms": 90_000}
SETTINGS = """
targets: [{name: site, folder: ../site}]
alerts: {webhooks: [{name: team, url: "env:UNSET"}]}
"""
TORCH_LIBRARIES = ("libc10.so", "libtorch_python.so")


def submit(farm, name, python, *flags, status=0, **sections):
    axes = {"python": python, **sections.pop("axes", {})}
    matrix = write_matrix(".", name=name, source={"path": "package"}, axes=axes, **sections)
    return farm.run("submit", matrix, *flags, status=status)


def sync_recipes(farm):
    """One recipe fails, and blocks the other. A release is left with one cell of two unfinished."""
    Path("recipes").mkdir()
    for name, needs in (("base", []), ("atop", ["base"])):
        matrix = write_matrix(
            ".", name=name, source={"path": "../package"}, build={"requires": needs}
        )
        matrix.rename(f"recipes/{name}.yaml")
    farm.run("sync", "recipes", status=None)
    wait_for(lambda: states(farm, "atop") == {"3.12": "failing"}, "the blocked cell")
    submit(farm, "base", ["3.12", "3.13"], "--reset-cache")
    wait_for(lambda: "failed" in [cell["state"] for cell in farm.cells()], "its first cell")
    wheelyard("which", "base", "--torch", TORCH, "--python", "3.9", "--server", farm.url, status=1)


def make_releases(farm):
    """The first two, and matrix.yaml, are what test_formats.py goes on with in every format."""
    token = farm.new_token("box")
    farm.new_token("ann", "reader")

    def decide(order):
        if order["target"]["python"] == "3.13":
            return None
        counted = {"compiles": COMPILES} if order["stage"] == "build" else {}
        return counted | fail_smoke_on("3.11")(order) | failing({"base": "no"})(order)

    with Peer(farm.workers, token, decide, slots=3) as peer:
        first = ["3.9", "3.11", "3.12"]
        submit(farm, "specimen", first, "--wait", status=1)
        matrix = Path("matrix.yaml").read_text()
        submit(farm, "specimen", "3.13")
        wait_for(lambda: peer.orders[-1]["target"]["python"] == "3.13", "the unfinished build")
        abi3 = {"env": {"ABI3": "1"}}
        submit(farm, "shared", ["3.10", "3.11", "3.12"], "--wait", status=1, build=abi3)
        submit(farm, "held", "3.12", "--wait", "--hold")
        (cell,) = submit(farm, "yanked", "3.12", "--wait")["cells"]
        farm.run("yank", cell["wheel"], "--reason", "wrong sums")
        submit(farm, "waiting", "3.13", build={"requires": ["specimen"]})
        wait_for(lambda: "specimen" in (farm.cells()[0]["reason"] or ""), "its dependency")
        sync_recipes(farm)
        with Peer(farm.workers, name="resting", smoke_only=True):
            farm.run("workers", "drain", "resting")

        wait_for(lambda: farm.run_plain("targets", status=None).returncode == 0, "the target")
        farm.process.terminate()
        farm.process.wait()
    Path("matrix.yaml").write_text(matrix)


def add_by_hand(farm):
    farm.run("import", make_wheel(HERE, {"imported.py": b""}, "imported"))
    torch = {
        "torch/__init__.py": b"",
        "torch/version.py": b"__version__ = '2.5.0+cpu'\ncuda = None\n",
        **{f"torch/lib/{name}": elf_library(soname=name) for name in TORCH_LIBRARIES},
    }
    farm.run("torch", "add", make_wheel(HERE, torch, "torch", "2.5.0"), "--name", "mine")


def replies(farm):
    """Whole, except where wording or the atlas, which may change, has a part in them."""
    for release in range(1, 7):
        yield from (
            ([c, str(release)], farm.run(c, release, status=None)) for c in ("status", "logs")
        )
    for command in (["workers"], ["token", "list"], ["targets"]):
        yield command, farm.run(*command)
    for project in ("specimen", "shared", "held", "yanked", "imported"):
        command = ["which", project, "--torch", TORCH, "--python", "3.12"]
        match = farm.run(*command, status=None)["match"]
        yield command, {"match": match and {k: match[k] for k in ("wheel", "sha256", "verdict")}}
    command = ["torch", "diff", "mine", "mine"]
    yield command, {key: farm.run(*command)[key] for key in ("from", "to", "added")}


def anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return None if Path(member.name).name in LEFT_OUT else member


def freeze():
    state = HERE / "state"
    for folder in (state, Path("package")):
        folder.mkdir()
    Path("package/setup.py").write_text("# a stand-in\n")
    (state / "coordinator.yaml").write_text(SETTINGS)
    add_by_hand(StateFolder(state))
    with serving(state) as farm:
        make_releases(farm)
    Path("replies.json").write_text(json.dumps(list(replies(farm)), indent=1))

    # Closing the last connection also puts the write-ahead log into the database.
    with contextlib.closing(sqlite3.connect("state/wheelyard.db")) as database:
        # Only a target on GitHub and a pool on a cluster write such rows.
        database.execute("INSERT INTO pool_troubles VALUES ('gone', 'sbatch was not found')")
        database.execute("INSERT INTO target_writes VALUES ('api.github.com', 'site', 0)")
        database.commit()
        (number,) = database.execute("PRAGMA user_version").fetchone()
    path = FORMATS / f"{number}.tar.gz"
    if path.exists():
        sys.exit(f"format {number} is frozen already, in {path}")
    with tarfile.open(path, "w:gz") as archive:
        for name in ("matrix.yaml", "package", "replies.json", "state"):
            archive.add(name, filter=anonymous)
    print(f"wrote {path}")


if __name__ == "__main__":
    os.environ["WHEELYARD_SOURCES"] = "off"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        freeze()
