"""`gc`, judged by the bytes on disk."""

import contextlib
import fcntl
import os
import shutil
import sqlite3

import pytest
from support.farm import StateFolder, by_id, serving, stages_run, wait_for, write_matrix
from support.peer import Peer, fail_smoke_on
from support.programs import BUILD, run, wheelyard

THREE = {"python": ["3.11", "3.12", "3.13"]}
MIB = 1 << 20


@pytest.fixture
def farm(tmp_path):
    with serving(tmp_path / "state") as farm:
        yield farm


def connect(state):
    return contextlib.closing(sqlite3.connect(state / "wheelyard.db", isolation_level=None))


def age(state, hours):
    """Moves all that has happened so far into the past."""
    for blob in (state / "blobs").iterdir():
        os.utime(blob, (0, 0))
    ms = [hours * 3600_000]
    with connect(state) as database:
        database.execute("UPDATE releases SET created_at = created_at - ?", ms)
        database.execute("UPDATE attempts SET finished_at = finished_at - ?", ms)


def add_logs(state, release, size, chunk=8192):
    """As if the release's last attempt had printed that much more."""
    with connect(state) as database:
        query = "SELECT max(attempts.id) FROM attempts JOIN jobs ON jobs.id = job WHERE release = ?"
        (attempt,) = database.execute(query, [release]).fetchone()
        rows = ((attempt, at, b"x" * chunk) for at in range(MIB, MIB + size, chunk))
        database.execute("BEGIN")
        database.executemany("INSERT INTO logs VALUES (?, ?, ?)", rows)
        database.execute("COMMIT")


def forbid_shrinking(state):
    """As the databases of the first five formats were made."""
    with connect(state) as database:
        database.executescript("PRAGMA auto_vacuum = NONE; VACUUM")


def on_disk(state):
    return int(run("du", "--summarize", "--block-size=1", state).stdout.split()[0])


def release(state, folder, *names):
    with serving(state) as farm, Peer(farm.workers):
        for name in names:
            farm.run("submit", write_matrix(folder, name=name), "--wait")


def at_work(state, served):
    return serving(state) if served else contextlib.nullcontext(StateFolder(state))


def fill(disk):
    with open(disk / "filler", "ab", buffering=0) as filler, contextlib.suppress(OSError):
        while True:
            filler.write(bytes(4096))
    assert shutil.disk_usage(disk).free == 0


@pytest.mark.parametrize(("served", "old"), [(False, False), (True, False), (True, True)])
def test_gc_frees_what_it_says_and_stops_once_the_state_fits(tmp_path, served, old):
    state = tmp_path / "state"
    release(state, tmp_path, "first", "second")
    if old:
        forbid_shrinking(state)
    add_logs(state, 1, 12 * MIB)
    add_logs(state, 2, 3 * MIB)
    age(state, hours=3)
    with at_work(state, served) as farm:
        before = on_disk(state)
        report = farm.run("gc", "--max-size", "8M")
        after = on_disk(state)
        assert "on a peer" in farm.run_plain("logs", "2").stdout
    assert (report["releases"], report["slack"] < MIB) == (1, True)
    assert report["freed"] > 12 * MIB and after <= 8 * MIB
    assert report["freed"] == pytest.approx(before - after, abs=MIB / 4)
    assert report["size"] == pytest.approx(after, abs=MIB / 4)


@pytest.mark.parametrize("served", [False, True])
def test_gc_works_on_a_full_disk_time_after_time(tmp_path, small_disk, served):
    disk = small_disk("40m")
    state = disk / "state"
    release(state, tmp_path, "first", "second")
    add_logs(state, 1, 8 * MIB, chunk=300)
    add_logs(state, 2, 6 * MIB)
    age(state, hours=3)
    with at_work(state, served) as farm:
        for limit in ("12M", "4M"):
            fill(disk)
            report = farm.run("gc", "--max-size", limit)
            assert report["releases"] == 1 and report["freed"] > 6 * MIB
            assert shutil.disk_usage(disk).free == pytest.approx(report["freed"], abs=MIB / 4)
        farm.run("token", "create", "it-can-write-again")


