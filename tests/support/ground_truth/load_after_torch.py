"""Imports torch, then loads each list of binaries in a fork of its own. Prints what happened.

It runs in the environment under test. Its argument is JSON: a list of lists of paths.
"""

import ctypes
import json
import os
import re
import sys

import torch  # noqa: F401


def mapped():
    with open("/proc/self/maps") as maps:
        return sorted(set(re.findall(r"/\S*\.so[.\d]*$", maps.read(), re.MULTILINE)))


def load(paths):
    try:
        for path in paths:
            ctypes.CDLL(path, os.RTLD_NOW)
    except OSError as error:
        return {"error": str(error), "mapped": []}
    return {"error": None, "mapped": mapped()}


def load_in_fork(paths):
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        with open(writer, "w") as pipe:
            json.dump(load(paths), pipe)
        os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        text = pipe.read()
    status = os.waitpid(child, 0)[1]
    return json.loads(text) if text else {"error": f"died with status {status}", "mapped": []}


print(json.dumps({"torch": mapped(), "loads": [load_in_fork(p) for p in json.loads(sys.argv[1])]}))
