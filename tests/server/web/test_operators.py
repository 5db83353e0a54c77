"""The operators' section: the status of package by torch, paging, and keeping it all private."""

import json
import re

import yaml
from playwright.sync_api import expect
from showcase import BROKEN, FLAGSHIP, SLOW, Describer, configure, submit
from support.browser import choose, watched_page
from support.farm import CELL, serving
from support.programs import NEWER_TORCH, ROOT, TORCH

OPERATORS_PAGES = ["status", "releases", "release", "cell", "jobs", "workers", "demand"]
# All that anyone may read where the operators' section is private.
PUBLIC = re.compile(r"/(which|wheels|packages|choices|key|provenance)\b|/projects/[^/]+/wheels")


def row_of(page, name):
    return page.locator(".farm tbody tr", has=page.get_by_role("link", name=name, exact=True))


def test_the_status_shows_each_package_on_each_torch_and_groups_the_failures(page, lab):
    page.goto(lab.url)
    page.get_by_role("link", name="Operators").click()
    expect(page.locator(".farm thead th")).to_contain_text(["Package", NEWER_TORCH, TORCH])
    expect(page.locator(".farm tbody tr")).to_have_count(30)
    expect(row_of(page, FLAGSHIP).locator("td")).to_have_text(["1 published", "2 published"])
    expect(row_of(page, BROKEN[0]).locator("td")).to_have_text(["1 failing", "1 published"])
    expect(row_of(page, SLOW).locator("td")).to_have_text(["1 building", "1 published"])
    expect(page.locator("#tiles li")).to_contain_text(["32published", "4failing", "1building"])
    page.get_by_label("Only packages with gaps").check()
    expect(page.locator(".farm tbody tr")).to_have_count(5)

    causes = page.locator(".causes > li")
    expect(causes.locator(".cell")).to_have_text(["3", "1"])
    expect(causes.first).to_contain_text("class at::Tensor has no member type")
    causes.first.get_by_text(", ".join(BROKEN)).click()
    causes.first.get_by_role("link", name=BROKEN[1]).click()
    expect(page.locator("h1")).to_contain_text("failed at build")


def test_a_cancelled_cell_shows_as_missing(page, tmp_path):
    with serving(tmp_path / "state") as farm:
        farm.run("cancel", submit(farm, "demo", "1.0", headers=""), status=None)
        page.goto(f"{farm.url}/status")
        expect(row_of(page, "demo").locator("td")).to_have_text(["1 missing"])
        row_of(page, "demo").get_by_role("link").click()
        expect(page.locator("#grid .cell")).to_have_text(["missing"])


def test_the_pages_say_how_many_compile_hours_were_spent_and_saved(page, lab):
    """Each of the worker's 37 builds says that it spent a quarter of an hour and saved 1.5."""
    page.goto(f"{lab.url}/status")
    expect(page.locator("#tiles li")).to_contain_text(["9.3 hspent", "55.5 hsaved"])
    page.goto(f"{lab.url}/release?id=1")
    expect(page.locator(".lead")).to_contain_text("30 min spent compiling, 3 h saved by the cache")
    page.goto(f"{lab.url}/cell?release=1&id={CELL}")
    expect(page.locator("#evidence")).to_contain_text("15 min spent compiling, 1.5 h saved")


def test_releases_come_in_pages_and_by_package(page, lab):
    page.goto(f"{lab.url}/releases")
    rows = page.locator(".releases li")
    expect(rows).to_have_count(30)
    page.get_by_role("link", name="Next").click()
    expect(rows).to_contain_text(["Release 2 ", "Release 1 "])
    expect(page.locator(".pager")).to_contain_text("Page 2 of 2")
    page.goto(f"{lab.url}/releases?project=Tiled_Attn")
    expect(rows.locator("strong")).to_have_text([FLAGSHIP] * 2)
    assert lab.request("/api/v1/overview?offset=-1")[0] == 400


def test_every_waiting_job_is_on_one_page(page, tmp_path):
    axes = {"torch": ["2.12.1", TORCH, NEWER_TORCH], "cuda": ["12.6", "13.0"]}
    axes |= {"python": ["3.10", "3.11", "3.12", "3.13", "3.14"], "os": ["linux", "windows"]}
    with serving(tmp_path / "state") as farm:
        submit(farm, "demo", "1.0", headers="", **axes)
        page.goto(f"{farm.url}/jobs")
        expect(page.locator("#summary")).to_contain_text("60 in the queue")
        links = page.locator("#queue a")
        expect(links).to_have_count(50)
        seen = links.all_inner_texts()
        page.get_by_role("link", name="Next").click()
        expect(links).to_have_count(10)
        assert {*seen, *links.all_inner_texts()} == {f"demo {c['id']}" for c in farm.cells()}


def test_the_operators_section_can_be_private_while_the_wheels_stay_public(browser, tmp_path):
    configure(tmp_path / "state", private_operations=True)
    with serving(tmp_path / "state") as farm, Describer(farm.workers):
        submit(farm, "demo", "1.0", "--wait", headers="")
        reader, worker = farm.new_token("ann", "reader"), farm.new_token("box")
        (file,) = json.loads(farm.request("/api/v1/packages/demo")[2])["files"]

        values = {"project": "demo", "release": 1, "attempt": 1, "cell": CELL}
        values |= {"sha256": file["sha256"], "profile": f"{TORCH}+cu130-linux"}
        spec = yaml.safe_load((ROOT / "schema/openapi.yaml").read_text())["paths"]
        reads = [path.format(**values) for path in spec if "get" in spec[path]]
        public = [f"/api/v1{path}" for path in reads if PUBLIC.match(path)]
        private = [f"/api/v1{path}" for path in reads if not PUBLIC.match(path)]
        pages = ["/metrics", "/held/1/", *(f"/{name}" for name in OPERATORS_PAGES)]
        for path in [*public, "/healthz", "/whl/", f"/{file['url']}"]:
            assert farm.request(path)[0] == 200, path
        for path in private + pages:
            for wrong in ({}, {"Authorization": f"Bearer {worker}"}):
                assert farm.request(path, **wrong)[0] == 401, path
        for path in [*pages, "/api/v1/status"]:
            assert farm.request(path, Authorization=f"Bearer {reader}")[0] == 200, path

        # No page for users may ask for something that would make the browser want a password.
        with watched_page(browser) as page:
            statuses = set()
            page.on("response", lambda response: statuses.add(response.status))
            page.goto(farm.url)
            choose(page, torch=TORCH, python="3.12")
            page.locator("#answer .file a").click()
            expect(page.locator("#builds .tested")).to_be_visible()
            page.locator(".crumbs a").click()
            expect(page.locator("#grid a")).to_have_count(1)
            assert 401 not in statuses
        with watched_page(
            browser, http_credentials={"username": "ann", "password": reader}
        ) as page:
            page.goto(f"{farm.url}/status")
            expect(row_of(page, "demo")).to_contain_text("1 published")
