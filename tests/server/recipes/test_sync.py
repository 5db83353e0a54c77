"""`sync`, with a real coordinator, real git repositories and simulated workers."""

import shutil
import socket
import sqlite3
import subprocess
import tarfile

from support.farm import commit_all, started, wait_for
from support.programs import BUILD
from support.recipes import cell_id, write_yaml

OLD, NEW = cell_id("2.13.0"), cell_id("2.14.1")
BROKEN = {"fault": "package", "reason": "error: expected a ;"}


def counts(report):
    states = ("published", "building", "held", "failing", "reused", "new")
    return {state: report[state] for state in states if report[state]}


def published(yard):
    sql = "SELECT project, source_version, name FROM cells JOIN releases ON releases.id = release"
    return sorted(yard.query(f"{sql} WHERE state = 'published'"))


def test_fifty_packages_get_exactly_the_cells_that_they_lack(yard):
    names = [f"pkg{number:02}" for number in range(50)]
    for name in names:
        yard.add(name)
    assert counts(yard.sync("--wait")) == {"published": 50}
    assert yard.peer.take_builds() == [(name, "1.0", OLD) for name in names]
    assert counts(yard.sync()) == {"published": 50} and yard.releases() == 50

    yard.tag("pkg07", "v1.1")
    yard.tag("pkg08", "v2.0rc1")
    assert counts(yard.sync("--wait")) == {"published": 50}
    assert yard.peer.take_builds() == [("pkg07", "1.1", OLD)]

    yard.index.release("2.14.1")
    assert counts(yard.sync("--wait")) == {"published": 100}
    versions = dict.fromkeys(names, "1.0") | {"pkg07": "1.1"}
    assert yard.peer.take_builds() == [(name, versions[name], NEW) for name in names]
    assert counts(yard.sync()) == {"published": 100} and yard.releases() == 101
    assert yard.query("SELECT count(*) FROM cells") == [(101,)]
    assert yard.query("SELECT count(cell) FROM wanted_cells") == [(100,)]


def test_a_torch_that_the_tables_lack_is_built_and_the_oldest_keeps_its_wheel(yard):
    yard.add("demo", matrix={"torch": "newest 1"})
    yard.sync("--wait")
    yard.index.release("3.0.0")
    assert counts(yard.sync("--wait")) == {"published": 1}
    assert yard.query("SELECT name FROM wanted_cells") == [(cell_id("3.0.0"),)]
    assert published(yard) == [("demo", "1.0", OLD), ("demo", "1.0", cell_id("3.0.0"))]


def test_a_failure_is_repeated_only_when_its_inputs_change(yard):
    def tries_again():
        before = yard.releases()
        assert counts(yard.sync("--wait", status=1)) == {"failing": 1}
        assert counts(yard.sync(status=1)) == {"failing": 1}
        return yard.releases() == before + 1

    yard.faults["demo"] = BROKEN
    path = yard.add("demo")
    assert tries_again() and not tries_again()
    assert BROKEN["reason"] in yard.farm.run_plain("sync", yard.recipes, status=1).stdout

    path.write_text("# A comment is no input.\n" + path.read_text())
    assert not tries_again()
    yard.write_defaults(timeout="20h")
    assert tries_again()
    yard.tag("demo", "v1.1")
    assert tries_again()
    for text in ("true", "true # edited"):
        (yard.recipes / "before.sh").write_text(text)
        yard.write("demo", build={"before": "before.sh"})
        assert tries_again()
    del yard.faults["demo"]
    assert counts(yard.sync("--retry", "--wait")) == {"published": 1}


def test_a_patch_that_does_not_apply_waits_for_the_branch_to_move(yard):
    yard.add("demo", ref="main", source={"patches": "fix.patch"})
    (yard.recipes / "fix.patch").write_text("--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+new\n")
    assert counts(yard.sync("--wait", status=1)) == counts(yard.sync(status=1)) == {"failing": 1}
    (yard.root / "git/demo/x").write_text("old\n")
    commit_all(yard.root / "git/demo")
    assert counts(yard.sync("--wait")) == {"published": 1} and yard.releases() == 2


