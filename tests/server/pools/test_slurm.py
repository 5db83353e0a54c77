"""A pool of workers on a real one-node Slurm, in a network of its own."""

import contextlib
import json
import os
import re
import socket
import subprocess

import pytest
from support.farm import started, wait_for, write_matrix
from support.programs import BUILD, run
from support.split import HeldBuild, builds, files

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
StateSaveLocation={folder}/saved
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=2000
PartitionName=builds Nodes={host} Default=YES State=UP
PartitionName=closed Nodes={host} State=DOWN
"""


@pytest.fixture
def cluster(tmp_path_factory, namespace):
    """The words that run a command on the cluster's one node."""
    folder = tmp_path_factory.mktemp("slurm")
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(SETTINGS.format(host=host, folder=folder))
    (folder / "spool").mkdir()
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o400)
    node = [*namespace, "env", f"SLURM_CONF={folder}/slurm.conf"]
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]

    with contextlib.ExitStack() as daemons:
        munge = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files]
        daemons.enter_context(started(*node, *munge))
        wait_for((folder / "munge.socket").exists, "munge", 60)
        daemons.enter_context(started(*node, "slurmctld", "-D"))
        daemons.enter_context(started(*node, "slurmd", "-D"))
        wait_for(lambda: "idle" in run(*node, "sinfo", status=None).stdout, "the node", 60)
        yield node
        run(*node, "scancel", "--me")
        wait_for(lambda: not jobs(node), "the jobs to end", 120)


def jobs(node):
    return run(*node, "squeue", "--noheader", "--all", "--format=%T").stdout.split()


@contextlib.contextmanager
def farm_with_pool(node, folder, **pool):
    """Gives a function that runs a command against it."""
    pool = {"name": "cluster", "max_workers": 2, "idle_exit": "5s", "poll": "1s", **pool}
    (folder / "farm.yaml").write_text(json.dumps({"private": True, "pools": [pool]}))
    program = [*node, BUILD / "wheelyard", "--state", folder / "state", "--json"]
    with started(*program, "serve", "--config", folder / "farm.yaml", stdout=subprocess.PIPE) as up:
        up.stdout.readline()
        yield lambda *argv: json.loads(run(*program, *argv).stdout)


def test_a_release_completes_through_slurm_and_its_workers_then_leave(cluster, tmp_path, installed):
    options = [str(word) for word in installed]
    sbatch = ["--mem=500", "--time=2-03:00:00", f"--output={tmp_path}/%j.out"]
    with farm_with_pool(cluster, tmp_path, sbatch=sbatch, options=options) as ask:
        assert jobs(cluster) == []
        (cell,) = ask("submit", write_matrix(tmp_path), "--wait")["cells"]
        assert cell["state"] == "published"
        remote = [a["worker"] for a in ask("logs")["attempts"] if a["stage"] in ("build", "smoke")]
        assert [name.partition("-")[0] for name in remote] == ["cluster"] * 2
        assert "wy_" not in run(*cluster, "scontrol", "show", "job").stdout

        wait_for(lambda: not ask("token", "list")["tokens"], "the tokens to be revoked", 120)
        assert (jobs(cluster), ask("workers")["workers"]) == ([], [])
    assert re.search(r"the deadline is (50h\d\d|51h00)m after", (tmp_path / "1.out").read_text())


def test_slurm_starts_a_helper_for_a_long_cell(cluster, tmp_path, installed):
    build, options = HeldBuild(tmp_path, kernels=4), [str(word) for word in installed]
    with farm_with_pool(cluster, tmp_path, sbatch=["--mem=500"], options=options) as ask:
        ask("submit", build.matrix, "--reset-cache")
        build.wait_until_held()
        wait_for(lambda: [a for a in builds(ask("logs")) if a["result"]], "the helper to end")
        held, helper = builds(ask("logs"))
    assert (helper["helps"], helper["outcome"]) == (True, "passed")
    assert helper["worker"] != held["worker"]
    assert files(helper, "compiled") == ["e.cu", "module.c"]


def test_a_job_that_is_not_needed_is_cancelled_even_after_a_restart(cluster, tmp_path):
    with farm_with_pool(cluster, tmp_path, sbatch=["--partition=closed"]) as ask:
        ask("submit", write_matrix(tmp_path))
        wait_for(lambda: jobs(cluster) == ["PENDING"], "the job", 60)
    with farm_with_pool(cluster, tmp_path, sbatch=["--partition=closed"]) as ask:
        wait_for(lambda: ask("workers")["pools"][0]["jobs"], "the job to be found", 60)
        assert jobs(cluster) == ["PENDING"]
        run(*cluster, BUILD / "wheelyard", "cancel", "--state", tmp_path / "state", status=None)
        wait_for(lambda: not jobs(cluster), "the job to be cancelled", 60)


@pytest.mark.parametrize(
    ("pool", "trouble"),
    [
        ({"sbatch": ["--partition=nowhere"]}, "Invalid partition"),
        ({"setup": ["module load nothing"]}, "module: command not found"),
    ],
)
def test_a_pool_that_cannot_start_workers_says_why(cluster, tmp_path, pool, trouble):
    with farm_with_pool(cluster, tmp_path, **pool) as ask:
        ask("submit", write_matrix(tmp_path))
        assert trouble in wait_for(lambda: ask("workers")["pools"][0]["trouble"], "the trouble", 60)
