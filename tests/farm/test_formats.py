"""A state folder of each released format opens whole. See docs/architecture.md."""

import hashlib
import json
import tarfile
from pathlib import Path

import pytest
from support.farm import serving, stages_run
from support.peer import Peer
from support.programs import TORCH, wheelyard, wheelyard_json


def assert_holds(new, old):
    """Replies may have gained keys."""
    if isinstance(old, dict):
        for key in old.keys() - {"seconds"}:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


@pytest.mark.parametrize("archive", sorted(Path(__file__).parent.glob("formats/*.tar.gz")))
def test_an_old_state_folder_opens_whole_and_its_release_finishes(tmp_path, archive):
    with tarfile.open(archive) as files:
        files.extractall(tmp_path)
    state = tmp_path / "state"
    for command, reply in json.loads((tmp_path / "replies.json").read_text()):
        assert_holds(wheelyard_json(*command, "--state", state, status=None), reply)

    with serving(state) as farm, Peer(farm.workers):
        farm.run("status", "2", "--wait")
        farm.run("retry", "1")
        for cell in farm.run("status", "1", "--wait")["cells"]:
            served = farm.request(f"/whl/cu130/torch{TORCH}/specimen/{cell['wheel']}")[2]
            assert hashlib.sha256(served).hexdigest() == cell["sha256"]
        farm.run("submit", tmp_path / "matrix.yaml", "--wait")
    assert stages_run(state) == ["snapshot"]
    assert "build on a peer" in wheelyard("logs", "1", "--state", state).stdout
