"""What a worker offers of its machine is what its stages then use."""

import os

import pytest
from support import planted
from support.farm import serving, wait_for, write_matrix

GPUS = "0, GPU-aa, NVIDIA T4, 7.5, 15360, 580.65.06\n1, GPU-bb, NVIDIA H100, 9.0, 81559, 580.65.06"


@pytest.fixture
def machine(tmp_path):
    """Runs one cell until a build has ended, and gives the offer and the spies' notes."""
    (notes := tmp_path / "notes").mkdir()
    path = planted.write_spies(tmp_path / "bin", notes)
    (tmp_path / "bin/nvidia-smi").write_text(f"#!/bin/sh\necho '{GPUS}'\n")
    config, env = planted.offline_worker(tmp_path)
    env["PATH"] = path
    source = {"path": str(planted.write_project(tmp_path, "demo", notes))}

    def build(python=planted.PYTHON, **variables):
        axes, settings = {"cuda": "cpu", "python": python}, {"torch_source": "ours"}
        matrix = write_matrix(tmp_path, name="demo", source=source, axes=axes, build=settings)
        with serving(tmp_path / "s") as farm, farm.worker("--config", config, env=env | variables):
            farm.run("submit", matrix)
            wait_for(lambda: sum(bool(a["result"]) for a in attempts(farm)) > 1, "a build", 120)
            return farm.run("workers")["workers"][0]["offer"], notes

    return build


def attempts(farm):
    return farm.run("logs")["attempts"]


@pytest.mark.parametrize(
    ("variables", "first", "visible"),
    [({}, "NVIDIA T4", "GPU-aa,GPU-bb"), ({"CUDA_VISIBLE_DEVICES": "1"}, "NVIDIA H100", "GPU-bb")],
)
def test_a_stage_is_given_the_offered_gpus_by_uuid(machine, variables, first, visible):
    offer, notes = machine(**variables)
    assert offer["gpus"][0]["name"] == first
    assert f"'CUDA_VISIBLE_DEVICES': '{visible}'" in (notes / "demo").read_text()


@pytest.mark.parametrize(("python", "asked"), [("3.14", "3.14+gil"), ("3.14t", "3.14t")])
def test_a_free_threaded_python_does_not_stand_in_for_the_usual_one(machine, python, asked):
    _, notes = machine(python)
    assert f"venv --no-project --python {asked} " in (notes / "words").read_text()


def test_an_offer_follows_the_cached_environments(tmp_path):
    cell = "torch2.13.0-cu130-py3.12-linux"
    folder = tmp_path / f"cache/envs/{cell}-0123456789ab"
    env = {**os.environ, "WHEELYARD_CACHE": str(tmp_path / "cache")}
    with serving(tmp_path / "state") as farm, farm.worker(env=env):

        def offers(cells):
            return [w["offer"]["warm"] for w in farm.run("workers")["workers"]] == [cells]

        wait_for(lambda: offers([]), "the worker", 60)
        folder.mkdir(parents=True)
        wait_for(lambda: offers([cell]), "the new environment", 60)
