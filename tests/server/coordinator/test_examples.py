"""The settings and service units in workers/."""

import json
import shutil
import subprocess

import pytest
from support.farm import serving, started, wait_for
from support.programs import BUILD, ROOT, run


def test_the_example_settings_run_a_farm(tmp_path, namespace):
    state = [BUILD / "wheelyard", "--state", tmp_path / "state"]
    serve = [*namespace, *state, "serve", "--config", ROOT / "workers/coordinator.yaml"]
    worker = [*namespace, BUILD / "wheelyard-worker", "--config", ROOT / "workers/worker.yaml"]
    with started(*serve, stdout=subprocess.PIPE) as coordinator, started(*worker):
        coordinator.stdout.readline()

        def joined():
            farm = json.loads(run(*namespace, *state, "workers", "--json").stdout)
            return farm["workers"] and farm

        pools = wait_for(joined, "the worker", 60)["pools"]
        assert [pool["name"] for pool in pools] == ["cpu", "gpu", "pods"]


def test_a_mistake_in_the_settings_is_named(tmp_path):
    (tmp_path / "coordinator.yaml").write_text("pools:\n  - {name: a, max_worker: 2}\n")
    complaint = run(BUILD / "wheelyard", "serve", "--state", tmp_path, status=2).stderr
    assert "coordinator.yaml:2:" in complaint and 'did you mean "max_workers"' in complaint


def test_a_token_may_come_on_standard_input(tmp_path):
    with serving(tmp_path / "state", options=["--private"]) as farm:
        (tmp_path / "token").write_text(farm.run("token", "create", "box")["join"])
        with open(tmp_path / "token") as token, farm.worker("--token-file", "-", stdin=token):
            assert list(wait_for(farm.worker_states, "the worker", 60).values()) == ["idle"]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize("name", ["wheelyard.service", "wheelyard-worker.service"])
def test_systemd_takes_the_unit(tmp_path, name):
    text = (ROOT / "workers" / name).read_text().replace("ExecStart=", f"ExecStart={BUILD}/")
    (tmp_path / name).write_text(text)
    assert name not in run("systemd-analyze", "verify", tmp_path / name).stderr
