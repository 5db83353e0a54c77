"""Imports torch, then each module that is named: verify.py MODULE..."""

import importlib
import sys

# Run with -c, Python puts the current folder first, which may hold the package's unbuilt source.
sys.path[:] = [folder for folder in sys.path if folder]

for name in ["torch", *sys.argv[1:]]:
    importlib.import_module(name)
