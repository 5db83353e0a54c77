"""The .deb and `meson install`. tests/install/prove also builds wheels from them, in bare roots."""

import json
import os
import re
import shutil

import pytest
from support.manual import commands, options_of
from support.programs import BUILD, ROOT, TORCH, run

FILES = """
bin/wheelyard bin/wheelyard-worker lib/sysusers.d/wheelyard.conf
share/bash-completion/completions/wheelyard share/bash-completion/completions/wheelyard-worker
share/doc/wheelyard/NOTICE share/doc/wheelyard/README.md
share/doc/wheelyard/docs/reference/matrix.md
share/wheelyard/matrices/quickstart.yaml share/wheelyard/matrices/saxpy/csrc/kernel.cu
share/wheelyard/schema/matrix.schema.json share/wheelyard/workers/worker.yaml
"""
UNITS = ["lib/systemd/system/wheelyard.service", "lib/systemd/system/wheelyard-worker.service"]

# Each types a line into a shell with the completion loaded, and prints what it is offered.
BASH = """
source "$0"; read -ra COMP_WORDS <<<"$1^"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
COMP_WORDS[-1]=${COMP_WORDS[-1]%^}
_wheelyard "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"
"""
ZSH = r"""
zmodload zsh/zpty; zpty shell zsh -f -i
zpty -w shell "fpath=(${0:h} \$fpath); autoload compinit; compinit -Du"
zpty -w shell 'show() { print -r -- "<""<$BUFFER>"">" }; zle -N show; bindkey ^T show'
zpty -w shell 'print ready""!'; zpty -r shell out '*ready!*'
zpty -wn shell "$1"$'\t\C-t'; zpty -r shell out '*<<*>>*'; print -r -- ${${out##*<<}%%>>*}
"""


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    quick = {**os.environ, "DEB_CFLAGS_APPEND": "-O0 -g0 -U_FORTIFY_SOURCE"}
    return run(ROOT / "scripts/build-deb", tmp_path_factory.mktemp("deb"), env=quick).stdout.strip()


@pytest.fixture(scope="module")
def usr(deb, tmp_path_factory):
    root = tmp_path_factory.mktemp("root é")
    run("dpkg-deb", "--raw-extract", deb, root / "files")
    return root / "files/usr"


def test_the_package_has_its_files_and_names_its_needs(deb, usr):
    assert [name for name in FILES.split() if not (usr / name).is_file()] == []
    assert all((usr.parent / unit).is_file() for unit in UNITS)
    assert "Apache" in (usr / "share/doc/wheelyard/copyright").read_text()
    depends = run("dpkg-deb", "--field", deb, "Depends").stdout
    assert all(name in depends for name in ("libuv1", "libgit2", "libsqlite3", "patch"))
    assert "systemd-sysusers" in (usr.parent / "DEBIAN/postinst").read_text()


def test_meson_installs_the_same(tmp_path):
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path)
    (prefix,) = (path.parents[1] for path in tmp_path.rglob("bin/wheelyard"))
    names = [*FILES.split(), *UNITS, "share/doc/wheelyard/LICENSE", "share/man/man1/wheelyard.1"]
    assert [name for name in names if not (prefix / name).is_file()] == []


def test_it_needs_no_checkout_and_follows_xdg(usr, tmp_path):
    """The build gets as far as asking its own uv for a Python, and so needs no network."""
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path / "home"), "UV_OFFLINE": "1"}
    env |= {"XDG_STATE_HOME": str(tmp_path / "state"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    if shutil.which("uv", path=env["PATH"]):
        pytest.skip("the system has a uv of its own")
    matrix = usr / "share/wheelyard/matrices/quickstart.yaml"
    program, options = usr / "bin/wheelyard", {"env": env, "cwd": tmp_path}
    cell = f"torch{TORCH}-cu130-py3.11"
    done = run(program, "build", matrix, "--only", cell, "--json", status=1, **options)
    assert json.loads(done.stdout)["cells"][0]["stage"] == "build"
    assert str(usr / "libexec/wheelyard/uv") in run(program, "logs", **options).stdout
    assert (tmp_path / "state/wheelyard/wheelyard.db").exists()
    assert (tmp_path / "cache/wheelyard").is_dir() and not (tmp_path / "home").exists()


@pytest.mark.parametrize("program", ["wheelyard", "wheelyard-worker"])
def test_the_man_page_has_every_command_and_option(usr, program):
    env = {**os.environ, "MANWIDTH": "200", "LC_ALL": "C.UTF-8"}
    done = run("man", "--warnings", "-l", usr / f"share/man/man1/{program}.1.gz", env=env)
    assert done.stderr == ""
    words = set(re.findall(r"[\w-]+", done.stdout))
    for command in [[name] for name in commands()] if program == "wheelyard" else [[]]:
        assert " ".join(["$", program, *command]) in done.stdout or command == ["doctor"]
        assert options_of(program, *command) - {"-h", "--help"} <= words


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        ("wheelyard whi", "which"),
        ("wheelyard build matrix.yaml --reb", "--rebuild"),
        ("wheelyard token rev", "revoke"),
        ("wheelyard-worker --smoke", "--smoke-only"),
        ("wheelyard-worker che", "check"),
    ],
)
def test_both_shells_complete(usr, tmp_path, typed, word):
    bash = usr / "share/bash-completion/completions/wheelyard"
    zsh = usr / "share/zsh/vendor-completions/_wheelyard"
    assert run("bash", "-c", BASH, bash, typed).stdout.split() == [word]
    shutil.copy(zsh, tmp_path)
    line = run("zsh", "-fc", ZSH, tmp_path / zsh.name, typed, cwd=tmp_path, timeout=60).stdout
    assert line.split() == [*typed.split()[:-1], word]


def test_shellcheck_takes_the_completion(usr):
    script = usr / "share/bash-completion/completions/wheelyard"
    assert run("shellcheck", "--shell=bash", script).stdout == ""
