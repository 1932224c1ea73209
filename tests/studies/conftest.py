import pytest

from foldpath import parallel


@pytest.fixture(autouse=True)
def no_idle_workers(monkeypatch):
    """The tests already fill the cores. One that is about workers lowers these again."""
    monkeypatch.setattr(parallel, "_WORTH_FORKING", 5)
    monkeypatch.setattr(parallel, "_WORTH_SPAWNING", 20)