def test_a_fault_of_the_farm_is_tried_again_ever_more_rarely(idle):
    def fail_all(hours_ago):
        with sqlite3.connect(idle.state / "wheelyard.db") as db:
            db.execute("UPDATE cells SET state = 'failed', fault = 'farm', reason = 'no disk'")
            db.execute("UPDATE releases SET created_at = created_at - ?", [hours_ago * 3_600_000])
        db.close()

    idle.add("demo")
    for hours_ago, expected in [(0, "new"), (0, "failing"), (1.5, "new"), (1.5, "failing")]:
        idle.sync(status=None)
        fail_all(hours_ago)
        assert counts(idle.sync("--dry-run", status=None)) == {expected: 1}


def test_a_failure_is_tried_again_once_the_farm_has_what_it_needs(yard):
    yard.faults["top"] = BROKEN
    yard.add("top", build={"requires": ["base"]})
    yard.sync("--wait", status=1)
    del yard.faults["top"]
    yard.add("base")
    yard.sync("--wait", status=None)
    assert counts(yard.sync("--wait")) == {"published": 2}


def test_a_changed_recipe_builds_only_what_the_change_touches(yard):
    yard.index.release("2.13.0", pythons=["3.11"])
    yard.add("demo")
    yard.sync("--wait")
    yard.peer.take_builds()

    yard.write("demo", build={"jobs": 3, "timeout": "1h"})
    assert counts(yard.sync()) == {"published": 2}
    yard.write("demo", smoke={"import": "demo"})
    assert counts(yard.sync("--dry-run")) == {"reused": 2}
    yard.write("demo", overrides={"when": {"python": "3.12"}, "build": {"env": {"CODE": "b"}}})
    assert counts(yard.sync("--wait")) == {"published": 2}
    assert yard.peer.take_builds() == [("demo", "1.0", OLD)]

    # The first build is still published, but installers now get the second.
    yard.write("demo")
    assert counts(yard.sync("--dry-run")) == {"published": 1, "reused": 1}
    assert counts(yard.sync("--wait")) == {"published": 2} and not yard.peer.take_builds()


def test_what_was_submitted_by_hand_counts_and_a_yank_stands(yard):
    wheel = yard.farm.run("submit", yard.add("demo"), "--wait")["cells"][0]["wheel"]
    assert counts(yard.sync()) == {"published": 1}
    yard.farm.run("yank", wheel, "--reason", "wrong sums")
    (cell,) = yard.sync(status=1)["recipes"][0]["cells"]
    assert "wrong sums" in cell["reason"] and yard.releases() == 1


def test_a_folder_is_built_again_when_its_files_change(yard):
    folder = yard.recipes / "demo"
    yard.tag("demo", "v1.0")
    shutil.copytree(yard.root / "git/demo", folder)
    write_yaml(
        folder / "matrix.yaml", extends="../defaults.yaml", name="demo", source={"path": "."}
    )
    yard.sync("--wait")
    (folder / "NEWS").touch()
    assert counts(yard.sync()) == {"published": 1}
    (folder / "NEWS").write_text("more")
    assert counts(yard.sync("--dry-run")) == {"new": 1}


def test_an_sdist_follows_the_package_index(idle, monkeypatch):
    def release(version):
        with tarfile.open(page / f"demo-{version}.tar.gz", "w:gz") as archive:
            archive.add(idle.root / "git/demo/setup.py", f"demo-{version}/setup.py")
        links = (f'<a href="{path.name}">{path.name}</a>' for path in page.glob("*.tar.gz"))
        (page / "index.html").write_text("".join(links))

    page = idle.root / "simple/demo"
    page.mkdir(parents=True)
    monkeypatch.setenv("UV_DEFAULT_INDEX", page.parent.as_uri())
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    idle.tag("demo", "v1.0")
    write_yaml(
        idle.recipes / "d.yaml", extends="defaults.yaml", name="demo", source={"sdist": "demo<2"}
    )
    for version, source, state in [
        ("1.0", "demo==1.0", "new"),
        ("2.0", "demo==1.0", "building"),
        ("1.1", "demo==1.1", "new"),
    ]:
        release(version)
        report = idle.sync()
        assert (report["recipes"][0]["source"], counts(report)) == (source, {state: 1})


