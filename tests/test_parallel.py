import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import psutil
import pytest
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_info

from foldpath import parallel, progress

STUCK = """
import os, sys, threading, time
from foldpath import parallel
parallel._WORTH_FORKING = parallel._WORTH_SPAWNING = 0
if sys.argv[1] == "loky":
    threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
def task(item):
    if item:
        os.write(1, b"%d\\n" % os.getpid())
        time.sleep(600)
with parallel.using_workers(2):
    parallel.map_tasks(task, range(9), "")
"""


@pytest.fixture(params=[1, 2], ids=["fork", "loky"])
def eager(request, monkeypatch):
    """Start two workers after the first task. They are loky's if the caller has other threads."""
    monkeypatch.setattr(parallel, "_WORTH_FORKING", 0)
    monkeypatch.setattr(parallel, "_WORTH_SPAWNING", 0)
    monkeypatch.setattr(parallel.threading, "active_count", lambda: request.param)
    with parallel.using_workers(2):
        yield
    if request.param > 1:  # loky's idle threads would keep later tests from forking
        get_reusable_executor(reuse=True).shutdown()


@pytest.fixture
def in_a_worker(tmp_path):
    """Wraps a task so that the caller, after the first item, waits for a worker to start one."""
    caller = os.getpid()

    def task(work, item):
        if os.getpid() != caller:
            (tmp_path / "started").touch()
            return work(item)
        deadline = time.monotonic() + 60
        while item and not (tmp_path / "started").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return None

    return lambda work: partial(task, work)


def test_workers_share_the_tasks_and_the_order_is_kept(eager, in_a_worker):
    task, seen = in_a_worker(lambda _: os.getpid()), []
    with progress.listening(lambda *step: seen.append(step)):
        done = parallel.map_tasks(lambda item: (item * item, task(item)), range(6), "squares")
    assert [square for square, _ in done] == [0, 1, 4, 9, 16, 25]
    assert {process for _, process in done} - {None, os.getpid()}
    assert seen[0] == ("squares", 0, 6)
    assert seen[-1] == ("squares", 6, 6)
    assert seen == sorted(seen)


def test_a_task_has_one_thread_no_workers_and_plain_writable_arrays(eager):
    def look(table, _):
        nested = parallel.map_tasks(lambda _: os.getpid(), range(3), "")
        threads = {library["num_threads"] for library in threadpool_info()}
        return threads, nested == [os.getpid()] * 3, type(table), table.flags.writeable

    found = parallel.map_tasks(partial(look, np.ones(10**6)), range(4), "")
    assert found == [({1}, True, np.ndarray, True)] * 4


def test_an_error_in_a_worker_reaches_the_caller(eager, in_a_worker):
    with pytest.raises(KeyError):
        parallel.map_tasks(in_a_worker({}.__getitem__), range(6), "")


def test_a_worker_that_dies_is_reported_and_nothing_hangs(eager, in_a_worker):
    with pytest.raises(ValueError, match="worker process died"):
        parallel.map_tasks(in_a_worker(lambda _: os._exit(9)), range(6), "")


@pytest.mark.slow
def test_forks_leave_no_thread_or_process_even_if_stopped_while_sending_results(monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_FORKING", 0)
    monkeypatch.setattr(parallel.threading, "active_count", lambda: 1)
    before = threading.enumerate(), psutil.Process().children()
    for _ in range(5):
        with parallel.using_workers(3), pytest.raises(ZeroDivisionError):
            parallel.map_tasks(lambda item: (1 / (item - 4), bytes(10**7)), range(20), "")
    assert (threading.enumerate(), psutil.Process().children()) == before


@pytest.mark.parametrize("backend", ["fork", "loky"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_busy_workers_end_with_their_caller(backend, number):
    command = [sys.executable, "-c", STUCK, backend]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as caller:
        try:
            workers = {int(caller.stdout.readline()) for _ in range(2)}
            caller.send_signal(number)
            caller.communicate(timeout=30)  # the pipe stays open while any worker lives
        finally:
            caller.kill()
    assert workers - {caller.pid}
    assert caller.returncode == -number


@pytest.mark.parametrize("local", [lambda: None, threading.Lock()], ids=["lambda", "lock"])
def test_an_outcome_that_cannot_be_pickled_is_still_returned(local, monkeypatch):
    monkeypatch.setattr(parallel.threading, "active_count", lambda: 1)
    with parallel.using_workers(2):
        outcomes = parallel.map_tasks(lambda at: (at, local), range(3), "", long=True)
    assert outcomes == [(0, local), (1, local), (2, local)]


def test_long_work_is_shared_from_the_first_task(monkeypatch):
    monkeypatch.setattr(parallel.threading, "active_count", lambda: 1)
    with parallel.using_workers(2):
        assert len(set(parallel.map_tasks(lambda _: os.getpid(), range(2), "", long=True))) == 2


def test_short_work_starts_no_worker(monkeypatch):
    monkeypatch.setattr(parallel.time, "monotonic", lambda: 0.0)
    with parallel.using_workers(8):
        assert set(parallel.map_tasks(lambda _: os.getpid(), range(50), "")) == {os.getpid()}
