"""What a worker does with no build: its token, its cache and its arguments."""

import os
import re

import pytest
from support.farm import serving, wait_for
from support.programs import BUILD, UV, run


@pytest.fixture
def env(tmp_path):
    """A cache of its own, where XDG says."""
    env = {name: value for name, value in os.environ.items() if name != "WHEELYARD_CACHE"}
    path = env["PATH"] + os.pathsep + os.path.dirname(UV)
    return {**env, "XDG_CACHE_HOME": str(tmp_path / "ma caché"), "PATH": path}


def test_a_token_file_as_windows_saves_it(tmp_path, env):
    file = tmp_path / "mon jeton é.txt"
    with serving(tmp_path / "state") as farm:
        token = farm.new_token("box")
        for text, encoding, complaint in [
            (token, "utf-16", f"{file} holds NUL bytes, as UTF-16 does; save it as UTF-8"),
            (token[:20], "utf-8", f"what {file} holds is not a worker's token"),
        ]:
            file.write_text(text, encoding)
            argv = [BUILD / "wheelyard-worker", farm.workers, "--token-file", file]
            assert complaint in run(*argv, env=env, status=2, timeout=60).stderr

        file.write_text(f" {token} \r\n", "utf-8-sig")
        with farm.worker("--token-file", file, env=env):
            wait_for(farm.worker_states, "the worker to join", seconds=60)


def test_max_cache_removes_what_was_least_recently_used(tmp_path, env):
    new, old = (tmp_path / "ma caché/wheelyard" / name for name in ("envs/new", "mirrors/old"))
    for folder, used_at in (new, 2000), (old, 1000):
        folder.mkdir(parents=True)
        (folder / "data").write_bytes(os.urandom(600 << 10))
        os.utime(folder, (used_at, used_at))
    (tmp_path / "worker.yaml").write_text("max_cache: 1M\n")
    log = tmp_path / "ma caché/wheelyard/gc.log"
    with (
        serving(tmp_path / "state") as farm,
        farm.worker("--config", tmp_path / "worker.yaml", env=env),
    ):
        wait_for(lambda: log.exists() and log.read_text(), "the pruning", seconds=60)
    removed, left = log.read_text().splitlines()
    assert removed == f"removed {old}"
    assert re.fullmatch(r"the cache holds 6[0-2]\d(\.\d)? KiB", left)  # folders take blocks too
    assert (new.exists(), old.exists()) == (True, False)


def test_a_container_is_shown_the_folders_that_the_settings_name(tmp_path, env):
    """The engine here only notes its arguments. test_container.py runs a real one."""
    for name in ("cuda", "torches"):
        (tmp_path / name).mkdir()
    (tmp_path / "engine").write_text("#!/bin/sh\nprintf '%s\\n' \"$@\" > arguments\nexit 1\n")
    (tmp_path / "engine").chmod(0o755)
    (tmp_path / "worker.yaml").write_text(
        "image: any\nengine: ./engine\ntoolkits: cuda\n"
        "torch_sources: {ours: 'torches/{variant}', nightly: 'https://example.org/{variant}'}\n"
    )
    argv = [BUILD / "wheelyard-worker", "check", "--config", "worker.yaml"]
    assert "cannot work in the image" in run(*argv, env=env, cwd=tmp_path, status=3).stderr
    shown = [line for line in (tmp_path / "arguments").read_text().splitlines() if ":ro" in line]
    assert shown == [f"--volume={tmp_path / n}:{tmp_path / n}:ro" for n in ("cuda", "torches")]


@pytest.mark.parametrize("cell", ["torch2.13.0-cpu-py3.12", "torch2.13.0-cu12.8", "2.13.0"])
def test_check_builds_no_other_cell_than_it_was_given(env, cell):
    done = run(BUILD / "wheelyard-worker", "check", cell, env=env, status=2)
    assert "is not a CUDA cell" in done.stderr
