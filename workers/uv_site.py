"""Runs as sitecustomize in each Python that uv starts.

uv hands its whole environment to the backend that builds an sdist. What is meant for uv alone,
such as an index's password, is taken out here, before any of the dependency's code has run.
"""

import os

if "VIRTUAL_ENV" in os.environ:  # uv sets it for a backend, and not for a keyring helper
    for name in os.environ.pop("WHEELYARD_UV_ONLY", "").split():
        os.environ.pop(name, None)
    os.environ.pop("PYTHONPATH", None)
