"""The matrix file, through `plan`."""

import textwrap

import pytest
from support.programs import ROOT, wheelyard, wheelyard_json

HEAD = "name: demo\nsource: {path: .}\n"
AXES = "matrix: {torch: 2.13.0, cuda: 13.0, python: 3.12, os: linux}\n"


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "m.yaml").write_bytes(textwrap.dedent(text).encode(encoding))
        return tmp_path / "m.yaml"

    return write


def ids(path):
    return [cell["id"] for cell in wheelyard_json("plan", path)["cells"]]


def test_the_tables_skip_what_torch_never_shipped(write):
    axes = """
    matrix:
      torch: [2.8.0]
      cuda: [cpu, 11.8, 12.4, 12.6, 12.8, 12.9]
      python: [3.9, 3.10, 3.11, 3.12, 3.13]
      os: [linux, windows]
    """
    plan = wheelyard_json("plan", write(HEAD + textwrap.dedent(axes)))
    assert (len(plan["cells"]), len(plan["skipped"])) == (40, 20)
    assert {cell["python"] for cell in plan["cells"]} == {"3.9", "3.10", "3.11", "3.12", "3.13"}
    assert {cell["reason"] for cell in plan["skipped"]} == {
        f"torch 2.8.0 has no CUDA {cuda} build (it has 12.6, 12.8, 12.9)"
        for cuda in ("11.8", "12.4")
    }


@pytest.mark.parametrize(
    ("cell", "list_name", "words"),
    [
        ("3.4.0, cuda: 14.0, python: 3.17, os: linux", "cells", "newer than the release tables"),
        ("2.15, cuda: 13.0, python: 3.12, os: linux", "cells", "do not confirm"),
        ("2.8.1, cuda: cpu, python: 3.12, os: linux", "skipped", "never released"),
        ("2.9, cuda: 12.9, python: 3.12, os: windows", "skipped", "no CUDA 12.9 build for windows"),
        ("2.9, cuda: cpu, python: 3.9, os: linux", "skipped", "no build for Python 3.9"),
        ("2.5, cuda: 12.4, python: 3.13, os: linux", "cells", "py3.13-linux"),
        ("2.5, cuda: 12.4, python: 3.13, os: windows", "skipped", "Python 3.13 on windows"),
        ("2.6, cuda: cpu, python: 3.13t, os: linux-aarch64", "skipped", "3.13t on linux-aarch64"),
        ("1.13, cuda: cpu, python: 3.11, os: windows", "skipped", "Python 3.11 on windows"),
        ("2.9, cuda: 12.9, python: 3.12, os: linux-aarch64", "cells", "do not confirm"),
        ("2.13, cuda: 12.9, python: 3.12, os: linux-aarch64", "cells", "do not confirm"),
        ("2.15, cuda: 13.4, python: 3.12, os: windows", "cells", "do not confirm"),
    ],
)
def test_each_cell_gets_its_reason(write, cell, list_name, words):
    plan = wheelyard_json("plan", write(f"{HEAD}matrix: {{torch: {cell}}}"), status=None)
    assert words in str(plan[list_name])


def test_exclude_include_overrides_anchors_and_merges(write):
    path = write("""
    name: Fused_Ops
    x-shared: &shared {gpu_archs: [8.0, 9.0], env: {A: one, B: two}}
    source: {git: https://example.org/fused-ops.git, ref: 1.10}
    matrix:
      torch: [2.10, 2.14]
      cuda: [cpu, 12.6]
      python: 3.12
      os: [linux, windows]
      exclude:
        - {os: windows, torch: "<=2.14", cuda: ">=12"}
        - {torch: 2.10, cuda: cpu}
      include:
        - {torch: 2.10.0, cuda: cpu, python: 3.12, os: linux}
        - {torch: 2.14.1, cuda: cpu, python: 3.12, os: linux}
    build: {<<: *shared, timeout: 1h30m}
    overrides:
      - when: {cuda: "<12.8"}
        build: {gpu_archs: [7.5+PTX], env: {B: three}}
    """)
    assert ids(path) == [
        "torch2.10.0-cu126-py3.12-linux",
        "torch2.14.1-cpu-py3.12-linux",
        "torch2.14.1-cpu-py3.12-windows",
        "torch2.14.1-cu126-py3.12-linux",
        "torch2.10.0-cpu-py3.12-linux",
    ]
    cuda, cpu = (wheelyard_json("plan", path, cell)["build"] for cell in ids(path)[:2])
    assert (cuda["gpu_archs"], cuda["env"]) == (["7.5+PTX"], {"A": "one", "B": "three"})
    assert (cpu["gpu_archs"], cpu["env"]["B"], cpu["timeout"]) == (["8.0", "9.0"], "two", 5400)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ((HEAD + AXES).replace("\n", "\r\n"), "utf-8-sig"),
        (HEAD + AXES, "utf-16"),
        ("---\n" + HEAD + "Matrix: {Torch: v2.13, CUDA: cu130, python: py312, OS: Linux}", "utf-8"),
        (HEAD + "matrix: {torch: ['2.13.0'], cuda: [13.0.2], python: [cp312], os: linux}", "utf-8"),
    ],
)
def test_a_file_as_people_save_it(write, text, encoding):
    assert ids(write(text, encoding)) == ["torch2.13.0-cu130-py3.12-linux"]


