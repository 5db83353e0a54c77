"""Writes the C file that names the built-in rules and data: rules_id.py OUTPUT INPUT..."""

import hashlib
import subprocess
import sys
import time
from pathlib import Path


def git(folder: Path, *arguments: str) -> str:
    try:
        command = ["git", "-C", str(folder), *arguments, "--", "."]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def last_change(files: list[Path]) -> float:
    """A checkout gives files the time of the checkout, and an archive that of the commit."""
    folder = files[0].parent
    committed = git(folder, "log", "-1", "--format=%ct")
    if committed.isdigit() and not git(folder, "status", "--porcelain", "--untracked-files=no"):
        return int(committed)
    return max(file.stat().st_mtime for file in files)


def main(output: str, *names: str) -> None:
    files = [Path(name) for name in names]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    changed = last_change([file for file in files if file.parent.name == "data"])
    version = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(changed))
    Path(output).write_text(
        f'const char wy_rules_id[] = "{digest[:12]}";\n'
        f'const char wy_built_in_data_version[] = "{version}";\n'
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
