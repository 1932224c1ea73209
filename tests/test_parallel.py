import os
import time
from functools import partial

import pytest

from foldpath import parallel, progress


@pytest.fixture(params=[1, 2], ids=["forked", "spawned"])
def eager(request, monkeypatch):
    """Start workers after the first task. They are spawned if the caller has other threads."""
    monkeypatch.setattr(parallel, "_WORTH_FORKING", 0)
    monkeypatch.setattr(parallel, "_WORTH_SPAWNING", 0)
    monkeypatch.setattr(parallel.threading, "active_count", lambda: request.param)


def handshake(folder):
    """A task that, in the caller and after the first, waits until a worker has run one."""
    caller = os.getpid()

    def task(fail, item):
        if os.getpid() != caller:
            (folder / "worked").touch()
            if fail == "raise":
                raise KeyError(item)
            if fail == "die":
                os._exit(9)
        deadline = time.monotonic() + 60
        while item and not (folder / "worked").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return item * item, os.getpid()

    return task


def test_workers_share_the_tasks_and_the_order_is_kept(eager, tmp_path):
    seen = []
    with parallel.using_workers(2), progress.listening(lambda *step: seen.append(step)):
        done = parallel.map_tasks(partial(handshake(tmp_path), None), range(6), "squares")
    assert [square for square, _ in done] == [0, 1, 4, 9, 16, 25]
    assert len({process for _, process in done}) == 2
    assert seen == [("squares", count, 6) for count in range(7)]


def test_an_error_in_a_worker_reaches_the_caller(eager, tmp_path):
    with parallel.using_workers(2), pytest.raises(KeyError):
        parallel.map_tasks(partial(handshake(tmp_path), "raise"), range(6), "squares")


def test_a_worker_that_dies_is_reported_and_nothing_hangs(eager, tmp_path):
    with parallel.using_workers(2), pytest.raises(ValueError, match="worker process died"):
        parallel.map_tasks(partial(handshake(tmp_path), "die"), range(6), "squares")


def test_short_work_starts_no_worker(monkeypatch):
    monkeypatch.setattr(parallel.time, "monotonic", lambda: 0.0)
    with parallel.using_workers(8):
        assert set(parallel.map_tasks(lambda _: os.getpid(), range(50), "")) == {os.getpid()}
