"""An imported wheel that passes its test fills its cell."""

import pytest
from support.binaries import elf_library, fatbin_of
from support.peer import Peer, fail_smoke_on
from support.programs import NEWER_TORCH, TORCH
from support.projects import counts, settled, write_recipe
from support.wheels import make_wheel


def wheel_of(folder, label, tag="cp312-cp312", requires=("torch",)):
    folder.mkdir(exist_ok=True)
    files = {"moved/_C.so": elf_library(exports=["PyInit__C"], fatbin=fatbin_of("8.0"))}
    tag += "-manylinux_2_28_x86_64"
    return make_wheel(folder, files, "moved", f"0.3+{label}", tag, requires)


def test_a_farm_moves_in_and_only_its_gaps_are_built(farm, tmp_path):
    for tag in ("cp311-cp311", "cp312-cp312"):
        wheel_of(tmp_path / "old", f"cu130torch{TORCH}", tag)
    with Peer(farm.workers, decide=fail_smoke_on("3.11")):
        farm.run("import", tmp_path / "old", "--test")
        assert counts(settled(farm)) == {"published": 1, "failing": 1}

    write_recipe(tmp_path / "recipes", "moved", ["3.11", "3.12", "3.13"])
    with Peer(farm.workers) as peer:
        farm.run("sync", tmp_path / "recipes", status=None)
        assert counts(settled(farm)) == {"published": 3}
    built = sorted(order["target"]["python"] for order in peer.orders if order["stage"] == "build")
    assert built == ["3.11", "3.13"]
    assert [c["imported"] for c in farm.run("status", "moved")["cells"]] == [False, True, False]


def test_a_wheel_that_was_not_tested_fills_nothing(farm, tmp_path):
    farm.run("import", wheel_of(tmp_path / "old", f"cu130torch{TORCH}"))
    report = farm.run("status", "moved")
    assert (report["wheels"], report["cells"]) == (1, [])
    assert farm.run("status").keys() == {"farm"}


def test_one_wheel_fills_a_cell_for_each_python_that_it_passes_on(farm, tmp_path):
    wheel = wheel_of(tmp_path / "old", f"cu130torch{TORCH}", "cp311-abi3")
    with Peer(farm.workers):
        (entry,) = farm.run("import", wheel, "--test", "--python", "3.10,3.11,3.13")["wheels"]
        settled(farm)
    assert (entry["release"], entry["releases"]) == (1, [1, 2])
    cells = farm.run("status", "moved")["cells"]
    assert [(c["python"], c["wheel"]) for c in cells] == [(p, wheel.name) for p in ("3.11", "3.13")]


@pytest.mark.parametrize(
    ("label", "tag", "requires", "flags", "cell"),
    [
        ("cu126.torch2.13.0", "cp312-cp312", ["torch==2.13.0"], [], "torch2.13.0-cu126-py3.12"),
        ("cu12torch2.7cxx11abitrue", "cp312-cp312", [], [], "torch2.7.1-cu128-py3.12"),
        ("pt27cu118", "cp313-cp313t", [], [], "torch2.7.1-cu118-py3.13t"),
        ("pt27cu118", "cp312-cp312", [], ["--torch", "2.7.0"], "torch2.7.0-cu118-py3.12"),
        ("local", "cp312-cp312", [f"torch=={NEWER_TORCH}"], [], f"torch{NEWER_TORCH}-cu130-py3.12"),
    ],
)
def test_the_cell_comes_from_the_flags_the_pin_and_the_name(
    farm, tmp_path, label, tag, requires, flags, cell
):
    farm.run("import", wheel_of(tmp_path / "old", label, tag, requires), "--test", *flags)
    assert farm.cells()[0]["id"] == f"{cell}-linux"
