"""Every page by keyboard, on a phone's width, in light and dark, and without colour."""

from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect
from support.browser import PHONE, watched_page
from support.programs import ROOT, TORCH

SURVEY = (ROOT / "tests/server/web/survey.js").read_text()

# Each page, and what it shows last.
PAGES = {
    "home": ("{lab.url}/", "body:has(#packages a) #answer p"),
    "static home": ("{lab.site}", "#answer p"),
    "package": ("{lab.url}/project?name=tiled-attn", "#wheels .superseded"),
    "status": ("{lab.url}/status", "#causes li"),
    "project's status": ("{lab.url}/status?project=box-ops", "#causes li"),
    "demand": ("{lab.url}/demand", ".wanted li"),
    "jobs": ("jobs", "#queue li"),
    "releases": ("releases", ".releases li"),
    "release": ("release?id={published[release]}", "#grid a"),
    "failed release": ("release?id={failed[release]}", "#causes li"),
    "cell": ("cell?release={published[release]}&id={published[id]}", "#log .block"),
    "failed cell": ("cell?release={failed[release]}&id={failed[id]}", "mark[aria-current]"),
    "wheel": ("wheel?sha256={published[sha256]}", "#builds .tested"),
    "workers": ("workers", "#queue li"),
    "hit": (f"find?project=specimen&torch={TORCH}&python=3.12", ".verdict"),
    "miss": ("find?project=specimen&torch=2.5.1&python=3.12", ".verdict"),
    "picker": (f"{{site}}/index.html?torch={TORCH}&python=3.12&gpu=T4", ".verdict"),
}


@pytest.fixture(params=PAGES)
def visit(request, farm, published, failed, site, lab):
    def go(page):
        address, last = PAGES[request.param]
        address = address.format(published=published, failed=failed, site=site.as_uri(), lab=lab)
        page.goto(urljoin(farm.url, address))
        expect(page.locator(last).first).to_be_attached()
        return page.evaluate_handle(SURVEY)

    return go


def test_it_is_legible_on_a_phone_in_light_and_dark(browser, visit):
    with watched_page(browser, viewport=PHONE) as page:
        survey = visit(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert survey.evaluate("survey => survey.statesWithoutSign()") == []
        assert survey.evaluate("survey => survey.fieldsOutOfCard()") == []
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert survey.evaluate("survey => survey.isDark()") == (scheme == "dark")
            assert survey.evaluate("survey => survey.faintTexts()") == []


def test_the_tab_key_reaches_every_control_and_shows_it(page, visit):
    survey = visit(page)
    assert survey.evaluate("survey => survey.unnamedControls()") == []
    count = survey.evaluate("survey => survey.controls().length")
    for place in range(count):
        page.keyboard.press("Tab")
        assert survey.evaluate("survey => survey.focus()") == {"place": place, "outlined": True}
