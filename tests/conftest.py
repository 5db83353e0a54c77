import pytest

pytest_plugins = ["support.machine"]


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch):
    """No test sees or changes the user's own state folder."""
    monkeypatch.setenv("WHEELYARD_STATE", str(tmp_path / "default-state"))
    for name in ("WHEELYARD_SERVER", "WHEELYARD_TOKEN", "VIRTUAL_ENV"):
        monkeypatch.delenv(name, raising=False)
