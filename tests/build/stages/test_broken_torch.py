"""Whose fault it is when torch does not import. Only a stand-in can be broken in these ways."""

import json
import os
import shutil

import pytest
from support import planted
from support.farm import write_matrix
from support.programs import UV, wheelyard_json
from support.wheels import wheel_members

BREAKS_IF_ASKED = "import os\nif os.environ.get('BREAK'): raise ImportError('it was asked to')\n"


@pytest.fixture
def build(tmp_path):
    """Builds a wheel of `files`, with a torch and a backend that first run the given code."""

    def run(torch, backend="", files=None, status=1, **settings):
        config, env = planted.offline_worker(tmp_path, torch)
        env["PATH"] = os.environ["PATH"] + os.pathsep + os.path.dirname(UV)
        source = planted.write_project(tmp_path, "demo", tmp_path)
        with (source / "planted_backend.py").open("a") as file:
            file.write(backend)
        members = wheel_members({"demo/__init__.py": b"", **(files or {})}, "demo")
        wheel = json.loads((source / "settings.json").read_text())
        wheel["members"] = {path: data.decode() for path, data in members.items()}
        (source / "settings.json").write_text(json.dumps(wheel))

        axes = {"cuda": "cpu", "python": planted.PYTHON}
        settings["torch_source"] = "ours"
        matrix = write_matrix(
            tmp_path, name="demo", source={"path": str(source)}, axes=axes, build=settings
        )
        options = ["--config", config, "--state", tmp_path / "state"]
        [cell] = wheelyard_json("build", matrix, *options, env=env, status=status)["cells"]
        return cell

    return run


@pytest.mark.parametrize("backend", ["import torch", ""], ids=["build", "smoke"])
def test_the_first_stage_that_imports_a_broken_torch_blames_it(build, backend):
    cell = build("raise ImportError('no shm')", backend)
    assert (cell["fault"], cell["stage"]) == ("torch", "build" if backend else "smoke")
    assert "not the wheel" in cell["reason"] and "no shm" in cell["reason"]


def test_a_wheel_that_breaks_torch_is_at_fault(build):
    cell = build(BREAKS_IF_ASKED, files={"demo.pth": b"import os; os.environ['BREAK'] = '1'"})
    assert (cell["fault"], cell["stage"]) == ("package", "smoke")
    assert "it was asked to" in cell["reason"]


def test_a_matrix_whose_variables_break_torch_is_at_fault(build):
    cell = build(BREAKS_IF_ASKED, "import torch", env={"BREAK": "1"})
    assert (cell["fault"], cell["stage"]) == ("package", "build")


def test_a_script_that_breaks_torch_is_at_fault(build, tmp_path):
    script = "import torch\nprint('raise ImportError', file=open(torch.__file__, 'a'))"
    (tmp_path / "edit.py").write_text(script)
    cell = build("", "import torch", before="edit.py")
    assert (cell["fault"], cell["stage"]) == ("package", "build")


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="torch is asked about this GPU")
def test_a_cell_that_passes_imports_torch_only_in_its_smoke_test(build, tmp_path):
    notes = tmp_path / "imports"
    build(f"print('once', file=open({str(notes)!r}, 'a'))", status=0)
    assert notes.read_text().split() == ["once"]
