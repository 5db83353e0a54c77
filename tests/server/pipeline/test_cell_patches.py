"""A patch in an override reaches only its own cells, and only those are built again."""

import json
import tarfile

from support.farm import serving, write_matrix
from support.peer import Peer

PATCH = "--- a/setup.py\n+++ b/setup.py\n@@ -1 +1 @@\n-%s\n+%s\n"


def test_only_the_cells_that_a_patch_touches_are_rebuilt(tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    (project / "setup.py").write_text("plain\n")
    (tmp_path / "all.patch").write_text(PATCH % ("plain", "common"))

    def submit(status=0, **patch):
        """The setup.py of each Python that was built. The patch lies inside the source."""
        overrides = [{"when": {"python": "3.12"}, "source": {"patches": "patches/one.patch"}}]
        for old, new in patch.items():
            (project / "patches").mkdir(exist_ok=True)
            (project / "patches/one.patch").write_text(PATCH % (old, new))
        matrix = write_matrix(
            project,
            axes={"python": ["3.11", "3.12"]},
            source={"path": ".", "patches": "../all.patch"},
            overrides=overrides if patch else [],
        )
        peer.orders.clear()
        cells = farm.run("submit", matrix, "--wait", status=status, timeout=120)["cells"]
        built = {}
        for order in (order for order in peer.orders if order["stage"] == "build"):
            with tarfile.open(farm.state / "blobs" / order["inputs"][":source"]) as tar:
                built[order["target"]["python"]] = tar.extractfile("setup.py").read().strip()
        return built, cells[1]

    with serving(tmp_path / "state") as farm, Peer(farm.workers) as peer:
        assert submit()[0] == {"3.11": b"common", "3.12": b"common"}
        assert submit(common="own")[0] == {"3.12": b"own"}
        assert submit(common="own")[0] == {}
        built, cell = submit(common="changed")
        assert built == {"3.12": b"changed"}

        page = f"/whl/{cell['channel']}/specimen/"
        evidence = farm.request(f"{page}{cell['wheel']}.evidence.json")[2]
        patches = json.loads(evidence)["source"]["patches"]
        assert [patch["name"] for patch in patches] == ["all.patch", "one.patch"]

        built, cell = submit(absent="never", status=1)
        assert not built and "patches/one.patch does not apply" in cell["reason"]
