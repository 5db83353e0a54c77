"""`install` with real pip and uv: consent, the environment that it finds, and putting that back.

The torch here is a stand-in that imports at once. tests/e2e has the journeys with a real one.
"""

import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.farm import wait_for
from support.installers import User, add_to_index, add_torch, file_server
from support.mirror import wheel_named
from support.programs import BUILD, TORCH, UV, make_environment, run, wheelyard, wheelyard_json
from support.public_wheels import LINUX
from support.wheels import make_wheel

DAO, MJUN = "Dao-AILab/flash-attention", "mjun0812/flash-attention-prebuild-wheels"
KINGBRI = "kingbri1/flash-attention"
both_installers = pytest.mark.parametrize("user", ["pip", "uv"], indirect=True)


def flash_attn(version, code="", requires=(), **files):
    name = f"flash_attn-{version}+cu130torch2.13-{LINUX}"
    files = {f"{module}.py": text for module, text in files.items()}
    files["flash_attn/__init__.py"] = f"MARK = {version!r}\n{code}".encode()
    return {name: wheel_named(name, files, ["torch", *requires], label_inside=False)}


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("indexes")
    add_torch(folder / "pypi", TORCH, "cu130")
    add_torch(folder / "pypi", "2.14.1", "cu130")
    add_to_index(
        folder / "pypi", "einops", "1.0", {"einops/__init__.py": b"", "einops/old.py": b""}
    )
    add_to_index(folder / "pypi", "einops", "2.0", {"einops/__init__.py": b"MARK = 2"})
    add_to_index(folder / "pypi", "helper", "1.0", {"helper/deep/__init__.py": b""})
    make_wheel(folder / "pypi/helper", {}, "helper", "9.0rc1", requires=["torch>=2.14"])
    with file_server(folder) as url:
        yield url


@pytest.fixture
def user(request, tmp_path, indexes, mirror):
    user = User(tmp_path, indexes, pip=getattr(request, "param", "uv") == "pip")
    user.run(f"uv pip install torch=={TORCH} einops==1.0")
    return user


def install(user, *options, **more):
    more.setdefault("stdin", subprocess.DEVNULL)
    return wheelyard("install", "flash-attn", *options, env=user.env, timeout=120, **more)


def files_of(user):
    paths = (user.folder / ".venv").rglob("*")
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_mode)
        for path in paths
        if not path.is_symlink() and "__pycache__" not in path.parts and path.name != ".lock"
    }


@both_installers
def test_the_projects_own_wheel_needs_no_question(mirror, user):
    wheels = flash_attn("2.8.3", requires=["einops>=2", "helper"])
    mirror.release(DAO, "v2.8.3", wheels)
    before = files_of(user)
    plan = install(user, "--dry-run").stdout
    assert "replace einops 1.0 with 2.0" in plan and "add helper 1.0" in plan
    assert files_of(user) == before

    assert "and it imports" in install(user).stdout
    assert (user.value("flash_attn"), user.value("einops")) == ("2.8.3", "2")
    assert mirror.downloads() == list(wheels)
    assert f"flash-attn @ {mirror.url}/github.com/{DAO}/" in user.run("uv pip freeze").stdout


def test_a_third_partys_wheel_needs_a_flag(mirror, user):
    mirror.release(MJUN, "v0.9.0", flash_attn("2.8.3"))
    mirror.release(KINGBRI, "v2.8.2", flash_attn("2.8.2"))
    before = files_of(user)
    done = install(user, status=1)
    assert "built by mjun0812" in done.stderr and "--trust mjun0812" in done.stderr
    assert json.loads(install(user, "--json", "--trust", "Astral", status=1).stdout)[
        "needs_consent"
    ]
    assert "Resolving" not in install(user, "--dry-run").stderr
    assert install(user, status=1, stdin=None, input="y\n") and files_of(user) == before

    install(user, "--trust", "KingBri1")
    assert user.value("flash_attn") == "2.8.2"
    assert "built by mjun0812" in install(user, "--yes").stderr
    assert user.value("flash_attn") == "2.8.3"


@pytest.mark.parametrize(("typed", "status"), [(b"y\n", 0), (b"\n", 1), (b"yellow\n", 1)])
def test_a_third_partys_wheel_needs_a_yes_at_the_prompt(mirror, user, typed, status):
    mirror.release(MJUN, "v0.9.0", flash_attn("2.8.3"))
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        keys.write(typed)
        assert "Install it? [y/N]" in install(user, stdin=stdin, status=status).stderr
    assert (user.site / "flash_attn").exists() == (status == 0)


@both_installers
def test_a_failed_import_puts_everything_back(mirror, user):
    old = make_wheel(user.folder, {"flash_attn/__init__.py": b"MARK = 'old'"}, "flash_attn", "2.0")
    other = make_wheel(user.folder, {"shared.py": b"theirs"}, "other")
    user.run(f"uv pip install {old} {other}")
    before = files_of(user)
    wheels = flash_attn("2.8.3", "raise OSError('no luck')", ["einops>=2", "helper"], shared=b"")
    mirror.release(DAO, "v2.8.3", wheels)
    said = install(user, status=1).stdout
    assert "no luck" in said and "The environment is as it was" in said
    assert files_of(user) == before
    assert not list(user.folder.glob("cache/undo/*/*"))


