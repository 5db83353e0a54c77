"""The static picker beside `which`, where more than the version decides. Its wheels are made up."""

import itertools
import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from support.binaries import elf_library, fatbin_of
from support.browser import choose
from support.farm import serving, wait_for, write_matrix
from support.installers import Builder, User, file_server, stand_in_indexes
from support.programs import NEWER_TORCH, TORCH
from support.wheels import make_wheel

CXX = {"libc10.so": ["_ZN3c106detail14torchCheckFailEPKcS2_jS2_"]}
TAG = "cp312-cp312-linux_x86_64"
PLACE = "site é's $x"


def build(farm, name, archs, **env):
    matrix = write_matrix(farm.state.parent, name=name, build={"env": env, "gpu_archs": archs})
    farm.run("submit", matrix, "--wait")


def publish(farm, version, torch, **binary):
    files = {"mixed/_C.so": elf_library(CXX, **binary)}
    wheel = make_wheel(farm.state.parent, files, "mixed", version, TAG, ["torch"])
    farm.run("import", wheel, "--test", "--torch", torch)
    wait_for(lambda: farm.cells()[0]["state"] not in ("queued", "running"), wheel.name)
    assert farm.cells()[0]["state"] == "published", farm.cells()[0]["reason"]


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    folder = tmp_path_factory.mktemp("yard")
    with serving(folder / "state") as farm, Builder(farm.workers), file_server(folder) as url:
        build(farm, "base", ["8.0"], MARK="tested")
        build(farm, "top", ["7.5", "8.0"], MARK="tested", REQUIRES="base")
        build(farm, "base", ["7.5", "8.0"], VERSION="1.1")
        build(farm, "base", ["7.5", "8.0", "9.0"], VERSION="2.0rc1")
        publish(farm, "1.0", TORCH, fatbin=fatbin_of("8.0"))
        publish(farm, "2.0+cpu", f"{TORCH}+cpu")
        publish(farm, f"3.0+torch{NEWER_TORCH}", NEWER_TORCH, fatbin=fatbin_of("7.5", "8.0"))
        for name in ("site", PLACE):
            farm.run("export", folder / name)
        farm.files = url
        yield farm


def shown(page):
    verdict, *lines = page.locator("#answer :is(h2 .badge, .installers code)").all_inner_texts()
    return None if verdict == "no wheel" else [verdict, *lines]


def test_it_agrees_with_which(page, yard):
    page.goto(f"{yard.files}/site/?torch={TORCH}&python=3.12")
    machines = [(None, None), (None, "550.1"), ("T4", None), ("H100", None), ("8.6", "580.1")]
    machines += [("H100", "550.1"), ("T4", "550.1"), ("RTX 4090", "550.1")]
    outcomes = set()
    for project, (gpu, driver) in itertools.product(["top", "base", "mixed"], machines):
        choose(page, project=project, gpu=gpu, driver=driver)
        stack = {"torch": TORCH, "python": "3.12", "gpu": gpu, "driver": driver}
        query = urlencode({part: value for part, value in stack.items() if value})
        match = json.loads(yard.request(f"/api/v1/which/{project}?{query}")[2])["match"]
        keys, site = ["verdict", "install", "install_uv"], f"{yard.files}/site"
        assert shown(page) == (match and [match[k].replace(yard.url, site) for k in keys]), stack
        outcomes.add(match and (project, match["wheel"].split("-")[1][:3], match["verdict"]))

    assert outcomes >= {None, ("top", "1.0", "tested"), ("mixed", "2.0", "unknown")}
    assert outcomes >= {("base", "1.1", "tested"), ("base", "2.0", "tested")}
    assert outcomes >= {("base", "1.1", "unknown"), ("mixed", "1.0", "tested")}


@pytest.mark.parametrize("installer", [0, 1], ids=["pip", "uv"])
def test_its_lines_install_what_was_tested(page, yard, tmp_path, installer):
    page.goto(f"{yard.files}/{PLACE}/?project=top&torch={TORCH}&python=3.12")
    with stand_in_indexes(tmp_path / "indexes") as indexes:
        user = User(tmp_path, indexes)
        user.run(shown(page)[1 + installer])
    assert [user.value("top"), user.value("base")] == ["tested", "tested"]


@pytest.mark.parametrize("place", ["{url}/find", "{files}/site/"], ids=["served", "static"])
def test_the_headline_claims_no_more_than_was_seen(page, yard, place):
    page.goto(f"{place.format(**vars(yard))}?project=top&torch={TORCH}&python=3.12")
    expect(page.locator("#answer h2")).to_contain_text("no GPU has run it")
    assert page.locator("#answer .tested").count() == 0
    choose(page, project="mixed", gpu="H100")
    expect(page.locator("#answer h2")).to_contain_text("has no GPU code")


def test_only_a_chosen_build_outlasts_a_change_of_torch(page, yard):
    page.goto(f"{yard.files}/site/?project=top&python=3.12")
    cuda = page.locator("#stack [name=cuda]")
    choose(page, torch="2.10.0")
    expect(cuda).to_have_value("12.8")
    choose(page, torch="2.11.0")
    expect(cuda).to_have_value("13.0")
    choose(page, cuda="12.6", torch=TORCH)
    expect(cuda).to_have_value("12.6")
