"""init, --only, custom axes in a plan, retry --from and shell."""

import json
import shutil

import pytest
import yaml
from support.farm import CELL, stages_run
from support.programs import NEWER_TORCH, ROOT, TORCH, wheelyard, wheelyard_json


def planned(matrix, *flags):
    return [cell["id"] for cell in wheelyard_json("plan", matrix, *flags)["cells"]]


def test_init_writes_a_matrix_that_plans(tmp_path):
    project = shutil.copytree(ROOT / "matrices/saxpy", tmp_path / "saxpy")
    named_first = '[project]\r\nname = "yard-saxpy"\r\n'
    (project / "pyproject.toml").write_text(named_first, "utf-8-sig")
    wheelyard("init", project)
    matrix = yaml.load((project / "matrix.yaml").read_text(), yaml.BaseLoader)
    assert (matrix["name"], matrix["source"]) == ("yard-saxpy", {"path": "."})
    assert matrix["smoke"] == {"ops": ["yard_saxpy::saxpy"]}
    plan = wheelyard_json("plan", project / "matrix.yaml")
    assert len(plan["cells"]) >= 4 and not plan["skipped"]
    assert all(cell["cuda"] != "cpu" and "note" not in cell for cell in plan["cells"])
    assert "exists" in wheelyard("init", project, status=2).stderr


def test_init_reads_setup_py_without_running_it(tmp_path):
    project = tmp_path / "odd: name"
    project.mkdir()
    assert "no setup.py" in wheelyard("init", project, status=2).stderr
    (project / "setup.py").write_text(
        'raise SystemExit("it was run")\n'
        'PACKAGE = "Fused_Ops"\n'
        'FORCE = os.getenv("FUSED_FORCE_BUILD", "FALSE") == "TRUE"\n'
        'if os.environ.get("FUSED_KERNELS") or os.environ["CC"] or os.getenv( "DEBUG"): pass\n'
        'setup(ext_modules=[CppExtension(name="fused._C")], name=PACKAGE,\n'
        '      python_requires=">=3.12,<3.14", install_requires=["torch>=2.9,<2.11"])\n'
    )
    wheelyard("init", project, "--output", tmp_path / "m.yaml")
    matrix = yaml.load((tmp_path / "m.yaml").read_text(), yaml.BaseLoader)
    assert (matrix["name"], matrix["source"]["path"]) == ("fused-ops", "odd: name")
    assert matrix["build"] == {"env": {"FUSED_FORCE_BUILD": "TRUE"}}
    assert "`env` can set: FUSED_KERNELS, DEBUG\n" in (tmp_path / "m.yaml").read_text()
    assert planned(tmp_path / "m.yaml") == [
        f"torch{torch}-cpu-py{python}-linux"
        for torch in ("2.9.1", "2.10.0")
        for python in ("3.12", "3.13")
    ]


@pytest.mark.parametrize(
    ("choices", "count"),
    [
        ([f"{CELL}-size1"], 1),
        (["py3.12"], 4),
        (["*2.13*"], 4),
        (["size2", "py3.11"], 6),
        (["python=3.12,torch=2.13"], 2),
        (["torch>=2.14,size=2"], 2),
        (["python=3.11,3.12"], 8),
        (["torch>=2.14,torch<3"], 4),
    ],
)
def test_only_picks_cells(yard, choices, count):
    axes = {"torch": [TORCH, NEWER_TORCH], "python": ["3.11", "3.12"], "axes": {"size": [1, 2]}}
    yard.write(axes=axes)
    flags = [word for choice in choices for word in ("--only", choice)]
    ids = planned(yard.matrix, *flags)
    assert len(ids) == count
    assert [cell["id"] for cell in yard.run("submit", yard.matrix, *flags)["cells"]] == ids


@pytest.mark.parametrize(
    ("choice", "complaint"),
    [("py3.1", "picks no cell"), ("pyhton=3.12", 'did you mean "python"'), ("=", "unknown key")],
)
def test_a_bad_only_is_refused_before_any_state_is_made(yard, choice, complaint):
    yard.write()
    done = wheelyard("build", yard.matrix, "--state", yard.state, "--only", choice, status=2)
    assert complaint in done.stderr and not yard.state.exists()


