"""The upload API, against a real pypiserver and a real devpi."""

import shutil

import peers
import pytest
from support.farm import serving, wait_for
from yard import (
    INSTALLERS,
    LABEL,
    NEW,
    OLD,
    OTHER,
    PUBLISHED,
    TWIN,
    anchors,
    install,
    installed_demo,
)

CREDENTIALS = {"user": peers.USER, "secret": peers.SECRET}


@pytest.fixture
def pypiserver(farm, tmp_path):
    with peers.pypiserver(tmp_path / "pypiserver") as url, peers.Relay(url) as relay:
        relay.index = ["--index-url", f"{url}/simple/"]
        relay.packages = tmp_path / "pypiserver/packages"
        relay.holds = lambda: {path.name for path in relay.packages.iterdir()}
        relay.target = {"name": "team", "pypiserver": relay.url, **CREDENTIALS}
        farm.configure(relay.target)
        yield relay


@pytest.fixture(scope="module")
def devpi(tmp_path_factory):
    with peers.devpi(tmp_path_factory.mktemp("devpi")) as url:
        yield f"{url}/{peers.USER}"


def test_pip_and_uv_install_from_pypiserver(farm, pypiserver, tmp_path):
    farm.run_plain("promote", "1")
    farm.publish()
    for installer in INSTALLERS:
        assert list(install(installer, tmp_path, "specimen", *pypiserver.index).rglob("*.so"))
    farm.publish("--verify")
    assert len(pypiserver.writes()) == len(pypiserver.holds()) == len(PUBLISHED) + 1


def test_a_yank_removes_one_wheel_of_a_version(farm, pypiserver, tmp_path):
    farm.publish()
    for yanked in (NEW, TWIN):
        assert "target team is not up to date" in farm.run_plain("yank", yanked).stderr
        farm.publish()
        assert pypiserver.holds() == PUBLISHED - {yanked}
        assert {installed_demo("uv", tmp_path, *pypiserver.index), yanked} == {NEW, TWIN}
        farm.run_plain("yank", yanked, "--undo")
        farm.publish()
        assert pypiserver.holds() == PUBLISHED


def test_nobody_elses_file_is_replaced_or_removed(farm, pypiserver):
    sdist = f"demo-1.1+{LABEL}.tar.gz"
    for name in (OLD, sdist):
        (pypiserver.packages / name).write_bytes(b"theirs")
    farm.publish(status=1)
    farm.run_plain("yank", NEW)
    other_bytes, kept = farm.publish(status=1)["refused"]
    assert other_bytes.startswith(f"{OLD}: other bytes") and sdist in kept
    assert pypiserver.holds() == {*PUBLISHED, sdist}
    assert (pypiserver.packages / OLD).read_bytes() == b"theirs"


def test_a_lost_reply_costs_no_second_upload(farm, pypiserver):
    def lose_replies_to_uploads(method, path, body, forward):
        answer = forward(body)
        return (504, {}, b"") if method == "POST" else answer

    pypiserver.meddle = lose_replies_to_uploads
    farm.publish("--wait")
    assert pypiserver.holds() == PUBLISHED and len(pypiserver.writes()) == len(PUBLISHED)


def test_a_server_that_comes_back_empty_is_filled(farm, pypiserver):
    farm.publish()
    pypiserver.meddle = lambda *request: None
    shutil.rmtree(pypiserver.packages)
    with serving(farm.state):
        wait_for(lambda: farm.report()["state"] == "waiting", "a failure", 120)
        pypiserver.packages.mkdir()
        pypiserver.recover()
        farm.wait_until_current()
    assert pypiserver.holds() == PUBLISHED


def test_a_wrong_password_is_named(farm, pypiserver):
    farm.configure(pypiserver.target | {"secret": "a guess", "attempts": 1})
    report = farm.publish(status=1)
    assert report["state"] == "failed" and "403 (check its credentials" in report["problem"]


def test_devpi_takes_a_channel_in_each_index_and_a_yank(farm, devpi, tmp_path):
    indexes = [devpi + "/" + wheel.split("+")[1].split("-")[0] for wheel in (OLD, OTHER)]
    for index in indexes:
        peers.devpi_make(index, bases=[], volatile=True)
    farm.configure({"name": "team", "devpi": devpi + "/{cuda}.torch{torch}", **CREDENTIALS})
    farm.publish()
    where = ["--index-url", f"{indexes[0]}/+simple/"]
    assert [installed_demo(each, tmp_path, *where) for each in INSTALLERS] == [NEW, NEW]
    assert dict(anchors(f"{indexes[1]}/+simple/other-demo/")).keys() >= {OTHER}

    farm.run_plain("yank", NEW)
    farm.publish()
    assert installed_demo("uv", tmp_path, *where) == TWIN
    farm.run_plain("yank", NEW, "--undo")
    farm.publish()
    assert installed_demo("uv", tmp_path, *where) == NEW


def test_devpi_keeps_what_a_base_or_a_fixed_index_holds(farm, devpi):
    base = peers.devpi_make(f"{devpi}/base", bases=[], volatile=False)
    above = peers.devpi_make(f"{devpi}/above", bases=[f"{peers.USER}/base"], volatile=True)
    farm.configure({"name": "team", "devpi": base, **CREDENTIALS})
    farm.publish()
    farm.run_plain("yank", OLD)
    assert "not volatile" in farm.publish(status=1)["refused"][0]

    farm.configure({"name": "team", "devpi": above, **CREDENTIALS})
    farm.publish()
    links = dict(anchors(f"{above}/+simple/demo/"))
    assert links[NEW]["href"].startswith(above) and links[OLD]["href"].startswith(base)
