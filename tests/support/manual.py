"""The pages of the manual, their examples, and what each command's --help offers."""

import functools
import re

from support.programs import BUILD, ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    """Each example of that language, after the number of its first line."""
    text = page.read_text()
    for block in re.finditer(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S):
        if block[1] == language:
            yield text.count("\n", 0, block.start(2)) + 1, block[2]


@functools.cache
def help_of(program, *command):
    return run(BUILD / program, *command, "--help").stdout


def commands():
    return re.findall(r"^  ([a-z]+) ", help_of("wheelyard"), re.M)


def options_of(program, *command):
    lines = re.findall(r"^  (-\w, )?(--[\w-]+)", help_of(program, *command), re.M)
    return {name.rstrip(", ") for names in lines for name in names if name}
