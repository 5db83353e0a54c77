"""`init` reads pyproject.toml in any of the spellings that TOML allows."""

import pytest
import yaml
from support.programs import wheelyard

SPELLINGS = {
    "indented": '[project]\n  name = "fused-ops"\n  requires-python = ">=3.12,<3.14"\n'
    '  dependencies = ["torch>=2.9,<2.11"]\n',
    "dotted": "project.name = 'fused-ops'\nproject.'requires-python' = '>=3.12,<3.14'\n"
    "build-system.requires = ['Torch (>=2.9,<2.11)']\n",
    "inline": 'project = {name = "fused\\u002Dops", requires-python = ">=3.12,<3.14", '
    'dependencies = ["torchvision==0.1", "torch[opt-einsum]>=2.9,<2.11"]}\n',
    "decoys": '[tool.other]\r\nrequires-python = "==3.10"\r\n# "torch==2.1"\r\n[ project ]\r\n'
    'readme.text = """\r\nname = "wrong"\r\n[x]\r\n"""\r\nname = "fused-ops"\r\nx = 1.5\r\n'
    'requires-python = ">=3.12,<3.14"\r\ndependencies = [\r\n"torch>=2.9,<2.11",\r\n]\r\n',
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_matrix(tmp_path, text):
    (tmp_path / "pyproject.toml").write_bytes(text.encode("utf-8-sig"))
    matrix = yaml.load(wheelyard("init", tmp_path, "--output", "-").stdout, yaml.BaseLoader)
    assert matrix["name"] == "fused-ops"
    assert matrix["matrix"]["python"] == ["3.12", "3.13"]
    assert matrix["matrix"]["torch"] == ["2.9.1", "2.10.0"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"[project]\nname = fused\n", "pyproject.toml:2:"),
        ("[project]\n".encode("utf-16"), "save it as UTF-8"),
        (b"a." * 500_000 + b"a = 1\n", "more than 1000 dots"),
        (b"a = " + b"[" * 500_000, "pyproject.toml:1:"),
    ],
    ids=["unquoted", "UTF-16", "deep key", "deep array"],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, data, words):
    (tmp_path / "pyproject.toml").write_bytes(data)
    assert words in wheelyard("init", tmp_path, status=2).stderr
    assert not (tmp_path / "matrix.yaml").exists()
