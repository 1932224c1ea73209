"""Independent tasks spread over the cores, with the same results on any number of them.

A worker process needs a second or two to import its libraries, which is longer than many whole
jobs. So the calling process starts on the tasks at once, and workers are started only when enough
work is left to repay them. Every task runs with one BLAS and OpenMP thread, wherever it runs,
because a sum split over threads rounds differently.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from foldpath.progress import current_listener

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_START_UP_SECONDS = 2.0
_POLL_SECONDS = 0.25

_workers: ContextVar[int | None] = ContextVar("workers", default=None)
_in_task: ContextVar[bool] = ContextVar("in_task", default=False)
_worker_function: Callable[[Any], Any]


@contextmanager
def using_workers(count: int | None) -> Iterator[None]:
    """Let `map_tasks` use `count` processes inside the block; None means one for each core."""
    token = _workers.set(count)
    try:
        yield
    finally:
        _workers.reset(token)


def map_tasks(
    function: Callable[[Item], Outcome], items: Iterable[Item], label: str
) -> list[Outcome]:
    """Return `[function(item) for item in items]`, reporting progress under `label`.

    `function` is sent to each worker once, so bind large arrays to it and keep the items small.
    Its random draws must come from its item. A call from inside a task is a plain loop.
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


class _Job(Generic[Item, Outcome]):
    """A queue of tasks that the caller and its workers empty together."""

    def __init__(self, function: Callable[[Item], Outcome], items: list[Item], label: str) -> None:
        self.function, self.label, self.total = function, label, len(items)
        self.waiting = deque(enumerate(items))
        self.outcomes: dict[int, Outcome] = {}
        self.errors: list[BaseException] = []
        self.listener = current_listener()
        self.changed = threading.Condition()
        self.ended = threading.Event()
        self.pools: list[ProcessPoolExecutor] = []

    def run(self, n_workers: int) -> list[Outcome]:
        self.listener(self.label, 0, self.total)
        for rank in range(1, min(n_workers, self.total)):
            threading.Thread(target=self._feed_worker, args=(rank,), daemon=True).start()
        try:
            with single_threaded():
                self._drain(self.function)
            with self.changed:
                self.changed.wait_for(lambda: self.errors or len(self.outcomes) == self.total)
            if self.errors:
                raise self.errors[0]
            return [self.outcomes[index] for index in range(self.total)]
        finally:
            with self.changed:
                self.waiting.clear()
                self.ended.set()
            for pool in self.pools:
                pool.shutdown(kill_workers=True)

    def _drain(self, compute: Callable[[Item], Outcome]) -> None:
        while True:
            with self.changed:
                if not self.waiting or self.errors:
                    return
                index, item = self.waiting.popleft()
            outcome = compute(item)
            with self.changed:
                self.outcomes[index] = outcome
                self.listener(self.label, len(self.outcomes), self.total)
                self.changed.notify_all()

    def _feed_worker(self, rank: int) -> None:
        began = time.monotonic()
        while not self.ended.wait(_POLL_SECONDS):
            seconds_each = (time.monotonic() - began) / (len(self.outcomes) + 1)
            if len(self.waiting) * seconds_each > _START_UP_SECONDS * (1 + rank):
                break
        try:
            with self.changed:
                if self.ended.is_set():
                    return
                pool = ProcessPoolExecutor(1)
                self.pools.append(pool)
            pool.submit(_adopt, self.function, os.getpid()).result()
            self._drain(lambda item: pool.submit(_compute, item).result())
        except BaseException as error:
            with self.changed:
                self.errors.append(error)
                self.changed.notify_all()


def _adopt(function: Callable[[Any], Any], parent: int) -> None:
    global _worker_function
    _worker_function = function
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers, so each watches for that."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _compute(item: Any) -> Any:
    with single_threaded():
        return _worker_function(item)
