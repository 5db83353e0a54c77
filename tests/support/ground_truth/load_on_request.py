"""Imports torch, then runs each line of its input in a fork of its own. Prints what happened.

It runs in the environment under test, where packages come and go between the lines.
"""

import importlib
import json
import os
import re
import signal
import sys

import torch  # noqa: F401

TIMEOUT_S = 600


def attempt(statement):
    importlib.invalidate_caches()
    try:
        exec(statement, {})
    except BaseException as error:
        return {"error": f"{type(error).__name__}: {error}", "mapped": []}
    with open("/proc/self/maps") as maps:
        paths = re.findall(r"/site-packages/(\S+)$", maps.read(), re.MULTILINE)
    return {"error": None, "mapped": sorted(set(paths))}


def attempt_in_fork(statement):
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        signal.alarm(TIMEOUT_S)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        os.write(writer, json.dumps(attempt(statement)).encode() + b"\n")
        os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        text = pipe.readline()
    status = os.waitpid(child, 0)[1]
    return json.loads(text) if text else {"signal": status & 0x7F, "error": "died", "mapped": []}


for line in sys.stdin:
    print(json.dumps(attempt_in_fork(line)), flush=True)
