"""Workers and the queue, publish targets, a held release with variants, and a private farm."""

import json

from playwright.sync_api import expect
from support.browser import choose, watched_page
from support.farm import CELL, serving, write_matrix
from support.peer import Peer
from support.programs import TORCH, wheelyard, wheelyard_json


def test_the_workers_page_shows_who_is_there_and_why_a_job_waits(page, farm, published):
    page.goto(f"{farm.url}/workers")
    (worker,) = [w for w in farm.ask("workers")["workers"] if w["name"] == "box"]
    row = page.locator(".workers > li", has_text="box")
    expect(row.locator(".badge")).to_have_text("idle")
    expect(row).to_contain_text(f"{worker['offer']['cores']} core")
    expect(page.locator("#queue")).to_contain_text("1 job: no worker runs windows")
    page.locator("#queue a").click()
    expect(page.locator("h1")).to_contain_text("Windows")


def test_a_held_release_with_variants_reaches_its_target_once_it_is_promoted(page, tmp_path):
    state, site = tmp_path / "state", tmp_path / "site"
    state.mkdir()
    (state / "coordinator.yaml").write_text(f"targets: [{{name: site, folder: {site}}}]")
    matrix = write_matrix(tmp_path, axes={"axes": {"dim": ["64", "128"]}})

    with serving(state) as coordinator, Peer(coordinator.workers):
        wheelyard("submit", matrix, "--hold", "--state", state)
        page.goto(f"{coordinator.url}/release")
        expect(page.locator("#grid a.held")).to_have_count(2, timeout=600_000)
        expect(page.locator("#grid tbody .cuda")).to_have_text(["13.0 dim64", "13.0 dim128"])
        expect(page.locator("#heading .callout")).to_contain_text("wheelyard promote 1")

        wheelyard("promote", "--state", state)
        expect(page.locator("#grid a.published")).to_have_count(2)
        expect(page.locator("#causes")).to_contain_text("folder · 2 of 2 wheels")
        expect(page.locator("#causes .badge")).to_have_text("current")
        page.locator(f'#grid [data-cell="{CELL}-dim128"]').click()
        expect(page.locator("h1")).to_contain_text("Linux · dim128")

        for finder in (f"{coordinator.url}/find", (site / "index.html").as_uri()):
            with watched_page(page.context.browser) as other:
                other.goto(finder)
                for variant in ("dim64", "dim128"):
                    choose(other, torch=TORCH, python="3.12", variant=variant)
                    expect(other.locator("#answer .file a")).to_contain_text(f".{variant}-")


def test_a_private_farm_asks_the_browser_for_a_token(browser, tmp_path):
    (tmp_path / "coordinator.yaml").write_text("private: true")
    with serving(tmp_path) as coordinator:
        reader = wheelyard_json("token", "create", "ann", "--role", "reader", "--state", tmp_path)
        assert coordinator.request("/")[0] == 401
        credentials = {"username": "ann", "password": reader["token"]}
        with watched_page(browser, http_credentials=credentials) as page:
            page.goto(f"{coordinator.url}/releases")
            expect(page.locator("#releases")).to_contain_text("There is no release yet")


def test_a_channel_page_that_is_kept_in_memory_shows_a_yank_at_once(farm, published):
    def yanked(accept="application/vnd.pypi.simple.v1+json"):
        page = farm.coordinator.request(f"/whl/{published['channel']}/specimen/", Accept=accept)[2]
        if accept == "text/html":
            return b"data-yanked" in page
        return any(file["yanked"] for file in json.loads(page)["files"])

    assert [yanked(), yanked(), yanked("text/html")] == [False] * 3
    farm.ask("yank", published["wheel"])
    assert [yanked(), yanked("text/html")] == [True] * 2
    farm.ask("yank", published["wheel"], "--undo")
    assert not yanked()
