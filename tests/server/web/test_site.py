"""The owner's name, the front page and a package's page: on the coordinator and static alike."""

import base64
import json
import urllib.request

import pytest
from playwright.sync_api import expect
from showcase import FLAGSHIP, LOGO, PACKAGES, SITE, Describer, configure, submit
from support.browser import MARKUP, choose
from support.farm import serving, wait_for
from support.programs import NEWER_TORCH, TORCH, wheelyard

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)


@pytest.fixture(params=["live", "static"])
def front(request, lab):
    return lab.url if request.param == "live" else lab.site


def fact(page, name):
    return page.locator(f".about dt:text-is('{name}') + dd")


def logo_width(page):
    return page.locator("header img").evaluate("i => i.decode().then(() => i.naturalWidth)")


def test_the_front_page_bears_the_owners_name(page, front):
    page.goto(front)
    expect(page).to_have_title(SITE["title"])
    expect(page.locator("h1:visible")).to_have_text(SITE["title"])
    assert logo_width(page) > 0
    expect(page.locator(".notice")).to_have_text(SITE["notice"])
    expect(page.locator(".notice a")).to_have_attribute("href", "https://northlight.example/news")
    expect(page.locator(".contact a")).to_have_attribute("href", f"mailto:{SITE['contact']}")


def test_the_front_page_searches_the_packages_and_finds_a_wheel(page, front):
    page.goto(front)
    names = page.locator("#packages strong")
    page.get_by_role("button", name="Show all 30 packages").click()
    expect(names).to_have_text(sorted(PACKAGES))
    search = page.get_by_role("searchbox", name="Search the packages")
    search.fill("Tiled_Attn")
    expect(names).to_have_text([FLAGSHIP])
    search.fill("sort")  # a name comes before a summary
    expect(names).to_have_text(["soft-sort", "top-p-sample"])
    search.fill("no such thing")
    expect(page.locator("#found")).to_have_text("0 of 30 packages")

    choose(page, project=FLAGSHIP, torch=TORCH, python="3.12")
    expect(page.locator("#answer .file a")).to_contain_text("tiled_attn-2.8.3+")


def test_a_package_has_its_coverage_and_marks_what_is_superseded(page, front):
    page.goto(front)
    page.locator("#search").fill(FLAGSHIP)
    page.keyboard.press("Enter")
    expect(page.locator("#heading h1")).to_have_text(f"{FLAGSHIP} 2.8.3")
    expect(page.locator("#heading .lead")).to_have_text(PACKAGES[FLAGSHIP])
    upstream = f"https://code.example/tiled/{FLAGSHIP}"
    expect(fact(page, "Upstream").locator("a")).to_have_attribute("href", upstream)
    expect(fact(page, "Licence")).to_have_text("BSD-3-Clause")

    expect(page.locator("#grid tbody .torch")).to_have_text([NEWER_TORCH, TORCH])
    expect(page.locator("#grid a")).to_have_text(["2.8.3", "2.7.4", "2.8.3"])
    expect(page.locator("#grid a.older")).to_have_count(1)
    # The old version is still the only one for Python 3.11.
    old = page.locator("#wheels li", has=page.locator(".superseded"))
    expect(old.locator("a")).to_contain_text([f"2.7.4+cu130.torch{TORCH}-cp312"])
    expect(old).to_contain_text(f"Installers take tiled_attn-2.8.3+cu130.torch{TORCH}-cp312")
    page.locator("#version").select_option("2.7.4")
    expect(page.locator("#grid a.superseded")).to_have_count(1)

    with urllib.request.urlopen(page.locator("#grid a").first.evaluate("a => a.href")) as reply:
        assert reply.read(2) == (b"<!" if front.startswith("http") else b"PK")
    page.locator("#heading").get_by_role("link", name="Find my wheel").click()
    expect(page.locator("#stack [name=project]")).to_have_value(FLAGSHIP)
    expect(page.locator("#stack")).to_be_in_viewport()


def package(farm, name):
    return json.loads(farm.request(f"/api/v1/packages/{name}")[2])


def test_a_rebuild_supersedes_and_a_prerelease_or_a_yanked_wheel_does_not(tmp_path):
    with serving(tmp_path / "state") as farm, Describer(farm.workers):
        for version, *flags in (["1.0"], ["1.0", "--rebuild"], ["1.1"], ["2.0rc1"]):
            submit(farm, "demo", version, "--wait", *flags, headers="")
        candidate, newer, rebuilt, first = (f["wheel"] for f in package(farm, "demo")["files"])

        def successors():
            return {f["wheel"]: f["superseded_by"] for f in package(farm, "demo")["files"]}

        assert successors() == {candidate: None, newer: None, rebuilt: newer, first: newer}
        farm.run("yank", newer)
        assert successors() == {candidate: None, newer: None, rebuilt: None, first: rebuilt}
        assert (
            farm.run("which", "demo", "--torch", TORCH, "--python", "3.12")["match"]["wheel"]
            == rebuilt
        )


