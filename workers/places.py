"""Names the folders that differ by Python: places.py find QUESTION ANSWER."""

from __future__ import annotations

import json
import os
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path


def main(answer: str) -> None:
    torch = find_spec("torch")
    assert torch and torch.origin
    places = {
        "torch": str(Path(torch.origin).parent),
        "site": sysconfig.get_path("platlib"),
        "python": sysconfig.get_path("include"),
        "include": os.path.join(sys.prefix, "include"),
    }
    Path(answer).write_text(json.dumps(places), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[3])
