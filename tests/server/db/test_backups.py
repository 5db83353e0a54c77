"""`backup` and `restore`, and who may read a state folder."""

import contextlib
import fcntl
import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import tarfile
from pathlib import Path

import pytest
from support.farm import StateFolder, serving, stages_run, started, wait_for, write_matrix
from support.peer import Peer
from support.programs import BUILD, TORCH, run, wheelyard

THREE = {"python": ["3.11", "3.12", "3.13"]}
NOBODY = 65534


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture(scope="module")
def seed(tmp_path_factory):
    """Release 1 is published, 2 is held, and 3 waits for its smoke test."""
    folder = tmp_path_factory.mktemp("seed")

    def decide(order):
        return None if (order["project"], order["stage"]) == ("waiting", "smoke") else {}

    with serving(folder / "state") as farm, Peer(farm.workers, decide=decide):
        farm.new_token("ann", "reader")
        farm.run("submit", write_matrix(folder, name="published"), "--wait")
        farm.run("submit", write_matrix(folder, name="held"), "--hold", "--wait")
        farm.run("submit", write_matrix(folder, name="waiting"))
        wait_for(lambda: farm.cells()[0]["stage"] == "smoke", "the smoke test")
    return farm.state


@pytest.fixture
def farm(seed, tmp_path):
    run("cp", "--archive", seed, tmp_path / "state")
    return StateFolder(tmp_path / "state")


def connect(state):
    return contextlib.closing(sqlite3.connect(state / "wheelyard.db", isolation_level=None))


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(folder):
    return sorted(path.name for path in folder.iterdir() if mode(path) & 0o077)


# What "checked" means.


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sha256 FROM wheels WHERE project = 'published'",
        "SELECT metadata FROM wheels WHERE project = 'published'",
        "SELECT sha256 FROM wheels WHERE project = 'held'",
        "SELECT sha256 FROM wheels WHERE project = 'waiting'",
        "SELECT snapshot FROM releases WHERE project = 'waiting'",
    ],
)
def test_a_folder_that_lacks_a_needed_blob_is_copied_only_as_salvage(farm, tmp_path, query):
    with connect(farm.state) as database:
        (sha256,) = database.execute(query).fetchone()
    (farm.state / "blobs" / sha256).unlink()
    assert f"{sha256}, which is" in farm.run_plain("backup", tmp_path / "b", status=3).stderr
    assert not list(tmp_path.glob("b*"))
    said = farm.run_plain("backup", tmp_path / "b", "--salvage", status=1).stdout
    assert sha256 in said and "an incomplete copy" in said and "checked" not in said
    wheelyard("restore", tmp_path / "b", "--state", tmp_path / "restored", status=3)


def test_no_file_of_a_backup_is_lost_or_changed_unnoticed(farm, tmp_path):
    backup = tmp_path / "backup"
    farm.run("backup", backup)
    run("sha256sum", "--check", "SHA256SUMS", cwd=backup)
    restore = ["restore", backup, "--state", tmp_path / "restored"]
    for path in [*(backup / "blobs").iterdir(), backup / "identity.pem"]:
        path.rename(tmp_path / "aside")
        assert path.name in wheelyard(*restore, status=3).stderr
        (tmp_path / "aside").rename(path)

    database = backup / "wheelyard.db"
    database.write_bytes(database.read_bytes().replace(b"build on a peer", b"build on a pier"))
    assert "wheelyard.db is damaged" in wheelyard(*restore, status=3).stderr
    assert not list(tmp_path.glob("restored*"))


