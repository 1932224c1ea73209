"""Independent tasks spread over the cores, with the same results on any number of them.

The calling process starts on the tasks at once, and adds workers when enough work is left to repay
them. Every task runs with one BLAS and OpenMP thread, wherever it runs, because a sum split over
threads rounds differently.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from multiprocessing.connection import Connection
from operator import methodcaller
from typing import Any

from joblib import cpu_count
from joblib.externals.loky.backend import get_context
from threadpoolctl import threadpool_limits

from foldpath.errors import FoldpathError
from foldpath.progress import current_listener

# The seconds of work that repay a worker. A fresh one must first import its libraries.
_WORTH_FORKING = 0.2
_WORTH_SPAWNING = 4.0

_workers: ContextVar[int | None] = ContextVar("workers", default=None)
_in_task: ContextVar[bool] = ContextVar("in_task", default=False)


@contextmanager
def using_workers(count: int | None) -> Iterator[None]:
    """Let `map_tasks` use `count` processes inside the block; None means one for each core."""
    token = _workers.set(count)
    try:
        yield
    finally:
        _workers.reset(token)


def map_tasks[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], label: str
) -> list[Outcome]:
    """Return `[function(item) for item in items]`, reporting progress under `label`.

    Each worker gets `function` and the items once. A task's random draws must come from its item.
    A call from inside a task is a plain loop.
    """
    if _in_task.get():
        return [function(item) for item in items]
    return _Job(function, list(items), label).run(_workers.get() or cpu_count())


@contextmanager
def single_threaded() -> Iterator[None]:
    """Run the block as a task runs: one thread in each library, and no workers."""
    token = _in_task.set(True)
    try:
        with threadpool_limits(1):
            yield
    finally:
        _in_task.reset(token)


class _Job[Item, Outcome]:
    """A queue of tasks that the caller and its workers empty together."""

    def __init__(self, function: Callable[[Item], Outcome], items: list[Item], label: str) -> None:
        self.function, self.items, self.label = function, items, label
        self.waiting = deque(range(len(items)))
        self.outcomes: dict[int, Outcome] = {}
        self.errors: list[BaseException] = []
        self.listener = current_listener()
        self.changed = threading.Condition()
        self.processes: list[Any] = []
        self.feeders: list[threading.Thread] = []

    def run(self, n_workers: int) -> list[Outcome]:
        total, began = len(self.items), time.monotonic()
        # A fork copies the locks that other threads hold, and macOS's libraries do not survive one.
        fork = sys.platform == "linux" and threading.active_count() == 1
        may_have_children = not multiprocessing.current_process().daemon
        self.listener(self.label, 0, total)
        try:
            with single_threaded():
                for index in self._take():
                    self._finish(index, self.function(self.items[index]))
                    left = (time.monotonic() - began) / len(self.outcomes) * len(self.waiting)
                    worth = left > (_WORTH_FORKING if fork else _WORTH_SPAWNING)
                    if worth and may_have_children and not self.processes:
                        self._start_workers(min(n_workers, len(self.waiting)) - 1, fork)
            with self.changed:
                self.changed.wait_for(lambda: self.errors or len(self.outcomes) == total)
            if self.errors:
                raise self.errors[0]
            return [self.outcomes[index] for index in range(total)]
        finally:
            for process in filter(methodcaller("is_alive"), self.processes):
                # Not to be caught: a new fork still has the caller's signal handlers.
                os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            for each in (*self.processes, *self.feeders):
                each.join()

    def _take(self) -> Iterator[int]:
        while True:
            with self.changed:
                if not self.waiting or self.errors:
                    return
                index = self.waiting.popleft()
            yield index

    def _finish(self, index: int, outcome: Outcome) -> None:
        with self.changed:
            self.outcomes[index] = outcome
            self.listener(self.label, len(self.outcomes), len(self.items))
            self.changed.notify_all()

    def _start_workers(self, count: int, fork: bool) -> None:
        context = multiprocessing.get_context("fork") if fork else get_context("loky")
        pipes = []
        for _ in range(count):
            ours, theirs = multiprocessing.Pipe()
            arguments = (self.function, self.items, theirs, os.getpid())
            process = context.Process(target=_serve, args=arguments, daemon=True)
            with warnings.catch_warnings():  # Python counts BLAS's idle threads as a risk
                warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
                process.start()
            self.processes.append(process)
            theirs.close()
            pipes.append(ours)
        for pipe in pipes:
            self.feeders.append(threading.Thread(target=self._feed, args=(pipe,), daemon=True))
            self.feeders[-1].start()

    def _feed(self, pipe: Connection) -> None:
        error: BaseException | None = None
        try:
            with pipe:
                pipe.recv()  # take no task until the worker is ready
                for index in self._take():
                    pipe.send(index)
                    outcome, error = pipe.recv()
                    if error is not None:
                        break
                    self._finish(index, outcome)
        except EOFError, OSError:
            error = FoldpathError("a worker process died, perhaps out of memory; try workers=1")
        except Exception as unreadable:
            error = unreadable
        with self.changed:
            self.errors += [] if error is None else [error]
            self.changed.notify_all()


def _serve(function: Callable[[Any], Any], items: list[Any], pipe: Connection, parent: int) -> None:
    """A worker's whole life. It is the caller that answers Ctrl-C, and ends its workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    with single_threaded(), suppress(EOFError, ConnectionError):
        pipe.send(None)
        while True:
            item = items[pipe.recv()]
            try:
                pipe.send((function(item), None))
            except Exception as error:
                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                pipe.send((None, error))


def _exit_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers, so each watches for that."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)
