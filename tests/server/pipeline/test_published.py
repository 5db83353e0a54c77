"""When a release ends, installers take its wheels, or it names the files that they take (I8)."""

import contextlib
import io
import json
import os
import random
import re
import sys
import tempfile
import urllib.parse
import zipfile

import pytest
from support.binaries import elf_library, fatbin_of
from support.channel import CHANNEL, offered, submit
from support.farm import serving, wait_for
from support.peer import Peer
from support.programs import TORCH, UV, run, wheelyard
from support.wheels import make_wheel

FIRST_SEED, SEEDS = int(os.environ.get("FIRST_SEED", "0")), int(os.environ.get("SEEDS", "12"))
INSTALLER_SEEDS, STEPS = 2, 10
PYTHONS = ["3.11", "3.12", "3.13"]

# What a release can build, as the simulated worker is told it. The last fails on one Python.
SOURCES = [
    {"CODE": "a"},
    {"CODE": "b", "VERSION": "0.3.0"},
    {"CODE": "c", "ABI3": "1"},
    {"CODE": "d", "TAG": "cp39-abi3"},
    {"CODE": "e", "TAG": "py3-none"},
    {"CODE": "f", "ABI3": "1", "FAILS_ON": "3.13"},
]
LABELS = ["", "+cu118", f"+cu130.torch{TORCH}", "+cu130torch2.13"]


@pytest.fixture
def farm(tmp_path):
    with serving(tmp_path / "state") as farm:
        yield farm


def fail_where_told(order):
    fails = order["recipe"]["build"]["env"].get("FAILS_ON") == order["target"]["python"]
    return {"fault": "package", "reason": "no"} if fails and order["stage"] == "smoke" else {}


def code_in(farm, filename):
    wheel = farm.request(f"{CHANNEL}specimen/{urllib.parse.quote(filename)}")[2]
    return zipfile.ZipFile(io.BytesIO(wheel)).read("specimen/__init__.py").decode().split()[-1]


def which(farm, python):
    reply = farm.request(f"/api/v1/which/specimen?torch={TORCH}&cuda=13.0&python={python}&os=linux")
    return (json.loads(reply[2])["match"] or {}).get("wheel")


def installed_by(installer, farm, python):
    """The text that tells apart every build, and its WHEEL file, which tells apart every stamp."""
    env = {name: value for name, value in os.environ.items() if not re.match("PIP_|UV_", name)}
    env |= {"PIP_CONFIG_FILE": os.devnull, "no_proxy": "127.0.0.1"}
    program = {
        "pip": [sys.executable, "-m", "pip", "--disable-pip-version-check", "install"],
        "uv": [UV, "pip", "install", "--no-config", "--python", sys.executable],
    }[installer]
    platforms = ["manylinux_2_17_x86_64", "manylinux_2_5_x86_64", "linux_x86_64"]
    program += [f"--platform={tag}" for tag in platforms if installer == "pip"]
    with tempfile.TemporaryDirectory(dir=farm.state.parent) as into:
        options = ["--no-cache-dir", "--no-deps", "--only-binary=:all:", "--target", into]
        where = ["--index-url", farm.url + CHANNEL, "--python-version", python]
        run(*program, *options, *where, "specimen", env=env)
        folder = farm.state.parent / into
        files = [folder / "specimen/__init__.py", *folder.glob("*.dist-info/WHEEL")]
        return [path.read_bytes() for path in files]


def import_wheel(farm, label, tag, python, build=""):
    files = {
        "specimen/kernels.so": elf_library(fatbin=fatbin_of("8.0")),
        "specimen/__init__.py": b"# imported",
    }
    folder = tempfile.mkdtemp(dir=farm.state.parent)
    wheel = make_wheel(folder, files, "specimen", f"0.3{label}", f"{tag}-linux_x86_64", ["torch"])
    wheel = wheel.rename(wheel.with_name(wheel.name.replace(f"-{tag}-", f"{build}-{tag}-")))
    return farm.run_plain(
        "import", wheel, "--test", "--torch", TORCH, "--python", python, status=None
    )


