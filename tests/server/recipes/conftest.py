import contextlib
import sqlite3

import pytest
from support.farm import StateFolder, serving
from support.recipes import TagPeer, publish_tag, torch_index, write_yaml

AXES = {"torch": ">=2.13", "cuda": "all", "python": "all", "os": "linux"}


class Yard:
    """A farm's recipes, repositories and index. `faults` decides the result of a build."""

    def __init__(self, root, index):
        self.root, self.index, self.faults = root, index, {}
        self.recipes, self.state = root / "recipes", root / "state"
        self.farm = StateFolder(self.state)
        self.write_defaults()

    def write_defaults(self, **build):
        write_yaml(self.recipes / "defaults.yaml", matrix=AXES, build={"gpu_archs": 8.0, **build})

    def tag(self, name, tag):
        return publish_tag(self.root / "git" / name, tag)

    def write(self, name, ref="v*", file=None, **keys):
        source = {"git": f"../git/{name}", "ref": ref, **keys.pop("source", {})}
        path = self.recipes / f"{file or name}.yaml"
        return write_yaml(path, extends="defaults.yaml", name=name, source=source, **keys)

    def add(self, name, **keys):
        self.tag(name, "v1.0")
        return self.write(name, **keys)

    def sync(self, *argv, **options):
        return self.farm.run("sync", self.recipes, *argv, **options)

    def query(self, sql):
        with contextlib.closing(
            sqlite3.connect(f"file:{self.state}/wheelyard.db?mode=ro", uri=True)
        ) as db:
            return db.execute(sql).fetchall()

    def releases(self):
        return self.query("SELECT count(*) FROM releases")[0][0]

    def decide(self, order):
        return self.faults.get(order["project"], {}) if order["stage"] == "build" else {}

    @contextlib.contextmanager
    def running(self, **settings):
        with (
            serving(self.state, **settings) as self.farm,
            TagPeer(self.farm.workers, decide=self.decide, slots=8) as self.peer,
        ):
            yield self


@pytest.fixture
def idle(tmp_path, monkeypatch):
    """No coordinator runs yet."""
    with torch_index() as index:
        index.release("2.13.0")
        monkeypatch.setenv("WHEELYARD_TORCH_INDEX", index.url)
        monkeypatch.setenv("WHEELYARD_CACHE", str(tmp_path / "cache"))
        yield Yard(tmp_path, index)


@pytest.fixture
def yard(idle):
    with idle.running():
        yield idle
