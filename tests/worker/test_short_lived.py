"""Workers with a deadline, labels or projects, and the workflow that makes them of CI runners."""

import contextlib
import os
import re
import signal
import subprocess
import time

import pytest
import yaml
from support.farm import serving, started, wait_for, write_matrix
from support.manual import blocks
from support.peer import Peer, frame
from support.programs import BUILD, ROOT, run

WORKER = BUILD / "wheelyard-worker"


def outcomes(farm):
    return [a["outcome"] for a in farm.run("logs")["attempts"] if a["stage"] == "build"]


def await_reason(farm, text):
    wait_for(lambda: text in (farm.cells()[0]["reason"] or ""), f"status to say {text}", 120)


def test_a_worker_hands_its_build_over_at_its_deadline(tmp_path, installed):
    # The script never ends. A worker that starts too slowly to get it is given longer.
    (tmp_path / "wait.sh").write_text("sleep infinity\n")
    with serving(tmp_path / "state") as farm:
        farm.run("submit", write_matrix(tmp_path, build={"before": "wait.sh"}))
        await_reason(farm, "no worker is connected")
        for deadline in ("5s", "20s", "1m20s", "5m"):
            done = run(WORKER, farm.workers, "--name=brief", "--deadline", deadline, *installed)
            wait_for(lambda: set(farm.worker_states().values()) <= {"away"}, "it to leave", 120)
            if "handed_over" in outcomes(farm):
                break
        assert "the deadline is near" in done.stderr
        assert outcomes(farm)[-1] == "handed_over"
        with Peer(farm.workers):
            assert farm.run("status", "--wait")["cells"][0]["state"] == "published"


def test_handovers_are_no_faults_even_across_a_restart(tmp_path):
    def hand_over(farm):
        with Peer(farm.workers, decide=lambda order: None) as peer:
            wait_for(lambda: peer.orders, "the build", 120)
            peer.loop.call_soon_threadsafe(peer.writer.write, frame(type="goodbye"))
            wait_for(lambda: "running" not in outcomes(farm), "the handover", 100)

    with serving(tmp_path / "state") as farm:
        farm.run("submit", write_matrix(tmp_path))
        for _ in range(3):
            hand_over(farm)
        assert farm.worker_states() == {"peer": "away"}
    failures = [{"fault": "farm", "reason": "a full disk"}]
    with serving(tmp_path / "state") as farm:
        with Peer(farm.workers, decide=lambda order: failures.pop() if failures else {}):
            assert farm.run("status", "--wait")["cells"][0]["state"] == "published"
        assert outcomes(farm) == ["handed_over"] * 3 + ["failed", "passed"]


def test_the_end_of_a_slurm_job_is_a_deadline(tmp_path):
    with serving(tmp_path / "state") as farm:
        for end, deadline, expected in [(7230, "9h", "(1h5\\d|2h00)m"), (7230, "1h", "1h00m")]:
            env = {**os.environ, "SLURM_JOB_END_TIME": str(int(time.time()) + end)}
            with farm.worker("--deadline", deadline, env=env, stderr=subprocess.PIPE) as worker:
                assert re.search(f"the deadline is {expected} after", worker.stderr.readline())


def test_a_job_says_what_no_worker_has(tmp_path):
    matrix = write_matrix(tmp_path, build={"labels": "Large, site=oslo"}, smoke={"labels": "clean"})
    both = ["large", "site=oslo"]
    with serving(tmp_path / "state") as farm, contextlib.ExitStack() as peers:
        farm.run("submit", matrix)
        for name, offer, reason in [
            ("a", {"labels": both, "projects": ["other"]}, "a works only for others"),
            ("b", {"labels": ["large"]}, "start one with --labels large,site=oslo"),
            ("c", {"labels": both, "ending": True}, "c is near its deadline"),
            ("d", {"labels": both, "projects": ["specimen"]}, "clean, which smoke.labels asks for"),
        ]:
            peers.enter_context(Peer(farm.workers, name=name, **offer))
            await_reason(farm, reason)
        peers.enter_context(Peer(farm.workers, name="e", labels=["clean"]))
        assert farm.run("status", "--wait")["cells"][0]["state"] == "published"
        workers = {a["stage"]: a["worker"] for a in farm.run("logs")["attempts"]}
        assert (workers["build"], workers["smoke"]) == ("d", "e")

        # A build's labels change no wheel, so it is not built again.
        matrix = write_matrix(tmp_path, smoke={"labels": "clean"})
        assert farm.run("submit", matrix, "--wait")["cells"][0]["reused"]


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--deadline=350", "is not a duration"),
        ("--labels=a b!", '"b!" is not a label'),
        ("--projects=", "need a value"),
    ],
)
def test_a_wrong_option_is_refused(option, complaint):
    assert complaint in run(WORKER, option, "unusable", status=2).stderr


def test_the_workflow_makes_workers_of_runners(tmp_path):
    page = ROOT / "docs/maintainers/github-actions.md"
    (jobs,) = [yaml.safe_load(t)["jobs"] for _, t in blocks(page, "yaml") if "--deadline" in t]
    (tmp_path / "project").mkdir()
    write_matrix(tmp_path / "project")

    def last_step(job, **values):
        step = jobs[job]["steps"][-1]
        env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
        env["WHEELYARD_CACHE"] = str(tmp_path / "cache")  # since the runner's worker prunes its own
        env |= {"GITHUB_RUN_ID": "7", "GITHUB_RUN_ATTEMPT": "1"}
        env |= {"GITHUB_OUTPUT": str(tmp_path / "outputs"), **values}
        assert values.keys() == step["env"].keys()
        return ["bash", "-eo", "pipefail", "-c", step["run"]], {"env": env, "cwd": tmp_path}

    with serving(tmp_path / "state") as farm:
        client = {
            "WHEELYARD_SERVER": farm.url,
            "WHEELYARD_TOKEN": farm.new_token("ci", "maintainer"),
        }
        argv, options = last_step("submit", **client)
        run(*argv, **options)
        outputs = dict(line.split("=") for line in (tmp_path / "outputs").read_text().split())
        with Peer(farm.workers):
            argv, options = last_step("result", RELEASE=outputs["release"], **client)
            assert "1 published" in run(*argv, **options).stdout

        runner = {"RUNNER": "1", "PROJECT": outputs["project"], "WHEELYARD_WORKERS": farm.workers}
        argv, options = last_step(
            "work", WHEELYARD_WORKER_TOKEN=farm.new_token("runners"), **runner
        )
        with started(*argv, **options) as step:
            wait_for(lambda: "github-7-1-1" in farm.worker_states(), "the runner", 120)
            offers = {w["name"]: w["offer"] for w in farm.run("workers")["workers"]}
            step.send_signal(signal.SIGINT)  # as when the run is cancelled
            assert step.wait(120) == 0
    assert offers["github-7-1-1"]["projects"] == ["specimen"]
    assert offers["github-7-1-1"]["labels"] == ["github"]
