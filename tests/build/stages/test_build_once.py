"""One build for many cells, where the binaries allow it."""

import pytest
from support.programs import NEWER_TORCH, TORCH

BOTH_TORCHES, BOTH_PYTHONS = [NEWER_TORCH, TORCH], ["3.12", "3.11"]


def cell_id(torch, python):
    return f"torch{torch}-cu130-py{python}-linux"


def test_an_abi3_wheel_on_the_stable_abi_is_built_once_and_tested_everywhere(yard):
    yard.write("ABI3 STABLE_TORCH", {"torch": TORCH, "python": BOTH_PYTHONS})
    newer, older = yard.build()
    assert yard.passed("build") == [older["id"]]
    assert sorted(yard.passed("smoke")) == [older["id"], newer["id"]]
    assert (newer["built_for"], older["built_for"]) == (older["id"], None)
    assert newer["sha256"] == older["sha256"] and "-cp39-abi3-" in newer["wheel"]

    yard.write("ABI3 STABLE_TORCH", {"torch": BOTH_TORCHES, "python": BOTH_PYTHONS})
    added = [cell for cell in yard.build() if not cell["reused"]]
    assert yard.passed("build") == []
    assert sorted(yard.passed("smoke")) == [cell_id(NEWER_TORCH, p) for p in ("3.11", "3.12")]
    [wheel] = {cell["wheel"] for cell in added}
    assert wheel.startswith(f"kit-1.0+cu130.torch{NEWER_TORCH}-cp39-abi3-")

    for torch in BOTH_TORCHES:
        for python, verdict in {"3.11": "tested", "3.12": "tested", "3.13": "links"}.items():
            match = yard.run("which", "kit", "--torch", torch, "--python", python)["match"]
            assert (match["verdict"], f"torch{torch}" in match["wheel"]) == (verdict, True)


@pytest.mark.slow
def test_adding_a_torch_builds_only_the_new_cells_whatever_the_matrix_claims(yard):
    claim = {"metadata": {"torch_pin": "floor"}}
    yard.write("CXX_TORCH", **claim)
    yard.build()
    yard.write("CXX_TORCH", {"torch": BOTH_TORCHES}, **claim)
    new, old = yard.build()
    assert (old["reused"], new["built_for"]) == (True, None)
    assert yard.passed("build") == yard.passed("smoke") == [new["id"]]


@pytest.mark.slow
def test_a_cell_gets_its_own_build_if_a_lent_wheel_fails_there(yard):
    script = "import kit, torch\nassert torch.__version__.startswith(kit.built.torch)"
    yard.write("STABLE_TORCH", {"torch": BOTH_TORCHES}, script=script)
    newer, older = yard.build()
    assert yard.passed("build") == [older["id"], newer["id"]]
    assert (newer["state"], newer["built_for"]) == ("published", None)
    assert any(f"the wheel of {older['id']} failed there" in note for note in newer["notes"])


@pytest.mark.parametrize(
    "traits", ["TORCH_CONSTANT", pytest.param("STABLE_TORCH TORCH_INLINE", marks=pytest.mark.slow)]
)
def test_a_build_that_read_torchs_own_headers_is_not_lent(yard, traits):
    script = "import kit._C, torch\nprint('minor', kit._C.value, 'of', torch.__version__)"
    yard.write(traits, {"torch": BOTH_TORCHES}, script=script)
    newer, older = yard.build()
    assert sorted(yard.passed("build")) == [older["id"], newer["id"]]
    assert (newer["built_for"], newer["notes"]) == (None, older["notes"])
    if traits == "TORCH_CONSTANT":
        assert f"minor 14 of {NEWER_TORCH}" in yard.run_plain("logs", newer["id"]).stdout


@pytest.mark.slow
def test_a_late_promotion_with_no_coordinator_tests_its_new_stamp_here(yard):
    yard.write()
    [held] = yard.build("--hold")
    yard.write("STABLE_TORCH")
    yard.build()
    reply = yard.run("promote", "1")
    assert reply == {"release": 1, "was_held": True, "promoted": 1, "restamping": 1}
    [cell] = yard.run("status", "1")["cells"]
    assert cell["wheel"] == held["wheel"].replace("-cp312-cp312", "-2-cp312-cp312")
