"""A table that lacks its empty last row compiles, and is then read past its end."""

import re

from support.programs import ROOT

TABLE = re.compile(r"\b(?:WyField|GOptionEntry) (\w+)\[\] *=\s*\{(.*?)\};", re.S)


def test_every_table_of_fields_or_options_ends_with_an_empty_row():
    ends = {
        f"{path.relative_to(ROOT)}: {name} at {number}": re.search(r"\{0\},?\s*$", rows)
        for path in [*ROOT.glob("src/**/*.c"), *ROOT.glob("tests/**/*.c")]
        for number, (name, rows) in enumerate(TABLE.findall(path.read_text()))
    }
    assert any("wy_job_spec_fields" in table for table in ends)
    assert [table for table, end in ends.items() if not end] == []