class Story:
    """A maintainer who does things at random, and checks what users get after each."""

    def __init__(self, folder, seed, installers):
        self.folder, self.dice, self.installers = folder, random.Random(seed), installers
        self.running = contextlib.ExitStack()
        self.submitted, self.held, self.yanked, self.failed = [], {}, [], set()
        self.serve(folder / "state")

    def serve(self, state):
        self.farm = self.running.enter_context(serving(state))
        peer = Peer(self.farm.workers, decide=fail_where_told, slots=self.dice.choice([1, 3]))
        self.peer = self.running.enter_context(peer)

    def status(self, release):
        return json.loads(self.farm.request(f"/api/v1/releases/{release}")[2])

    def check(self, release, code=None, exit_status=None):
        """With `code`, the release has just ended, and only an import may keep it from users."""
        wait_for(lambda: self.status(release)["finished"], "the release", 60)
        if exit_status is None:
            exit_status = self.farm.run_plain("status", release, status=None).returncode
        cells, reported = self.status(release)["cells"], False
        self.failed |= {
            (code, cell["python"]) for cell in cells if code and cell["fault"] != "none"
        }
        for cell in (cell for cell in cells if cell["state"] == "published"):
            chosen = next(iter(offered(self.farm, cell["python"])), None)
            if chosen == cell["wheel"]:
                assert not cell["outranked_by"] and not cell["yanked"]
                assert which(self.farm, cell["python"]) == chosen
            else:
                assert cell["outranked_by"] == chosen and (chosen or "yanked") in cell["reason"]
                assert exit_status == 1
                reported = True
            if code:
                assert code_in(self.farm, chosen) == (
                    code if chosen == cell["wheel"] else "imported"
                )
                self.check_installers(cell["python"], chosen)
        if not reported and all(cell["state"] in ("published", "held") for cell in cells):
            assert exit_status == 0
        for code, python in self.failed:
            assert code not in [code_in(self.farm, name) for name in offered(self.farm, python)]

    def check_installers(self, python, filename):
        for installer in self.installers:
            wheel = self.farm.request(f"{CHANNEL}specimen/{urllib.parse.quote(filename)}")[2]
            with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
                names = sorted(filter(re.compile(r".*(\.py|/WHEEL)$").match, archive.namelist()))
                expected = [archive.read(name) for name in reversed(names)]
            assert installed_by(installer, self.farm, python) == expected

    def release(self, source, pythons, *flags):
        submit(self.farm, pythons, *flags, wait=False, status=None, **source)
        self.submitted.append((source, pythons))
        return self.status("latest")["release"]

    def anything(self):
        return self.dice.choice(SOURCES), self.dice.sample(PYTHONS, self.dice.randint(1, 3))

    def submit(self, *flags):
        source, pythons = self.anything()
        self.check(self.release(source, pythons, *flags), source["CODE"])

    def rebuild(self):
        self.submit("--rebuild")

    def revert(self):
        source, pythons = self.dice.choice(self.submitted)
        self.check(self.release(source, pythons), source["CODE"])

    def hold(self):
        before = [offered(self.farm, python)[:1] for python in PYTHONS]
        source, pythons = self.anything()
        release = self.release(source, pythons, "--hold")
        self.held[release] = source["CODE"]
        self.check(release)
        if "FAILS_ON" not in source:
            assert [offered(self.farm, python)[:1] for python in PYTHONS] == before

    def promote(self):
        if not self.held:
            self.hold()
            self.submit()
        release = self.dice.choice(sorted(self.held))
        code, done = self.held.pop(release), self.farm.run_plain("promote", release, status=None)
        was_yanked = any(cell["wheel"] in self.yanked for cell in self.status(release)["cells"])
        self.check(release, None if was_yanked else code, done.returncode)

    def import_(self):
        python = self.dice.choice(PYTHONS)
        own = "cp" + python.replace(".", "")
        tag = self.dice.choice([f"{own}-{own}", "cp310-abi3", "py3-none"])
        import_wheel(self.farm, self.dice.choice(LABELS), tag, python, self.dice.choice(["", "-7"]))
        self.check(self.status("latest")["release"])

    def yank(self):
        for filename in offered(self.farm, self.dice.choice(PYTHONS))[:1]:
            self.farm.run("yank", filename)
            self.yanked.append(filename)

    def undo_yank(self):
        if self.yanked:
            self.farm.run_plain("yank", "--undo", self.yanked.pop(), status=None)

    def restore(self):
        backup, state = (tempfile.mkdtemp(dir=self.folder) for _ in range(2))
        self.farm.run("backup", backup)
        self.running.close()
        wheelyard("restore", backup, "--state", state)
        self.serve(self.folder / state)

    def play(self):
        steps = [self.submit, self.revert] * 3 + [self.rebuild, self.hold, self.promote]
        steps += [self.promote, self.import_, self.yank, self.undo_yank, self.restore]
        with self.running:
            self.submit()
            for step in self.dice.choices(steps, k=STEPS):
                print(step.__name__)
                step()
                self.check(self.dice.randint(1, self.status("latest")["release"]))


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_any_sequence_of_commands(tmp_path, seed):
    Story(tmp_path, seed, ["pip", "uv"] if seed < INSTALLER_SEEDS else []).play()


