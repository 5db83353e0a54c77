"""What every command has in common."""

import subprocess

import pytest
from support.farm import serving, write_matrix
from support.programs import BUILD, TORCH, wheelyard, wheelyard_json


@pytest.fixture
def queued(tmp_path):
    axes = {"python": ["3.11", "3.13", "3.13t"], "torch": "2.10.0", "cuda": ["cpu", "12.8"]}
    wheelyard("submit", write_matrix(tmp_path, axes=axes))


@pytest.mark.parametrize(
    ("word", "count"),
    [
        ("py3.13", 2),
        ("cpu", 3),
        ("torch2.10.0", 6),
        ("linux", 6),
        ("cu128-py3.11", 1),
        ("torch2.10.0-cpu-py3.13t-linux", 1),
        ("*py3.13*", 4),
    ],
)
def test_a_cell_is_named_by_its_id_a_part_or_a_pattern(queued, word, count):
    assert wheelyard_json("cancel", word)["changed"] == count


@pytest.mark.parametrize("word", ["py3.1", f"torch{TORCH}", "py"])
def test_half_a_part_names_no_cell(queued, word):
    assert f'release 1 has no cell "{word}"' in wheelyard("cancel", word, status=2).stderr


def test_output_that_cannot_be_written_is_an_error(tmp_path):
    with open("/dev/full", "w") as full:
        argv = [BUILD / "wheelyard", "plan", write_matrix(tmp_path), "--json"]
        done = subprocess.run(argv, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "No space left" in done.stderr) == (3, True)


@pytest.mark.parametrize("name", ["büro", "josé@lab", "服务器-2"])
def test_a_name_may_have_the_letters_of_any_script(tmp_path, name):
    with serving(tmp_path / "state") as farm:
        farm.new_token(name)
        assert name in [token["name"] for token in farm.run("token", "list")["tokens"]]
        assert name not in [token["name"] for token in farm.run("token", "revoke", name)["tokens"]]


@pytest.mark.parametrize("name", ["a b", "a/b", "a\u202eb", "x" * 129])
def test_a_name_has_nothing_else(name):
    assert "a token's name is" in wheelyard("token", "create", name, status=2).stderr


def test_bytes_that_are_no_text_name_nobody(tmp_path):
    with serving(tmp_path / "state") as farm:
        for path in ("tokens/%FF%0A/revoke", "workers/%FF%0A/drain"):
            reply = farm.request(f"/api/v1/{path}", {}, Authorization=f"Bearer {farm.token}")
            assert reply[0] == 404
        assert farm.request("/healthz")[0] in (200, 503)
