"""The stamp and the audit by themselves, through tests/unit/compat/gate.c."""

import json
from pathlib import Path

from support.programs import BUILD, TORCH, run

GATE = BUILD / "tests/unit/compat/gate"


def terms_text(torch=TORCH, cuda="13.0", python="3.12", os="linux", **terms):
    target = {"torch": torch, "cuda": cuda, "python": python, "os": os}
    return json.dumps({"target": target, **terms})


def stamp(wheel, folder, **terms):
    return Path(run(GATE, "stamp", wheel, terms_text(**terms), folder).stdout.strip())


def audit(wheel, **terms):
    return json.loads(run(GATE, "audit", wheel, terms_text(**terms)).stdout)
