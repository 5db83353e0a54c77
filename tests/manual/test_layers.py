"""scripts/check-layers, on trees that break each of its rules."""

import re

import pytest
from support.programs import ROOT, run

BREAKS = {
    "src/base/a.c": ('#include "wheelyard/os/system.h"', "1: base uses os, which does not come"),
    "include/wheelyard/wheel/a.h": ("#include <wheelyard/store/store.h>", "1: wheel uses store"),
    "src/store/deep/a.c": ('#include "../../cli/cli.h"', "1: store uses cli"),
    "src/worker/a.c": ("#include <sqlite3.h>", "1: worker is of the core"),
    "src/wire/a.c": ("#if defined(_WIN32)", "1: what differs on Windows belongs in src/os"),
    "src/utils/a.c": ("", "meson.build gives this folder no place"),
}


@pytest.mark.parametrize("name", BREAKS)
def test_a_break_is_named(tmp_path, name):
    line, complaint = BREAKS[name]
    (tmp_path / "meson.build").symlink_to(ROOT / "meson.build")
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text(line)
    assert complaint in run(ROOT / "scripts/check-layers", tmp_path, status=1).stderr


def test_the_architecture_lists_the_folders_in_their_order():
    build, page = (ROOT / "meson.build").read_text(), (ROOT / "docs/architecture.md").read_text()
    order = re.findall(r"'(\w+)'", re.search(r"foreach folder : \[(.*?)\]", build, re.S)[1])
    assert re.findall(r"^\| `(\w+)` \|", page, re.M) == order
