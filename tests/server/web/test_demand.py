"""Counting the stacks for which `which` found nothing, and showing the most wanted."""

import contextlib
import json
import sqlite3

import pytest
from playwright.sync_api import expect
from showcase import BROKEN, FLAGSHIP, Describer, submit, which
from support.browser import choose
from support.farm import StateFolder, serving, wait_for
from support.programs import NEWER_TORCH, TORCH, wheelyard, wheelyard_json

MOST_STACKS = 1000


@pytest.fixture
def farm(tmp_path):
    with serving(tmp_path / "state") as farm:
        yield farm


def counts(farm, *options):
    return {m["project"]: m["count"] for m in farm.run("demand", *options)["wanted"]}


def test_the_page_and_the_command_show_the_most_wanted_with_a_line_for_each(page, lab):
    wanted = wheelyard_json("demand", "--server", lab.url)["wanted"]
    assert [(miss["project"], miss["count"], miss["gpu"]) for miss in wanted] == [
        (FLAGSHIP, 41, None),
        (BROKEN[0], 17, None),
        ("lattice-gas", 9, None),
        ("paged-kv", 4, "7.5"),
    ]
    lines = [miss["line"] for miss in wanted]
    assert lines == [
        "{torch: 2.15.0, cuda: 13.2, python: 3.12, os: linux}",
        f"wheelyard retry 3 torch{NEWER_TORCH}-cu130-py3.12-linux",
        f"{{torch: {TORCH}, cuda: 13.0, python: 3.12, os: linux}}",
        "7.5",
    ]
    assert "`build.gpu_archs`" in wanted[3]["advice"] and "no GPU code" in wanted[3]["notes"][0]
    said = lab.run_plain("demand", "--top", "2").stdout
    assert lines[0] in said and lines[1] in said and lines[2] not in said

    page.goto(f"{lab.url}/demand")
    expect(page.locator(".tally")).to_have_text(["41", "17", "9", "4"])
    expect(page.locator(".command code")).to_have_text(lines)


def test_the_line_builds_the_wheel_and_the_stack_then_leaves_the_list(farm):
    with Describer(farm.workers):
        submit(farm, "demo", "1.0", "--wait", headers="")
        stack = ["--torch", NEWER_TORCH, "--python", "3.13", "--server", farm.url]
        for gpu in ("A100", "RTX 3090"):  # one wheel would serve both
            wheelyard("which", "Demo", *stack, "--gpu", gpu, status=1)
        assert which(farm, "demo")["match"]
        (miss,) = farm.run("demand")["wanted"]
        assert miss["count"] == 2

        matrix = farm.state.parent / "matrix.yaml"
        text = matrix.read_text().replace('"matrix": {', f'"matrix": {{include: [{miss["line"]}],')
        matrix.write_text(text)
        farm.run("submit", matrix, "--wait")
        assert counts(farm) == {}
        wheelyard("which", "demo", *stack)


def test_a_visitor_who_fills_in_the_form_counts_once(page, farm):
    with Describer(farm.workers):
        submit(farm, "demo", "1.0", "--wait", headers="")
    page.goto(f"{farm.url}/find")
    page.locator("#paste").fill(f"PyTorch version: {NEWER_TORCH}+cu130\nPython version: 3.12.3")
    expect(page.locator("#answer h2")).to_contain_text("No wheel of demo")
    for change in ({"gpu": "H100"}, {"driver": "580"}):
        with page.expect_response("**/which/demo*"):
            choose(page, **change)
    assert counts(farm) == {"demo": 1}


def test_nothing_that_was_pasted_is_kept_and_the_counts_outlast_a_restart(tmp_path):
    state, secret = tmp_path / "state", "hunter2secret"
    with serving(state) as farm:
        text = (
            f"PyTorch version: {TORCH}+cu130\nPython version: 3.12.3\nGPU 0: {secret}\n/{secret}/"
        )
        stack = {"torch": TORCH, "cuda": "13.0", "python": "3.12", "os": "linux"}
        bodies = [
            {"text": text, "variant": secret, "version": f"==1+{secret}"},
            {"stack": stack | {"gpus": [{"name": secret, "capability": secret}], "driver": secret}},
            *({"stack": stack | {part: stack[part] + secret}} for part in stack),
        ]
        for body in bodies:
            assert farm.request("/api/v1/which/demo", body, User_Agent=secret)[0] == 200
        for vague in ("demo", f"demo?torch={TORCH}", f"{'x' * 65}?torch={TORCH}&python=3.12"):
            assert farm.request(f"/api/v1/which/{vague}")[0] == 200
        live = farm.run("demand")
    assert live["wanted"][0]["count"] >= 2 and set(counts(StateFolder(state))) == {"demo"}
    assert live["wanted"][0]["asked_at"] % 3_600_000 == 0
    with contextlib.closing(sqlite3.connect(state / "wheelyard.db")) as database:
        kept = json.dumps(database.execute("SELECT * FROM misses").fetchall())
    assert secret not in kept and "127.0.0.1" not in kept
    with serving(state) as farm:
        assert farm.run("demand") == live


def test_a_flood_of_one_offs_is_bounded_and_removes_no_common_stack(farm):
    which(farm, "common", 3)
    for number in range(MOST_STACKS + 50):
        which(farm, f"junk{number}")
    for number in range(2):
        which(farm, "newcomer")
        which(farm, f"more-junk{number}")
    found = counts(farm, "--top", "5000")
    assert len(found) == MOST_STACKS
    assert list(found.items())[:2] == [("common", 3), ("newcomer", 2)]


def test_counts_are_saved_while_it_runs_and_forgotten_when_old(tmp_path):
    state = tmp_path / "state"
    with serving(state) as farm:
        which(farm, "demo")
        uri = f"file:{state / 'wheelyard.db'}?mode=ro"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as database:
            wait_for(lambda: database.execute("SELECT * FROM misses").fetchall(), "the save")
    with contextlib.closing(sqlite3.connect(state / "wheelyard.db")) as database, database:
        database.execute("UPDATE misses SET asked_at = asked_at - 91 * 86400000")
    assert counts(StateFolder(state)) == {}
