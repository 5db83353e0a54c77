"""GitHub Releases, against a mock. No test here has met the real one."""

import json
import subprocess
import time

import pytest
from github_mock import reply
from support.farm import serving, started, wait_for
from support.programs import BUILD, NEWER_TORCH, TORCH
from support.servers import nginx
from yard import CHANNEL, INSTALLERS, NEW, OLD, PUBLISHED, TWIN, crawl_site, installed_demo

SUFFIXES = ("", ".metadata", ".evidence.json", ".sigstore.json")
OLD_TAG = f"demo-1.0-cu130-torch{TORCH}"


def assert_complete(farm, github):
    ours = [asset for asset in github.assets.values() if ".whl" in asset["name"]]
    assert sorted(a["name"] for a in ours) == sorted(w + s for w in PUBLISHED for s in SUFFIXES)
    assert {asset["state"] for asset in ours} == {"uploaded"}
    for name in PUBLISHED:
        assert github.named()[name]["data"] == farm.wheel(name).read_bytes()


@pytest.mark.parametrize("digests", [True, False])
def test_wheels_keep_their_names_and_are_sent_once(farm, github, digests):
    github.gives_digests = digests
    farm.publish()
    assert_complete(farm, github)
    assert github.tags.keys() == {
        OLD_TAG,
        f"demo-1.1-cu130-torch{TORCH}",
        f"other-demo-2.0-cu130-torch{NEWER_TORCH}",
    }
    assert json.loads(github.named()[OLD + ".evidence.json"]["data"])["wheel"] == OLD
    assert bool(github.storage.requests) != digests

    requests, writes = len(github.requests), github.writes()
    farm.publish()
    assert len(github.requests) == requests
    farm.publish("--verify")
    assert len(github.requests) > requests and github.writes() == writes


def bad_gateway(store, data):
    store(b"", "starter")
    return 502, {}, b"<html><body><h1>Bad Gateway</h1></body></html>"


def bad_gateway_after_success(store, data):
    store(data)
    return 502, {}, b""


def already_exists(store, data):
    store(data)
    return store(data)


def damaged(store, data):
    return store(data[::-1])


@pytest.mark.parametrize(
    ("fault", "deletions"),
    [(bad_gateway, 1), (bad_gateway_after_success, 0), (already_exists, 0), (damaged, 1)],
)
def test_a_failed_upload_is_repaired(farm, github, fault, deletions):
    github.upload_faults = [fault]
    farm.publish()
    assert_complete(farm, github)
    assert [method for method, _ in github.writes()].count("DELETE") == deletions


def test_assets_are_found_beyond_the_first_page(farm, github):
    release = github.add_release("wheels")
    for number in range(230):
        github.add_asset(release, f"notes-{number}.txt", b"theirs")
    ours = github.add_asset(release, OLD, farm.wheel(OLD).read_bytes())
    github.add_asset(release, NEW, b"", "starter")
    farm.configure(github.target | {"tag": "wheels"})
    farm.publish()
    assert_complete(farm, github)
    assert github.named()[OLD] is ours and len(github.assets) == 230 + len(SUFFIXES) * len(
        PUBLISHED
    )


def test_what_a_release_will_not_take_is_shown_and_holds_up_nothing(farm, github):
    full = github.add_release(f"other-demo-2.0-cu130-torch{NEWER_TORCH}")
    for number in range(1000):
        github.add_asset(full, f"notes-{number}.txt", b"theirs")
    github.add_asset(github.add_release(OLD_TAG), OLD, b"theirs")
    message = "Cannot upload assets to an immutable release."
    github.upload_faults = [lambda store, data: reply(422, {"message": message})]

    report = farm.publish(status=1)
    assert (report["state"], report["pending"]) == ("incomplete", 3)
    for refusal, words in zip(report["refused"], ["other bytes", message, "full"], strict=True):
        assert words in refusal
    assert github.named()[OLD]["data"] == b"theirs" and TWIN in github.named()


def test_both_kinds_of_rate_limit_are_obeyed(farm, github):
    """The fixture fails the test if a request comes too soon."""
    github.ration = 6
    github.upload_faults = [lambda store, data: store(data)] * 8 + [lambda *_: github.pause(3)]
    farm.publish("--wait")
    assert_complete(farm, github)
    assert github.closed_until and github.ration > 6


def test_a_rate_limit_with_no_advice_costs_a_minute(farm, github):
    github.upload_faults = [lambda *_: reply(429, {"message": "Too many requests"})]
    before = time.time()
    assert farm.publish(status=1)["next_attempt_at"] / 1000 >= before + 59


def test_writes_keep_to_a_pace(farm, github):
    times = []
    github.upload_faults = [lambda store, data: times.append(time.time()) or store(data)] * 4
    del github.target["writes_per_minute"]
    farm.configure(github.target | {"projects": "other-demo"})
    before = time.time()
    farm.publish()
    assert times[-1] - before >= 5  # the release and four assets, at one a second


def test_a_yank_is_a_label(farm, github):
    with serving(farm.state):
        farm.run_plain("yank", OLD, "--reason", "wrong sums")
        farm.wait_until_current()
        assert github.named()[OLD]["label"] == f"YANKED {OLD}: wrong sums"
        farm.run_plain("yank", OLD, "--undo")
        farm.wait_until_current()
    assert github.named()[OLD]["label"] == ""
    assert_complete(farm, github)


def test_pages_name_the_assets_once_they_are_there(farm, github, tmp_path):
    site = tmp_path / "pages"
    farm.configure(github.target, {"name": "pages", "folder": str(site), "wheels_at": "hub"})
    github.upload_faults = [lambda store, data: store(data)] * 5 + [bad_gateway] * 100
    with serving(farm.state), nginx(tmp_path / "nginx", site) as url:
        wait_for(lambda: farm.report()["failures"] > 1 and crawl_site(url), "failures", 120)
        assert crawl_site(url).keys() == {OLD}
        github.upload_faults = []
        farm.wait_until_current()
        assert crawl_site(url).keys() == PUBLISHED and not list(site.rglob("*.whl"))
        assert github.url in (site / "coverage.md").read_text()

        index = ["--index-url", f"{url}/whl/{CHANNEL}/"]
        farm.run_plain("yank", NEW)
        farm.wait_until_current()
        assert [installed_demo(each, tmp_path, *index) for each in INSTALLERS] == [TWIN, TWIN]


def test_a_token_that_the_server_quotes_goes_no_further(farm, github, monkeypatch):
    monkeypatch.setenv("HUB_TOKEN", "ghp_expired0123456789")
    farm.configure(github.target | {"secret": "env:HUB_TOKEN"})
    argv = ["serve", "--state", farm.state, "--http", "127.0.0.1:0", "--workers", "127.0.0.1:0"]
    with started(BUILD / "wheelyard", *argv, stderr=subprocess.PIPE) as process:
        logged = next(line for line in process.stderr if "target hub" in line)
        shown = farm.report()["problem"]
    assert "401" in logged and "Bearer [secret]" in logged and shown in logged
    for path in farm.state.rglob("*"):
        assert path.is_dir() or b"ghp_expired" not in path.read_bytes(), path
