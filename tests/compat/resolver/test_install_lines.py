"""Every line and block for pip or uv, run with that tool: does it install what was tested?"""

import contextlib
import json
import os
import re
import shlex
import urllib.parse

import pytest
from support.binaries import elf_library
from support.farm import serving, write_matrix
from support.installers import Builder, User, file_server, stand_in_indexes
from support.manual import blocks
from support.programs import NEWER_TORCH, ROOT, TORCH, run, wheelyard, wheelyard_json
from support.wheels import make_wheel

STACK = ["--torch", TORCH, "--python", "3.12"]
CHANNEL = f"whl/cu130/torch{TORCH}/"
WAYS = {
    "pip": lambda user, match: user.run(match["install"]),
    "uv": lambda user, match: user.run(match["install_uv"]),
    "block": lambda user, match: user.sync(match["pyproject"]),
}
each_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    with stand_in_indexes(tmp_path_factory.mktemp("indexes")) as url:
        yield url


@pytest.fixture
def user(tmp_path, indexes):
    return User(tmp_path, indexes)


def release(farm, name, *options, archs=("8.0",), **env):
    folder = farm.state.parent
    matrix = write_matrix(folder, name=name, build={"env": env, "gpu_archs": list(archs)})
    return farm.run_plain("submit", matrix, "--wait", *options).stdout


@contextlib.contextmanager
def farm_in(folder):
    """`top` was tested with base 1.0, which needs `deep`. A newer base came afterwards."""
    with serving(folder / "state") as farm, Builder(farm.workers):
        release(farm, "deep", MARK="tested")
        release(farm, "unasked")
        release(farm, "base", MARK="tested", REQUIRES="deep; extra == 'more'")
        requires = "base[more]>=1|unasked; extra == 'dev'"
        farm.said = release(farm, "top", archs=["7.5", "8.0"], MARK="tested", REQUIRES=requires)
        release(farm, "base", MARK="newer", VERSION="1.1")
        yield farm


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    with farm_in(tmp_path_factory.mktemp("farm é $x")) as running:
        yield running


def assert_as_tested(user):
    assert [user.value(name) for name in ("top", "base", "deep")] == ["tested"] * 3
    assert user.value("torch", "__version__") == f"{TORCH}+cu130"
    assert not (user.site / "unasked").exists()


@each_way
@pytest.mark.parametrize("place", ["--server", "--state"])
def test_the_farms_own_dependencies_come_as_tested(farm, user, way, place):
    where = farm.url if place == "--server" else farm.state
    match = wheelyard_json("which", "top", *STACK, place, where)["match"]
    assert (match["verdict"], match["gpu_untested"]) == ("tested", True)
    way(user, match)
    assert_as_tested(user)


def test_a_releases_closing_line(farm, user):
    user.run(re.search(r"^ +(pip install .*)", farm.said, re.M)[1])
    assert_as_tested(user)


def test_a_dependency_that_does_not_fit_rules_the_wheel_out(farm):
    (rejection,) = farm.run("which", "top", *STACK, "--gpu", "7.5", status=1)["rejected"]
    assert re.match(r"it needs base-1\.0\S+, but it has no GPU code", rejection["reasons"][0])


def test_a_yanked_dependency_is_never_left_to_pypi(tmp_path):
    with farm_in(tmp_path) as farm:

        def yank_base():
            base = farm.run("which", "top", *STACK)["match"]["wheels"][1]
            farm.run("yank", base["wheel"])

        yank_base()
        match = farm.run("which", "top", *STACK)["match"]
        assert match["wheels"][1]["wheel"].startswith("base-1.1")
        assert any("tested with another base" in note for note in match["notes"])
        yank_base()
        (rejection,) = farm.run("which", "top", *STACK, status=1)["rejected"]
        assert "no listed wheel of base fits" in rejection["reasons"][0]


@each_way
def test_a_torch_that_pypi_lacks(tmp_path, user, way):
    wheel = make_wheel(tmp_path, {"demo.py": b"MARK = 1"}, requires=["torch"])
    with file_server(tmp_path) as site:
        wheelyard("import", f"{site}/{wheel.name}")
        match = wheelyard_json("which", "demo", *STACK, "--cuda", "12.6")["match"]
        assert "--torch-backend" not in match["install_uv"]
        way(user, match)
    assert (user.value("demo"), user.value("torch", "__version__")) == ("1", f"{TORCH}+cu126")


@pytest.mark.parametrize("os_name", ["windows", "linux"])
def test_no_shell_expands_a_link(tmp_path, user, os_name):
    wheel = make_wheel(tmp_path, {"demo.py": b"MARK = 1"})
    query = "a=$(pwd)`pwd`!!'\\\u201d^|<%PATH%%CD%%DATE%%CD:~0%&amp;b=%22"
    (tmp_path / "links.html").write_text(f'<a href="{wheel.name}?{query}">x</a>')
    with file_server(tmp_path) as site:
        wheelyard("import", f"{site}/links.html")
        match = wheelyard_json("which", "demo", *STACK, "--os", os_name)["match"]
        for line in (match["install"], match["install_uv"]):
            assert re.fullmatch(r'[a-z ]+"demo @ [\w.~:/?#@&()*+,;=%-]+" torch==[\d.]+', line, re.A)
            # What cmd.exe would look up: a variable's name has a letter first.
            assert not re.search(r"(?i)%(CD|[a-z]\w\w+)[%:]", line)
            words = run("bash", "-c", f"printf '%s\\n' {line}").stdout.splitlines()
            assert words == shlex.split(line)
        assert "a=$(pwd)`pwd`!!'" in urllib.parse.unquote(match["url"])
        user.run(match["install"])
    assert user.value("demo") == "1"