def test_each_way_of_naming_a_licence_and_a_home_is_read(tmp_path):
    whole = "License: Copyright (c) Somebody\n        \n        Permission is granted\n"
    cases = {
        "Summary: UNKNOWN\nHome-page: UNKNOWN\nLicense: UNKNOWN\n": (None, None),
        "License: MIT\r\nHome-page: https://a.example/x\r\n": ("MIT", "https://a.example/x"),
        f"{whole}Classifier: License :: OSI Approved :: BSD License\n": ("BSD License", None),
        "License: MIT License\n        \n        Copyright\n": ("MIT License", None),
        "License-Expression: MIT OR ISC\nProject-URL: Homepage, https://me:pw@a.example/?key=1\n": (
            "MIT OR ISC",
            "https://a.example/",
        ),
        "Home-page: javascript:alert(1)\n\nLicense: only in the README\n": (None, None),
    }
    with serving(tmp_path / "state") as farm, Describer(farm.workers):
        for place, (headers, expected) in enumerate(cases.items()):
            submit(farm, f"p{place}", "1.0", "--wait", headers=headers)
            card = package(farm, f"p{place}")
            assert (card["summary"], card["license"], card["upstream"]) == (None, *expected)


@pytest.mark.parametrize("kind", ["live", "static"])
def test_markup_in_the_settings_and_in_a_wheel_stays_text(page, tmp_path, kind):
    text = MARKUP + "{{table}}\"'"
    configure(tmp_path / "state", title=text, notice=f"https://a.example/'{text}", contact=text)
    with serving(tmp_path / "state") as farm, Describer(farm.workers):
        headers = (
            f"Summary: {text}\nLicense-Expression: {text}\nHome-page: https://a.example/{text}\n"
        )
        submit(farm, "demo", "1.0", "--wait", headers=headers)
        farm.run("export", tmp_path / "site")
        page.goto(farm.url if kind == "live" else (tmp_path / "site/index.html").as_uri())
        expect(page).to_have_title(text)
        for place in (".brand", ".hero h1", ".notice", ".contact", "#packages .summary"):
            expect(page.locator(place)).to_contain_text(text)
        page.locator("#packages a").click()
        expect(fact(page, "Licence")).to_have_text(text)
        expect(fact(page, "Upstream")).to_contain_text(text)
        assert page.locator("img").count() == 1


def test_a_target_has_the_farms_name_or_its_own_and_only_its_packages(page, tmp_path):
    state = tmp_path / "state"
    state.mkdir()
    (state / "logo.png").write_bytes(PNG)
    targets = [
        {"name": "all", "folder": "../all"},
        {"name": "some", "folder": "../some", "projects": ["one"], "site": {"title": "Mirror"}},
    ]
    site = {"title": "Ünï wheels", "logo": "logo.png"}
    (state / "coordinator.yaml").write_text(json.dumps({"site": site, "targets": targets}))
    with serving(state) as farm, Describer(farm.workers):
        for name in ("one", "two"):
            submit(farm, name, "1.0", "--wait", headers="")
        wait_for(
            lambda: (
                {t["state"] for t in farm.run("targets", status=None)["targets"]} == {"current"}
            ),
            "the targets",
        )
        _, headers, logo = farm.request("/assets/logo")
    assert (headers["Content-Type"], logo) == ("image/png", PNG)

    page.goto((tmp_path / "all/index.html").as_uri())
    expect(page).to_have_title(site["title"])
    assert logo_width(page) == 1
    expect(page.locator("#packages strong")).to_have_text(["one", "two"])
    page.goto((tmp_path / "some/index.html").as_uri())
    expect(page).to_have_title("Mirror")
    expect(page.locator("#packages strong")).to_have_text(["one"])
    expect(page.locator(".notice")).to_be_hidden()


@pytest.mark.parametrize(
    ("site", "words"),
    [
        ("{logo: absent.png}", "absent.png"),
        ("{logo: coordinator.yaml}", "is not an SVG, PNG, JPEG, GIF or WebP image"),
        ("{logo: large.svg}", "limit"),
        ("{logo: 'https://a.example/logo.png'}", "save the logo as a file"),
        (f"{{title: {'x' * 81}}}", "the limit of 80 characters"),
        ("{titel: x}", 'did you mean "title"'),
    ],
)
def test_a_bad_setting_is_refused_with_its_place(tmp_path, site, words):
    (tmp_path / "large.svg").write_text(LOGO + " " * 256 * 1024)
    (tmp_path / "coordinator.yaml").write_text(f"site: {site}")
    said = wheelyard("export", tmp_path / "site", "--state", tmp_path, status=2).stderr
    assert "coordinator.yaml:1:" in said and words in said
