"""What a build is told to share, what a wrong hit leads to, and the sums of compile time."""

from support.farm import serving, write_matrix
from support.peer import Peer
from support.programs import NEWER_TORCH, TORCH


def builds(peer):
    found = [order for order in peer.orders if order["stage"] == "build"]
    peer.orders.clear()
    return found


def test_a_cell_pays_for_keys_only_if_another_can_share_them(tmp_path):
    def told(name, *flags, **axes):
        (tmp_path / name).mkdir()
        matrix = write_matrix(tmp_path / name, axes=axes, name=name)
        farm.run("submit", matrix, "--wait", *flags, status=None, timeout=120)
        kinds = ("pythons", "torches", "verify")
        return [[kind for kind in kinds if order["sharing"][kind]] for order in builds(peer)]

    with serving(tmp_path / "state") as farm, Peer(farm.workers) as peer:
        assert told("one") == [[]]
        assert told("checked", "--verify-cache") == [["verify"]]
        assert told("pythons", python=["3.11", "3.12"]) == [["pythons"]] * 2
        assert told("torches", torch=[TORCH, NEWER_TORCH]) == [["torches"]] * 2


def test_a_wrong_hit_turns_the_projects_cache_off_until_it_is_reset(tmp_path):
    matrix = write_matrix(tmp_path)
    (tmp_path / "other").mkdir()
    other = write_matrix(tmp_path / "other", name="other")

    def decide(order):
        mismatch = {"fault": "package", "reason": "it differs", "cache_mismatch": "kernel.cu"}
        return mismatch if order["sharing"]["verify"] else {}

    def submit(path, *flags, status=0):
        [cell] = farm.run("submit", path, "--wait", "--rebuild", *flags, status=status)["cells"]
        [order] = builds(peer)
        return cell, order["recipe"]["build"]["no_cache"], order["sharing"]["generation"]

    with serving(tmp_path / "state") as farm, Peer(farm.workers, decide=decide) as peer:
        cell, *cache = submit(matrix, "--verify-cache", status=1)
        assert (cell["state"], cache) == ("failed", [False, 0])

    with serving(tmp_path / "state") as farm, Peer(farm.workers) as peer:
        cell, is_off, _ = submit(matrix)
        assert is_off
        assert any("kernel.cu" in note and "--reset-cache" in note for note in cell["notes"])
        assert submit(other)[1:] == (False, 0)

        cell, is_off, generation = submit(matrix, "--reset-cache")
        assert not is_off and generation and not any("cache" in note for note in cell["notes"])
        assert submit(matrix)[1:] == (False, generation)


def test_a_release_sums_the_time_that_its_cells_spent_and_saved(tmp_path):
    minute = 60_000
    counts = {
        "3.11": {"total": 4, "spent_ms": 90 * minute},
        "3.12": {"total": 4, "cache_hits": 3, "spent_ms": 30 * minute, "saved_ms": 60 * minute},
    }

    def decide(order):
        return {"compiles": counts[order["target"]["python"]]} if order["stage"] == "build" else {}

    matrix = write_matrix(tmp_path, axes={"python": list(counts)})
    with serving(tmp_path / "state") as farm, Peer(farm.workers, decide=decide):
        release = farm.run("submit", matrix, "--wait")
        sums = release["compiles"]
        assert (sums["spent_ms"], sums["saved_ms"]) == (120 * minute, 60 * minute)
        assert (sums["total"], sums["cache_hits"]) == (8, 3)
        assert [cell["compiles"]["saved_ms"] for cell in release["cells"]] == [0, 60 * minute]
        assert "saved 1" in farm.run_plain("status", release["release"]).stdout
