"""Cells that go wrong, with real torch and nvcc."""

import json
import os
import platform
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.farm import (
    CELL,
    SPECIMEN,
    by_id,
    processes_naming,
    serving,
    stages_run,
    started,
    wait_for,
    write_matrix,
)
from support.programs import (
    BUILD,
    CACHE,
    NEWER_TORCH,
    TORCH,
    UV,
    find_python,
    make_environment,
    run,
    wheelyard,
    wheelyard_json,
)
from support.wheels import make_wheel

OTHERS = [(TORCH, "3.11"), (NEWER_TORCH, "3.11"), (NEWER_TORCH, "3.12")]
EXPECTED = {
    "COMPILE": ("build", "no_such_function"),
    "SYMBOL": ("audit", "c10::never_defined()"),
    "CRASH": ("smoke", "crashed: Segmentation fault"),
    "HANG": ("smoke", "`import specimen` timed out after 20s"),
    "OPERATOR": ("smoke", "the operator specimen::twice was never registered"),
    "NO_GPU_CODE": ("audit", "no GPU code"),
}


@pytest.mark.parametrize("faults", [list(EXPECTED)[:3], list(EXPECTED)[3:]], ids=",".join)
def test_a_bad_cell_fails_alone(tmp_path, faults):
    overrides = [
        {"when": {"torch": torch, "python": python}, "build": {"env": {"FAULT": fault}}}
        for (torch, python), fault in zip(OTHERS, faults, strict=True)
    ]
    if "HANG" in faults:
        overrides[faults.index("HANG")]["smoke"] = {"timeout": "20s"}
    axes = {"torch": [TORCH, NEWER_TORCH], "python": ["3.11", "3.12"]}
    matrix = write_matrix(
        tmp_path, axes=axes, smoke={"ops": "specimen::twice"}, overrides=overrides
    )
    state = tmp_path / "state"
    cells = by_id(wheelyard_json("build", matrix, "--state", state, "--slots", "2", status=1))

    assert cells[CELL]["state"] == "published"
    for (torch, python), fault in zip(OTHERS, faults, strict=True):
        cell = cells[f"torch{torch}-cu130-py{python}-linux"]
        stage, words = EXPECTED[fault]
        assert (cell["state"], cell["stage"], cell["fault"]) == ("failed", stage, "package"), cell
        assert words in cell["reason"] and "\n" not in cell["reason"]

    assert [path.name for path in state.glob("wheels/*/*/*")] == [cells[CELL]["wheel"]]
    with serving(state) as coordinator:
        page = coordinator.request(f"/whl/cu130/torch{TORCH}/specimen/?format=application/*")
        assert page[2].count(b"<a ") == 1
        for cell in cells.values():
            url = f"/whl/cu130/torch{cell['torch']}/specimen/{cell['wheel']}"
            assert coordinator.request(url)[0] == (200 if cell["id"] == CELL else 404)


def test_a_broken_torch_is_torchs_fault(tmp_path):
    python = make_environment(tmp_path / "env", "3.12", f"torch=={TORCH}")
    next(tmp_path.glob("env/lib/*/site-packages/torch/lib/libshm.so")).unlink()
    toolkit = fetched_toolkit(tmp_path)
    options = ["--python", python, "--toolkit", toolkit, "--state", tmp_path / "state"]
    (cell,) = wheelyard_json("build", write_matrix(tmp_path), *options, status=1)["cells"]
    assert (cell["state"], cell["fault"]) == ("failed", "torch")
    assert "not the wheel" in cell["reason"] and "libshm.so" in cell["reason"]

    # The probe never imports torch, so `which` still knows this stack.
    stack = wheelyard_json("which", "specimen", "--env", python, status=1)["stack"]
    assert (stack["torch"], stack["cuda"]) == (TORCH, "13.0")


def fetched_toolkit(folder):
    if not list(CACHE.glob("toolkits/cuda13.0-*/requirements.txt")):
        wheelyard("build", write_matrix(folder), "--state", folder / "warm")
    return next(CACHE.glob("toolkits/cuda13.0-*/requirements.txt")).parent / "nvidia/cu13"


