"""The README's commands as they are printed there, and what users then do with the wheels."""

import hashlib
import json
import os
import re
import shlex
import socket
import sqlite3
import subprocess
import tomllib
import urllib.parse
import urllib.request

import pytest
from support.farm import serving, stages_run, started
from support.manual import blocks
from support.programs import (
    BUILD,
    NEWER_TORCH,
    ROOT,
    TORCH,
    UV,
    make_environment,
    run,
    wheelyard,
    wheelyard_json,
)

MATRIX = ROOT / "matrices/quickstart.yaml"
PAGE = f"/whl/cu130/torch{TORCH}/yard-saxpy/"
JSON = "application/vnd.pypi.simple.v1+json"
RUN, TEST, *USES, SERVE = (
    line for _, text in blocks(ROOT / "README.md", "sh") for line in text.splitlines()
)
USE = """
import torch, yard_saxpy
x = torch.tensor([1.0, 2.0, 3.0])
print(yard_saxpy.saxpy(2.0, x, 10 * x).tolist())
print(torch.__version__)
"""


def assert_works(python, torch):
    assert run(python, "-c", USE).stdout.splitlines() == ["[12.0, 24.0, 36.0]", f"{torch}+cu130"]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """Options that run a command as if in a clone, with its own state and the programs in BUILD."""
    folder = tmp_path_factory.mktemp("quick start é")
    (folder / "build").symlink_to(BUILD)
    for name in ("matrices", "scripts", "tests"):
        (folder / name).symlink_to(ROOT / name)
    kept = {k: v for k, v in os.environ.items() if k not in ("WHEELYARD_STATE", "WHEELYARD_SERVER")}
    return {"cwd": folder, "env": {**kept, "XDG_STATE_HOME": str(folder)}}


@pytest.fixture(scope="module")
def built(clone):
    return clone["cwd"] / "wheelyard", run("bash", "-c", RUN, **clone)


@pytest.fixture
def state(built):
    return built[0]


@pytest.fixture
def coordinator(state):
    with serving(state) as running:
        yield running


def test_it_publishes_four_wheels(state):
    cells = wheelyard_json("status", "1", "--state", state)["cells"]
    assert [cell["state"] for cell in cells] == ["published"] * 4
    for cell in cells:
        tag = "cp" + cell["python"].replace(".", "")
        version = rf"1\.0\.0\+cu130\.torch{cell['torch']}"
        name = rf"yard_saxpy-{version}-{tag}-{tag}-manylinux_2_\d+_x86_64\.whl"
        assert re.fullmatch(name, cell["wheel"])
        wheel = state / "wheels" / cell["channel"] / cell["wheel"]
        assert hashlib.sha256(wheel.read_bytes()).hexdigest() == cell["sha256"]


def test_the_readmes_other_commands_work(built, clone):
    assert TEST.split()[0] in (ROOT / ".ci/run").read_text().split()
    which, export, check, doctor, init = (run("bash", "-c", use, **clone).stdout for use in USES)
    assert ".whl: tested" in which
    assert "site holds 4 wheels" in export
    assert re.search(rf"^{TORCH}\S+ +links", check, re.M) and "incompatible" in check
    assert "Cause: torch-version-mismatch" in doctor
    next_step = shlex.split(init.splitlines()[-1])
    assert next_step[:2] == ["wheelyard", "build"]
    assert len(wheelyard_json("plan", *next_step[2:], **clone)["cells"]) == 1


def test_the_readmes_server_serves(built, clone):
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", 8470)) == 0:
            pytest.skip("another program has port 8470")
    with started("bash", "-c", f"exec {SERVE}", stdout=subprocess.PIPE, **clone) as server:
        assert "http://127.0.0.1:8470/" in server.stdout.readline()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:8470{PAGE}") as page:
            assert page.read().count(b"#sha256=") == 2


def test_the_last_line_works_as_printed(built, tmp_path):
    _, done = built
    assert "\033" not in done.stderr + done.stdout
    assert re.search(rf"torch {TORCH} cu130 +published +published", done.stdout)
    run("sh", "-c", done.stdout.splitlines()[-1], cwd=tmp_path)
    assert_works(tmp_path / "try-yard-saxpy/bin/python", NEWER_TORCH)


