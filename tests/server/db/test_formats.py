"""A state folder of each released format opens whole, and a newer one not at all; see freeze.py."""

import contextlib
import hashlib
import json
import re
import sqlite3
import tarfile
from pathlib import Path

import pytest
from support.farm import StateFolder, serving, stages_run, wait_for
from support.peer import Peer
from support.programs import ROOT, TORCH
from support.wheels import make_wheel

ARCHIVES = {int(p.name.split(".")[0]): p for p in Path(__file__).parent.glob("formats/*.tar.gz")}
NEWEST = max(int(path.name[:3]) for path in ROOT.glob("schema/*.sql"))
FROM_THE_CLOCK = {"seconds", "times", "finish_at"}


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def unpack(number):
        with tarfile.open(ARCHIVES[number]) as files:
            files.extractall(tmp_path)
        return StateFolder(tmp_path / "state")

    return unpack


def connect(state):
    return contextlib.closing(sqlite3.connect(state / "wheelyard.db", isolation_level=None))


def tables(state):
    with connect(state) as database:
        database.row_factory = sqlite3.Row
        names = [
            row[0]
            for row in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        ]
        return {name: [*map(dict, database.execute(f"SELECT * FROM {name}"))] for name in names}


def contents(folder):
    """Of a folder that is not touched, not even the times change."""
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [folder, *folder.rglob("*")]
    }


def assert_holds(new, old):
    """Replies may have gained keys, and tables columns. A cell says why its wheel is not chosen."""
    if isinstance(old, dict):
        replaced = {"reason"} if new.get("outranked_by") or new.get("yanked") is True else set()
        for key in old.keys() - FROM_THE_CLOCK - replaced:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


def definitions(state):
    """Every table, index, view and trigger, without its comments and spacing."""
    with connect(state) as database:
        rows = database.execute("SELECT name, ifnull(sql, '') FROM sqlite_schema")
        return {name: re.sub(r"--.*|\s", "", sql) for name, sql in rows}


@pytest.mark.parametrize("number", sorted(ARCHIVES))
def test_an_old_database_becomes_just_like_a_new_one(unpack, tmp_path, number):
    """It does not if a migration was edited after a program had run it."""
    old, new = unpack(number), StateFolder(tmp_path / "new")
    for folder in (old, new):
        folder.run("token", "create", "another")
    assert definitions(old.state) == definitions(new.state)


def test_the_newest_format_is_frozen_with_every_table_in_use(unpack):
    assert NEWEST in ARCHIVES, "run tests/server/db/freeze.py"
    state = unpack(NEWEST).state
    assert [name for name, rows in tables(state).items() if not rows] == []
    with connect(state) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (NEWEST,)


@pytest.mark.parametrize("number", sorted(ARCHIVES))
def test_a_frozen_folder_holds_no_secret_and_no_path_of_its_machine(unpack, tmp_path, number):
    unpack(number)
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        pattern = rb"/(tmp|home|root|work|var|usr)/|wy_[\w-]{20}|PRIVATE KEY"
        assert not re.search(pattern, path.read_bytes()), path


@pytest.mark.parametrize("number", sorted(ARCHIVES))
def test_an_old_state_folder_opens_whole_and_its_release_finishes(unpack, tmp_path, number):
    old = unpack(number)
    rows = tables(old.state)
    for command, reply in json.loads((tmp_path / "replies.json").read_text()):
        assert_holds(old.run(*command, status=None), reply)
    assert_holds(tables(old.state), rows)

    with serving(old.state) as farm, Peer(farm.workers):
        farm.run("status", "2", "--wait")
        farm.run("retry", "1")
        cells = [c for c in farm.run("status", "1", "--wait")["cells"] if c["state"] != "skipped"]
        assert len(cells) == 2
        for cell in cells:
            served = farm.request(f"/whl/cu130/torch{TORCH}/specimen/{cell['wheel']}")[2]
            assert hashlib.sha256(served).hexdigest() == cell["sha256"]
        farm.run("submit", tmp_path / "matrix.yaml", "--wait")
        # Before format 6, builds had no adjustments and no portable toolchain, so none is reused.
        assert ("build" in stages_run(old.state)) == (number < 6)
        farm.run("submit", tmp_path / "matrix.yaml", "--wait")
    assert stages_run(old.state) == ["snapshot"]
    assert "build on a peer" in old.run_plain("logs", "1").stdout


# The programs of earlier formats had no way to hold a release or to name a target.
@pytest.mark.parametrize("number", sorted(n for n in ARCHIVES if n >= 4))
def test_its_hold_its_failed_test_and_its_target_carry_on(unpack, tmp_path, number):
    # From format 6 on, the two Pythons that passed have a wheel each, in place of the abi3 one.
    reason, shared = ("the script failed", 1) if number < 6 else ("Python", 2)
    with serving(unpack(number).state) as farm:
        assert farm.run("promote", "4")["promoted"] == 1
        miss = farm.run("which", "shared", "--torch", TORCH, "--python", "3.11", status=1)
        assert reason in miss["rejected"][0]["reasons"][0]
        wait_for(lambda: farm.run_plain("targets", status=None).returncode == 0, "the target", 60)
    sent = sorted(path.parent.name for path in tmp_path.glob("site/**/*.whl"))
    assert sent == ["held", *["shared"] * shared, "specimen", "yanked"]


def test_a_restore_leaves_an_old_backup_in_its_format(unpack, tmp_path):
    backup, restored = unpack(1).state, StateFolder(tmp_path / "restored")
    before = (backup / "wheelyard.db").read_bytes()
    restored.run("restore", backup)
    assert restored.run("which", "specimen", "--torch", TORCH, "--python", "3.12")["match"]
    assert (backup / "wheelyard.db").read_bytes() == before


def test_a_newer_state_folder_is_refused_untouched(unpack, tmp_path):
    newer = unpack(NEWEST)
    with connect(newer.state) as database:
        database.execute(f"PRAGMA user_version = {NEWEST + 1}")
    (newer.state / "lock").unlink()
    (newer.state / "tmp/upload").write_text("a writer would clear this away")
    wheel, before = make_wheel(tmp_path, {"demo.py": b""}), contents(newer.state)

    readers = ["status", "logs", "workers", "targets", "export out", "torch diff 2.13.0 2.14.1"]
    readers += [f"which specimen --torch {TORCH}", "token list", "backup copy"]
    writers = ["submit matrix.yaml", "build matrix.yaml", "cancel", "retry", "promote", "publish"]
    writers += [f"import {wheel.name}", f"yank {wheel.name}", "token create a", "workers drain a"]
    writers += [f"torch add {wheel.name}", "gc", "serve --http 127.0.0.1:0 --workers 127.0.0.1:0"]
    for command in readers + writers:
        assert "by a newer wheelyard" in newer.run_plain(*command.split(), status=3).stderr, command
        assert contents(newer.state) == before, command
    refused = StateFolder(tmp_path / "copy").run_plain("restore", newer.state, status=3)
    assert "by a newer wheelyard" in refused.stderr and contents(newer.state) == before
    assert not [*tmp_path.glob("copy*"), *tmp_path.glob("out")]


def test_a_newer_format_that_a_crash_left_in_the_log_is_refused_too(unpack):
    newer = unpack(NEWEST)
    with connect(newer.state) as database:
        database.execute(f"PRAGMA user_version = {NEWEST + 1}")
        for command in ("status", "gc"):
            assert "by a newer wheelyard" in newer.run_plain(command, status=3).stderr
