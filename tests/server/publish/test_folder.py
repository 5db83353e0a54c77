"""`export` and the folder target, behind a real nginx."""

import hashlib
import json
import os
import re
import shutil

import peers
import pytest
from support.farm import CELL, git, serving, wait_for
from support.programs import CACHE, NEWER_TORCH, TORCH, make_environment, run, wheelyard
from support.servers import nginx
from support.signatures import sbom_text
from yard import (
    CHANNEL,
    INSTALLERS,
    LABEL,
    NEW,
    OLD,
    OTHER,
    PUBLISHED,
    TWIN,
    crawl_site,
    install,
    installed_demo,
)


@pytest.fixture
def site(farm, tmp_path):
    farm.configure({"name": "site", "folder": "../site"})
    return tmp_path / "site"


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_pip_and_uv_install_a_cuda_extension_from_behind_nginx(farm, site, tmp_path):
    python = make_environment(tmp_path / "env", "3.12", f"torch=={TORCH}")
    with serving(farm.state), nginx(tmp_path / "nginx", site) as url:
        farm.run_plain("promote", "1")
        farm.wait_until_current()
        assert len(crawl_site(url)) == farm.report()["wheels"] == len(PUBLISHED) + 1
        for installer in INSTALLERS:
            into = install(installer, tmp_path, "specimen", "--index-url", f"{url}/whl/{CHANNEL}/")
            script = "import torch, specimen.patched; print(specimen.__file__)"
            shown = run(python, "-c", script, env={**os.environ, "PYTHONPATH": str(into)}).stdout
            assert shown.startswith(str(into))


def test_a_yank_reaches_installers_by_itself(farm, site, tmp_path):
    with serving(farm.state), nginx(tmp_path / "nginx", site) as url:
        index = ["--index-url", f"{url}/whl/{CHANNEL}/"]
        farm.run_plain("yank", NEW, "--reason", 'wrong <b>"sums"</b>')
        farm.run_plain("yank", TWIN)
        farm.wait_until_current()
        assert crawl_site(url)[NEW]["data-yanked"] == 'wrong <b>"sums"</b>'
        assert [installed_demo(each, tmp_path, *index) for each in INSTALLERS] == [OLD, OLD]
        assert installed_demo("uv", tmp_path, *index, requirement=f"demo==1.1+{LABEL}") == NEW
        assert "demo 1.1" not in (site / "coverage.md").read_text()

        farm.run_plain("yank", NEW, "--undo")
        farm.wait_until_current()
        assert installed_demo("uv", tmp_path, *index) == NEW


def test_only_what_passed_and_is_not_held_leaves_the_farm(farm, site):
    assert farm.publish()["state"] == "current"
    assert {path.name for path in site.rglob("*.whl")} == PUBLISHED
    for path in filter(os.path.isfile, site.rglob("*")):
        assert b"specimen" not in path.read_bytes() and b"broken-1.0" not in path.read_bytes()


def test_nothing_is_written_twice(farm, site):
    farm.publish()
    before = stamps(site)
    farm.publish()
    farm.publish("--verify")
    farm.run_plain("export", site)
    assert stamps(site) == before


def test_what_the_site_loses_is_put_back(farm, site):
    farm.publish()
    shutil.rmtree(site / "whl" / CHANNEL)
    farm.publish()
    assert crawl_site(site.as_uri()).keys() == PUBLISHED

    wheel = site / "whl" / CHANNEL / "demo" / OLD
    wheel.write_bytes(wheel.read_bytes()[::-1])
    farm.publish("--verify")
    assert crawl_site(site.as_uri()).keys() == PUBLISHED


def test_a_target_that_moves_or_narrows_is_caught_up(farm, site, tmp_path):
    farm.publish()
    farm.configure({"name": "site", "folder": str(site), "channels": f"*/torch{TORCH}"})
    farm.publish()
    assert crawl_site(site.as_uri()).keys() == PUBLISHED - {OTHER}
    farm.configure({"name": "site", "folder": str(tmp_path / "moved"), "projects": "Other_*"})
    farm.publish()
    assert crawl_site((tmp_path / "moved").as_uri()).keys() == {OTHER}


def test_publish_leaves_the_targets_that_it_is_not_asked_for(farm, tmp_path):
    farm.configure({"name": "a", "folder": "../a"}, {"name": "b", "folder": "../b"})
    assert farm.publish("b")["name"] == "b"
    assert (tmp_path / "b/index.html").exists() and not (tmp_path / "a").exists()


def test_a_folder_that_cannot_be_written_holds_up_no_other(farm, tmp_path):
    (tmp_path / "mount").write_text("a file, where a folder should be")
    bad, good = tmp_path / "mount/site", tmp_path / "good"
    farm.configure({"name": "bad", "folder": str(bad)}, {"name": "good", "folder": str(good)})
    with serving(farm.state):
        wait_for(lambda: (good / "index.html").exists() and farm.report()["problem"], "both", 120)
        assert (farm.report()["state"], farm.report()["pending"]) == ("waiting", len(PUBLISHED))
        assert "cannot make the folder" in farm.run_plain("targets", status=1).stdout
        (tmp_path / "mount").unlink()
        farm.wait_until_current()
    assert crawl_site(bad.as_uri()).keys() == PUBLISHED


