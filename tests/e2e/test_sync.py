"""A folder of recipes through a new tag and a new torch, with real compiles."""

import shutil

from support.farm import SPECIMEN, serving, stages_run
from support.programs import NEWER_TORCH, TORCH
from support.recipes import cell_id, publish_tag, torch_index, write_yaml


def test_a_new_tag_and_a_new_torch_get_exactly_their_wheels(tmp_path):
    package = shutil.copytree(SPECIMEN, tmp_path / "specimen")
    publish_tag(package, "v0.3")
    write_yaml(
        tmp_path / "recipes/specimen.yaml",
        name="specimen",
        source={"git": package.as_uri(), "ref": "v*"},
        matrix={"torch": "newest 3", "cuda": "all", "python": "all", "os": "linux"},
        build={"gpu_archs": "8.0"},
    )

    def sync():
        """The wheels that it made."""
        report = farm.run("sync", tmp_path / "recipes", "--wait", "--torch-index", index.url)
        if not (release := report["recipes"][0]["release"]):
            return {}
        assert stages_run(farm.state, release) == ["snapshot", "build", "stamp", "audit", "smoke"]
        cells = farm.run("status", release)["cells"]
        return {cell["id"]: cell["wheel"].split("-")[1] for cell in cells}

    with torch_index() as index, serving(tmp_path / "state") as farm, farm.worker():
        index.release(TORCH)
        assert sync() == {cell_id(TORCH): f"0.3+cu130.torch{TORCH}"}

        setup = package / "setup.py"
        setup.write_text(setup.read_text().replace('version="0.3"', 'version="0.4"'))
        publish_tag(package, "v0.4")
        assert sync() == {cell_id(TORCH): f"0.4+cu130.torch{TORCH}"}

        index.release(NEWER_TORCH)
        assert sync() == {cell_id(NEWER_TORCH): f"0.4+cu130.torch{NEWER_TORCH}"}
        assert sync() == {}
