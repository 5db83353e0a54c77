"""ComfyUI's portable folder wants sageattention. tests/e2e has the other two journeys."""

import shutil

import pytest
from support.mirror import mirror_of_sources, wheel_named
from support.programs import TORCH, UV, run
from support.public_wheels import module_source
from support.wheels import make_wheel
from windows.wine import HERE, TOOLS, cross_compile

RELEASES = "woct0rdho/SageAttention"


def portable_folder(folder):
    """An embedded Python. PyPI's Windows torch has no CUDA, so it is only labelled as ComfyUI's."""
    embedded, python = folder / "python_embeded", TOOLS / "python"
    (folder / "ComfyUI/custom_nodes").mkdir(parents=True)
    (embedded / "Lib").mkdir(parents=True)
    for path in [*python.iterdir(), *(python / "Lib").iterdir()]:
        if path.name in ("python.exe", "python312.dll"):
            shutil.copy(path, embedded)
        elif path.name not in ("Lib", "site-packages", "Scripts", "conda-meta"):
            (embedded / path.relative_to(python)).symlink_to(path)
    (embedded / "python312._pth").write_text("../ComfyUI\nLib\nDLLs\n.\nimport site\n")

    site = embedded / "Lib/site-packages"
    target = ["--target", site, "--no-index", "--find-links", TOOLS / "wheels"]
    target += ["--python-platform", "windows", "--python-version", "3.12"]
    run(UV, "pip", "install", "--quiet", *target, f"torch=={TORCH}", "pip")
    version = site / "torch/version.py"
    text = version.read_text()
    version.unlink()  # it is a file of uv's cache too
    version.write_text(
        text.replace("+cpu", "+cu130").replace("cuda: Optional[str] = None", "cuda = '13.0'")
    )
    return site


def sageattention(folder, site, label, archs):
    """As woct0rdho's are: for Python's and torch's stable ABIs, and silent about needing triton."""
    (folder / "module.c").write_text(
        module_source("_fused", "aoti_torch_dtype_float32", archs, windows=True)
    )
    python = TOOLS / "python"
    libraries = [python / "python3.dll", site / "torch/lib/torch_cpu.dll"]
    cross_compile(
        folder / "module.c", folder / "_fused.pyd", "-shared", f"-I{python}/include", *libraries
    )
    files = {
        "sageattention/__init__.py": b"import torch, triton\nfrom ._fused import VALUE",
        "sageattention/_fused.pyd": (folder / "_fused.pyd").read_bytes(),
    }
    name = f"sageattention-2.2.0+{label}-cp310-abi3-win_amd64.whl"
    return {name: wheel_named(name, files, requires=[])}


@pytest.mark.slow
def test_comfyui_wants_sageattention(machine, tmp_path):
    folder = machine.drive / "ComfyUI_windows_portable"
    site = portable_folder(folder)
    cross_compile(HERE / "standins/nvidia-smi.c", machine.drive / "driver/nvidia-smi.exe")
    for version in ("3.7.1.post27", "3.8.0.post28"):
        make_wheel(tmp_path, {"triton/__init__.py": b""}, "triton_windows", version)
    good = sageattention(tmp_path, site, "cu130torch2.10.0andhigher.post5", ["8.0", "12.0"])
    liar = sageattention(tmp_path, site, "cu130torch2.10.0andhigher.post6", ["8.0"])

    with mirror_of_sources() as mirror:
        for number, wheel in ((5, good), (6, liar)):
            others = {name.replace("cu130", "cu128"): None for name in wheel}
            mirror.release(RELEASES, f"v2.2.0-windows.post{number}", others | wheel)
        env = mirror.variables("C:\\comfy-cache") | {
            "WINEPATH": "C:\\driver",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": machine.name(tmp_path),
        }
        options = {"env": env, "cwd": folder / "ComfyUI/custom_nodes"}
        refused = machine.wheelyard("install", "sageattention", status=1, **options)
        assert (
            "Environment: C:\\ComfyUI_windows_portable\\python_embeded\\python.exe"
            in refused.stdout
        )
        assert "no GPU code for compute capability 12.0" in refused.stdout
        assert "--trust woct0rdho" in refused.stderr and not list(site.glob("sage*"))

        answer = machine.wheelyard_json(
            "install", "sageattention", "--trust", "woct0rdho", **options
        )
        assert (answer["match"]["wheel"], answer["imported"]) == (*good, True)
        assert answer["match"]["install"].startswith("C:/ComfyUI_windows_portable/python_embeded/")
        assert (site / "triton_windows-3.7.1.post27.dist-info").exists()
        assert mirror.downloads() == [*liar, *good]

        name = "sageattention-2.3.0+cu130torch2.13.0-cp310-abi3-win_amd64.whl"
        broken = wheel_named(name, {"sageattention/__init__.py": b"import absent"}, requires=[])
        mirror.release(RELEASES, "v2.3.0-windows", {name: broken})
        before = {path: path.read_bytes() for path in site.glob("sageattention*/*.*")}
        failed = machine.wheelyard(
            "install", "sageattention", "--yes", "--refresh", status=1, **options
        )
        assert "The environment is as it was" in failed.stdout
        assert {path: path.read_bytes() for path in site.glob("sageattention*/*.*")} == before
