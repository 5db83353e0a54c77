"""Webhooks, against a receiver on loopback."""

import contextlib
import http.server
import json
import os
import socket
import subprocess
import threading

import pytest
from support.channel import submit
from support.farm import serving, wait_for
from support.peer import Peer
from support.programs import wheelyard
from support.projects import failing

SECRET = "Zq7hook9Xw"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        hook = self.path.removeprefix(f"/{SECRET}/")
        status = self.server.answer(hook, body)
        if status == 200 and self.headers["Content-Type"] == "application/json":
            self.server.accepted.setdefault(hook, []).append(body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(self.path)))
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *arguments):
        pass


class Receiver(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.accepted, self.answer = {}, lambda hook, body: 200

    def webhook(self, name, **settings):
        url = f"http://127.0.0.1:{self.server_port}/{SECRET}/{name}"
        return {"name": name, "url": url, **settings}

    def wait(self, hook, count):
        wait_for(lambda: len(self.accepted.get(hook, [])) >= count, f"the alerts of {hook}", 180)
        return self.accepted[hook]


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def serve(tmp_path):
    @contextlib.contextmanager
    def serve(webhooks, targets=(), env=None, **delays):
        config = tmp_path / "coordinator.yaml"
        settings = {"alerts": {"webhooks": webhooks, **delays}, "targets": list(targets)}
        config.write_text(json.dumps(settings))
        env = {**os.environ, "no_proxy": "127.0.0.1", **(env or {})}
        with (
            (tmp_path / "log").open("a") as log,
            serving(tmp_path / "state", options=["--config", config], env=env, stderr=log) as farm,
        ):
            yield farm

    return serve


def test_each_webhook_is_told_of_the_releases_that_it_asks_for(serve, receiver, tmp_path):
    (tmp_path / "url").write_text(receiver.webhook("slack")["url"] + "\r\n")
    webhooks = [
        {"name": "all", "url": "env:HOOK"},
        {"name": "slack", "url": f"file:{tmp_path}/url", "format": "slack", "failures_only": True},
        receiver.webhook("some", projects=["Bad_*", "worse"]),
        receiver.webhook("none", events=["worker_lost"]),
    ]
    reason = "<!channel> a & b"
    with (
        serve(webhooks, env={"HOOK": receiver.webhook("all")["url"]}) as farm,
        Peer(farm.workers, decide=failing({("worse", "3.11"): reason})),
    ):
        submit(farm, name="good")
        submit(farm, ["3.11", "3.12"], name="worse", status=1)
        good, worse = receiver.wait("all", 2)
        (slack,), (some,) = receiver.wait("slack", 1), receiver.wait("some", 1)
        assert 'wheelyard_waiting_alerts{webhook="none"} 0' in farm.request("/metrics")[2].decode()
    assert (good["event"], good["project"], good["ok"]) == ("release_ended", "good", True)
    assert (worse["release"], worse["ok"], worse["cells"]["failed"]) == (2, False, 1)
    assert worse["failures"] == [
        {"cause": reason, "stage": "build", "fault": "package", "cells": 1}
    ]
    assert some == worse and "none" not in receiver.accepted
    assert slack["text"] == (
        "Release 2 of worse has ended: 1 published, 1 failed.\n"
        "1 cell failed at build: &lt;!channel&gt; a &amp; b"
    )


def test_alerts_outlast_a_kill_and_come_in_order(serve, receiver):
    refused = []
    receiver.answer = lambda hook, body: refused.append(body) or 503
    with serve([receiver.webhook("team")]) as farm:
        with Peer(farm.workers):
            submit(farm, name="first")
            submit(farm, name="second")
        wait_for(lambda: refused, "a first try")
        farm.process.kill()
    receiver.answer = lambda hook, body: 200
    with serve([receiver.webhook("team", events=["release_ended"])]):
        wait_for(lambda: "second" in str(receiver.accepted), "the second alert", 180)
    # A request that was under way at the kill may have been accepted too.
    alerts = {alert["id"]: alert.get("project") for alert in receiver.accepted["team"]}
    assert list(alerts.values())[:2] == ["first", "second"] and refused[0]["id"] in alerts


def test_a_receiver_that_never_answers_delays_nothing(serve, receiver):
    called, over = threading.Event(), threading.Event()

    def answer(hook, body):
        if hook == "stuck":
            called.set()
            over.wait()
        return 400 if (hook, body["release"]) == ("team", 1) else 200

    receiver.answer = answer
    try:
        with (
            serve([receiver.webhook("stuck"), receiver.webhook("team")]) as farm,
            Peer(farm.workers),
        ):
            submit(farm, name="first")
            assert called.wait(120)
            submit(farm, name="second")
            # Nor does an alert that the receiver will never take hold up the next.
            assert [alert["release"] for alert in receiver.wait("team", 1)] == [2]
        assert farm.process.returncode == 0
    finally:
        over.set()


def test_a_worker_is_lost_only_if_it_vanishes(serve, receiver):
    with serve([receiver.webhook("team")], worker_lost_after="1s") as farm:
        with farm.worker("--name", "polite", "--smoke-only", stderr=subprocess.PIPE) as worker:
            assert any("joined the farm" in line for line in worker.stderr)
        wait_for(lambda: farm.worker_states()["polite"] == "away", "it to leave")
        with Peer(farm.workers, name="drained"):
            farm.run("workers", "drain", "drained")
        for count in (1, 2):
            with Peer(farm.workers, name="vanishing"):
                pass
            receiver.wait("team", count)
    alerts = [(alert["event"], alert["worker"]) for alert in receiver.accepted["team"]]
    assert alerts == [("worker_lost", "vanishing")] * 2


def test_a_target_that_falls_behind_is_told_of_once(serve, receiver, tmp_path):
    (tmp_path / "file").touch()
    targets = [{"name": "site", "folder": str(tmp_path / "file/site")}]
    with serve([receiver.webhook("team")], targets, target_behind_after="1s") as farm:
        submit(farm, name="first", wait=False)
        farm.request("/api/v1/publish", {}, Authorization=f"Bearer {farm.token}")
        (alert,) = receiver.wait("team", 1)
    assert (alert["event"], alert["target"]) == ("target_behind", "site") and alert["problem"]

    with serve([receiver.webhook("team")], targets, target_behind_after="1s") as farm:
        wait_for(lambda: farm.run("targets", status=1)["targets"][0]["failures"] > 2, "more tries")
        farm.run("cancel", "1", status=None)
        wait_for(lambda: receiver.accepted["team"][-1]["event"] == "release_ended", "the release")
    assert {a["id"] for a in receiver.accepted["team"][:-1]} == {alert["id"]}


def test_the_url_is_in_no_log_reply_or_file(serve, receiver, tmp_path):
    receiver.answer = lambda hook, body: 500
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://me:{SECRET}@127.0.0.1:{closed.getsockname()[1]}/{SECRET}?key={SECRET}"
        with serve([receiver.webhook("broken"), {"name": "down", "url": url}]) as farm:
            submit(farm, wait=False)
            farm.run("cancel", "1", status=None)
            wait_for(lambda: len(farm.run("status", status=1)["farm"]["problems"]) == 2, "both")
            said = farm.run_plain("status", status=1).stdout + farm.request("/metrics")[2].decode()
    said += (tmp_path / "log").read_text()
    assert "webhook broken takes no alerts: it answered with status 500" in said
    assert "webhook down: cannot" in said and SECRET not in said
    files = filter(os.path.isfile, farm.state.rglob("*"))
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("webhook", "words"),
    [
        ({"url": f"hooks.example.org/{SECRET}"}, "starts with https://"),
        ({"url": f"file:///{SECRET}"}, "starts with https://"),
        ({"url": "env:HOOK", "events": ["worker_lots"]}, 'did you mean "worker_lost"'),
        ({"url": "env:HOOK", "name": "team"}, "already a webhook called team"),
    ],
)
def test_a_mistake_in_a_webhook_is_named(tmp_path, webhook, words):
    webhooks = [{"name": "team", "url": "env:HOOK"}, {"name": "other", **webhook}]
    (tmp_path / "bad.yaml").write_text(json.dumps({"alerts": {"webhooks": webhooks}}))
    argv = ["--config", tmp_path / "bad.yaml", "--state", tmp_path / "state"]
    said = wheelyard("serve", *argv, "--http", "127.0.0.1:0", status=2).stderr
    assert words in said and SECRET not in said
