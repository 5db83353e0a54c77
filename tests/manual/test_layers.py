"""scripts/check-layers, on trees that break each of its rules."""

import re

import pytest
from support.programs import ROOT, run

CALLS = "void wy_{}(void)\n{{\n    wy_{}();\n}}\n".format
BREAKS = {
    "1: util/base uses util/os, which does not come": {
        "src/util/base/a.c": '#include "wheelyard/util/os/system.h"'
    },
    "1: compat/wheel uses server/db": {
        "include/wheelyard/compat/wheel/a.h": "#include <wheelyard/server/db/store.h>"
    },
    "1: server/db uses cli/common": {
        "src/server/db/deep/a.c": '#include "../../../cli/common/cli.h"'
    },
    "1: sqlite3 belongs in server/db": {"src/worker/a.c": "#include <sqlite3.h>"},
    "1: what differs on Windows belongs in src/util/os": {
        "src/protocol/a.c": "#if defined(_WIN32)"
    },
    "meson.build gives this folder no place": {"src/utils/a.c": ""},
    "src/matrix/a.c uses wy_b of a later folder, worker": {
        "src/matrix/a.c": CALLS("a", "b"),
        "src/worker/b.c": CALLS("b", "none"),
    },
    "a cycle: src/matrix/": {f"src/matrix/{a}.c": CALLS(a, b) for a, b in ("ab", "bc", "ca")},
    "src/matrix has 17 files": {f"src/matrix/{number}.c": "" for number in range(17)},
}


@pytest.mark.parametrize("complaint", BREAKS)
def test_a_break_is_named(tmp_path, complaint):
    (tmp_path / "meson.build").symlink_to(ROOT / "meson.build")
    for name, text in BREAKS[complaint].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert complaint in run(ROOT / "scripts/check-layers", tmp_path, status=1).stderr


def test_the_architecture_lists_the_folders_in_their_order():
    build, page = (ROOT / "meson.build").read_text(), (ROOT / "docs/architecture.md").read_text()
    order = re.findall(r"'([\w/]+)'", re.search(r"foreach folder : \[(.*?)\]", build, re.S)[1])
    assert re.findall(r"^\| `([\w/]+)` \|", page, re.M) == order
