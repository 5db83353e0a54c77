"""The coordinator's side of the farm's compile cache, through a worker that only speaks frames."""

import contextlib
import hashlib
import json
import os
import random
import socket
import struct

import pytest
from support.farm import StateFolder, serving, wait_for, write_matrix
from support.peer import frame, hello
from support.programs import wheelyard

PART = 512 << 10
MIB = 1 << 20


def key(name):
    return hashlib.sha256(name.encode()).hexdigest()


class Builder:
    """A connection that holds one build for as long as it lasts."""

    def __init__(self, farm, name="builder"):
        host, port = farm.workers.rsplit(":", 1)
        self.socket = socket.create_connection((host, int(port)), timeout=120)
        self.stream = self.socket.makefile("rb")
        self.name, self.attempt = name, 0

    def close(self):
        self.stream.close()
        self.socket.close()

    def join(self):
        self.socket.sendall(hello(name=self.name, compile_cache="own"))
        self.attempt = self.receive("start")[0]["attempt"]

    def receive(self, kind):
        while True:
            text, size = struct.unpack(">II", self.stream.read(8))
            message, payload = json.loads(self.stream.read(text)), self.stream.read(size)
            if message["type"] == kind:
                return message, payload
            self.socket.sendall(frame(type="heartbeat"))

    def ask(self, payload=b"", **question):
        self.socket.sendall(frame(payload, **{"attempt": self.attempt, "request": 1, **question}))
        reply, payload = self.receive("reply")
        return reply.get("size", 0), payload

    def put(self, name, data):
        whole = {"type": "put", "sha256": key(name), "size": len(data)}
        parts = range(0, len(data), PART)
        return all(self.ask(data[at : at + PART], offset=at, **whole)[0] >= 0 for at in parts)

    def get(self, name):
        data, size = b"", 1
        while len(data) < size:
            size, part = self.ask(type="get", sha256=key(name), offset=len(data), size=PART)
            data += part
        return data if size >= 0 else None


@contextlib.contextmanager
def building(farm, folder, project="specimen"):
    farm.run("submit", write_matrix(folder, name=project))
    with contextlib.closing(Builder(farm, project)) as builder:
        builder.join()
        yield builder


@pytest.fixture
def farm(tmp_path):
    with serving(tmp_path / "state") as farm:
        yield farm


def entries(state):
    return list(state.glob("compiles/??/*"))


def test_an_entry_comes_back_whole_and_only_to_its_project(farm, tmp_path):
    data = random.Random(0).randbytes(3 * PART + 1)
    with building(farm, tmp_path) as one, building(farm, tmp_path, "other") as other:
        assert one.get("object") is None
        assert one.put("object", data)
        assert other.get("object") is None
        assert other.put("object", b"something else")
        for entry in entries(farm.state):
            os.utime(entry, (1, 1))
        assert one.get("object") == data
        assert [e.stat().st_size for e in entries(farm.state) if e.stat().st_mtime > 1] == [
            len(data)
        ]
        assert other.ask(type="get", sha256=key("object"), attempt=one.attempt)[0] == -1


def test_a_stranger_gets_and_leaves_nothing(farm):
    with contextlib.closing(Builder(farm)) as stranger:
        stranger.socket.sendall(frame(b"x", type="put", sha256=key("x"), size=1, attempt=1))
        assert stranger.stream.read() == b""
    assert entries(farm.state) == []


def test_an_entry_that_is_not_in_order_is_not_kept(farm, tmp_path):
    with building(farm, tmp_path) as builder:
        put = {"type": "put", "sha256": key("x")}
        assert builder.ask(b"start", size=10, **put)[0] == 5
        assert builder.get("x") is None
        assert builder.ask(b"gap", size=10, offset=7, **put)[0] == -1
        assert builder.ask(b"too long", size=3, **put)[0] == -1
        assert builder.ask(b"x", size=2 << 30, **put)[0] == -1
        assert builder.ask(b"x", size=1, type="put", sha256="../x")[0] == -1
    assert entries(farm.state) == []


def test_a_cache_that_cannot_be_written_only_misses(farm, tmp_path):
    (farm.state / "compiles").write_text("a file is in its way")
    with building(farm, tmp_path) as builder:
        assert not builder.put("object", b"bytes")
        assert builder.get("object") is None
        assert [cell["state"] for cell in farm.cells()] == ["running"]


def test_what_was_used_longest_ago_makes_room(tmp_path):
    (tmp_path / "farm.yaml").write_text("gc: {max_size: 8M}")
    with (
        serving(tmp_path / "state", options=["--config", tmp_path / "farm.yaml"]) as farm,
        building(farm, tmp_path) as builder,
    ):
        assert builder.put("old", bytes(400 << 10))
        os.utime(*entries(farm.state), (1, 1))
        for name in "abcdefgh":
            assert builder.put(name, bytes(400 << 10))
        wait_for(lambda: len(entries(farm.state)) <= 5, "a quarter of max_size", 60)
        assert entries(farm.state)
        assert builder.get("old") is None


def test_gc_evicts_and_no_backup_has_the_cache(tmp_path):
    state = StateFolder(tmp_path / "state")
    with serving(state.state) as farm, building(farm, tmp_path) as builder:
        for name in "abcdef":
            assert builder.put(name, bytes(MIB))
        wheelyard("backup", tmp_path / "copy", "--state", state.state)
    assert not (tmp_path / "copy/compiles").exists()

    os.utime(entries(state.state)[0], (1, 1))
    assert state.run("gc", "--keep", "30d")["freed"] >= MIB
    assert len(entries(state.state)) == 5
    report = state.run("gc", "--max-size", "12M")
    assert len(entries(state.state)) == 3
    assert 3 * MIB < report["size"] < 12 * MIB
    state.run("gc", "--max-size", "1M", status=None)
    assert entries(state.state) == []