def test_a_dry_run_gives_the_cost_from_earlier_builds_and_changes_nothing(idle):
    idle.add("slow")
    assert idle.sync("--dry-run")["unmeasured"] == 1 and not idle.state.exists()
    idle.add("stable", build={"env": {"ABI3": "1"}})
    idle.add("broken")
    idle.faults["broken"] = BROKEN
    with idle.running():
        idle.sync("--wait", status=1)
    with sqlite3.connect(idle.state / "wheelyard.db") as db:
        db.execute("DELETE FROM measures")
        rows = [("slow", 0, 7200), ("slow", 1, 600), ("stable", 0, 1200)]
        db.executemany(
            "INSERT INTO measures (project, warm, seconds, stage, os, cuda, memory) "
            "VALUES (?, ?, ?, 'build', 'linux', '13.0', 0)",
            rows,
        )
    db.close()

    idle.index.release("2.14.1", pythons=["3.12", "3.13"])
    report = idle.sync("--dry-run", status=1)
    assert {r["project"]: (counts(r), r["compile_seconds"]) for r in report["recipes"]} == {
        "broken": ({"failing": 1, "new": 2}, 0),
        "slow": ({"published": 1, "new": 2}, 7800),
        "stable": ({"published": 1, "new": 1, "reused": 1}, 1200),
    }
    text = idle.farm.run_plain("sync", idle.recipes, "--dry-run", status=1).stdout
    assert "3 new cells should take 2.5 hours" in text and "to estimate 2 new cells by" in text
    submitted = idle.farm.run("submit", idle.recipes, "--dry-run", status=1)
    assert counts(submitted) == counts(report) and idle.releases() == 3

    with idle.running():
        assert counts(idle.sync("stable", "--wait")) == {"published": 3}
    assert idle.releases() == 4 and len(idle.query("SELECT * FROM recipes")) == 3


def test_an_index_that_is_down_changes_nothing(idle):
    idle.add("demo")
    idle.sync()
    wanted = idle.query("SELECT * FROM wanted_cells")
    idle.tag("demo", "v1.1")
    idle.add("pinned", matrix={"torch": "2.13.0", "cuda": "13.0", "python": "3.12"})
    with idle.index.down():
        assert "cannot read torch's index" in idle.sync(status=3)["error"]
    idle.index.mirror.pages.clear()
    assert "lists no torch" in idle.sync("demo", status=3)["recipes"][0]["problem"]
    assert idle.releases() == 1 and idle.query("SELECT * FROM wanted_cells") == wanted


def test_too_many_cells_are_noted_as_missing_and_none_is_submitted(idle):
    idle.add("a"), idle.add("b")
    idle.index.release("2.14.1", pythons=["3.11", "3.12"])
    assert "--max-cells 6" in idle.sync("--max-cells", "5", status=1)["problem"]
    assert idle.releases() == 0
    assert idle.query("SELECT count(*), count(cell) FROM wanted_cells") == [(6, 0)]
    assert "6 cells are missing" in idle.query("SELECT problem FROM last_sync")[0][0]
    assert counts(idle.sync("--max-cells", "6")) == {"new": 6}
    assert idle.query("SELECT problem FROM last_sync") == [(None,)]


def test_a_recipe_that_cannot_be_used_holds_up_no_other_and_keeps_what_it_wanted(idle):
    for name in ("gone", "moved", "typo", "well"):
        idle.add(name)
    idle.sync()
    (idle.recipes / "gone.yaml").unlink()
    shutil.rmtree(idle.root / "git/moved")
    idle.write("typo", biuld={})
    idle.write("well", file="well2")
    idle.tag("well", "v1.1")
    problems = {r["file"]: r["problem"] for r in idle.sync(status=2)["recipes"]}
    assert problems["well.yaml"] is None and idle.releases() == 5
    assert "no git repository" in problems["moved.yaml"] and "biuld" in problems["typo.yaml"]
    assert "well.yaml also builds" in problems["well2.yaml"]
    wanting = idle.query("SELECT recipe FROM wanted_cells ORDER BY 1")
    assert wanting == [("moved.yaml",), ("typo.yaml",), ("well.yaml",)]

    idle.write("typo")
    idle.write("well", ref="v1.0", file="well2")
    idle.sync(status=2)
    assert idle.query("SELECT file FROM recipes WHERE problem IS NOT NULL") == [("moved.yaml",)]


