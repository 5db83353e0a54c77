"""Adds up JUnit reports into one closing line, and fails if any test did."""

import sys
from collections import Counter
from xml.etree import ElementTree

counts = Counter()
for report in sys.argv[1:]:
    for case in ElementTree.parse(report).iter("testcase"):
        marks = {child.tag for child in case}
        outcome = "failed" if marks & {"failure", "error"} else "passed"
        counts["skipped" if "skipped" in marks else outcome] += 1

skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
sys.exit(1 if counts["failed"] or not counts["passed"] else 0)
