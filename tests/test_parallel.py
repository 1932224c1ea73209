import os
import time
from functools import partial

import pytest

from foldpath import parallel, progress


def eager(monkeypatch):
    monkeypatch.setattr(parallel, "_START_UP_SECONDS", 0)
    monkeypatch.setattr(parallel, "_POLL_SECONDS", 0.01)


def handshake(folder):
    """A task that, in the caller, waits until a worker has run one."""
    caller = os.getpid()

    def task(fail, item):
        if os.getpid() != caller:
            (folder / "worked").touch()
            if fail:
                raise KeyError(item)
        deadline = time.monotonic() + 60
        while not (folder / "worked").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return item * item, os.getpid()

    return task


def test_workers_share_the_tasks_and_the_order_is_kept(monkeypatch, tmp_path):
    eager(monkeypatch)
    seen = []
    with parallel.using_workers(2), progress.listening(lambda *step: seen.append(step)):
        done = parallel.map_tasks(partial(handshake(tmp_path), False), range(6), "squares")
    assert [square for square, _ in done] == [0, 1, 4, 9, 16, 25]
    assert len({process for _, process in done}) == 2
    assert seen == [("squares", count, 6) for count in range(7)]


def test_an_error_in_a_worker_reaches_the_caller(monkeypatch, tmp_path):
    eager(monkeypatch)
    with parallel.using_workers(2), pytest.raises(KeyError):
        parallel.map_tasks(partial(handshake(tmp_path), True), range(6), "squares")


def test_short_work_starts_no_worker():
    with parallel.using_workers(8):
        assert set(parallel.map_tasks(lambda _: os.getpid(), range(50), "")) == {os.getpid()}
