"""Prints line coverage by folder of src/, from gcov's counts in a build folder."""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

build = Path(sys.argv[1])
ran = defaultdict(bool)
argv = ["gcov", "--json-format", "--stdout", *build.glob("*.p/*.gcno")]
for unit in subprocess.run(argv, capture_output=True, text=True, check=True).stdout.splitlines():
    for file in json.loads(unit)["files"]:
        if source := re.fullmatch(r"(?:\.\./)+src/(.*\.c)", file["file"]):
            for line in file["lines"]:
                ran[Path(source[1]), line["line_number"]] |= line["count"] > 0

lines, covered = Counter(), Counter()
for (path, _), was_run in sorted(ran.items()):
    for name in (path.parts[0], "in all"):
        lines[name] += 1
        covered[name] += was_run
for name in sorted(lines, key=lambda name: name == "in all"):
    print(
        f"{name:12} {covered[name]:6} of {lines[name]:6} lines  {covered[name] / lines[name]:6.1%}"
    )
