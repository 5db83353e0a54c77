"""Answers with the variables that vcvarsall.bat sets: vcvars.py enter QUESTION ANSWER.

The batch file changes only its own shell, so that shell then runs this script again, to report.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path


def main(action: str, question_path: str, answer_path: str) -> None:
    question = json.loads(Path(question_path).read_bytes())
    if action == "enter":
        # A path in a variable is safe from what cmd makes of % and &.
        paths = [question["script"], sys.executable, __file__, question_path, answer_path]
        env = {f"WHEELYARD_{number}": path for number, path in enumerate(paths)}
        script, python, this, *files = (f'"%{name}%"' for name in env)
        line = [script, "x64", f"-vcvars_ver={question['toolset']}", "&&", python, this, "report"]
        env["VSCMD_SKIP_SENDTELEMETRY"] = "1"
        sys.exit(subprocess.call(" ".join(line + files), shell=True, env={**os.environ, **env}))

    # It may complain, enter something else, and still exit with 0.
    entered = os.environ.get("VCTOOLSVERSION", "no toolset")
    if entered != question["toolset"]:
        sys.exit(f"error: vcvarsall.bat entered {entered}, not {question['toolset']}")
    if not os.environ.get("WINDOWSSDKDIR"):
        sys.exit("error: it has no Windows SDK; add one in the Visual Studio Installer")
    variables = {name: os.environ[name] for name in os.environ if not name.startswith("WHEELYARD_")}
    Path(answer_path).write_text(json.dumps(variables), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