def test_an_installed_python_needs_no_network(tmp_path):
    python = make_environment(tmp_path / "env", "3.12", f"torch=={TORCH}", "setuptools", "ninja")
    options = [
        "--python",
        python,
        "--toolkit",
        fetched_toolkit(tmp_path),
        "--state",
        tmp_path / "s",
    ]
    matrix = write_matrix(tmp_path, axes={"python": ["3.11", "3.12"], "os": ["linux", "windows"]})
    offline = [
        "unshare",
        "--net",
        "--map-root-user",
        "sh",
        "-c",
        'ip link set lo up; exec "$@"',
        "-",
    ]
    if run(*offline, "ip", "link", status=None).returncode:
        pytest.skip("this needs network namespaces, and the ip program")
    done = run(*offline, BUILD / "wheelyard", "build", matrix, "--json", *options)

    cells = by_id(json.loads(done.stdout))
    assert cells.pop(CELL)["state"] == "published"
    assert {cell["state"] for cell in cells.values()} == {"skipped"}
    assert cells[CELL.replace("linux", "windows")]["reason"] == "no worker runs windows"
    assert "only torch 2.13.0, CUDA 13.0, Python 3.12" in cells[CELL.replace("12", "11")]["reason"]
    assert not list(tmp_path.glob("env/lib/*/site-packages/specimen*"))