@pytest.mark.parametrize(
    "archs", ["[8.0, '9.0']", "8.0;9.0", '"8.0 9.0"', "8.0, 9.0", "[sm_80, SM_90]", "[80, sm90]"]
)
def test_settings_as_people_type_them(write, archs):
    axes = "matrix:\n  torch: 2.5.1\n  cuda:\tcu121\t# a tab\n  python: py311; cp311\n  os: linux\n"
    rest = f"Build:\n  GPU-Archs: {archs}\n  before: ci\\été.sh\nsmoke: {{gpu: No, import: demo}}"
    recipe = wheelyard_json("plan", write(HEAD + axes + rest), "torch2.5.1-cu121-py3.11-linux")
    assert (recipe["build"]["gpu_archs"], recipe["build"]["before"]) == (
        ["8.0", "9.0"],
        "ci/été.sh",
    )
    assert (recipe["smoke"]["gpu"], recipe["smoke"]["import"]) == ("off", ["demo"])


BOMB = "".join(f"x-{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
WIDE = {"torch": "3.{}.0", "cuda": "2{}.0", "python": "3.{}"}
MANY = ", ".join(
    f"{axis}: [{', '.join(form.format(n if axis != 'cuda' else n % 10) for n in range(10, count))}]"
    for (axis, form), count in zip(WIDE.items(), (210, 20, 90), strict=True)
)
ERRORS = [
    (HEAD + AXES.replace("python", "pyhton"), '3:37: unknown key "pyhton"; did you mean "python"?'),
    (HEAD + AXES + "name: other", '4:1: duplicate key "name", first on line 1; remove one'),
    (HEAD + AXES + "Name: other", '4:1: duplicate key "Name"'),
    (HEAD + "matrix:\n\ttorch: 2.13.0", "indent with spaces, not tabs"),
    (f"```yaml\n{HEAD}{AXES}```", "remove the lines of ```"),
    ("name:\u00a0demo\nsource: {path: .}\n" + AXES, "no-break spaces"),
    ("name: demo\nsource:\n\u00a0\u00a0path: .\n" + AXES, "3:1: the file has no-break spaces"),
    ('name: demo\nsource: {path: "C:\\Users\\me"}\n' + AXES, "backslashes in single quotes"),
    (HEAD + AXES.replace("3.12", "3.1"), 'write "3.10" in quotes'),
    (HEAD + AXES.replace(", os: linux", ""), '3:9: the key "os" is missing'),
    (HEAD + AXES.replace("linux", "[]"), '"os" is empty'),
    (HEAD + AXES + "build: {timeout: 6}", "give a unit"),
    (HEAD + AXES + "overrides:\n- build: {}", 'an override needs "when"'),
    (HEAD + AXES + "overrides:\n- when:\n    torch: >=2.6", "put quotes around"),
    ("name: demo\nsource: {path: ., git: x}\n" + AXES, "exactly one of git, path and sdist"),
    ("name: demo\nsource: {git: 'https://u:p@example.org/x'}\n" + AXES, "holds no credentials"),
    ("x-0: &a0 [x]\n" + BOMB, "aliases expand to more than"),
    ("x-loop: &loop [*loop]", "has no finished &loop"),
    ("name: " + "[" * 60000, "nested more than 32 deep"),
    (HEAD + f"matrix: {{{MANY}, os: linux}}", "160000 cells, and the limit is 100000"),
]


@pytest.mark.parametrize(("text", "message"), ERRORS, ids=[message for _, message in ERRORS])
def test_an_error_gives_file_line_and_fix(write, text, message):
    path = write(text)
    error = wheelyard("plan", path, status=2).stderr
    assert error.startswith(f"{path}:") and message in error


def test_the_shipped_matrices_plan():
    plans = wheelyard_json("plan", ROOT / "matrices")["matrices"]
    files = set(ROOT.glob("matrices/*.yaml")) - {ROOT / "matrices/defaults.yaml"}
    assert {plan["file"] for plan in plans} == set(map(str, files))
    assert all(plan["cells"] and not plan["skipped"] for plan in plans)


@pytest.mark.parametrize(
    ("arch", "words"),
    [
        ("7.0", "CUDA 13.0 cannot compile for 7.0"),
        ("10.0f", "no family targets"),
        ("8.5", "no GPU architecture 8.5"),
    ],
)
def test_an_architecture_that_cannot_be_built_is_refused(write, arch, words):
    text = f"{HEAD}{AXES}build: {{gpu_archs: [9.0a, {arch}]}}\n"
    assert words in wheelyard("plan", write(text), status=2).stderr
    assert ids(write(text + "overrides: {when: {cuda: '>=13'}, build: {gpu_archs: 12.0+PTX}}"))
