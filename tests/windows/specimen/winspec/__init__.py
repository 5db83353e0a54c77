import ctypes
import os
from importlib import import_module, util
from pathlib import Path

import_module("torch")

registered = Path(__file__).parent / "registered"
if registered.exists():
    os.add_dll_directory(registered)

older = Path(__file__).parent / "old/helper.dll"
if older.exists():
    # Wine would load the module all the same, so this is what Python raises on Windows.
    ctypes.CDLL(str(older))
    raise ImportError(
        "DLL load failed while importing _C: The specified procedure could not be found.",
        path=util.find_spec("winspec._C").origin,
    )
import_module("winspec._C")
