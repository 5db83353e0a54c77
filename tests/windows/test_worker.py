"""wheelyard-worker.exe under Wine, with a Linux coordinator, a Windows Python and PyPI's torch."""

import contextlib
import json
import shutil
import uuid

import pytest
from support.farm import processes_naming, wait_for
from support.programs import TORCH
from windows.wine import HERE, TOOLKIT, TOOLS, cross_compile

WHEEL = f"winspec-1.0+cpu.torch{TORCH}-cp312-cp312-win_amd64.whl"
MODULE = "winspec/_C.cp312-win_amd64.pyd"


@contextlib.contextmanager
def set_aside(path):
    """uv links an environment's files to its cache, so they must not be edited in place."""
    aside = path.rename(path.with_suffix(".aside"))
    try:
        yield
    finally:
        aside.replace(path)


def test_a_cell_is_built_stamped_audited_smoke_tested_and_published(published):
    assert published.outcome()["wheel"] == WHEEL
    compiles = published.outcome()["compiles"]
    assert (compiles["total"], compiles["cache_hits"]) == (4, 0)
    attempts = published.ask("logs")["attempts"]
    assert [a["stage"] for a in attempts] == ["snapshot", "build", "stamp", "audit", "smoke"]
    assert WHEEL.encode() in published.coordinator.request(f"/whl/cpu/torch{TORCH}/winspec/")[2]

    stack = ["--torch", TORCH, "--python", "3.12", "--os", "windows"]
    match = published.ask("which", "winspec", *stack)["match"]
    assert match["verdict"] == "tested"
    dlls = ["winspec/driver.dll", "winspec/helper.dll", "winspec/registered/Flags.dll"]
    assert match["evidence"]["loaded"] == [MODULE, *dlls]
    assert match["evidence"]["operators"] == ["winspec::scale"]
    assert "stub in place of the NVIDIA driver" in match["evidence"]["waivers"][0]


def test_a_cpu_cell_gets_the_newest_released_toolset(published):
    assert "== entering Visual Studio Professional 2026, with MSVC 14.50.35717" in published.log()


@pytest.mark.parametrize(
    ("fault", "stage", "words"),
    [
        ("lacks-dll", "audit", [f"{MODULE} needs helper.dll"]),
        pytest.param(
            "lacks-procedure",
            "audit",
            ["torch_cpu.dll lacks", "aoti_torch_never_shipped"],
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "unsearched-folder",
            "smoke",
            [f"{MODULE} needs helper.dll", "winspec/libs/helper.dll"],
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "older-dll-first",
            "smoke",
            ["procedure helper_factor, which winspec/old/helper.dll lacks"],
            marks=pytest.mark.slow,
        ),
    ],
)
def test_what_a_wheel_lacks_is_named(farm, environment, tmp_path, fault, stage, words):
    with farm.worker("--python", environment):
        farm.submit(tmp_path, build={"env": {"FAULT": fault}})
        cell = farm.outcome()
    assert (cell["state"], cell["stage"]) == ("failed", stage), farm.log()
    assert [word for word in words if word not in cell["reason"]] == [], cell["reason"]
    assert farm.coordinator.request(f"/whl/cpu/torch{TORCH}/winspec/")[0] == 404


def lingering(farm, folder, **build):
    """Submits a build whose processes do not end, and returns a test for whether any is alive."""
    mark = f"mark-{uuid.uuid4()}"
    farm.submit(folder, build={"before": str(HERE / "linger.py"), "env": {"MARK": mark}, **build})
    wait_for(lambda: processes_naming(mark + "-orphan"), "the tree of processes")
    wait_for(lambda: len(processes_naming(mark)) == 4, "three deep, and the orphan", seconds=60)
    return lambda: processes_naming(mark)


def test_cancelling_ends_the_whole_tree_and_so_does_the_workers_death(farm, environment, tmp_path):
    with farm.worker("--python", environment) as worker:
        alive = lingering(farm, tmp_path)
        farm.ask("cancel")
        wait_for(lambda: not alive(), "the cancelled tree to end", seconds=30)
        assert farm.outcome()["state"] == "cancelled"

        farm.ask("retry")
        wait_for(lambda: len(alive()) == 4, "the tree to grow again")
        worker.kill()
        wait_for(lambda: not alive(), "the dead worker's tree to end", seconds=30)


@pytest.fixture
def cuda_environment(machine, environment):
    """No index here has a CUDA torch for Windows, so the CPU one is made to say that it is one."""
    path = environment / "Lib/site-packages/torch/version.py"
    text = path.read_text().replace("+cpu", "+cu130")
    with set_aside(path):
        path.write_text(text.replace("cuda: Optional[str] = None", "cuda = '13.0'"))
        yield environment