@pytest.mark.parametrize("whose", ["somebody else's", "our damaged blob's"])
def test_other_bytes_are_never_named(farm, site, whose):
    theirs = site / "whl" / CHANNEL / "demo" / OLD
    theirs.parent.mkdir(parents=True)
    sha256 = hashlib.sha256(farm.wheel(OLD).read_bytes()).hexdigest()
    spoilt = theirs if whose == "somebody else's" else farm.state / "blobs" / sha256
    spoilt.write_bytes(b"other bytes")

    report = farm.publish(status=1)
    assert (report["state"], report["pending"]) == ("incomplete", 1)
    assert [refusal.split(":")[0] for refusal in report["refused"]] == [OLD]
    assert crawl_site(site.as_uri()).keys() == PUBLISHED - {OLD}
    assert spoilt.read_bytes() == b"other bytes" and theirs.exists() == (spoilt == theirs)

    shutil.copy(farm.wheel(OLD), spoilt)
    assert farm.publish()["refused"] == []
    assert crawl_site(site.as_uri()).keys() == PUBLISHED


@pytest.mark.parametrize("theirs", ["index.html", ".wheelyard"])
def test_export_replaces_nobody_elses_pages_unasked(farm, tmp_path, theirs):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / theirs).write_text("mine")
    assert "--overwrite" in farm.run_plain("export", tmp_path / "out", status=2).stderr
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]
    assert farm.run("export", tmp_path / "out", "--overwrite")["wheels"] == len(PUBLISHED)


def test_an_export_of_nothing_writes_nothing(farm, tmp_path):
    assert (
        "that matches"
        in farm.run_plain("export", tmp_path / "out", "--project", "x", status=2).stderr
    )
    assert "no published wheel" in wheelyard("export", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_export_has_a_picker_and_a_table_for_a_readme(farm, tmp_path):
    out = tmp_path / "out"
    with serving(farm.state):
        farm.run_plain("export", out, "--project", "*demo")
    assert OTHER in (out / "index.html").read_text()
    assert installed_demo("pip", tmp_path, "--index-url", (out / "whl" / CHANNEL).as_uri()) == NEW
    table = "### {}\n\n| torch | CUDA | Python on linux |\n|---|---|---|\n| {} | 13.0 | 3.12 |\n"
    rows = [("demo 1.1", TORCH), ("demo 1.0", TORCH), ("other-demo 2.0", NEWER_TORCH)]
    assert (out / "coverage.md").read_text() == "\n".join(table.format(*row) for row in rows)

    farm.run_plain("export", out, "--url", "https://example.org/w/")
    link = f"[3.12](https://example.org/w/whl/{CHANNEL}/demo/{OLD.replace('+', '%2B')})"
    assert link in (out / "coverage.md").read_text()


def test_the_evidence_tells_how_a_wheel_was_made_and_no_secret(farm, seed, tmp_path):
    farm.run_plain("promote", "1")
    farm.run_plain("export", tmp_path / "out")
    (wheel,) = (tmp_path / "out").rglob("specimen-*.whl")
    text = wheel.with_name(wheel.name + ".evidence.json").read_text()
    evidence = json.loads(text)

    sha256 = hashlib.sha256(wheel.read_bytes()).hexdigest()
    assert (
        evidence["sha256"] == evidence["audit"]["passed"] == evidence["smoke"]["passed"] == sha256
    )
    patch = hashlib.sha256((seed.parent / "add.patch").read_bytes()).hexdigest()
    assert evidence["source"]["patches"] == [{"name": "add.patch", "sha256": patch}]
    assert evidence["source"]["commit"] == git(seed.parent / "package", "rev-parse", "HEAD")
    environment = evidence["build"]["environment"]
    assert evidence["build"]["cell"] == CELL and f"torch=={TORCH}" in environment["packages"]
    assert environment["nvcc"].startswith("13.")
    assert environment["variables"]["SPECIMEN_MODE"] == "fast"
    assert evidence["audit"]["needs"]["gpu_code"]["cubin"] == ["8.0"]
    assert [test["imported"] for test in evidence["smoke"]["tests"]] == [["specimen"]]
    assert peers.SECRET not in text and '"/' not in text  # nor any path on the farm

    statement = farm.run("verify", wheel)["statement"]
    assert statement["predicate"]["buildDefinition"]["internalParameters"]["environment"]["nvcc"]
    assert not re.search(rf'{peers.SECRET}|"/|{seed.parent}|{CACHE}', json.dumps(statement))
    assert json.loads(sbom_text(wheel))["metadata"]["component"]["name"] == "specimen"
    assert [name for name in environment["static_links"] if name.endswith(".so")]

    with serving(farm.state) as coordinator:
        served = coordinator.request(f"/whl/{CHANNEL}/specimen/{wheel.name}.evidence.json")
    assert served[2].decode() == text
