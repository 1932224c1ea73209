"""Run independent tasks through joblib, with the same results on any number of workers.

The caller runs the first tasks itself, and hands the rest to joblib once their timing shows that
workers will repay their start-up. Every task runs with one BLAS and OpenMP thread, wherever it
runs, because a sum split over threads rounds differently.

The back end is `ForkBackend` where forking is safe, and otherwise loky. One that the user has
chosen with `joblib.parallel_config`, such as Ray's, replaces both.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from typing import Any, Literal

import joblib
import numpy as np
from joblib.parallel import LokyBackend, get_active_backend
from threadpoolctl import threadpool_limits

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.progress import current_listener

# The seconds of work that repay starting workers. A fresh process must first import its libraries.
_WORTH_FORKING = 0.2
_WORTH_SPAWNING = 4.0

type _Batch = tuple[Callable[[], Any], Callable[[Future[Any]], None]]
"""Tasks as joblib hands them to a back end, and its callback for when they are done."""

_workers: ContextVar[int | None] = ContextVar("workers", default=None)
_in_task: ContextVar[bool] = ContextVar("in_task", default=False)
_inherited: ContextVar[Callable[[int], Any]] = ContextVar("inherited")


@contextmanager
def using_workers(count: int | Literal["ray"] | None) -> Iterator[None]:
    """Let `map_tasks` use `count` processes inside the block.

    None means one for each core, and "ray" one for each core of a running Ray cluster.
    """
    if count != "ray":
        with _workers.set(count):
            yield
        return
    _connect_to_ray()
    # Workers that reserve no core, as is Ray's default, are placed regardless of the nodes' sizes.
    with _workers.set(None), joblib.parallel_config("ray", ray_remote_args={"num_cpus": 1}):
        yield


@contextmanager
def single_threaded() -> Iterator[None]:
    """Run the block as a task runs: one thread in each library, and no workers."""
    with _in_task.set(True), threadpool_limits(1):
        yield


def worker_count() -> int:
    """The most processes that `map_tasks` would use if it were called now."""
    return 1 if _in_task.get() else _choose_backend()[1]


def map_tasks[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], label: str, *, long: bool = False
) -> list[Outcome]:
    """Return `[function(item) for item in items]`, reporting progress under `label`.

    A task's random draws must come from its item. A call from inside a task is a plain loop.
    Tasks that are known to be `long` go to the workers at once, with none timed first.
    """
    if _in_task.get():
        return [function(item) for item in items]
    tasks, listener, began = list(items), current_listener(), time.monotonic()
    backend, n_workers = _choose_backend()
    forks = isinstance(backend, ForkBackend)
    outcomes: list[Outcome] = []

    def report(in_workers: int = 0) -> None:
        listener(label, len(outcomes) + in_workers, len(tasks))

    report()
    with single_threaded():
        for done, task in enumerate(tasks):
            n_jobs = min(n_workers, len(tasks) - done)
            seconds_left = done and (time.monotonic() - began) / done * (len(tasks) - done)
            worthwhile = long or seconds_left > (_WORTH_FORKING if forks else _WORTH_SPAWNING)
            if n_jobs > 1 and worthwhile:
                run = _map_forked if forks else _map_pickled
                with _explaining_deaths():
                    return outcomes + run(
                        _Parallel(backend, n_jobs, report), function, tasks[done:]
                    )
            outcomes.append(function(task))
            report()
    return outcomes


def _connect_to_ray() -> None:
    try:
        ray = import_module("ray")
    except ImportError as error:
        message = 'workers=ray needs Ray; on Python 3.14, run: pip install ".[ray]"'
        raise FoldpathError(message) from error
    import_module("ray.util.joblib").register_ray()
    if ray.is_initialized():
        return
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address="auto", logging_level="error")
    except ConnectionError as error:
        message = "workers=ray found no Ray cluster; start one, or set RAY_ADDRESS to its HOST:PORT"
        raise FoldpathError(message) from error
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_sigterm)  # Ray replaces the caller's handler


def _choose_backend() -> tuple[joblib.ParallelBackendBase, int]:
    """The joblib back end, and the most workers to ask of it."""
    active, n_jobs = get_active_backend()
    # Threads are never used: they would share BLAS's thread limit and Matplotlib's state.
    if not (isinstance(active, LokyBackend) or getattr(active, "uses_threads", False)):
        return active, active.effective_n_jobs(_workers.get() or n_jobs or -1)
    n_workers = _workers.get() or joblib.cpu_count()
    if multiprocessing.current_process().daemon:  # may not have children
        n_workers = 1
    # A fork copies the locks that other threads hold, and macOS's libraries do not survive one.
    if sys.platform == "linux" and threading.active_count() == 1:
        return ForkBackend(), n_workers
    loky = LokyBackend(nesting_level=0, initializer=_start_worker, initargs=(os.getpid(),))
    return loky, n_workers


class _Parallel(joblib.Parallel):
    """Reports progress by joblib's hook, since Ray's back end cannot return a generator."""

    def __init__(self, backend: Any, n_jobs: int, report: Callable[[int], None]) -> None:
        queued = "all" if isinstance(backend, ForkBackend) else "2 * n_jobs"
        super().__init__(n_jobs, backend, pre_dispatch=queued)
        self.report = report

    def print_progress(self) -> None:
        self.report(self.n_completed_tasks)


@contextmanager
def _explaining_deaths() -> Iterator[None]:
    ray = sys.modules.get("ray.exceptions")
    deaths = (BrokenExecutor, ray.RayActorError) if ray else (BrokenExecutor,)
    try:
        yield
    except deaths as error:
        message = "a worker process died, perhaps out of memory; try workers=1"
        raise FoldpathError(message) from error


def _map_forked(
    parallel: _Parallel, function: Callable[[Any], Any], items: Sequence[Any]
) -> list[Any]:
    """Forks inherit the function, the items and the thread limit, so only positions are sent.

    An outcome that pickle refuses, such as a user's model with a lambda in it, is computed again
    here. Sending it by value instead would bring back copies of the user's classes.
    """
    caller = os.getpid()

    def run(index: int) -> list[Any] | bytes | None:
        outcome = function(items[index])
        if os.getpid() == caller:
            return [outcome]
        with suppress(pickle.PicklingError, AttributeError, TypeError):
            return pickle.dumps([outcome])
        return None

    with _inherited.set(run):
        outcomes = list(parallel(map(joblib.delayed(_run_inherited), range(len(items)))))
    for index, sent in enumerate(outcomes):
        if sent is None:
            outcomes[index] = function(items[index])
        else:
            outcomes[index] = _loads(sent) if isinstance(sent, bytes) else sent[0]
    return outcomes


def _run_inherited(index: int) -> Any:
    return _inherited.get()(index)


def _map_pickled(
    parallel: _Parallel, function: Callable[[Any], Any], items: Sequence[Any]
) -> list[Any]:
    """Send tasks as bytes, so that a worker can first extend its `sys.path` to the user's code.

    It also keeps arrays writable. Ray's and joblib's own transport makes them read-only, and Numba
    would compile every solver again for those.
    """
    shared = np.frombuffer(_dumps(function), np.uint8)  # loky stores a large array only once
    tasks = (joblib.delayed(_run_pickled)(sys.path, shared, _dumps(item)) for item in items)
    return [_loads(outcome) for outcome in parallel(tasks)]


def _run_pickled(path: list[str], function: Array, item: bytes) -> bytes:
    sys.path += [folder for folder in path if folder not in sys.path]
    run, argument = _loads(function.data), _loads(item)  # may load libraries that need the limit
    with single_threaded():
        return _dumps(run(argument))


def _dumps(value: object) -> bytes:
    return pickle.dumps(joblib.wrap_non_picklable_objects([value], keep_wrapper=False))


def _loads(data: bytes | memoryview) -> Any:
    return pickle.loads(data)[0]


class ForkBackend(joblib.ParallelBackendBase):
    """A joblib back end on the standard library's process pool, with forked workers.

    Neither of joblib's own will do. Loky's workers import their libraries afresh, which adds about
    a third to the fits on a small table, and the `multiprocessing` one hangs when a worker dies.

    The caller is one of the workers. Later forks then inherit the modules and compiled solvers
    that it has loaded, which saves about a quarter of each further comparison on a small table.
    """

    supports_retrieve_callback = True

    def effective_n_jobs(self, n_jobs: int) -> int:
        """As many as were asked for."""
        return n_jobs

    def configure(self, n_jobs: int = 1, parallel: Any = None, **_: Any) -> int:
        """Fork the workers."""
        others = set(multiprocessing.active_children())
        context = multiprocessing.get_context("fork")
        self.waiting: deque[_Batch] = deque()
        self.pool = ProcessPoolExecutor(n_jobs - 1, context, _start_worker, (os.getpid(),))
        with warnings.catch_warnings():  # Python counts BLAS's idle threads as a risk
            warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
            self.pool.submit(int)  # the first task starts them all
        self.processes = set(multiprocessing.active_children()) - others
        # While this end is open, the pool waits for ever for the rest of a result whose worker
        # was killed while sending it. There is no public way to close it.
        self.pool._result_queue._writer.close()  # type: ignore[attr-defined]
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> None:
        """Queue a batch of tasks for whichever process is free first."""
        self.waiting.append((func, callback))

    @contextmanager
    def retrieval_context(self) -> Iterator[None]:
        """Give each fork a batch, and work through the queue before waiting for the forks."""
        for _ in self.processes:
            self._send_next()
        while batch := self._take():
            run, callback = batch
            done: Future[Any] = Future()
            done.set_result(run())
            callback(done)
        yield

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        """A finished batch's outcomes, or its error."""
        return out.result()

    def terminate(self) -> None:
        """Kill the workers, busy or not, and wait for the pool's threads to end."""
        self.waiting.clear()
        for process in self.processes:
            process.kill()
        self.pool.shutdown()

    def _take(self) -> _Batch | None:
        try:
            return self.waiting.popleft()
        except IndexError:
            return None

    def _send_next(self) -> None:
        if not (batch := self._take()):
            return
        run, callback = batch

        def finish(done: Future[Any]) -> None:
            if done.exception():
                self.waiting.clear()
            self._send_next()
            callback(done)

        try:
            future = self.pool.submit(run)
        except RuntimeError as error:  # the pool has just broken, or been shut down
            future = Future()
            future.set_exception(error)
        future.add_done_callback(finish)


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the caller, which ends its workers, and exit if the caller is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
