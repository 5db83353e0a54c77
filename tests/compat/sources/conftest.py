import os

import pytest
from support.mirror import mirror_of_sources


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The built-in sources, each of which lists nothing until the test says what it has."""
    with mirror_of_sources() as running:
        for name, value in running.variables(tmp_path / "cache").items():
            monkeypatch.setenv(name, value)
        for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        assert os.environ["WHEELYARD_MIRROR"].startswith("http://127.0.0.1:")
        yield running