def documented(page, start):
    lines = [line for _, text in blocks(ROOT / "docs" / page, "sh") for line in text.splitlines()]
    (line,) = (line for line in lines if line.startswith(start))
    return line


def test_the_documented_line_for_a_channel(farm, user):
    line = documented("operators/farm.md", "uv pip install").replace(
        "http://127.0.0.1:8470", farm.url
    )
    user.run(line.replace("yard-saxpy", "deep"))
    assert user.value("deep") == "tested"


def test_the_documented_line_for_a_held_release(farm, user):
    release(farm, "fused-ops", "--hold", VERSION="1.2.0", MARK="held")
    held = f"{farm.url}/held/{farm.run('status', status=None)['release']}/"
    user.run(
        re.sub(r"http://\S+/held/\d+/", held, documented("operators/publishing.md", "pip install"))
    )
    assert user.value("fused_ops") == "held"


def test_debians_pip_takes_a_name_with_an_underscore(farm, user, tmp_path):
    pip = ["/usr/bin/python3", "-m", "pip"]
    if not os.path.exists(pip[0]) or run(*pip, "--version", status=None).returncode:
        pytest.skip("the system has no pip of its own")
    release(farm, "under-score")
    farm.run("export", tmp_path / "site")
    wanted = ["--python-version=3.12", "--platform=manylinux_2_17_x86_64", "--no-deps"]
    with file_server(tmp_path / "site") as site:
        index = ["--index-url", f"{site}/{CHANNEL}", "--dest", tmp_path / "got"]
        run(*pip, "download", *wanted, *index, "under-score", env=user.env)
    assert len(list(tmp_path.glob("got/under_score-1.0*.whl"))) == 1


def assert_nowhere(secret, done, user):
    assert secret not in done.stdout + done.stderr
    records = list(user.site.glob("*.dist-info/direct_url.json"))
    assert records and not any(secret in path.read_text() for path in records)


@pytest.mark.parametrize("pip", [True, False], ids=["pip", "uv"])
def test_install_from_a_private_farm(tmp_path, indexes, pip):
    with farm_in(tmp_path) as farm:
        state = farm.state
    (state / "coordinator.yaml").write_text(json.dumps({"private": True}))
    user = User(tmp_path, indexes, pip)
    with serving(state) as farm:
        token = farm.new_token("me", "reader")
        assert farm.request(f"/{CHANNEL}top/")[0] == 401
        env = {**user.env, "WHEELYARD_TOKEN": token}
        done = wheelyard("install", "top", "--server", farm.url, env=env)
    assert_as_tested(user)
    assert_nowhere(token, done, user)


def test_install_keeps_an_imported_urls_query_from_pip(tmp_path, user):
    (tmp_path / "guarded").mkdir()
    wheel = make_wheel(tmp_path / "guarded", {"demo.py": b"MARK = 1"}, requires=["torch"])
    with file_server(tmp_path, key="CANARY") as site:
        wheelyard("import", f"{site}/guarded/{wheel.name}?key=CANARY")
        done = wheelyard("install", "demo", env=user.env)
    assert user.value("demo") == "1"
    assert_nowhere("CANARY", done, user)


@pytest.mark.parametrize("pip", [True, False], ids=["pip", "uv"])
def test_install_brings_the_wheels_own_torch(tmp_path, indexes, pip):
    user = User(tmp_path, indexes, pip)
    with serving(tmp_path / "state") as farm, Builder(farm.workers, toolkits=["12.6"]):
        matrix = write_matrix(tmp_path, name="demo", axes={"cuda": "12.6"})
        farm.run("submit", matrix, "--wait")
        farm.run("install", "demo", "--torch-index", f"{indexes}/whl/{{variant}}", env=user.env)
    assert user.value("torch", "__version__") == f"{TORCH}+cu126"


def test_install_refuses_a_wheel_for_another_torch(tmp_path, user):
    module = elf_library({"libc10.so": ["_ZN3c106detail14torchCheckFailEPKcS2_jS2_"]})
    version, tag = f"1.0+torch{NEWER_TORCH}", "cp312-cp312-linux_x86_64"
    wheelyard("import", make_wheel(tmp_path, {"demo/_C.so": module}, "demo", version, tag))
    user.run("uv pip install torch")
    assert "Not installed" in wheelyard("install", "demo", env=user.env, status=1).stdout
    assert not (user.site / "demo").exists()


@pytest.mark.parametrize("line", ["install", "install_uv"])
def test_a_rebuild_replaces_the_installed_wheel(farm, user, line):
    def install(mark):
        release(farm, line, MARK=mark)
        match = wheelyard_json("which", line, *STACK, "--server", farm.url)["match"]
        advice = re.findall(r"`(pip uninstall .*)`", "\n".join(match["notes"]))
        if advice and line == "install":
            user.run(f"{advice[0]} --yes")
        user.run(match[line])
        return user.value(line)

    assert [install("first"), install("second")] == ["first", "second"]


def test_a_pre_releases_closing_line_names_it(farm):
    release(farm, "early")
    assert "/early-2.0.dev1" in release(farm, "early", VERSION="2.0.dev1").split("pip install")[1]


def test_a_channels_url_for_windows_suits_a_batch_file(farm, tmp_path):
    files = {"plain.py": b""}
    farm.run(
        "import", make_wheel(tmp_path, files, "plain", "1.0+a"), "--test", *STACK, "--cuda", "cpu"
    )
    farm.run("status", "--wait")
    match = wheelyard_json("which", "plain", *STACK, "--os", "windows", "--server", farm.url)[
        "match"
    ]
    assert "%" not in match["install"]
    assert farm.request(match["wheels"][0]["path"])[0] == 200
