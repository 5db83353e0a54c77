"""Scores `doctor` on folders of cases, each a folder with input.txt and expected.json.

    PYTHONPATH=tests python tests/bench/doctor_score.py [--commands] FOLDER...

An answer is right if it names the thread's cause. Where the text does not decide, it is also right
to say "unknown" with that cause among the candidates. It is confidently wrong if it names another.
Whether the commands would have fixed the fault takes judgement, so --commands prints them beside
the thread's fix.
"""

import argparse
import collections
import json
from pathlib import Path

from support.programs import ROOT, wheelyard


def outcome(report, expected):
    if report["cause"] == expected["cause"]:
        return "named"
    if report["cause"] != "unknown":
        return "confidently wrong"
    if not expected["decidable"] and expected["cause"] in report["candidates"]:
        return "rightly left open"
    return "unknown"


def show(case, result, report, expected, commands):
    print(f"{case.name}: {result}; {report['cause']} in {report['project']}", end="")
    print(f"; the thread has {expected['cause']} in {expected.get('project')}")
    if commands:
        print(f"    thread: {expected.get('fix') or expected['why']}")
        print("\n".join(f"    {line}" for line in report["advice"].splitlines()), end="\n\n")


def score(folder, commands):
    cited = (ROOT / "data/doctor-rules.yaml").read_text().split()
    counts = collections.Counter()
    for case in sorted(path.parent for path in folder.glob("*/input.txt")):
        expected = json.loads((case / "expected.json").read_text("utf-8"))
        report = json.loads(wheelyard("doctor", case / "input.txt", "--json", status=None).stdout)
        result = outcome(report, expected)
        wrong_project = report["project"] not in (None, expected.get("project", report["project"]))
        counts.update(["cases", result])
        counts["with a project"] += "project" in expected
        counts["right project"] += report["project"] == expected.get("project", "")
        counts["another project"] += wrong_project
        counts["cited by a rule"] += expected.get("source") in cited
        if commands or wrong_project or result in ("unknown", "confidently wrong"):
            show(case, result, report, expected, commands)

    right = counts["named"] + counts["rightly left open"]
    print(f"\n{folder}: {right} of {counts['cases']} right")
    for name in ("named", "rightly left open", "unknown", "confidently wrong", "cited by a rule"):
        print(f"  {name:20}{counts[name]:4}")
    for name in ("right project", "another project"):
        print(f"  {name:20}{counts[name]:4} of {counts['with a project']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--commands", action="store_true")
    parser.add_argument("folders", nargs="+", type=Path)
    arguments = parser.parse_args()
    for folder in arguments.folders:
        score(folder, arguments.commands)


if __name__ == "__main__":
    main()
