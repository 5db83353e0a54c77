"""Fills in a man page or a completion script from the programs' --help, so that none can drift.

from_help.py TEMPLATE WHEELYARD WHEELYARD-WORKER
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

OPTION = re.compile(r"^  (?:(-\w), )?(--[\w-]+)(?:=(\S+))? +(.+)$", re.M)
PATH_VALUES = {"FILE", "DIR", "PATH", "PYTHON"}


@dataclass
class Option:
    short: str
    long: str
    value: str
    meaning: str

    def choices(self) -> list[str]:
        return self.value.split("|") if "|" in self.value else []


@dataclass
class Command:
    words: str  # "wheelyard build"
    arguments: str
    summary: str
    options: list[Option]
    examples: list[str]

    def actions(self) -> list[str]:
        """The words of its usage that are typed as they stand, such as `create` and `list`."""
        return re.findall(r"\b[a-z]+\b", self.arguments)


@dataclass
class Programs:
    version: str
    commands: list[Command]
    worker: Command


def says(*argv: str) -> str:
    english = {**os.environ, "LC_ALL": "C.UTF-8", "LANGUAGE": ""}
    return subprocess.check_output(argv, encoding="utf-8", env=english)


def read_help(*argv: str) -> Command:
    text = says(*argv, "--help")
    usage, summary, *_ = text.split("\n\n")
    words, arguments = re.split(r" \[OPTION\S+\] ?", usage.removeprefix("Usage:").strip())
    options = [Option(*found) for found in OPTION.findall(text)]
    examples = text.partition("\nExample:\n")[2].strip().split("\n  ")
    return Command(words, arguments, summary, options, examples)


def read_programs(wheelyard: str, worker: str) -> Programs:
    names = re.findall(r"^  ([a-z]+) ", says(wheelyard, "--help"), re.M)
    commands = [read_help(wheelyard, name) for name in names]
    return Programs(says(wheelyard, "--version").split()[1], commands, read_help(worker))


def roff(text: str) -> str:
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq")):
        text = text.replace(plain, escaped)
    return r"\&" + re.sub("`(.*?)`", r"\\fB\1\\fR", text)


def man_options(command: Command) -> list[str]:
    lines = []
    for option in command.options:
        if option.long != "--help":
            names = ", ".join(
                rf"\fB{roff(name)}\fR" for name in (option.short, option.long) if name
            )
            value = rf" \fI{roff(option.value)}\fR" if option.value else ""
            lines += [".TP", names + value, roff(option.meaning)]
    return lines


def man_examples(command: Command) -> list[str]:
    return [".PP", ".EX", *(roff(f"$ {line}") for line in command.examples), ".EE"]


def man_command(command: Command) -> list[str]:
    heading = roff(f"{command.words} {command.arguments}".strip())
    summary = roff(command.summary + ".")
    return [f'.SS "{heading}"', summary, *man_examples(command), *man_options(command)]


def bash_case(command: Command) -> list[str]:
    lists = {
        "actions": command.actions(),
        "options": [option.long for option in command.options],
        "paths": [option.long for option in command.options if option.value in PATH_VALUES],
        "valued": [option.long for option in command.options if option.value],
    }
    settings = " ".join(f"{name}={shlex.quote(' '.join(words))}" for name, words in lists.items())
    return [f"    {shlex.quote(command.words)}) {settings} ;;"]


def zsh_case(command: Command) -> list[str]:
    def escaped(text: str) -> str:
        return re.sub(r"([][:\\])", r"\\\1", text)

    specs = []
    for option in command.options:
        choices = f"({' '.join(option.choices())})" if option.choices() else ""
        action = "_files" if option.value in PATH_VALUES else choices
        equals, value = ("=", f":{escaped(option.value)}:{action}") if option.value else ("", "")
        specs.append(f"*{option.long}{equals}[{escaped(option.meaning)}]{value}")
    if command.actions():
        specs.append(f"1:action:({' '.join(command.actions())})")
    return [f"  {shlex.quote(command.words)}) _arguments {shlex.join(specs)} '*:file:_files' ;;"]


def fillings(programs: Programs) -> dict[str, list[str]]:
    def each(describe: Callable[[Command], list[str]], *more: Command) -> list[str]:
        return [line for command in [*programs.commands, *more] for line in describe(command)]

    summaries = {command.words.split()[1]: command.summary for command in programs.commands}
    return {
        "version": [programs.version],
        "man_commands": each(man_command),
        "man_worker_options": man_options(programs.worker),
        "man_worker_examples": man_examples(programs.worker),
        "bash_commands": [" ".join(summaries)],
        "bash_cases": each(bash_case, programs.worker),
        "zsh_commands": ["    " + shlex.quote(":".join(pair)) for pair in summaries.items()],
        "zsh_cases": each(zsh_case, programs.worker),
    }


def main(template: str, wheelyard: str, worker: str) -> None:
    known = fillings(read_programs(os.path.abspath(wheelyard), os.path.abspath(worker)))
    text = Path(template).read_text(encoding="utf-8")
    sys.stdout.buffer.write(re.sub(r"@(\w+)@", lambda gap: "\n".join(known[gap[1]]), text).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
