import os

import pytest

pytest_plugins = ["support.machine"]

# No test or fixture asks a public host. support/mirror.py turns the sources on, behind a mirror.
os.environ["WHEELYARD_SOURCES"] = "off"


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch):
    """No test sees or changes the user's own state folder."""
    monkeypatch.setenv("WHEELYARD_STATE", str(tmp_path / "default-state"))
    for name in ("WHEELYARD_SERVER", "WHEELYARD_TOKEN", "VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
