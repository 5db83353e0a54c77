"""I6 and I7 of docs/architecture.md, which neither the store nor the simulation can show."""

import json
import os

import pytest
from support.binaries import elf_library, fatbin_of
from support.farm import StateFolder, processes_naming, serving, wait_for
from support.programs import TORCH
from support.wheels import make_wheel

STACK = ["--torch", TORCH, "--python", "3.12"]


@pytest.fixture
def wheel(tmp_path):
    """It imports a function that torch lacks."""
    library = elf_library({"libc10.so": ["_ZN3c1013never_definedEv"]}, fatbin=fatbin_of("8.0"))
    files = {"demo/kernels.so": library}
    return make_wheel(tmp_path, files, tag="py3-none-linux_x86_64", requires=[f"torch=={TORCH}"])


def test_i6_the_audit_check_which_and_the_pages_give_one_reason(tmp_path, wheel):
    with serving(tmp_path / "state") as farm:
        (reason,) = farm.run("check", wheel, *STACK, status=1)["reasons"]
        assert "c10::never_defined()" in reason
        farm.run("import", wheel, "--test", *STACK)
        (cell,) = farm.run("status", "--wait", status=1)["cells"]
        assert (cell["stage"], cell["reason"]) == ("audit", reason)
        assert farm.run("which", "demo", *STACK, status=1)["rejected"][0]["reasons"] == [reason]
        page = farm.request(f"/api/v1/wheels/{cell['sha256']}/reach/{TORCH}+cu130-linux")[2]
        assert json.loads(page)["reasons"] == [reason]


def test_i7_a_wheel_that_never_ends_does_not_stop_the_coordinator(tmp_path, wheel):
    state = tmp_path / "state"
    (entry,) = StateFolder(state).run("import", wheel, "--test", *STACK)["wheels"]
    blob = state / "blobs" / entry["sha256"]
    blob.unlink()
    os.mkfifo(blob)
    # Opening the pipe waits for its reader, which then waits for bytes.
    with serving(state) as farm, open(blob, "wb"):
        assert [(cell["stage"], cell["state"]) for cell in farm.cells()] == [("audit", "running")]
        assert processes_naming(state / "tmp")
        farm.run("cancel", status=None)
        wait_for(lambda: not processes_naming(state / "tmp"), "the audit to be killed", 60)