def test_the_database_holds_manifests_logs_and_environments(state):
    with sqlite3.connect(f"file:{state}/wheelyard.db?mode=ro", uri=True) as db:
        manifest = json.loads(db.execute("SELECT manifest FROM manifests").fetchone()[0])
        assert db.execute("SELECT count(*) FROM logs").fetchone()[0] > 0
    (binary,) = manifest["binaries"]
    assert {"libc10_cuda.so", "libcudart.so.13"} <= set(binary["needed"])
    assert any("cudaLaunchKernel" in str(group["names"]) for group in binary["import_groups"])
    assert manifest["needs"]["min_glibc"].startswith("2.")

    attempts = wheelyard_json("logs", "1", f"torch{TORCH}-*py3.12*", "--state", state)["attempts"]
    assert [a["stage"] for a in attempts] == ["snapshot", "build", "stamp", "audit", "smoke"]
    environment = attempts[1]["result"]["environment"]
    assert f"torch=={TORCH}" in environment["packages"]
    assert environment["nvcc"].startswith("13.0.")
    assert "/toolkits/" in environment["variables"]["CUDA_HOME"]
    assert "saxpy is right on cpu" in attempts[4]["log"]


def test_running_again_builds_nothing(state):
    cells = wheelyard_json("build", MATRIX, "--state", state)["cells"]
    assert [(cell["state"], cell["reused"]) for cell in cells] == [("published", True)] * 4
    assert stages_run(state) == ["snapshot"]


def test_uv_installs_from_the_channel(coordinator, tmp_path):
    python = make_environment(tmp_path / "env", "3.11")
    channel = f"{coordinator.url}/whl/cu130/torch{NEWER_TORCH}/"
    run(UV, "pip", "install", "--python", python, "--extra-index-url", channel, "yard-saxpy")
    assert_works(python, NEWER_TORCH)


def test_pip_installs_from_the_channel(coordinator, tmp_path):
    python = make_environment(tmp_path / "env", "3.12", "pip", f"torch=={TORCH}")
    channel = f"{coordinator.url}/whl/cu130/torch{TORCH}/"
    run(python, "-m", "pip", "install", "--index-url", channel, "yard-saxpy")
    assert_works(python, TORCH)


def test_the_index_follows_the_peps(coordinator):
    status, headers, body = coordinator.request(PAGE, Accept=f"{JSON}, text/html;q=0.01")
    page = json.loads(body)
    assert (status, headers["Content-Type"], headers["Vary"]) == (200, JSON, "Accept")
    assert page["meta"] == {"api-version": "1.1"}
    assert page["versions"] == [f"1.0.0+cu130.torch{TORCH}"]
    assert coordinator.request(PAGE, Accept=JSON, If_None_Match=headers["ETag"])[0] == 304

    file = page["files"][0]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", file["upload-time"])
    _, headers, wheel = coordinator.request(PAGE + file["url"])
    assert (len(wheel), hashlib.sha256(wheel).hexdigest()) == (
        file["size"],
        file["hashes"]["sha256"],
    )
    metadata = coordinator.request(PAGE + file["url"] + ".metadata")[2]
    assert hashlib.sha256(metadata).hexdigest() == file["core-metadata"]["sha256"]
    assert f"Requires-Dist: torch=={TORCH}\n".encode() in metadata

    url = PAGE + file["url"]
    assert coordinator.request(url, Range="bytes=10-19")[::2] == (206, wheel[10:20])
    assert coordinator.request(url, Range="bytes=-22")[::2] == (206, wheel[-22:])
    assert coordinator.request(url, Range="bytes=5-", If_Range='"old"')[::2] == (200, wheel)
    assert coordinator.request(url, Range=f"bytes={len(wheel)}-")[0] == 416
    assert coordinator.request(url, If_None_Match=headers["ETag"])[::2] == (304, b"")
    assert coordinator.request(url, method="HEAD")[1]["Content-Length"] == str(len(wheel))

    html = coordinator.request(PAGE)[2].decode()
    assert f'#sha256={file["hashes"]["sha256"]}" data-requires-python="&gt;=3.9"' in html
    moved = coordinator.request(PAGE.replace("yard-saxpy", "Yard_Saxpy"))
    assert (moved[0], urllib.parse.urljoin(PAGE, moved[1]["Location"])) == (301, PAGE)
    assert coordinator.request(PAGE[:-1])[0] == 301
    assert coordinator.request(PAGE, Accept="image/png")[0] == 406
    assert coordinator.request(PAGE.replace("yard-saxpy", "other"))[0] == 404