def test_a_database_that_cannot_shrink_is_rewritten_once_its_rows_fit(tmp_path, small_disk):
    farm = StateFolder(small_disk("30m") / "state")
    release(farm.state, tmp_path, "first", "second")
    forbid_shrinking(farm.state)
    add_logs(farm.state, 1, 6 * MIB)
    add_logs(farm.state, 2, 6 * MIB)
    age(farm.state, hours=3)
    fill(farm.state.parent)
    report = farm.run("gc", "--max-size", "12M", status=1)
    assert (report["releases"], report["freed"] < MIB, report["slack"] > 6 * MIB) == (1, True, True)
    assert farm.run("gc", "--keep", "1h")["freed"] > 12 * MIB


def test_gc_works_once_a_coordinator_has_died_of_a_full_disk(tmp_path, small_disk):
    disk = small_disk("30m")
    release(disk / "state", tmp_path, "first")
    add_logs(disk / "state", 1, 6 * MIB)
    age(disk / "state", hours=3)
    with serving(disk / "state") as farm:
        for number in range(20):
            farm.new_token(f"in-the-log-{number}")
        fill(disk)
        farm.run("token", "create", "one-too-many", status=3)
        farm.process.kill()
    fill(disk)
    assert farm.run("gc", "--keep", "1h")["freed"] > 6 * MIB
    assert len(farm.run("token", "list")["tokens"]) == 20


def test_a_coordinator_with_the_setting_starts_on_a_full_disk(tmp_path, small_disk):
    disk = small_disk("30m")
    release(disk / "state", tmp_path, "first")
    add_logs(disk / "state", 1, 6 * MIB)
    age(disk / "state", hours=3)
    (disk / "state/coordinator.yaml").write_text("gc: {keep: 1h}\n")
    fill(disk)
    with serving(disk / "state") as farm:
        wait_for(lambda: shutil.disk_usage(disk).free > 5 * MIB, "its gc", 60)
        farm.new_token("it-can-write-again")


def test_a_full_disk_with_no_reserve_is_named_and_its_leftovers_are_cleared(tmp_path, small_disk):
    farm = StateFolder(small_disk("10m") / "state")
    farm.run("token", "create", "a")
    (farm.state / "reserve").unlink()
    (farm.state / "tmp/upload").write_bytes(bytes(MIB))
    fill(farm.state.parent)
    farm.run("token", "create", "b")
    fill(farm.state.parent)
    assert "Its disk is full" in farm.run_plain("token", "create", "c", status=3).stderr


def test_what_a_reader_keeps_on_disk_is_not_called_freed(tmp_path):
    farm = StateFolder(tmp_path / "state")
    release(farm.state, tmp_path, "first")
    add_logs(farm.state, 1, 6 * MIB)
    age(farm.state, hours=3)
    with connect(farm.state) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM logs").fetchone()
        report = farm.run("gc", "--max-size", "4M", status=1)
    assert report["freed"] < MIB and report["slack"] > 6 * MIB
    assert farm.run("gc", "--max-size", "4M")["freed"] > 6 * MIB


def test_a_release_is_as_old_as_its_end(farm, tmp_path):
    with Peer(farm.workers, decide=fail_smoke_on("3.12")):
        farm.run("submit", write_matrix(tmp_path), "--wait", status=1)
        assert farm.run("gc", "--max-size", "1K", status=1)["releases"] == 0
        age(farm.state, hours=40 * 24)
        farm.run("retry", "--wait", status=1)
    assert farm.run("gc", "--max-size", "1K", "--keep", "30d", status=1)["releases"] == 0
    assert "on a peer" in farm.run_plain("logs").stdout
    age(farm.state, hours=3)
    assert farm.run("gc", "--max-size", "1K", status=1)["releases"] == 1


def test_a_held_release_does_not_expire(farm, tmp_path):
    with Peer(farm.workers):
        farm.run("submit", write_matrix(tmp_path), "--hold", "--wait")
    age(farm.state, hours=40 * 24)
    assert farm.run("gc")["releases"] == 0
    farm.run("promote", "1")
    assert farm.run("gc")["releases"] == 1


