"""The S3 target, against a real server. Faults come from a relay in front of it."""

import os
import signal
import threading
import time
import urllib.parse

import peers
from support.farm import processes_naming, serving, wait_for
from yard import CHANNEL, INSTALLERS, NEW, OLD, PUBLISHED, TWIN, crawl_site, install, installed_demo


def wheels_sent(relay):
    names = [urllib.parse.unquote(path).rpartition("/")[2] for _, path in relay.writes()]
    return sorted(name for name in names if name.endswith(".whl"))


def test_pip_and_uv_install_from_the_bucket(farm, bucket, s3_server, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY_ID", peers.USER)
    (tmp_path / "key").write_text(f"\ufeff{peers.SECRET}\r\n")
    direct = {"s3": f"{s3_server}/wheels/", "user": "env:KEY_ID", "secret": "file:../key"}
    farm.configure(bucket.target | direct)
    farm.run_plain("promote", "1")
    farm.publish()
    assert crawl_site(bucket.site).keys() > PUBLISHED

    def page(project):
        return ["--no-index", "--find-links", f"{bucket.site}/whl/{CHANNEL}/{project}/index.html"]

    for installer in INSTALLERS:
        assert list(install(installer, tmp_path, "specimen", *page("specimen")).rglob("*.so"))
    farm.run_plain("yank", NEW)
    farm.publish()
    assert installed_demo("pip", tmp_path, *page("demo")) == TWIN  # uv heeds only an index's yanks


def test_slash_pages_make_a_plain_bucket_an_index(farm, bucket, tmp_path):
    """seaweedfs keeps no bytes under a key that ends in a slash, so here the relay keeps those."""
    kept = {}

    def keep_slashes(method, path, body, forward):
        if not path.endswith("/"):
            return forward(body)
        kept.update({path: body} if method == "PUT" else {})
        return 200 if path in kept else 404, {"Content-Type": "text/html"}, kept.get(path, b"")

    bucket.meddle = keep_slashes
    farm.configure(bucket.target | {"slash_pages": True})
    farm.run_plain("yank", NEW)
    farm.publish()
    index = ["--index-url", f"{bucket.url}/wheels/{bucket.target['prefix']}/whl/{CHANNEL}/"]
    assert [installed_demo(each, tmp_path, *index) for each in INSTALLERS] == [TWIN, TWIN]


def test_an_outage_after_any_write_leaves_every_link_true(farm, bucket):
    states, broken = [], []

    def crawl_after_each(method, path, body, forward):
        answer = forward(body)
        try:
            states.extend([len(crawl_site(bucket.site))] if method == "PUT" else [])
        except AssertionError as error:
            broken.append(f"after {path}: {error}")
        return answer

    bucket.meddle = crawl_after_each
    farm.publish()
    farm.run_plain("promote", "1")
    farm.publish()
    assert broken == []
    assert len(states) == len(bucket.writes()) and (states[0], states[-1]) == (0, 5)


def test_a_bucket_that_goes_down_is_waited_for(farm, bucket):
    def fail_from_the_second_wheel(method, path, body, forward):
        return None if len(wheels_sent(bucket)) > 1 else forward(body)

    bucket.meddle = fail_from_the_second_wheel
    with serving(farm.state):
        wait_for(lambda: farm.report()["failures"] > 1, "two failures", 120)
        report = farm.report()
        assert (report["state"], report["wheels"], report["pending"]) == ("waiting", 4, 3)
        assert crawl_site(bucket.site) == {}
        bucket.recover()
        farm.wait_until_current()
    assert crawl_site(bucket.site).keys() == PUBLISHED
    assert wheels_sent(bucket).count(OLD) == 1


def test_a_coordinator_killed_in_an_upload_resumes(farm, bucket):
    farm.publish()
    arrived, released = threading.Event(), threading.Event()

    def hang_on_the_metadata(method, path, body, forward):
        if method != "PUT" or not path.endswith(".metadata"):
            return forward(body)
        arrived.set()
        released.wait(120)
        return None

    bucket.meddle = hang_on_the_metadata
    with serving(farm.state) as first:
        farm.run_plain("promote", "1")
        assert arrived.wait(120)
        assert first.request(f"/whl/{CHANNEL}/specimen/")[0] == 200  # the loop is not held up
        (child,) = processes_naming(farm.state / "tmp")
        assert child not in processes_naming(peers.SECRET)
        first.process.kill()
        wait_for(lambda: not processes_naming(farm.state / "tmp"), "the sync to end", 30)
    released.set()
    assert crawl_site(bucket.site).keys() == PUBLISHED

    bucket.recover()
    with serving(farm.state):
        farm.wait_until_current()
    assert sorted(crawl_site(bucket.site)) == wheels_sent(bucket) and len(wheels_sent(bucket)) == 5


def test_a_delivery_that_dies_is_tried_again(farm, bucket):
    def kill_at_the_second_wheel(method, path, body, forward):
        answer = forward(body)
        if len(wheels_sent(bucket)) == 2:
            bucket.recover()
            (child,) = processes_naming(farm.state / "tmp")
            os.kill(child, signal.SIGKILL)
        return answer

    bucket.meddle = kill_at_the_second_wheel
    farm.publish()
    assert crawl_site(bucket.site).keys() == PUBLISHED and wheels_sent(bucket) == sorted(PUBLISHED)


def test_a_wheel_that_arrives_damaged_is_sent_again_before_it_is_named(farm, bucket):
    def damage_the_first(method, path, body, forward):
        first = method == "PUT" and path.endswith(".whl") and len(wheels_sent(bucket)) == 1
        return forward(body[::-1] if first else body)

    bucket.meddle = damage_the_first
    farm.publish()
    assert crawl_site(bucket.site).keys() == PUBLISHED
    assert wheels_sent(bucket) == sorted([*PUBLISHED, OLD])


def test_a_wheel_that_always_fails_holds_up_no_other_and_no_yank(farm, bucket):
    def fail_on_one(method, path, body, forward):
        is_it = method == "PUT" and urllib.parse.unquote(path).endswith(OLD)
        return (502, {}, b"") if is_it else forward(body)

    bucket.meddle = fail_on_one
    farm.configure(bucket.target | {"attempts": 2})
    farm.run_plain("yank", NEW)
    assert farm.publish(status=1)["pending"] == 1
    named = crawl_site(bucket.site)
    assert named.keys() == PUBLISHED - {OLD} and "data-yanked" in named[NEW]


def test_a_listing_is_read_to_its_last_page(farm, bucket):
    farm.publish()
    peers.signed("PUT", f"{bucket.site}/whl/a/[1-1010]")
    sent = bucket.writes()
    farm.publish()
    assert any("continuation-token" in path for _, path in bucket.requests)
    assert bucket.writes() == sent


def test_a_pause_that_it_asks_for_outlasts_a_restart(farm, bucket):
    slow_down = b"<Error><Code>SlowDown</Code><Message>Reduce your request rate.</Message></Error>"
    bucket.meddle = lambda *request: (503, {"Retry-After": "3600"}, slow_down)
    for _ in range(2):
        report = farm.publish(status=1)
        assert (
            report["state"] == "waiting" and report["next_attempt_at"] / 1000 > time.time() + 3000
        )
    assert len(bucket.requests) == 1 and "asks for a pause" in report["problem"]


def test_attempts_are_bounded_until_something_changes(farm, bucket, tmp_path):
    key = tmp_path / "key"
    key.write_text("the-wrong-secret")
    farm.configure(bucket.target | {"secret": f"file:{key}", "attempts": 2})
    with serving(farm.state):
        wait_for(lambda: farm.report()["state"] == "failed", "it to give up", 120)
        assert "403 (check its credentials" in farm.report()["problem"]
        assert len(bucket.requests) == 2
        key.write_text(peers.SECRET)
        farm.run_plain("yank", OLD)
        farm.wait_until_current()
    assert "data-yanked" in crawl_site(bucket.site)[OLD]