def test_a_yank_reaches_the_index_and_which(coordinator, state):
    stack = ["--torch", TORCH, "--python", "3.11", "--server", coordinator.url]
    wheel = wheelyard_json("which", "yard-saxpy", *stack)["match"]["wheel"]
    wheelyard("yank", wheel, "--reason", 'sums <b>"wrong"', "--state", state)
    try:
        assert (
            'data-yanked="sums &lt;b&gt;&quot;wrong&quot;"' in coordinator.request(PAGE)[2].decode()
        )
        answer = wheelyard_json("which", "yard-saxpy", *stack, status=1)
        assert {"wheel": wheel, "reasons": ['it was yanked: sums <b>"wrong"']} in answer["rejected"]
    finally:
        wheelyard("yank", wheel, "--undo", "--state", state)


def test_which_hits_and_misses(state):
    def which(*stack, status=0):
        return wheelyard_json("which", "yard_saxpy", *stack, "--state", state, status=status)

    match = which("--torch", TORCH, "--python", "3.12", "--gpu", "H100")["match"]
    assert match["verdict"] == "tested"
    assert "no GPU has run them" in match["reasons"] or match["evidence"]["gpu"]
    assert match["url"].startswith("file://") and match["url"].endswith(match["sha256"])

    miss = which("--torch", "2.12.1", "--python", "3.12", status=1)
    assert miss["nearest"]["changes"] == [{"part": "torch", "from": "2.12.1", "to": TORCH}]
    assert miss["matrix_row"] == "{torch: 2.12.1, cuda: 13.0, python: 3.12, os: linux}"
    miss = which("--torch", TORCH, "--python", "3.12", "--driver", "550.54.14", status=1)
    assert miss["nearest"]["changes"] == [{"part": "driver", "from": "550.54.14", "to": "580"}]


def test_the_pyproject_block_resolves(state, tmp_path):
    stack = ["--torch", TORCH, "--python", "3.12", "--state", state]
    block = wheelyard("which", "yard-saxpy", *stack, "--format", "uv").stdout
    assert tomllib.loads(block)["project"]["dependencies"] == ["yard-saxpy", f"torch=={TORCH}"]
    head = '[project]\nname = "app"\nversion = "0"\nrequires-python = "==3.12.*"\n'
    (tmp_path / "pyproject.toml").write_text(block.replace("[project]\n", head))
    python = make_environment(tmp_path / ".venv", "3.12")
    run(UV, "pip", "install", "--python", python, "-r", "pyproject.toml", cwd=tmp_path)
    assert_works(python, TORCH)


def test_install_picks_by_probing(state, tmp_path):
    python = make_environment(tmp_path / "env", "3.11", f"torch=={TORCH}")
    answer = wheelyard_json("install", "yard-saxpy", "--env", python, "--state", state)
    assert (answer["match"]["verdict"], answer["imported"]) == ("tested", True)
    assert_works(python, TORCH)


def test_doctor_fixes_a_real_undefined_symbol(state, tmp_path):
    for built_for, user_has in ((TORCH, NEWER_TORCH), (NEWER_TORCH, TORCH)):
        (wheel,) = state.glob(f"wheels/cu130/torch{built_for}/*cp312*")
        if wheelyard("check", wheel, "--torch", user_has, status=None).returncode == 1:
            break
    python = make_environment(tmp_path / "env", "3.12", "pip", f"torch=={user_has}")
    run(UV, "pip", "install", "--python", python, "--no-deps", wheel)
    traceback = run(python, "-c", "import yard_saxpy", status=1).stderr
    assert "undefined symbol" in traceback

    report = wheelyard_json("doctor", "-", "--env", python, "--state", state, input=traceback)
    assert report["cause"] == "torch-version-mismatch"
    before = next(tmp_path.glob("env/lib/*/site-packages/torch/version.py")).stat()
    path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    assert shlex.split(report["install"])[:2] == ["pip", "install"]
    run("sh", "-c", report["install"], env={**os.environ, "PATH": path})
    assert_works(python, user_has)
    after = next(tmp_path.glob("env/lib/*/site-packages/torch/version.py")).stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)

    broken = wheelyard_json("torch", "diff", built_for, user_has, "--state", state)["breaks"]
    assert wheel.name in [entry["wheel"] for entry in broken]
