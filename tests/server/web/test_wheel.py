"""A wheel's page, and a package's list of them."""

from playwright.sync_api import expect
from support.browser import MARKUP
from support.programs import TORCH, wheelyard_json


def open_wheel(page, farm, wheel):
    page.goto(f"{farm.url}/wheel?sha256={wheel['sha256']}")
    expect(page.locator("#builds > details").first).to_be_visible()
    expect(page.locator("#builds .queued")).to_have_count(0)


def build_row(page, torch):
    return page.locator("#builds > details", has=page.get_by_text(torch, exact=True))


def test_each_build_of_the_atlas_has_the_verdict_of_check(page, farm, torchvision):
    open_wheel(page, farm, torchvision)
    atlas = [p for p in wheelyard_json("torch", "list")["profiles"] if p["os"] == "linux"]
    verdicts = {}
    for profile in atlas:
        stack = ["--torch", profile["torch"], "--cuda", profile["cuda"], "--os", "linux"]
        verdict = wheelyard_json("check", torchvision["path"], *stack, status=None)
        verdicts[profile["torch"]] = verdict
        expect(build_row(page, profile["torch"]).locator(".badge")).to_have_text(verdict["verdict"])
    assert {verdict["verdict"] for verdict in verdicts.values()} == {"links", "incompatible"}

    old = build_row(page, "2.5.1")
    old.locator("summary").first.click()
    expect(old).to_contain_text(verdicts["2.5.1"]["reasons"][0].replace("`", ""), ignore_case=True)


def test_a_wheel_shows_the_driver_that_each_gpu_needs(page, farm, published):
    open_wheel(page, farm, published)
    expect(build_row(page, TORCH).locator(".badge")).to_have_text("tested")
    expected = {
        "7.5": "no code",
        "8.6": "driver ≥ 580",
        "12.0": "driver ≥ 580.65.06",  # through PTX alone, which that driver can compile
    }
    for capability, text in expected.items():
        row = page.locator("#gpus tr", has=page.get_by_text(capability, exact=True))
        expect(row.locator(".badge")).to_have_text(text)

    with page.expect_download() as download:
        page.get_by_role("link", name="download").click()
    assert download.value.suggested_filename == published["wheel"]


def test_markup_in_a_name_a_symbol_or_a_yank_stays_text(page, farm, marked):
    open_wheel(page, farm, marked)
    expect(page.locator("#heading .callout")).to_have_text(f"Yanked. {MARKUP}")
    expect(page.locator("#evidence dt:text-is('Requires') + dd")).to_have_text(MARKUP)
    page.get_by_text("marked/<b>.so", exact=True).click()
    page.get_by_text("1 import", exact=True).click()
    expect(page.locator("#evidence pre")).to_have_text(MARKUP)
    assert page.locator("main img, main b").count() == 0

    page.goto(f"{farm.url}/project?name=marked")
    expect(page.locator("#wheels li")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0


def test_the_policy_stops_a_script_from_parsing_markup(browser, farm):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(farm.url)
        parse = "() => { try { document.body.innerHTML = '<i>' } catch (e) { return e.name } }"
        assert page.evaluate(parse) == "TypeError"


def test_a_package_lists_its_wheels(page, farm, published, fallback):
    page.goto(farm.url)
    page.locator("#packages").get_by_role("link", name="specimen").click()
    links = page.locator("#wheels a")
    expect(links).to_have_text([published["wheel"], fallback["wheel"]])
    page.get_by_role("searchbox").fill("CP312")
    expect(links).to_have_text([published["wheel"]])
