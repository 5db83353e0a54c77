"""The home page, a release's grid and a cell."""

import re

import pytest
from playwright.sync_api import expect
from support.browser import MARKUP, PHONE
from support.farm import CELL, serving, write_matrix
from support.programs import TORCH, wheelyard, wheelyard_json


def cell_of(page, name):
    return page.locator(f'#grid [data-cell="{name}"]')


def open_cell(page, farm, cell):
    page.goto(f"{farm.url}/cell?release={cell['release']}&id={cell['id']}")


def test_the_releases_lead_to_a_grid_with_each_state_and_its_cause(page, farm, published):
    page.goto(f"{farm.url}/releases")
    row = page.locator(".releases li", has_text=f"Release {published['release']} ")
    expect(row.locator(".badge")).to_have_text(["1 published", "1 queued", "2 skipped"])
    row.get_by_role("link").click()

    expect(page.locator("#grid a")).to_have_count(4)
    for cell in farm.ask("status", published["release"])["cells"]:
        expect(cell_of(page, cell["id"])).to_have_accessible_name(re.compile(cell["state"]))
        if cell["reason"]:
            expect(page.locator("#causes")).to_contain_text(cell["reason"])
    expect(page.get_by_role("status")).to_contain_text("1 of 2 done")


def test_the_grid_and_the_log_follow_a_build_with_no_reload(page, farm, tmp_path):
    gate = tmp_path / "gate"
    release = farm.submit("live", build={"env": {"GATE": str(gate), "FAULT": "SYMBOL"}})
    page.goto(f"{farm.url}/release?id={release}")
    cell = cell_of(page, CELL)
    expect(cell).to_have_accessible_name(re.compile("running build"), timeout=600_000)
    cell.focus()

    reader = page.context.new_page()
    open_cell(reader, farm, {"release": release, "id": CELL})
    expect(reader.locator("#log")).to_contain_text("waiting at the gate", timeout=600_000)
    reader.get_by_role("button", name="build").click()
    expect(reader.locator("#log")).not_to_contain_text("kernel.cu")
    workers = page.context.new_page()
    workers.goto(f"{farm.url}/workers")
    expect(workers.locator(".workers > li", has_text="box")).to_contain_text(f"specimen {CELL}")
    gate.touch()
    expect(reader.locator("#log")).to_contain_text("kernel.cu", timeout=600_000)

    expect(cell).to_have_accessible_name(re.compile("failed at audit, cause A"), timeout=600_000)
    expect(cell).to_be_focused()
    expect(page.locator("#causes")).to_contain_text("c10::never_defined()")
    expect(page.get_by_role("status")).to_have_text("Finished")


def test_a_failed_cell_opens_at_its_first_error_which_stays_text(page, farm, failed):
    page.goto(f"{farm.url}/release?id={failed['release']}")
    expect(page.locator("#causes")).to_contain_text(MARKUP)
    cell_of(page, CELL).click()

    first = page.locator("#log mark").first
    expect(first).to_contain_text(f"error: #error {MARKUP}")
    expect(first).to_be_in_viewport()
    expect(page.locator("#log")).to_contain_text("other noise, 29999")
    expect(page.locator("#heading .callout")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0

    page.get_by_role("button", name="Next error").click()
    expect(page.locator("#log-status")).to_contain_text("error 2 of")
    expect(page.locator("#log mark").nth(1)).to_be_in_viewport()


def test_a_published_cell_shows_its_stages_manifest_and_evidence(page, farm, published):
    open_cell(page, farm, published)
    stages = page.locator("#stages button")
    expect(stages.locator("strong")).to_have_text(["snapshot", "build", "stamp", "audit", "smoke"])
    expect(stages.nth(1)).to_contain_text(re.compile(r"\d s.*passed on box"))
    expect(page.locator("#log")).to_contain_text("import specimen")
    stages.nth(1).click()
    expect(page.locator("#log")).to_contain_text("kernel.cu")

    for text in ["8.0, 9.0, 9.0+PTX", f"torch=={TORCH}", "no GPU has run it", "Peak memory"]:
        expect(page.locator("#evidence")).to_contain_text(text)
    page.get_by_role("link", name=published["wheel"]).click()
    expect(page.locator("#heading")).to_contain_text(published["sha256"])


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("release?id=999", "there is no release 999"),
        ("cell?release=999&id=<i>", "release 999 has no cell <i>"),
        ("project?name=absent", "this farm has no wheel of absent"),
        (f"wheel?sha256={'0' * 64}", "no wheel with this sha256"),
    ],
)
def test_what_does_not_exist_says_so(page, farm, address, words):
    page.goto(f"{farm.url}/{address}")
    expect(page.get_by_role("alert")).to_contain_text(words)