@pytest.mark.parametrize(
    "how",
    [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.slow)],
    ids=["ctrl-c", "kill-9"],
)
def test_an_interrupted_build_leaves_no_child_and_resumes(tmp_path, how):
    gate, state = tmp_path / "gate", tmp_path / "state"
    gated = {"when": {"torch": NEWER_TORCH}, "build": {"env": {"GATE": str(gate)}}}
    matrix = write_matrix(tmp_path, axes={"torch": [TORCH, NEWER_TORCH]}, overrides=[gated])
    screen, terminal = pty.openpty()
    argv = [BUILD / "wheelyard", "build", matrix, "--state", state, "--slots", "2"]
    env = {**os.environ, "TERM": "xterm"}
    with started(*argv, stderr=terminal, stdout=subprocess.PIPE, env=env) as build:
        shown = b""
        while f"{CELL}: published".encode() not in shown or not processes_naming(gate):
            shown += os.read(screen, 65536)
            assert b"failed" not in shown
        build.send_signal(how)
        assert build.wait(60) == (1 if how == signal.SIGINT else -how)
    os.close(screen)
    os.close(terminal)
    assert b"\033[J" in shown
    wait_for(lambda: not processes_naming(gate), "the build's children to end", seconds=20)

    gate.touch()
    cells = wheelyard_json("build", matrix, "--state", state)["cells"]
    assert [(cell["state"], cell["reused"]) for cell in cells] == [
        ("published", True),
        ("published", False),
    ]
    assert stages_run(state) == ["snapshot", "build", "stamp", "audit", "smoke"]
    first = wheelyard_json("status", "1", "--state", state, status=1)["cells"]
    assert [cell["state"] for cell in first] == ["published", "cancelled"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A new user, whose state, cache and work folders are all under an awkward name."""
    home = tmp_path / "Zoë d'Arc"
    home.mkdir()
    # uv keeps its settings, its Pythons and what it has downloaded.
    monkeypatch.setenv("UV_CACHE_DIR", run(UV, "cache", "dir").stdout.strip())
    monkeypatch.setenv("UV_PYTHON_INSTALL_DIR", run(UV, "python", "dir").stdout.strip())
    for name, usual in ("XDG_CONFIG_HOME", ".config"), ("PYENV_ROOT", ".pyenv"):
        monkeypatch.setenv(name, os.environ.get(name, str(Path.home() / usual)))
    monkeypatch.setenv("PATH", os.environ["PATH"] + os.pathsep + os.path.dirname(UV))
    for name in ("WHEELYARD_CACHE", "XDG_CACHE_HOME", "CCACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home))
    yield home
    shutil.rmtree(home / ".cache", ignore_errors=True)


@pytest.mark.slow
def test_a_fixed_smoke_test_costs_no_build_and_a_rebuild_gets_a_tag(home):
    project = shutil.copytree(SPECIMEN, home / "mes projets/spécimen un").parent
    state, script = home / "état civil", project / "smoke.py"
    matrix = write_matrix(project, source={"path": "spécimen un"}, smoke={"script": "smoke.py"})
    script.write_text("assert 1 + 1 == 3, 'the sums are off'\n")
    (cell,) = wheelyard_json("build", matrix, "--state", state, status=1)["cells"]
    assert cell["reason"] == "smoke.py failed: AssertionError: the sums are off"

    script.write_text("import specimen\n", "utf-16")
    (cell,) = wheelyard_json("build", matrix, "--state", state, status=1)["cells"]
    assert cell["reason"] == "smoke.py holds NUL bytes, as UTF-16 does; save it as UTF-8"

    script.write_text("import specimen\n", "utf-8-sig", newline="\r\n")
    (first,) = wheelyard_json("build", matrix, "--state", state)["cells"]
    assert stages_run(state) == ["snapshot", "audit", "smoke"]
    assert (first["state"], first["sha256"]) == ("published", cell["sha256"])

    (second,) = wheelyard_json("build", matrix, "--state", state, "--rebuild")["cells"]
    assert second["wheel"] == first["wheel"].replace("-cp312-cp312", "-1-cp312-cp312")
    build = wheelyard_json("logs", "--state", state)["attempts"][1]
    assert build["result"]["environment"]["reused"]
    assert build["result"]["environment"]["variables"]["CUDA_HOME"].startswith(f"{home}/.cache/")
    assert second["compiles"]["cache_hits"] == second["compiles"]["total"] == 2
    assert "] nvcc -" in build["log"], "older torches would not quote its path"
    answer = wheelyard_json("which", "specimen", "--torch", TORCH, "--state", state)
    assert answer["match"]["wheel"] == second["wheel"]


def complaint_of_a_stand_in(tmp_path, expression, **variables):
    """Builds with a torch that only raises the expression, from the worker's own index."""
    project = tmp_path / "index/cpu/torch"
    project.mkdir(parents=True)
    code = f"import sysconfig\nraise ImportError({expression})"
    version = f"__version__ = '{TORCH}+cpu'\ncuda = None\n"
    files = {"torch/__init__.py": code.encode(), "torch/version.py": version.encode()}
    wheel = make_wheel(project, files, "torch", f"{TORCH}+cpu")
    (project / "index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')

    index = f"{tmp_path.as_uri()}/index/{{variant}}"
    env = {**os.environ, "WHEELYARD_CACHE": str(tmp_path / "cache"), **variables}
    env["PATH"] += os.pathsep + os.path.dirname(UV)
    matrix = write_matrix(tmp_path, axes={"cuda": "cpu"})
    (cell,) = wheelyard_json("build", matrix, "--torch-index", index, env=env, status=1)["cells"]
    assert cell["fault"] == "torch"
    return cell["reason"]


def test_a_build_that_pypi_lacks_comes_from_the_configured_index(tmp_path):
    """Only a stand-in can be had offline."""
    assert "from the index" in complaint_of_a_stand_in(tmp_path, "'from the index'")


@pytest.mark.parametrize("uv_has_one", [True, False])
def test_a_python_with_no_headers_gives_way_to_one_of_uvs(tmp_path, uv_has_one):
    whole = Path(find_python("3.12")).resolve()
    version = run(whole, "--version").stdout.split()[1]
    bare, managed = tmp_path / "bare", tmp_path / "managed"

    def install(prefix, *parts):
        (prefix / "bin").mkdir(parents=True)
        shutil.copy(whole, prefix / "bin/python3.12")
        for part in parts:
            (prefix / part).symlink_to(whole.parents[1] / part)

    install(bare, "lib")
    if uv_has_one:
        install(managed / f"cpython-{version}-linux-{platform.machine()}-gnu", "lib", "include")
    (tmp_path / "uv.toml").write_text('python-preference = "system"\npython-downloads = "never"\n')

    reason = complaint_of_a_stand_in(
        tmp_path,
        "sysconfig.get_path('include')",
        PATH=f"{bare}/bin{os.pathsep}{os.environ['PATH']}",
        UV_CONFIG_FILE=str(tmp_path / "uv.toml"),
        UV_PYTHON_INSTALL_DIR=str(managed),
    )
    assert ("/managed/" if uv_has_one else "/bare/") in reason


def test_a_python_that_cannot_be_had_is_named_with_the_fix(tmp_path):
    env = {**os.environ, "WHEELYARD_CACHE": str(tmp_path / "cache"), "UV_PYTHON_DOWNLOADS": "never"}
    env["PATH"] += os.pathsep + os.path.dirname(UV)
    matrix = write_matrix(tmp_path, axes={"torch": "2.99.0", "python": "3.99"})
    (cell,) = wheelyard_json("build", matrix, env=env, status=1)["cells"]
    assert cell["fault"] == "farm"
    assert cell["reason"].startswith("this worker has no Python 3.99, and uv could not download it")
