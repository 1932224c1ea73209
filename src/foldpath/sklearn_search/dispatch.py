"""Sharing a search's paths between workers."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any

from joblib import effective_n_jobs
from sklearn import config_context, get_config
from sklearn.utils.parallel import Parallel, delayed

from foldpath.engine.path import Path
from foldpath.engine.plan import Group

type Task = tuple[list[Group], range]

_START_SECONDS = 2.0
"""About what it costs to start processes that import scikit-learn."""


def divide_work(groups: Sequence[Group], n_folds: int, n_jobs: int | None) -> Iterator[Task]:
    """Tasks that keep shared work together, so that no score depends on the number of workers."""
    n_workers = effective_n_jobs(n_jobs)
    count = 1 if n_workers == 1 else min(n_folds, 4 * n_workers)
    parts = [range(*ends) for ends in pairwise(n_folds * k // count for k in range(count + 1))]
    sharing: dict[int, list[Group]] = {}
    for group in groups:
        sharing.setdefault(id(group.head or group), []).append(group)
    for each in sharing.values():
        path_type = each[0].path_type
        assert path_type is not None
        separable = each[0].head or path_type.divisible or path_type.fit_folds is Path.fit_folds
        yield from ((each, part) for part in (parts if separable else [range(n_folds)]))


def run_tasks[Found](
    work: Callable[[Task], Found],
    tasks: Sequence[Task],
    n_jobs: int | None,
    pre_dispatch: int | str,
) -> list[Found]:
    """Do the tasks in threads if that would end before processes had started, else in processes.

    The first task tells which. Threads would not do for all: a pipeline's steps and scikit-learn's
    ensembles hold the interpreter's lock for much of their time.
    """
    if len(tasks) < 2 or effective_n_jobs(n_jobs) == 1:
        return [work(task) for task in tasks]
    others = [delayed(work)(task) for task in tasks[1:]]
    with ThreadPoolExecutor(1) as pool:
        began, config = time.perf_counter(), get_config()
        first = pool.submit(_configured, config, work, tasks[0])
        wait([first], timeout=_START_SECONDS / 2)
        brief = first.done() and (time.perf_counter() - began) * len(others) < _START_SECONDS
        parallel = Parallel(n_jobs, pre_dispatch=pre_dispatch, prefer="threads" if brief else None)
        rest = parallel(others)
        return [first.result(), *rest]


def _configured[Found](config: dict[str, Any], work: Callable[[Task], Found], task: Task) -> Found:
    """scikit-learn's settings belong to a thread."""
    with config_context(**config):
        return work(task)