def test_gc_keeps_what_is_published_or_unfinished(farm, tmp_path):
    matrix = write_matrix(tmp_path, axes=THREE)
    with Peer(farm.workers, decide=fail_smoke_on("3.11")):
        cells = by_id(farm.run("submit", matrix, "--wait", status=1))
    (tmp_path / "other").mkdir()
    (tmp_path / "other/setup.py").write_text("# unfinished")
    farm.run("submit", write_matrix(tmp_path / "other", name="other", source={"path": "."}))
    wait_for(lambda: farm.cells()[0]["stage"] == "build", "the snapshot")
    assert farm.run("gc")["files"] == 0
    age(farm.state, hours=3)
    assert farm.run("gc")["releases"] == 0

    report = farm.run("gc", "--max-size", "1K", status=1)
    assert (report["releases"], report["over"]) == (1, True)
    kept = {blob.name for blob in (farm.state / "blobs").iterdir()}
    assert all(
        (cell["sha256"] in kept) == (cell["state"] == "published") for cell in cells.values()
    )
    wait_for(lambda: not any((farm.state / "trash").iterdir()), "the trash to go", 60)
    assert "on a peer" not in wheelyard("logs", "1", "--state", farm.state).stdout
    assert "gc" in wheelyard("retry", "1", "--state", farm.state, status=2).stderr

    with Peer(farm.workers):
        farm.run("status", "2", "--wait")
        farm.run("submit", matrix, "--wait")
    assert stages_run(farm.state).count("build") == 1


def test_a_coordinator_collects_by_itself_only_with_the_setting(tmp_path):
    state = tmp_path / "state"
    with serving(state) as farm, Peer(farm.workers):
        (cell,) = farm.run("submit", write_matrix(tmp_path), "--wait")["cells"]
    age(state, hours=31 * 24)
    snapshot = state / "blobs" / farm.run("status")["snapshot"]

    def tick_once():
        """A target's first sync starts in a tick, after that tick's gc."""
        with serving(state) as again:
            wait_for(lambda: again.run_plain("targets", status=None).returncode == 0, "a tick", 60)

    (state / "coordinator.yaml").write_text("targets: [{name: site, folder: ../site}]\n")
    tick_once()
    assert snapshot.exists()

    with open(state / "coordinator.yaml", "a") as config:
        config.write("gc: {keep: 30d}\n")
    tick_once()
    assert not snapshot.exists() and not any((state / "trash").iterdir())
    assert (state / "blobs" / cell["sha256"]).exists()


def test_a_workers_gc_removes_the_least_recently_used_that_is_not_locked(tmp_path):
    envs = tmp_path / "envs"
    for age, name in enumerate(["new", "linked", "old", "locked"]):
        (envs / name).mkdir(parents=True)
        if name == "linked":
            os.link(envs / "new/file", envs / "linked/file")
        else:
            (envs / name / "file").write_bytes(bytes(1 << 20))
        os.utime(envs / name, (1000 - age, 1000 - age))
    with open(envs / "locked.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        env = {**os.environ, "WHEELYARD_CACHE": str(tmp_path)}
        said = run(BUILD / "wheelyard-worker", "gc", "--max-size", "1.5M", env=env).stdout
    assert sorted(path.name for path in envs.iterdir() if path.is_dir()) == [
        "linked",
        "locked",
        "new",
    ]
    assert "the excess is in use" in said


def test_a_workers_gc_works_on_a_full_disk_and_says_what_is_left(small_disk):
    cache = small_disk("10m")
    envs = cache / "envs"
    for name in ("old", "locked", "locked-too", "cut-short.removed"):
        (envs / name).mkdir(parents=True)
    for name in ("old/shared", "old/own", "cut-short.removed/file"):
        (envs / name).write_bytes(bytes(2 * MIB))
    for name in ("locked", "locked-too"):
        os.link(envs / "old/shared", envs / name / "shared")
        os.utime(envs / name, (0, 0))
    fill(cache)
    with open(envs / "locked.lock", "w") as one, open(envs / "locked-too.lock", "w") as other:
        for lock in (one, other):
            fcntl.flock(lock, fcntl.LOCK_SH)
        env = {**os.environ, "WHEELYARD_CACHE": str(cache)}
        said = run(BUILD / "wheelyard-worker", "gc", "--max-size", "1M", env=env).stdout
    assert "holds 2 MiB; the excess is in use" in said
    assert shutil.disk_usage(cache).free == 4 * MIB
