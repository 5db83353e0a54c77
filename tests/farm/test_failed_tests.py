"""A wheel that is on offer is not offered where its smoke test has failed."""

import json
import re

import pytest
from support.binaries import elf_library, fatbin_of
from support.farm import serving, wait_for, write_matrix
from support.peer import Peer, fail_smoke_on
from support.programs import NEWER_TORCH, TORCH
from support.wheels import make_wheel


@pytest.fixture
def farm(tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state/coordinator.yaml").write_text("targets: [{name: site, folder: ../site}]")
    with serving(tmp_path / "state") as farm:
        yield farm


def which(farm, python, torch=TORCH):
    return farm.run("which", "specimen", "--torch", torch, "--python", python, status=None)


def verdicts(farm, *pythons):
    return [(which(farm, python)["match"] or {}).get("verdict") for python in pythons]


def picker_has(farm, python):
    wait_for(lambda: farm.run_plain("targets", status=None).returncode == 0, "the target", 60)
    page = (farm.state.parent / "site/index.html").read_text()
    table = json.loads(re.search(r'id="table"[^>]*>(.*?)</script>', page)[1])
    return f"{TORCH} 13.0 {python} linux" in table["fits"]["specimen"]


def test_an_abi3_wheel_on_the_python_where_it_failed(farm, tmp_path):
    def submit(*pythons, **options):
        matrix = write_matrix(tmp_path, axes={"python": pythons}, build={"env": {"ABI3": "1"}})
        return farm.run("submit", matrix, "--wait", **options)["cells"]

    with Peer(farm.workers, decide=fail_smoke_on("3.12")):
        submit("3.11")
        assert verdicts(farm, "3.12") == ["links"] and picker_has(farm, "3.12")
        passed, failed = submit("3.11", "3.12", status=1)
    assert passed["sha256"] == failed["sha256"]
    assert verdicts(farm, "3.11", "3.12", "3.12.4", "3.13") == ["tested", None, None, "links"]
    assert picker_has(farm, "3.13") and not picker_has(farm, "3.12")
    miss = which(farm, "3.12")
    assert miss["rejected"][0]["reasons"] == [
        f"it failed its smoke test on Python 3.12 with torch {TORCH}: the script failed"
    ]
    assert miss["nearest"]["changes"] == [{"part": "python", "from": "3.12", "to": "3.11"}]

    farm.run("retry")
    assert verdicts(farm, "3.12") == [None]
    with Peer(farm.workers):
        farm.run("status", "--wait")
    assert verdicts(farm, "3.12") == ["tested"] and picker_has(farm, "3.12")


@pytest.mark.parametrize(("fault", "verdict"), [("package", None), ("torch", "links")])
def test_an_imported_wheel_on_the_stack_where_it_failed(farm, tmp_path, fault, verdict):
    files = {"specimen/kernels.so": elf_library(fatbin=fatbin_of("8.0"))}
    wheel = make_wheel(tmp_path, files, "specimen", "1.0", "py3-none-linux_x86_64", ["torch"])
    with Peer(farm.workers, decide=lambda order: {"fault": fault, "reason": "no"}):
        farm.run("import", wheel, "--test", "--torch", TORCH, "--python", "3.12")
        (cell,) = farm.run("status", "--wait", status=1)["cells"]
    assert cell["stage"] == "smoke"
    assert verdicts(farm, "3.12", "3.13") == [verdict, "links"]
    assert which(farm, "3.12", NEWER_TORCH)["match"]["verdict"] == "links"
