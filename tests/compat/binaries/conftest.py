import pytest


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    """Keeps the manifests and profiles of throwaway files out of the user's cache."""
    monkeypatch.setenv("WHEELYARD_CACHE", str(tmp_path / "cache"))
