"""The default sweeper: every combination, begun at once, and carried on past failures.

Hydra's own composes every job before it starts one, and stops at a process that dies.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from itertools import batched, groupby
from pathlib import Path
from typing import Any, cast

from hydra.core.config_loader import ConfigLoader
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

from foldpath.config.application import without_failure_notice
from foldpath.errors import FoldpathError
from foldpath.runs.failure import one_line
from foldpath.runs.sweeps.composition import SharedComposition
from foldpath.runs.sweeps.grid import Grid
from foldpath.runs.sweeps.journal import Entry, Reader
from foldpath.runs.sweeps.task import SweepTask
from foldpath.tracking.run_directory import RunDirectory

_BATCH = 1000
"""The jobs handed to the launcher at a time. A SLURM array seldom takes more."""

_DIED = "its process died, as one does that runs out of memory"


class RetryingSweeper(Sweeper):
    """Launches batches of jobs until each has ended. One whose process dies is tried once more.

    Attributes
    ----------
    entries : dict of int to Entry
        The jobs of the last batch, by number.
    without_objective : set of int
        The jobs that finished with no metric of the objective's name, not even NaN.
    """

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        assert isinstance(task_function, SweepTask)
        self.config, self.hydra_context = config, hydra_context
        self.task, self.journal = task_function, task_function.journal
        self.without_objective: set[int] = set()
        self._reader = Reader(self.journal)
        loader = SharedComposition(hydra_context.config_loader, self.journal)
        context = dataclasses.replace(hydra_context, config_loader=cast(ConfigLoader, loader))
        self.launcher = Plugins.instance().instantiate_launcher(context, task_function, config)

    def run_batch(self, jobs: Mapping[int, Sequence[str]]) -> None:
        """Run the jobs, which are given by number with their overrides."""
        self.entries: dict[int, Entry] = {}
        while waiting := [
            n for n in jobs if not (n in self.entries and self.entries[n].has_ended())
        ]:
            # One process that dies takes its neighbours with it, so each suspect is tried alone.
            for suspect in self._launch(jobs, next(_consecutive(waiting))):
                for entry in self._launch(jobs, [suspect.number]):
                    if entry.directory:
                        RunDirectory(Path(entry.directory)).mark("failed", error=_DIED)
                    else:
                        self.journal.write(dataclasses.replace(entry, error=_DIED))
                self._catch_up()

    def _launch(self, jobs: Mapping[int, Sequence[str]], numbers: Sequence[int]) -> list[Entry]:
        """Launch consecutive jobs, and return those whose process died."""
        assert self.launcher
        try:
            returns = self.launcher.launch([jobs[n] for n in numbers], initial_job_idx=numbers[0])
        except Exception as error:
            self._catch_up()
            begun = [self.entries[n] for n in numbers if n in self.entries]
            if died := [entry for entry in begun if _has_died(entry)]:
                return died
            raise FoldpathError(f"the launcher failed: {one_line(error)[:400]}") from error
        self._catch_up()
        for number, returned in zip(numbers, returns, strict=True):
            # It could not even record its failure, as on a full disk, so nor could the rest.
            if not (number in self.entries and self.entries[number].has_ended()):
                raise _error_of(returned)
            if returned.status is JobStatus.COMPLETED and returned.return_value is None:
                self.without_objective.add(number)
        return []

    def _catch_up(self) -> None:
        self.entries |= {entry.number: entry for entry in self._reader.read_new()}


class GridSweeper(RetryingSweeper):
    """`hydra/sweeper=basic`."""

    def __init__(self, max_batch_size: int | None, params: Mapping[str, Any] | None) -> None:
        self.max_batch_size, self.params = max_batch_size, params

    def sweep(self, arguments: list[str]) -> None:
        assert self.hydra_context
        grid = Grid(self.hydra_context.config_loader, self.params, arguments)
        size = self.max_batch_size or _BATCH
        for numbers in batched(range(grid.size), size if size > 0 else grid.size, strict=False):
            self.run_batch({number: grid[number] for number in numbers})


def _consecutive(numbers: Sequence[int]) -> Iterator[list[int]]:
    """Runs of consecutive numbers, since a launcher numbers a batch from its first job."""
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        yield [number for _, number in run]


def _has_died(entry: Entry) -> bool:
    if entry.has_ended() or not entry.directory:
        return not entry.has_ended()
    with RunDirectory(Path(entry.directory)).locked("work", 0) as free:
        return free and not entry.has_ended()


def _error_of(returned: JobReturn) -> FoldpathError:
    try:
        with without_failure_notice():
            return FoldpathError(f"a job ended without a record: {returned.return_value}")
    except Exception as error:  # the job's own, which reading its return value raises
        return FoldpathError(one_line(error))
