"""A folder of recipes, the git repositories that they name, and an index of torch on loopback."""

import contextlib
import json

from support.farm import commit_all, git
from support.mirror import mirror_of_sources
from support.peer import Peer

PLATFORMS = {"linux": "manylinux_2_28_x86_64", "windows": "win_amd64"}


class TorchIndex:
    """It has PyTorch's layout, and lists names with no files behind them."""

    HOST = "torch.example.org"

    def __init__(self, mirror, host=HOST):
        self.mirror, self.host, self.names = mirror, host, {}
        self.url = f"{mirror.url}/{host}/whl/{{variant}}"

    def release(self, torch, variants=("cu130",), pythons=("3.12",), systems=("linux",)):
        for variant in variants:
            names = self.names.setdefault(variant, {})
            for tag in ("cp" + python.replace(".", "") for python in pythons):
                for platform in (PLATFORMS[system] for system in systems):
                    names[f"torch-{torch}+{variant}-{tag.rstrip('t')}-{tag}-{platform}.whl"] = None
            self.publish(f"whl/{variant}", names)
        self.publish("whl", {name: None for names in self.names.values() for name in names})

    def publish(self, folder, names):
        self.mirror.html_page(f"{self.host}/{folder}/torch/", f"{self.host}/{folder}", names)

    @contextlib.contextmanager
    def down(self):
        self.mirror.refusals[self.host] = [(500, {})] * 100_000
        yield
        self.mirror.refusals[self.host] = []


@contextlib.contextmanager
def torch_index():
    with mirror_of_sources() as mirror:
        yield TorchIndex(mirror)


def publish_tag(repository, tag):
    """Commits a change under an annotated tag, in a repository that is made if need be."""
    repository.mkdir(parents=True, exist_ok=True)
    if not (repository / "setup.py").exists():
        (repository / "setup.py").write_text("from setuptools import setup\nsetup()\n")
    (repository / "NEWS").write_text(tag)
    commit = commit_all(repository)
    git(repository, "tag", "--annotate", "--message=Release", tag)
    return commit


def write_yaml(path, **keys):
    """JSON is YAML too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(keys, indent=1))
    return path


def cell_id(torch, python="3.12", variant="cu130", system="linux"):
    return f"torch{torch}-{variant}-py{python}-{system}"


class TagPeer(Peer):
    """Its wheels have the version of the source's tag."""

    def build(self, order):
        if order["source_version"]:
            order["recipe"]["build"]["env"].setdefault("VERSION", order["source_version"])
        return super().build(order)

    def take_builds(self):
        """The project, version and cell of each build since the last call, sorted."""
        orders, self.orders = self.orders, []
        builds = [(o, o["target"]) for o in orders if o["stage"] == "build"]
        return sorted(
            (o["project"], o["source_version"], cell_id(t["torch"], t["python"])) for o, t in builds
        )
