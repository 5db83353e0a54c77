"""Has the programs read a matrix or a configuration, and start nothing."""

import json
import os
import tempfile

import yaml
from jsonschema import Draft202012Validator

from support.programs import BUILD, ROOT, run

KINDS = ["matrix", "worker", "coordinator"]


def schema(kind):
    return json.loads((ROOT / f"schema/{kind}.schema.json").read_text())


def schema_complaints(kind, text):
    validator = Draft202012Validator(schema(kind))
    return [f"{e.json_path}: {e.message}" for e in validator.iter_errors(yaml.safe_load(text))]


def loader_complaint(kind, path, plan=True):
    """What the program says is wrong with the file, or None. Without `plan`, it is only read."""
    with tempfile.TemporaryDirectory() as empty:
        argv = {
            "matrix": ["wheelyard", "plan", path, *([] if plan else [f"{empty}/unusable"])],
            "worker": ["wheelyard-worker", "gc", "--max-size=1G", "--config", path],
            # It reads its settings, and then stops at this address.
            "coordinator": ["wheelyard", "serve", "--http=unusable", "--config", path],
        }[kind]
        env = {**os.environ, "WHEELYARD_CACHE": empty, "WHEELYARD_STATE": empty}
        done = run(BUILD / argv[0], *argv[1:], env=env, status=None, timeout=60)
    assert done.returncode in (0, 1, 2), done.stderr
    refused = done.returncode == 2 and "unusable" not in done.stderr
    return done.stderr if refused else None