@pytest.fixture
def cl_and_headers(machine, environment):
    """A cl that shows its arguments, and the one header of torch's that asks for C++20."""
    folders = [machine.drive / "msvc", environment / "Lib/site-packages/torch/include"]
    cross_compile(HERE / "standins/cl.c", folders[0] / "cl.exe")
    (folders[1] / "ATen").mkdir(parents=True)
    (folders[1] / "ATen/ATen.h").write_text("#if __cplusplus < 202002L\n#error old\n#endif\n")
    yield
    for folder in folders:
        shutil.rmtree(folder)


def test_a_cuda_cell_gets_a_toolset_that_its_nvcc_accepts_and_the_launcher(
    farm, cuda_environment, cl_and_headers, tmp_path
):
    report = farm.machine.drive / "variables.json"
    build = {"before": str(HERE / "call_compilers.py"), "gpu_archs": ["9.0"]}
    toolkit = farm.machine.drive / "msvc/toolkit"
    (toolkit / "bin").mkdir(parents=True)
    for name in ("include", "lib", "bin/nvcc.profile"):
        (toolkit / name).symlink_to(TOOLKIT / name)
    shutil.copy(TOOLKIT / "bin/nvcc.exe", toolkit / "bin")
    with farm.worker("--python", cuda_environment, "--toolkit", toolkit, SECRET="hidden"):
        farm.submit(tmp_path, cuda="13.0", build=build)
        assert "the compilers were called" in farm.outcome()["reason"], farm.log()

    variables = json.loads(report.read_bytes())
    assert variables["VCTOOLSVERSION"] == "14.44.35207"
    assert variables["VSINSTALLDIR"].startswith("C:\\Werkzeuge für C++ & mehr\\")
    assert variables["DISTUTILS_USE_SDK"] == "1"
    assert variables["CUDA_PATH"] == variables["CUDA_HOME"] == farm.machine.name(toolkit)
    assert variables["TEMP"].isascii() and " " not in variables["TEMP"]
    assert not [name for name in variables if name.startswith(("SECRET", "WHEELYARD"))]

    log = farm.log()
    assert "release 13.0, V13.0.88" in log
    assert "given: [/c] [/std:c++20] [/IC:\\My Files\\] [host.cpp]" in log
    assert "given: [@" in log, "a line too long for Windows goes back into a file"
    assert "[-ccbin] [C:\\msvc\\cl.exe] [-c] [-DUSE_CUDA] [-std=c++20] [kernel.cu]" in log
    assert "[kernel.cu] [-gencode=arch=compute_90,code=sm_90] [-MD]" in log


@pytest.mark.slow
def test_without_visual_studio_the_reason_says_what_to_install(farm, environment, tmp_path):
    installer = farm.machine.drive / "Program Files (x86)/Microsoft Visual Studio"
    with set_aside(installer), farm.worker("--python", environment):
        farm.submit(tmp_path)
        wait_for(lambda: "install the Build Tools" in farm.log(), "the complaint")


def test_a_dll_that_torch_itself_lacks_is_named(farm, environment, tmp_path):
    openmp = environment / "Lib/site-packages/torch/lib/libiomp5md.dll"
    with set_aside(openmp), farm.worker("--python", environment):
        farm.submit(tmp_path)
        reason = farm.outcome()["reason"]
    assert reason.startswith("torch itself is broken here") and "needs libiomp5md.dll" in reason


def test_it_speaks_tls_only_with_the_key_that_its_token_pins(farm, tmp_path):
    secret = farm.from_linux("token", "create", "other")["token"].partition(".")[0]
    log = tmp_path / "log"
    token = f"{secret}.{'A' * 43}"
    with log.open("w") as file, farm.worker(stderr=file, WHEELYARD_WORKER_TOKEN=token):
        wait_for(lambda: "its certificate is not" in log.read_text(), "a refusal", seconds=120)
    assert "joined" not in log.read_text()


@pytest.mark.parametrize("name", ["..\\..\\outside", "stream:hidden", "NUL"])
def test_a_name_that_windows_would_misread_is_refused(farm, tmp_path, name):
    with farm.worker():
        farm.submit(tmp_path, file=name)
        reason = farm.outcome()["reason"]
    assert f'"winspec/{name}" leaves its folder, or has a name that Windows forbids' in reason


@pytest.mark.parametrize(("user", "cache"), [("ann", "users/ann/.wy"), ("José García", "wy-????")])
def test_the_cache_has_a_short_plain_path(machine, user, cache):
    # Wine sets USERPROFILE by itself, for the first of its programs.
    script = "import os, subprocess, sys; os.environ['USERPROFILE'] = sys.argv[1]; "
    script += "subprocess.run(sys.argv[2:], check=True)"
    worker = [machine.programs / "wheelyard-worker.exe", "gc", "--max-size", "1G"]
    machine.run(TOOLS / "python/python.exe", "-c", script, f"C:\\users\\{user}", *worker)
    assert len(list(machine.drive.glob(cache))) == 1
