"""The picker of an exported folder, which has no coordinator behind it."""

import functools
import http.server
import itertools
import json
import threading
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from support.browser import MARKUP, choose
from support.programs import TORCH

PARTS = ["torch", "cuda", "python", "os", "gpu", "driver", "glibc"]
TARGETS = [
    (TORCH, "13.0", "3.12", "linux"),
    (TORCH, "12.6", "3.12", "linux"),
    (TORCH, "cpu", "3.12", "linux"),
    (TORCH, "13.0", "3.14t", "linux"),
    (TORCH, "13.0", "3.12", "windows"),
    ("2.14.1", "13.0", "3.12", "linux"),
    ("2.10.0", "12.8", "3.12", "linux"),
]
# A GPU, a driver and a glibc, on both sides of each floor of the two wheels.
MACHINES = [
    (None, None, None),
    (None, "579.99", None),
    (None, "580", "2.17"),
    (None, None, "2.16"),
    ("T4", None, "2.28"),
    ("T4", None, "2.27"),
    ("T4", "525.105.17", None),
    ("V100", None, None),
    ("RTX 4090", "580.1", "2.35"),
    ("12.0", "580.65.5", None),
    ("12.0", "580.65.06", None),
    ("Thor", None, None),
]


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def served(site):
    """The site's URL, below a prefix as on GitHub Pages."""
    handler = functools.partial(QuietHandler, directory=site.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}"
        server.shutdown()


def shown(page):
    verdict, *lines = page.locator("#answer :is(h2 .badge, .installers code)").all_inner_texts()
    return None if verdict == "no wheel" else [verdict, *lines]


def test_it_agrees_with_which(page, farm, served, published, fallback):
    page.goto(f"{served}/")
    page.context.set_offline(True)
    outcomes, last = set(), {}
    for target, machine in itertools.product(TARGETS, MACHINES):
        stack = dict(zip(PARTS, target + machine, strict=True))
        choose(page, **{part: value for part, value in stack.items() if value != last.get(part)})
        last = stack
        query = urlencode({part: value for part, value in stack.items() if value})
        match = json.loads(farm.coordinator.request(f"/api/v1/which/specimen?{query}")[2])["match"]
        keys = ["verdict", "install", "install_uv"]
        assert shown(page) == (match and [match[k].replace(farm.url, served) for k in keys]), stack
        outcomes.add(match and (match["wheel"], match["verdict"]))

    assert outcomes >= {None, (published["wheel"], "tested")}
    assert outcomes >= {(fallback["wheel"], verdict) for verdict in ("tested", "links")}


def test_a_miss_leads_to_a_stack_that_has_a_wheel(page, served):
    page.goto(f"{served}/?torch=2.10.0&python=3.12&gpu=H100")
    page.get_by_role("link", name=f"torch {TORCH} · CUDA 13.0 · Python 3.12").click()
    expect(page.locator("#answer h2")).to_contain_text("tested")


def test_markup_in_its_table_stays_text(page, served):
    page.goto(f"{served}/?torch={TORCH}&python=3.12&gpu=T4")
    expect(page.locator("#answer ul").first).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0


def test_the_same_catalog_gives_the_same_page(farm, site, tmp_path):
    farm.ask("export", tmp_path / "again")
    assert (tmp_path / "again/index.html").read_bytes() == (site / "index.html").read_bytes()