def test_a_new_farm_says_what_to_do_and_a_stopped_one_says_so(page, tmp_path):
    with serving(tmp_path / "state") as coordinator:
        page.goto(f"{coordinator.url}/find")
        expect(page.locator("#answer")).to_have_text("No wheel has been published yet.")
        page.goto(f"{coordinator.url}/releases")
        expect(page.locator("#releases")).to_contain_text("wheelyard submit")
    expect(page.get_by_role("alert")).to_have_text("The coordinator does not answer")


def test_800_cells_are_legible_and_the_arrow_keys_cross_them(page, tmp_path):
    axes = {
        "torch": [f"2.{minor}" for minor in range(7, 17)],
        "cuda": ["cpu", "12.6", "12.8", "13.0"],
        "python": ["3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t"],
        "os": ["linux", "linux-aarch64", "windows"],
    }
    with serving(tmp_path / "state") as coordinator:
        state = ["--state", coordinator.state]
        cells = wheelyard_json("submit", write_matrix(tmp_path, axes=axes), *state)["cells"]
        page.goto(f"{coordinator.url}/release")
        expect(page.locator("#grid a")).to_have_count(len(cells))
        assert len(cells) == 840

        sizes = page.locator("#grid a").evaluate_all(
            "links => links.map(link => link.getBoundingClientRect())"
        )
        assert min(size["width"] for size in sizes) >= 24
        assert min(size["height"] for size in sizes) >= 18
        assert page.locator("#grid").evaluate("grid => grid.scrollWidth <= grid.clientWidth")
        assert max(size["bottom"] for size in sizes) < 1.5 * page.viewport_size["height"]

        expect(page.locator('#grid [tabindex="0"]')).to_have_count(1)
        cell_of(page, "torch2.16.0-cu126-py3.10-linux").focus()
        for key in ["End", *["ArrowLeft"] * 4, *["ArrowDown"] * 12, "ArrowDown"]:
            page.keyboard.press(key)
        reached = "torch2.13.0-cu128-py3.12-windows"
        expect(cell_of(page, reached)).to_be_focused()
        expect(page.locator("#inspector")).to_contain_text("has no CUDA 12.8 build")

        wheelyard("cancel", *state)
        expect(page.locator("#grid a.queued")).to_have_count(0)
        expect(cell_of(page, reached)).to_be_focused()

        page.set_viewport_size(PHONE)
        cell_of(page, reached).scroll_into_view_if_needed()
        expect(page.get_by_role("rowheader", name="2.13.0")).to_be_in_viewport()
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_contain_text("CUDA 12.8 · Python 3.12 · Windows")


def test_one_fault_in_several_cells_is_one_cause(page, farm):
    reasons = [
        "the build failed: /cache/work/1/10-2385/work/source/a.cu:16:5: error: no",
        r"the build failed: C:\cache\work\2\11-77aa\work\source\a.cu:16:5: error: no",
        "the build failed: /cache/work/1/12-0001/work/source/a.cu:17:5: error: no",
        "_C.cpython-311-x86_64.so has a symbol that torch 2.13.0+cu130 does not export: f()",
        "_C.cpython-314t-x86_64.so has a symbol that torch 2.14.1+cpu does not export: f()",
    ]
    cell = {"state": "failed", "stage": "build", "cuda": "13.0"}
    page.goto(farm.url)
    causes = page.evaluate(
        "async cells => (await import('./assets/causes.js')).findCauses(cells)",
        [{**cell, "reason": reason} for reason in reasons],
    )
    assert [(cause["letter"], len(cause["cells"]), cause["text"]) for cause in causes] == [
        ("A", 2, "a.cu:16:5: error: no"),
        ("B", 2, "_C.cpython-*-x86_64.so has a symbol that torch * does not export: f()"),
        ("C", 1, "a.cu:17:5: error: no"),
    ]