@pytest.mark.parametrize("other", [{}, {"ABI3": "1"}, {"VERSION": "0.3.0"}])
def test_a_revert_wins_with_no_compile(farm, other):
    with Peer(farm.workers) as peer:
        submit(farm, CODE="a", **other)
        [bad] = submit(farm, CODE="b")
        [cell] = submit(farm, CODE="a", **other)
        [again] = submit(farm, CODE="a", **other)
    assert [order["stage"] for order in peer.orders] == ["build", "smoke"] * 2 + ["smoke"]
    assert offered(farm, "3.12")[0] == which(farm, "3.12") == cell["wheel"] == again["wheel"]
    assert (code_in(farm, cell["wheel"]), cell["reused"], again["reused"]) == ("a", False, True)
    superseded = farm.run_plain("status", "2", status=1).stdout
    assert bad["wheel"] in superseded and cell["wheel"] in superseded


def test_an_import_whose_label_sorts_higher_is_named(farm):
    with Peer(farm.workers):
        import_wheel(farm, "+cu130torch2.13", "cp312-cp312", "3.12")
        [legacy] = farm.run("status", "--wait")["cells"]
        [cell] = submit(farm, status=1)
    assert cell["outranked_by"] == legacy["wheel"] == which(farm, "3.12")
    assert f"`wheelyard yank {legacy['wheel']}`" in farm.run_plain("status", status=1).stdout
    farm.run("yank", legacy["wheel"])
    assert farm.run("status")["cells"][0]["wheel"] == offered(farm, "3.12")[0]


def test_a_slow_release_does_not_undo_the_one_that_overtook_it(farm):
    def hold_first_build(order):
        return None if order is peer.orders[0] else {}

    with Peer(farm.workers, decide=hold_first_build, slots=2) as peer:
        submit(farm, CODE="old", wait=False)
        wait_for(lambda: peer.orders, "the first build", 60)
        [new] = submit(farm, CODE="new")
        peer.release(peer.orders[0])
        [old] = farm.run("status", "1", "--wait", status=1)["cells"]
        assert old["state"] == "cancelled" and new["wheel"] in old["reason"]
        assert offered(farm, "3.12") == [new["wheel"]]
        farm.run("retry", "1", "--wait")
    assert code_in(farm, offered(farm, "3.12")[0]) == "old"


def test_two_builds_of_one_release_do_not_take_each_others_python(farm):
    with Peer(farm.workers):
        cells = submit(farm, PYTHONS, TAG="cp39-abi3", FOR="{python}")
    assert [offered(farm, python)[0] for python in PYTHONS] == [cell["wheel"] for cell in cells]
    assert len({cell["sha256"] for cell in cells}) == len(PYTHONS)


def test_a_promotion_wins_over_another_spelling_of_its_version(farm):
    with Peer(farm.workers):
        submit(farm, ["3.12"], "--hold", CODE="a")
        submit(farm, CODE="b", VERSION="0.3.0")
        assert farm.run("promote", "1")["restamping"] == 1
    assert code_in(farm, offered(farm, "3.12")[0]) == "a"


def test_a_promotion_whose_new_stamp_fails_says_so(farm):
    with Peer(farm.workers):
        submit(farm, ["3.12"], "--hold", CODE="a")
        [later] = submit(farm, CODE="b")
    with Peer(farm.workers, decide=lambda order: {"fault": "package", "reason": "it broke"}):
        assert "it broke" in farm.run_plain("promote", "1", status=1).stderr
    assert offered(farm, "3.12") == [later["wheel"]]


@pytest.mark.parametrize("command", ["cancel", "retry", "promote"])
def test_a_bare_command_does_not_choose_between_projects(farm, command):
    submit(farm, name="mine", wait=False)
    submit(farm, name="theirs", wait=False)
    assert "2 (theirs), 1 (mine)" in farm.run_plain(command, status=2).stderr
    assert [cell["state"] for cell in farm.cells()] != ["cancelled"]

    with Peer(farm.workers):
        farm.run("status", "1", "--wait")
    assert farm.run(command, status=None)["release"] == 2


def test_commands_tell_of_a_target_that_is_down(tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "mount").touch()
    settings = "targets: [{name: site, folder: ../mount/site, attempts: 1}]"
    (tmp_path / "state/coordinator.yaml").write_text(settings)
    with serving(tmp_path / "state") as farm, Peer(farm.workers):
        [cell] = submit(farm, status=1)
        submit(farm, ["3.12"], "--hold", CODE="b", status=1)
        for argv in (["status", "--wait"], ["promote"], ["yank", cell["wheel"]]):
            assert "target site" in farm.run_plain(*argv, status=1).stderr
