"""No wheel is offered to a Python on which its smoke test has failed (I9)."""

import json
import re

import pytest
from support.binaries import elf_library, fatbin_of
from support.channel import offered, submit
from support.farm import serving, wait_for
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


def tags_offered(farm, python):
    return ["-".join(name.split("-")[-3:-1]) for name in offered(farm, python)]


def test_an_abi3_wheel_is_withdrawn_from_the_python_where_it_then_fails(farm):
    with Peer(farm.workers, decide=fail_smoke_on("3.12")) as peer:
        [wide] = submit(farm, ["3.11"], ABI3="1")
        assert verdicts(farm, "3.12") == ["links"] and picker_has(farm, "3.12")
        failed, restamped = submit(farm, ["3.12"], ABI3="1", status=1)
    assert [order["stage"] for order in peer.orders].count("build") == 1
    assert failed["notes"] == [f"{wide['wheel']} was yanked, since it fails on Python 3.12"]
    assert (restamped["python"], restamped["state"]) == ("3.11", "published")
    assert (tags_offered(farm, "3.11"), tags_offered(farm, "3.12")) == (["cp311-cp311"], [])
    assert offered(farm, "3.12", yanked_too=True) == []
    assert verdicts(farm, "3.11", "3.12", "3.12.4") == ["tested", None, None]
    assert picker_has(farm, "3.11") and not picker_has(farm, "3.12")
    assert "Python 3.12" in farm.run_plain("yank", "--undo", wide["wheel"], status=2).stderr

    farm.run("retry")
    assert verdicts(farm, "3.12") == [None]
    with Peer(farm.workers):
        farm.run("status", "--wait")
    assert verdicts(farm, "3.11", "3.12") == ["tested", "tested"] and picker_has(farm, "3.12")


@pytest.mark.parametrize("slots", [1, 3])
@pytest.mark.parametrize("failing", ["3.11", "3.13"])
def test_one_release_never_publishes_what_it_would_have_to_yank(farm, slots, failing):
    pythons = ["3.11", "3.12", "3.13"]
    with Peer(farm.workers, decide=fail_smoke_on(failing), slots=slots):
        cells = submit(farm, pythons, TAG="cp39-abi3", status=1)
    assert [cell["python"] for cell in cells if cell["state"] != "published"] == [failing]
    assert offered(farm, failing, yanked_too=True) == []
    assert verdicts(farm, *pythons) == [None if p == failing else "tested" for p in pythons]


def test_a_failure_counts_against_a_later_build_of_the_same_source(farm):
    with Peer(farm.workers, decide=fail_smoke_on("3.13")):
        submit(farm, ["3.13"], ABI3="1", status=1)
        submit(farm, ["3.12"], ABI3="1")
        assert (tags_offered(farm, "3.12"), tags_offered(farm, "3.13")) == (["cp312-cp312"], [])
        submit(farm, ["3.12"], ABI3="1", CODE="fixed")
    assert tags_offered(farm, "3.13") == ["cp312-abi3"]


def test_a_held_release_leaves_the_passing_python_its_wheel(farm):
    with Peer(farm.workers, decide=fail_smoke_on("3.12")):
        submit(farm, ["3.11"], ABI3="1")
        submit(farm, ["3.11", "3.12"], "--hold", ABI3="1", status=1)
    assert (tags_offered(farm, "3.11"), tags_offered(farm, "3.12")) == (["cp311-cp311"], [])


@pytest.mark.parametrize("pythons", [("3.12", "3.13"), ("3.13", "3.12")])
def test_an_imported_wheel_is_narrowed_too(farm, tmp_path, pythons):
    files = {"specimen/kernels.so": elf_library(fatbin=fatbin_of("8.0"))}
    wheel = make_wheel(tmp_path, files, "specimen", "1.0", "py3-none-linux_x86_64", ["torch"])
    with Peer(farm.workers, decide=fail_smoke_on("3.13")):
        for python in pythons:
            farm.run("import", wheel, "--test", "--torch", TORCH, "--python", python)
            farm.run("status", "--wait", status=int(python == "3.13"))
    assert (tags_offered(farm, "3.12"), tags_offered(farm, "3.13")) == (["cp312-cp312"], [])
    assert verdicts(farm, "3.12", "3.13") == ["tested", None]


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