def test_rules_and_includes_take_custom_axes(yard):
    extra = {"torch": TORCH, "cuda": "13.0", "python": "3.11", "os": "linux", "head_dim": 256}
    axes = {
        "axes": {"head_dim": [64, 128], "dtype": ["BF-16"]},
        "exclude": [{"head_dim": 128}],
        "include": [extra],
    }
    overrides = [{"when": {"head_dim": 256}, "build": {"jobs": 1}}]
    yard.write(axes=axes, build={"env": {"SIZE": "{head_dim} {dtype}"}}, overrides=overrides)
    first, second = planned(yard.matrix)
    assert first == f"{CELL}-headdim64.dtypebf16"
    settings = [
        json.loads(wheelyard("plan", yard.matrix, id).stdout)["build"] for id in (first, second)
    ]
    assert [(s["env"]["SIZE"], s["jobs"]) for s in settings] == [("64 BF-16", 0), ("256 BF-16", 1)]


@pytest.mark.parametrize(
    ("axes", "complaint"),
    [
        (["size"], "must be a map"),
        ({"python": [1]}, "cannot name an axis"),
        ({"size": []}, "is empty"),
        ({"size": ["+"]}, "needs a letter or a digit"),
        ({"size": ["1.0", "10"]}, "would both be labelled size10"),
        ({"size": ["x" * 90]}, "over 80 characters"),
        ({name: list(range(100)) for name in "abc"}, "more than 100000 cells"),
    ],
)
def test_bad_axes_are_refused(yard, axes, complaint):
    yard.write(axes={"axes": axes})
    assert complaint in wheelyard("plan", yard.matrix, status=2).stderr


def test_retry_from_smoke_and_the_shell_of_a_failed_smoke_test(yard):
    gate = yard.folder / "gate"
    yard.write(axes={"axes": {"case": "retry"}}, script=f"open({str(gate)!r})")
    [cell] = yard.build(status=1)
    shell = ["shell", cell["id"], "--state", yard.state, "-c"]
    assert (
        wheelyard(
            *shell, "python -c 'import importlib.metadata as m; print(m.version(\"kit\"))'"
        ).stdout
        == f"1.0+cu130.torch{TORCH}.caseretry\n"
    )

    done = wheelyard("retry", "--from", "plan", "--state", yard.state, status=2)
    assert "give build, stamp, audit or smoke" in done.stderr
    gate.touch()
    [fixed] = yard.run("retry", "--from", "smoke")["cells"]
    assert (fixed["state"], fixed["sha256"]) == ("published", cell["sha256"])
    assert stages_run(yard.state) == ["snapshot", "build", "stamp", "audit", "smoke", "smoke"]
    assert "has no saved workspace" in wheelyard(*shell, "true", status=2).stderr


def test_a_cell_that_fails_its_audit_keeps_its_build(yard):
    yard.write(axes={"axes": {"case": "audit"}}, audit={})
    [cell] = yard.build(status=1)
    assert cell["stage"] == "audit"
    done = wheelyard("shell", cell["id"], "--state", yard.state, "-c", "ls build/lib*/kit")
    assert "_C.cpython-312" in done.stdout


def test_a_failed_build_can_be_fixed_in_its_shell(yard):
    yard.write("BROKEN", axes={"axes": {"case": "shell"}})
    [cell] = yard.build(status=1)
    shell = ["shell", "caseshell", "--state", yard.state]
    build = "python setup.py --quiet build_ext"
    assert "no_such_name" in wheelyard(*shell, "-c", build, status=1).stderr
    done = wheelyard(*shell, input=f"sed -i s/no_such_name/1/ module.cpp && {build} && nvcc -V")
    assert f"{cell['id']} of kit failed at build" in done.stderr and "release 13.0" in done.stdout
