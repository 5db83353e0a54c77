"""The keys that real packages need, each through a real build."""

import json
import os
import re
import shutil
import zipfile

import pytest
from support.farm import processes_naming, write_matrix
from support.programs import CACHE, TORCH, run, wheelyard
from support.wheels import wheel_members

PREBUILT = '''
"""A backend that compiles nothing, like a setup.py that downloads its wheel."""
import glob, shutil

def build_wheel(folder, *rest):
    return shutil.copy(*glob.glob("*.whl"), folder)
'''


CLAIM_A_GPU = """
import sys

if any(word.endswith("wheelyard_torch_check.py") for word in sys.orig_argv):
    import ctypes, torch

    ctypes.CDLL = lambda driver: None
    torch.cuda.is_available = lambda: True
    torch.cuda.get_device_name = lambda: "NVIDIA A10"
    torch.cuda.get_device_capability = lambda: (8, 6)
"""


def write_wheel(folder, files, name, version, **options):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        for path, content in wheel_members(files, name, version, **options).items():
            archive.writestr(path, content)


@pytest.mark.slow
def test_custom_axes_reach_the_build_and_the_label(yard):
    yard.write(
        axes={"axes": {"head_dim": ["64", "128"]}},
        build={"env": {"SIZE": "{head_dim}"}, "memory_per_job": "4096G"},
        script="import kit, importlib.metadata as m\n"
        "assert m.version('kit').endswith('.headdim' + kit.built.size)\n"
        "assert kit.built.jobs == 1",
    )
    cells = yard.build()
    assert [cell["wheel"].split("-cp312")[0] for cell in cells] == [
        f"kit-1.0+cu130.torch{TORCH}.headdim{size}" for size in (64, 128)
    ]
    assert {cell["channel"] for cell in cells} == {f"cu130/torch{TORCH}"}

    stack = ["--torch", TORCH, "--python", "3.12"]
    assert "headdim128, headdim64" in yard.run("which", "kit", *stack)["match"]["notes"][-1]
    for cell in cells:
        match = yard.run("which", "kit", *stack, "--variant", cell["variant"])["match"]
        assert (match["wheel"], match["verdict"]) == (cell["wheel"], "tested")
    assert not yard.run("which", "kit", *stack, "--variant", "headdim32", status=1)["match"]


def test_a_package_of_the_farm_comes_from_the_channel_and_no_compiler_is_flagged(yard):
    # The index has a far newer six, which must not be taken for the farm's.
    source = yard.folder / "six"
    write_wheel(source, {"six/__init__.py": b"ours = True\n"}, "six", "0.1")
    (source / "prebuilt.py").write_text(PREBUILT)
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "prebuilt"\nbackend-path = ["."]\n'
    )
    yard.write(name="six", source={"path": str(source)})
    [six] = yard.build()
    assert six["compiles"]["total"] == 0
    assert any(re.match("no compiler ran.*has no binary", note) for note in six["notes"])

    yard.write(metadata={"requires": {"add": "six"}}, script="import six\nassert six.ours")
    [kit] = yard.build()
    assert not any(note.startswith("no compiler ran") for note in kit["notes"])


@pytest.mark.slow
def test_before_may_edit_torch_and_sees_the_components_that_were_asked_for(yard, cached):
    (yard.folder / "before.py").write_text(
        "import importlib.util, os, pathlib\n"
        "assert pathlib.Path(os.environ['CUDA_HOME'], 'include/nvrtc.h').exists()\n"
        "with open(importlib.util.find_spec('torch').origin, 'a') as file:\n"
        "    file.write('edited_by_before = True')\n"
    )
    build = {"before": "before.py", "cuda_components": ["nvrtc"]}
    yard.write(build=build, script="import torch\nassert not hasattr(torch, 'edited_by_before')")
    yard.build()
    torch = cached(f"envs/torch{TORCH}-cu130-py3.12-linux-*/lib/*/site-packages/torch")
    assert "edited_by_before" not in (torch / "__init__.py").read_text()


def test_the_timeout_ends_a_script_that_keeps_talking_and_all_that_it_started(yard, cached):
    python = cached(f"envs/torch{TORCH}-cu130-py3.12-linux-*/bin/python")
    toolkit = cached("toolkits/cuda13.0-*/nvidia/cu13")
    mark = yard.folder / "daemon"
    script = f"#!/bin/bash\nsetsid sh -c ': > {mark}; sleep 999; :' &\n"
    script += "while :; do echo busy; sleep 0.2; done\n"
    (yard.folder / "talk é.sh").write_text(script, "utf-8-sig", newline="\r\n")  # as on Windows
    yard.write(build={"before": "talk é.sh", "timeout": "5s"})
    [cell] = yard.build("--python", python, "--toolkit", toolkit, status=1)
    assert (cell["fault"], cell["reason"]) == ("package", "build.before timed out after 5s")
    assert mark.exists() and not processes_naming(mark)


@pytest.mark.slow
def test_a_gpu_that_the_wheel_has_code_for_stays_visible_to_its_smoke_test(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(CLAIM_A_GPU)
    (tmp_path / "smoke.py").write_text("import os\nassert 'CUDA_VISIBLE_DEVICES' not in os.environ")
    config = tmp_path / "worker.yaml"
    config.write_text(json.dumps({"env": {"PYTHONPATH": str(tmp_path)}}))
    env = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    wheelyard(
        "build", write_matrix(tmp_path, smoke={"script": "smoke.py"}), "--config", config, env=env
    )


@pytest.mark.slow
def test_repair_bundles_an_outside_library_but_not_torch(yard):
    outside = yard.folder / "outside"
    outside.mkdir()
    library = ["-shared", "-fPIC", "-Wl,-soname,liboutside.so", "-o", outside / "liboutside.so"]
    run("cc", "-x", "c", "-", *library, input="int outside(void) { return 7; }")
    env = {"OUTSIDE": str(outside), "LD_LIBRARY_PATH": str(outside)}
    yard.write(
        "OUTSIDE", build={"env": env, "repair": True}, script="import kit\nassert kit.value == 7"
    )
    [cell] = yard.build()
    with zipfile.ZipFile(yard.path_of(cell)) as archive:
        [bundled] = [name for name in archive.namelist() if name.startswith("kit.libs/lib")]
    assert bundled.startswith("kit.libs/liboutside-") and "-manylinux_" in cell["wheel"]


@pytest.mark.slow
def test_a_named_torch_source_gives_the_torch_and_joins_the_names(yard, cached):
    yard.write(build={"torch_source": "patched"}, script="import our_patch")
    [skipped] = yard.build(status=1)
    assert skipped["state"] == "skipped" and "torch_sources" in skipped["reason"]

    # A torch of 500 MB is not packed again for this: the wheel leads to an installed one.
    torch = cached(f"envs/torch{TORCH}-cu130-py3.12-linux-*/lib/*/site-packages/torch")
    files = {"real_torch.pth": os.fsencode(torch.parent), "our_patch.py": b""}
    write_wheel(yard.folder / "torches", files, "torch", f"{TORCH}+patched")
    config = yard.folder / "worker.yaml"
    config.write_text(json.dumps({"torch_sources": {"patched": str(yard.folder / "torches")}}))
    [cell] = yard.build("--config", config)
    assert cell["id"] == f"torch{TORCH}.patched-cu130-py3.12-linux"
    assert cell["channel"] == f"cu130/torch{TORCH}.patched"
    assert cell["wheel"].startswith(f"kit-1.0+cu130.torch{TORCH}.patched-")
    for leftover in CACHE.glob(f"envs/{cell['id']}-*"):
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