@pytest.mark.parametrize("damage", ["a lost row", "a garbled page"])
def test_a_damaged_database_is_not_copied(farm, tmp_path, damage):
    with connect(farm.state) as database:
        query = "SELECT rootpage FROM sqlite_schema WHERE name = 'manifests'"
        (page,) = database.execute(query).fetchone()
        if damage == "a lost row":
            database.execute("DELETE FROM wheels WHERE project = 'held'")
    if damage == "a garbled page":
        with open(farm.state / "wheelyard.db", "r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(b"\xff" * 4096)
    assert "the database in" in farm.run_plain("backup", tmp_path / "b", status=3).stderr
    assert not list(tmp_path.glob("b*"))


# Interruptions.


@contextlib.contextmanager
def stalled_backup(farm, folder):
    """It has made its partial folder, and waits for a gc that ends when this is left."""
    known = set(folder.parent.rglob("*.partial-*/files.lock"))
    argv = [BUILD / "wheelyard", "backup", folder, "--state", farm.state]
    with started(*argv, stdout=subprocess.DEVNULL) as process:
        wait_for(lambda: set(folder.parent.rglob("*.partial-*/files.lock")) - known, "it", 60)
        yield process


@pytest.fixture
def gc_lock(farm):
    with open(farm.state / "files.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("exists", [False, True])
def test_a_backup_that_is_stopped_leaves_nothing(farm, tmp_path, gc_lock, number, exists):
    (tmp_path / "backups" / ("b" * exists)).mkdir(parents=True)
    with stalled_backup(farm, tmp_path / "backups/b") as process:
        process.send_signal(number)
        gc_lock.close()
        assert process.wait(60) == 3
    assert [path.name for path in (tmp_path / "backups").rglob("*")] == ["b"] * exists


def test_a_backup_clears_what_killed_ones_left_and_nothing_else(farm, tmp_path, gc_lock):
    backups = tmp_path / "backups"
    (backups / "next").mkdir(parents=True)
    (backups / "notes.partial-0123abcd").mkdir()
    (backups / "notes.partial-0123abcd/mine.txt").touch()
    with stalled_backup(farm, backups / "slow") as slow:
        slow.send_signal(signal.SIGSTOP)
        for name in ("next", "killed"):
            with stalled_backup(farm, backups / name) as process:
                process.kill()
        gc_lock.close()
        farm.run("backup", backups / "next")
        slow.send_signal(signal.SIGCONT)
        assert slow.wait(60) == 0
    assert sorted(os.listdir(backups)) == ["next", "notes.partial-0123abcd", "slow"]
    assert not list(backups.glob("*/*partial*"))


def test_a_copy_that_was_killed_while_moving_into_place_is_cleared(farm, tmp_path):
    farm.run("backup", tmp_path / "b")
    (tmp_path / "b/.partial-0123abcd").mkdir()
    (tmp_path / "b/wheelyard.db").rename(tmp_path / "b/.partial-0123abcd/wheelyard.db")
    farm.run("backup", tmp_path / "b")
    wheelyard("restore", tmp_path / "b", "--state", tmp_path / "restored")


# Destinations, and who may read them.


def test_new_state_folders_and_copies_are_private(farm, tmp_path):
    (farm.state / "coordinator.yaml").write_text("private: true\n")
    (tmp_path / "open").mkdir(0o755)
    (tmp_path / "link").symlink_to("open")
    farm.run("backup", tmp_path / "new")
    wheelyard("restore", tmp_path / "new", "--state", tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and mode(farm.state) == 0o700
    for copy in (tmp_path / "new", tmp_path / "open"):
        assert (mode(copy), open_to_others(copy)) == (0o700, ["wheels"])
        assert len(list(copy.glob("wheels/*/*/*.whl"))) == 2


def test_root_restores_onto_a_mount_point_for_its_owner(farm, tmp_path, small_disk):
    disk = small_disk("10m")
    (disk / "lost+found").mkdir()
    disk.chmod(0o750)
    for path in (disk, disk / "lost+found"):
        os.chown(path, NOBODY, NOBODY)
    wheelyard("restore", farm.state, "--state", disk)
    assert {path.stat().st_uid for path in [disk, *disk.rglob("*")]} == {NOBODY}
    assert mode(disk) == 0o700 and "ann" in wheelyard("token", "list", "--state", disk).stdout


@pytest.fixture
def old_farm(tmp_path):
    """As an earlier release left it, open to all."""
    with tarfile.open(Path(__file__).parent / "formats/5.tar.gz") as files:
        files.extractall(tmp_path)
    run("chmod", "-R", "go+rX", tmp_path / "state")
    return StateFolder(tmp_path / "state")


def test_an_open_state_folder_is_closed_once_and_its_secrets_always(old_farm):
    state = old_farm.state
    assert "closed to other users" in old_farm.run_plain("token", "list").stderr
    assert mode(state) == 0o700
    run("chmod", "-R", "go+rX", state)
    with serving(state):
        assert mode(state) == 0o755 and set(open_to_others(state)) <= {"address", "wheels"}


def test_a_site_inside_a_state_folder_stays_open(old_farm):
    (old_farm.state / "site").mkdir()
    old_farm.run("token", "list")
    assert (mode(old_farm.state), open_to_others(old_farm.state)) == (0o755, ["site"])


# Going on from a copy.


def test_restore_says_what_comes_back(farm, tmp_path):
    said = wheelyard("restore", farm.state, "--state", tmp_path / "restored").stdout
    for words in ("latest release is 3", "yanked", "revoked", "are ann", "1 unfinished", "paused"):
        assert words in said


def test_a_backup_is_restored_from_a_read_only_disk(farm, tmp_path, small_disk):
    disk = small_disk("10m")
    farm.run("backup", disk / "backup")
    run("mount", "-o", "remount,ro", disk)
    wheelyard("restore", disk / "backup")
    assert "ann" in wheelyard("token", "list").stdout


def test_a_backup_made_during_a_release_restores_and_finishes_it(tmp_path):
    def hold_one(order):
        return None if (order["stage"], order["target"]["python"]) == ("smoke", "3.13") else {}

    backup, restored = tmp_path / "backup", tmp_path / "restored"
    with serving(tmp_path / "state") as farm:
        token = farm.new_token("box")
        with Peer(farm.workers, token, decide=hold_one, slots=3):
            farm.run("submit", write_matrix(tmp_path, axes=THREE))
            expected = [("publish", "published")] * 2 + [("smoke", "running")]
            wait_for(lambda: [(c["stage"], c["state"]) for c in farm.cells()] == expected, "two")
            farm.run("backup", backup)
            farm.run("backup", backup, status=2)
    shutil.rmtree(farm.state)

    wheelyard("restore", backup, "--state", restored)
    assert (restored / "identity.pem").stat().st_mode & 0o077 == 0
    with serving(restored) as farm:
        assert farm.new_token("another").split(".")[1] == token.split(".")[1]
        with Peer(farm.workers, token):
            cells = farm.run("status", "--wait")["cells"]
        for cell in cells:
            served = farm.request(f"/whl/cu130/torch{TORCH}/specimen/{cell['wheel']}")[2]
            assert served == (restored / "blobs" / cell["sha256"]).read_bytes()
    assert stages_run(restored).count("build") == 3

    (backup / "blobs" / cells[0]["sha256"]).write_bytes(b"rot")
    refused = wheelyard("restore", backup, "--state", tmp_path / "third", status=3)
    assert "damaged" in refused.stderr
    assert not list(tmp_path.glob("third*"))
