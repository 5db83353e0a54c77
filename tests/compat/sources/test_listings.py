"""Reading the sources: paging, rate limits, the cache, --source, and downloads."""

import json
import os
import re
import subprocess
import time

import pytest
from support.farm import serving, wait_for
from support.programs import BUILD, wheelyard
from support.public_wheels import LINUX, STACK, wheel, which

DAO, API = "Dao-AILab/flash-attention", "api.github.com"
NAME = f"flash_attn-2.8.3+cu13torch2.13cxx11abiTRUE-{LINUX}"
NEWER = NAME.replace("2.8.3", "2.8.4")
DEMO = f"demo-1.0+cu130torch2.13-{LINUX}"


def calls(mirror):
    return [request for request in mirror.requests if request["path"].startswith(API)]


def age_the_cache(folder, seconds=7200):
    for path in (folder / "cache/listings").iterdir():
        then = f'"read_at":{int(time.time()) - seconds}'
        path.write_text(re.sub(r'"read_at":\d+', then, path.read_text()))


def limit(mirror, times=10):
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 1790}
    mirror.refusals[API] = [(403, headers)] * times


def test_a_wheel_on_the_third_page_of_releases(mirror):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    for number in range(210):
        mirror.release(
            DAO, f"fa4-v4.0.0.beta{number}", {f"fa4-4.0.0b{number}-py3-none-any.whl": None}
        )
    mirror.release(DAO, "v2.8.4", {NEWER: None}, draft=True)
    assert which("flash-attn")["match"]["wheel"] == NAME
    assert len(calls(mirror)) == 3


def test_an_old_listing_is_checked_by_its_etag(mirror, tmp_path):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    which("flash-attn")
    age_the_cache(tmp_path)
    which("flash-attn")
    assert [call["status"] for call in calls(mirror)] == [200, 304]

    mirror.release(DAO, "v2.8.4", wheel(NEWER))
    assert which("flash-attn")["match"]["wheel"] == NAME
    assert which("flash-attn", "--refresh")["match"]["wheel"] == NEWER


def test_past_the_rate_limit_the_web_pages_serve_and_the_api_is_left_alone(mirror):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    limit(mirror)
    answer = which("flash-attn")
    assert answer["match"]["wheel"] == NAME
    assert "used up for 30 more minutes" in answer["notes"][0]
    assert "GITHUB_TOKEN" in which("mamba-ssm", status=1)["notes"][-1]
    assert len(calls(mirror)) == 1


@pytest.mark.parametrize("refuse", [limit, lambda m: m.refusals.update({API: [(500,)]})])
def test_an_old_listing_serves_when_its_host_does_not(mirror, tmp_path, refuse):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    which("flash-attn")
    age_the_cache(tmp_path)
    refuse(mirror)
    answer = which("flash-attn")
    assert answer["match"]["wheel"] == NAME and "a list from 2h" in answer["notes"][0]


@pytest.mark.parametrize("refusal", [(429, {"Retry-After": 1}), (502,)])
def test_a_short_refusal_is_waited_out(mirror, refusal):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    mirror.refusals[API] = [refusal]
    assert which("flash-attn")["notes"] == []


def test_a_token_goes_only_where_it_is_meant_to(mirror, monkeypatch):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    monkeypatch.setenv("GITHUB_TOKEN", "for-github-alone")
    monkeypatch.setenv("WHEELYARD_GITHUB_TOKEN", "expired")
    mirror.refusals[API] = [(401,)]
    assert which("flash-attn")["match"]["wheel"] == NAME
    monkeypatch.delenv("WHEELYARD_GITHUB_TOKEN")
    which("flash-attn", "--refresh")
    first, *rest = [request["headers"]["Authorization"] for request in mirror.requests]
    assert (first, set(rest)) == ("Bearer expired", {None})


def test_with_no_source_in_reach_there_is_no_answer(mirror):
    mirror.refusals[API] = [(500,)]
    assert "status 500" in which("exllamav3", status=3)["error"]


def test_a_damaged_cache_only_costs_a_request(mirror, tmp_path):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    which("flash-attn")
    for path in (tmp_path / "cache/listings").iterdir():
        path.write_bytes(b"\0junk\n\n")
    assert which("flash-attn")["match"]["wheel"] == NAME


# Where to look.


@pytest.mark.parametrize("kind", ["html", "json", "links", "github", "wheel", "folder"])
def test_a_source_of_the_users_own(mirror, tmp_path, kind):
    wheels = wheel(DEMO)
    mirror.html_page("a.example/simple/demo/", "b.example", wheels, hashes=True)
    mirror.json_page("a.example/json/demo/", "b.example", wheels)
    mirror.html_page("a.example/links.html", "b.example", wheels)
    mirror.pages = {
        path: (media, text.replace("https://b.example", "/b.example"))
        for path, (media, text) in mirror.pages.items()
    }
    mirror.release("someone/demo", "v1", wheels)
    (tmp_path / DEMO).write_bytes(wheels[DEMO])
    source = {
        "html": f"{mirror.url}/a.example/simple",
        "json": f"{mirror.url}/a.example/json/",
        "links": f"{mirror.url}/a.example/links.html",
        "github": "https://github.com/someone/demo/releases",
        "wheel": f"{mirror.url}/b.example/{DEMO}",
        "folder": tmp_path,
    }[kind]
    (found,) = which("demo", "--source", source)["match"]["wheels"]
    assert (found["wheel"], found["third_party"]) == (DEMO, False)
    assert not any("pypi" in request["path"] for request in mirror.requests)