def test_a_cycle_is_refused_before_anything_is_submitted(idle):
    idle.add("a", build={"requires": "b"}), idle.add("b", build={"requires": "a"}), idle.add("c")
    assert "a needs b, which needs a" in idle.sync(status=2)["error"]
    assert not idle.state.exists()


def test_syncs_at_the_same_time_submit_a_cell_once(yard):
    yard.faults["demo"] = None
    yard.add("demo")
    argv = [BUILD / "wheelyard", "sync", yard.recipes, "--state", yard.state]
    with started(*argv, stdout=subprocess.PIPE) as a, started(*argv, stdout=subprocess.PIPE) as b:
        assert (a.wait(), b.wait()) == (0, 0)
    assert yard.releases() == 1
    yard.farm.run("cancel", "1", status=None)
    assert counts(yard.sync()) == {"new": 1}


def test_an_import_fills_the_cell_of_its_version(yard):
    yard.farm.run("submit", yard.add("demo"), "--wait")
    (wheel,) = (yard.state / "wheels").rglob("*.whl")
    moved = type(yard)(yard.root, yard.index)
    moved.state = yard.root / "moved"
    with moved.running():
        moved.farm.run("import", wheel, "--test")
        wait_for(lambda: published(moved), "the import to pass")
        assert counts(moved.sync()) == {"published": 1}

        # A branch promises no version, so the import stands for it until it moves.
        (moved.recipes / "demo.yaml").unlink()
        moved.write("demo", ref="main", file="branch")
        assert counts(moved.sync()) == {"published": 1}
        moved.tag("demo", "v1.1")
        moved.write("demo")
        assert counts(moved.sync("--dry-run")) == {"new": 2}
        assert not moved.peer.take_builds()


def test_serve_keeps_the_farm_current_from_a_repository_of_recipes(idle, monkeypatch):
    def add(name):
        idle.tag(name, "v1.0")
        idle.write(name, source={"git": (idle.root / "git" / name).as_uri()})
        commit_all(idle.recipes)

    def problem():
        return "".join(text or "" for (text,) in idle.query("SELECT problem FROM last_sync"))

    add("a")
    monkeypatch.delenv("WHEELYARD_TORCH_INDEX")
    settings = {"git": idle.recipes.as_uri(), "every": "1s", "torch_index": idle.index.url}
    config = write_yaml(idle.root / "farm.yaml", recipes=settings)
    with idle.running(options=["--config", config]):
        wait_for(lambda: published(idle), "the first wheel")
        with idle.index.down():
            wait_for(lambda: "cannot read torch's index" in problem(), "the outage to be noted")
            idle.index.release("2.14.1")
        wait_for(lambda: len(published(idle)) == 2, "the new torch")
        idle.tag("a", "v1.1")
        add("b")
        wait_for(lambda: len(published(idle)) == 6, "the new tag and the new recipe")
        assert len(idle.peer.take_builds()) == 6 and not problem()
    versions = [("a", "1.0"), ("a", "1.1"), ("b", "1.0")]
    assert published(idle) == [(*each, cell) for each in versions for cell in (OLD, NEW)]


def test_a_repository_that_never_answers_delays_neither_the_farm_nor_its_stop(idle):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(600)
        idle.write("stuck", source={"git": f"http://127.0.0.1:{silent.getsockname()[1]}/stuck"})
        config = write_yaml(idle.root / "farm.yaml", recipes={"folder": "recipes"})
        with idle.running(options=["--config", config]):
            asking, _ = silent.accept()
            status = idle.farm.run("submit", idle.add("demo"), "--wait")
            assert status["cells"][0]["state"] == "published"
        with asking:
            asking.settimeout(60)
            while asking.recv(4096):  # until the child has gone
                pass