def test_after_a_failed_import_the_next_wheel_is_tried(mirror, user):
    mirror.release(DAO, "v2.8.2", flash_attn("2.8.2"))
    mirror.release(DAO, "v2.8.3", flash_attn("2.8.3", "import os; os.abort()"))
    answer = json.loads(install(user, "--json").stdout)
    assert (user.value("flash_attn"), answer["problem"]) == ("2.8.2", None)
    assert "its import fails here: crashed" in answer["rejected"][0]["reasons"][0]


def test_keep_leaves_a_wheel_whose_import_fails(mirror, user):
    mirror.release(DAO, "v2.8.3", flash_attn("2.8.3", "raise RuntimeError('0 active drivers')"))
    assert "but its import fails" in install(user, "--keep", status=1).stdout
    assert (user.site / "flash_attn").exists()


def test_ctrl_c_puts_everything_back(mirror, user):
    waits = f"import time; open({str(user.folder / 'began')!r}, 'w'); time.sleep(120)"
    mirror.release(DAO, "v2.8.3", flash_attn("2.8.3", waits, ["einops>=2"]))
    before = files_of(user)
    argv = [BUILD / "wheelyard", "install", "flash-attn"]
    with subprocess.Popen(argv, env=user.env, start_new_session=True) as process:
        try:
            wait_for((user.folder / "began").exists, "the import", 60)
        finally:
            os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 3
    assert files_of(user) == before


@both_installers
def test_no_requirement_replaces_torch(mirror, user):
    mirror.release(DAO, "v2.8.3", flash_attn("2.8.3", requires=["helper>=9.0rc1"]))
    before = files_of(user)
    assert "nothing was changed" in install(user, status=3).stderr
    assert files_of(user) == before
    assert "never replaces torch" in wheelyard("install", "torch", env=user.env, status=2).stderr


def test_a_torch_that_the_installer_cannot_see_is_not_shadowed(mirror, user):
    elsewhere = user.folder / "elsewhere"
    elsewhere.mkdir()
    for path in user.site.glob("torch*"):
        path.rename(elsewhere / path.name)
    user.env["PYTHONPATH"] = str(elsewhere)
    mirror.release(DAO, "v2.8.3", flash_attn("2.8.3"))
    assert "in place of the one in" in install(user, status=3).stderr
    assert not (user.site / "torch").exists()


def test_build_is_refused_for_a_gpu_that_the_project_does_not_support(user):
    assert "does not support" in install(user, "--build", "--gpu", "T4", status=1).stdout
    plan = wheelyard("install", "pytorch3d", "--build", "--dry-run", "--gpu", "L4", env=user.env)
    assert f"facebookresearch/pytorch3d --env={user.python} --gpu-archs=8.9" in plan.stdout


def test_the_environment_is_the_users_and_never_the_tools_own(tmp_path):
    names = ["tool", "system", "base", "named", "active", "project/.venv", "comfy/python_embeded"]
    python = {name: make_environment(tmp_path / name, "3.12") for name in names}
    program = shutil.copy(BUILD / "wheelyard-client", python["tool"].with_name("wheelyard"))
    for folder in ("base/condabin", "project/src", "comfy/ComfyUI/custom_nodes", "empty"):
        (tmp_path / folder).mkdir(parents=True)
    path = os.pathsep.join(str(python[name].parent) for name in ("tool", "system"))

    def found(folder, **variables):
        env = {**os.environ, "PATH": path, **{k: str(tmp_path / v) for k, v in variables.items()}}
        done = run(program, "which", "demo", "--json", env=env, cwd=tmp_path / folder, status=1)
        return str(Path(json.loads(done.stdout)["interpreter"]).parents[1].relative_to(tmp_path))

    assert found("empty") == "system"
    assert found("empty", CONDA_PREFIX="base") == "base"
    assert found("project/src", CONDA_PREFIX="base") == "project/.venv"
    assert found("comfy/ComfyUI/custom_nodes") == "comfy/python_embeded"
    assert found("project", CONDA_PREFIX="named") == "named"
    assert found("project", CONDA_PREFIX="named", VIRTUAL_ENV="active") == "active"
    if os.geteuid() == 0:
        os.chown(tmp_path / "project/.venv", 12345, 12345)
        assert found("project/src") == "system"
    (tmp_path / "tool/lib/python3.12/site-packages/torch").mkdir()
    assert found("empty") == "tool"


def test_under_uv_run_with_the_environment_is_the_projects(user):
    extra = make_wheel(user.folder, {"extra.py": b""}, "extra")
    argv = [UV, "run", "--with", extra, BUILD / "wheelyard", "which", "demo", "--json"]
    answer = json.loads(run(*argv, env=user.env, cwd=user.folder, status=1).stdout)
    assert Path(answer["interpreter"]).parent == user.python.parent


@pytest.mark.parametrize("line", ["install", "install_uv"])
@pytest.mark.parametrize("user", ["pip"], indirect=True)
def test_a_printed_line_names_the_interpreter(mirror, user, line):
    mirror.release(DAO, "v2.8.3", flash_attn("2.8.3"))
    match = wheelyard_json("which", "flash-attn", env=user.env)["match"]
    inactive = {**user.env, "VIRTUAL_ENV": "", "PATH": f"{Path(UV).parent}:/usr/bin:/bin"}
    run("sh", "-c", user.redirected(match[line]), env=inactive, cwd="/")
    assert user.value("flash_attn") == "2.8.3"