def test_a_sources_password_is_neither_shown_nor_kept(mirror, tmp_path):
    mirror.files[f"a.example/demo/{DEMO}"] = wheel(DEMO)[DEMO]
    mirror.pages["a.example/demo/"] = "text/html", f'<a href="{DEMO}">x</a>'
    source = mirror.url.replace("://", "://me:CANARY@") + "/a.example"
    done = wheelyard("which", "demo", *STACK, "--source", source)
    assert "CANARY" not in done.stdout + done.stderr
    assert all(request["headers"]["Authorization"] for request in mirror.requests)
    assert not any(b"CANARY" in p.read_bytes() for p in tmp_path.glob("cache/**/*") if p.is_file())


def test_a_source_that_is_none(mirror):
    assert "no URL, folder or file" in which("demo", "--source", "astral", status=2)["error"]


def test_the_sources_can_be_turned_off_or_replaced(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("WHEELYARD_SOURCES", "off")
    assert which("flash-attn", status=1)["searched"] == [] == mirror.requests

    mirror.release("us/wheels", "v1", wheel(NAME))
    sources = [{"name": "ours", "publisher": "Us", "github": "us/wheels"}]
    table = tmp_path / "sources.yaml"
    monkeypatch.setenv("WHEELYARD_SOURCES", str(table))
    table.write_text(
        json.dumps({"sources": sources, "projects": [{"name": "flash_attn", "own": "ours"}]})
    )
    assert which("flash-attn")["match"]["wheels"][0]["publisher"] == "Us"
    table.write_text(table.read_text().replace('"own": "ours"', '"own": "theirs"'))
    assert 'none named "theirs"' in which("flash-attn", status=2)["error"]


def test_a_catalog_comes_first_and_its_own_names_stay_private(mirror, tmp_path):
    for name in (NAME, DEMO):
        (tmp_path / name).write_bytes(wheel(name)[name])
        wheelyard("import", tmp_path / name)
    assert which("flash-attn")["match"]["url"].startswith("file://")
    assert which("demo", "--python", "3.11", stack=STACK[:2], status=1)["matrix_row"]
    with serving(tmp_path / "farm") as farm:
        assert which("flash-attn", "--server", farm.url, status=1)["matrix_row"]
    assert mirror.requests == []


# Downloads.


@pytest.mark.parametrize("ranges", [True, False])
def test_a_download_that_breaks_off_goes_on(mirror, ranges):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    mirror.breaks, mirror.serves_ranges = [500], ranges
    assert which("flash-attn")["match"]["wheel"] == NAME
    asked = [r["headers"]["Range"] for r in mirror.requests if r["path"].startswith("release-")]
    assert asked == [None, "bytes=500-", *([] if ranges else [None])]


def test_a_long_download_shows_progress_and_a_second_process_waits_for_it(mirror, tmp_path):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    mirror.breaks, mirror.goes_on = [500], True
    mirror.gate.clear()
    argv, log = [BUILD / "wheelyard", "which", "flash-attn", *STACK], tmp_path / "log"
    with open(log, "w") as errors:
        both = [subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=errors) for _ in range(2)]
    try:
        wait_for(lambda: re.search(r"\d+% of", log.read_text()), "a line of progress", 60)
    finally:
        mirror.gate.set()
    assert [process.wait(60) for process in both] == [0, 0]
    assert mirror.downloads() == [NAME]


def test_a_file_that_is_not_the_promised_one_is_refused(mirror):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    mirror.release(DAO, "v2.8.4", wheel(NEWER))
    mirror.repositories[DAO][0]["assets"][0]["digest"] = "sha256:" + "0" * 64
    answer = which("flash-attn")
    assert answer["match"]["wheel"] == NAME
    assert "not the promised" in answer["rejected"][0]["reasons"][0]


def test_a_file_that_was_replaced_under_its_url_is_downloaded_again(mirror):
    mirror.release(DAO, "latest", wheel(NAME), digests=False)
    first = which("flash-attn")["match"]["sha256"]
    assert which("flash-attn", "--refresh")["match"]["sha256"] == first
    mirror.release(DAO, "latest", wheel(NAME, mark="rebuilt"), digests=False)
    assert which("flash-attn", "--refresh")["match"]["sha256"] != first
    assert mirror.downloads() == [NAME, NAME]


def test_the_wheels_used_longest_ago_make_room(mirror, tmp_path):
    mirror.release(DAO, "v2.8.3", wheel(NAME))
    for name, used in (("old", 1000), ("recent", 2000)):
        folder = tmp_path / "cache/downloads" / name
        folder.mkdir(parents=True)
        with open(folder / "large.whl", "wb") as sparse:
            sparse.truncate(12 << 30)
        os.utime(folder, (used, used))
    sha256 = which("flash-attn")["match"]["sha256"]
    assert {path.name for path in tmp_path.glob("cache/downloads/*")} == {"recent", sha256}
