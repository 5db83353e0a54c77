"""The real scheduler and store in hundreds of unreliable farms; see tests/unit/server."""

import json
import os
import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.programs import BUILD, ROOT, run

PROGRAM = "tests/unit/test_simulation"


def simulate(program, first, count, status=0):
    # In memory, where a commit's sync costs nothing.
    seeds = {"FIRST_SEED": str(first), "SEEDS": str(count), "TMPDIR": "/dev/shm"}
    return run(program, env={**os.environ, **seeds}, status=status)


@pytest.mark.parametrize("farms", [250, pytest.param(1000, marks=pytest.mark.slow)])
def test_the_farms_keep_the_invariants_and_end_every_job(farms):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = pool.map(lambda first: simulate(BUILD / PROGRAM, first, 125), range(1, farms, 125))
        happened = {name for done in runs for name in re.findall(r"# (.+): \d+", done.stdout)}
    assert happened >= {
        *("worker killed", "connection cut", "late or repeated result", "restart", "failed commit"),
        *("crash after a commit", "resume", "lose", "abandon", "quarantine", "end quarantine"),
        *("help", "end help", "cancel help", "grant", "refuse", "published"),
    }


@pytest.mark.parametrize(
    ("file", "right", "wrong", "rule"),
    [
        (
            "scheduler.c",
            "job && wy_equal(job->record->worker, worker) ?",
            "job ?",
            "counts once",
        ),
        (
            "scheduler.c",
            "result->fault == WY_FAULT_FARM && wy",
            "result->fault && wy",
            "farm's faults",
        ),
        ("scheduler.c", ".last_attempt = last_attempt", ".last_attempt = 0", "store takes"),
        ("scheduler.c", "    lose_unreported(scheduler, name, false);", "", "slots"),
        (
            "job.c",
            "    (again ? wy_job_enqueue : wy_job_remove)(scheduler, job);",
            "",
            "running attempt",
        ),
        (
            "job.c",
            "record->attempt, record->worker);",
            "0, record->worker);",
            "acknowledged|one place",
        ),
        (
            "placement.c",
            "[stage] < worker->capabilities->slots",
            "[stage] <= worker->capabilities->slots",
            "slots",
        ),
        ("claims.c", "claim->holder.attempt != event->attempt &&", "false &&", "two places"),
        ("idle_workers.c", "worker->busy[WY_STAGE_BUILD] ?", "worker->helper ?", "slots"),
        ("state.c", "!worker->drained && ", "", "in service|says why"),
    ],
)
def test_a_broken_scheduler_is_caught(tmp_path, file, right, wrong, rule):
    source = ROOT / "src/server/scheduler" / file
    assert source.read_text().count(right) == 1
    (tmp_path / file).write_text(source.read_text().replace(right, wrong))

    # The broken object comes before the library, so the linker takes it in place of the sound one.
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    compiler = next(
        c["command"] for c in commands if c["file"].endswith(f"src/server/scheduler/{file}")
    )
    flags = shlex.split(compiler.partition(" -MD ")[0])
    broken = ["-w", f"-I{source.parent}", "-o", tmp_path / "broken.o", "-c", tmp_path / file]
    run(*flags, *broken, cwd=BUILD)
    link = shlex.split(run("ninja", "-t", "commands", "-s", PROGRAM, cwd=BUILD).stdout)
    at = link.index("-o")
    run(*link[:at], "-o", tmp_path / "broken", tmp_path / "broken.o", *link[at + 2 :], cwd=BUILD)

    complaint = simulate(tmp_path / "broken", 1, 200, status=1).stderr
    assert re.search(f"broke the rule that .*({rule})", complaint), complaint
