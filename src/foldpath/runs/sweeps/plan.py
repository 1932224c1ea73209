"""Check a sweep before it starts, in a time that does not grow with its size."""

import random
from dataclasses import dataclass
from pathlib import Path

from foldpath.config.application import own_hydra
from foldpath.config.binding import bind
from foldpath.config.composer import hydra_errors
from foldpath.config.overrides import NO_EFFECT, override_key, parse_override
from foldpath.config.request import compose_request
from foldpath.errors import FoldpathError
from foldpath.runs.command import Command
from foldpath.runs.job import Job, fingerprint_of
from foldpath.runs.sweeps.grid import Grid

_MOST_TRIED = 20


@dataclass(frozen=True)
class Plan:
    """A sweep that is ready to start.

    Attributes
    ----------
    grid : Grid, optional
        Its jobs, unless a sweeper chooses them as it goes.
    swept, fixed : list of str
        The keys of its overrides.
    studies : list of str
        Their names, the first of which is that of the sweep's own experiment.
    table : Path, optional
        The user's table that its first job reads.
    fingerprint : str
        The same for a command that resumes it.
    """

    grid: Grid | None
    swept: list[str]
    fixed: list[str]
    studies: list[str]
    table: Path | None
    fingerprint: str

    @property
    def name(self) -> str:
        """The name of the sweep's run in MLflow."""
        over = f" over {', '.join(self.swept)}" if self.swept else ""
        return f"{self.studies[0]} sweep{over}"


def plan_sweep(command: Command, grid: Grid | None) -> Plan:
    """Check a sweep, and refuse it if the first job and a sample of the others are all invalid."""
    params = command.config.hydra.sweeper.get("params") or {}
    lines = [line for line in command.overrides if not parse_override(line).is_hydra_override()]
    plain = [line for line in command.overrides if not parse_override(line).is_sweep_override()]
    fixed = [override_key(line) for line in plain]
    keys = dict.fromkeys([*(str(key).lstrip("+") for key in params), *map(override_key, lines)])
    swept = [key for key in keys if key not in fixed]
    studies, table, first = [], None, ""
    if grid is None:
        studies.append(str((command.config.get("study") or {}).get("name", "sweep")))
    else:
        job, table = _first_that_works(command, grid)
        studies, first = [job.study], job.fingerprint
        _check_folders(command, grid)
        for line in grid.axes.get("study", ()):
            written = command.composer.written("study", str(parse_override(line).value()))
            studies.append(str(written.get("name", job.study)))
    decisive = [line for line in lines if override_key(line).split(".")[0] not in NO_EFFECT]
    fingerprint = fingerprint_of([decisive, str(params), first])
    return Plan(grid, swept, fixed, list(dict.fromkeys(studies)), table, fingerprint)


def _first_that_works(command: Command, grid: Grid) -> tuple[Job, Path | None]:
    others = random.Random(0).sample(range(1, grid.size), min(_MOST_TRIED, grid.size) - 1)
    refusals = []
    for number in (0, *sorted(others)):
        try:
            request = compose_request(command.composer, command.composer.compose(grid[number]))
            trial = bind(request)
        except FoldpathError as refusal:
            refusals.append(refusal)
        else:
            return Job("", trial.config, trial.digest), request.file
    raise refusals[0]


def _check_folders(command: Command, grid: Grid) -> None:
    """Refuse a `hydra.sweep.subdir` that gives the first and the last job the same folder."""
    folders = []
    for number in {0, grid.size - 1}:
        config = command.composer.compose(grid[number])
        config.hydra.job.num, config.hydra.job.id = number, str(number)
        with hydra_errors(), own_hydra(config):
            folders.append(str(config.hydra.sweep.subdir))
    if len(set(folders)) < len(folders):
        raise FoldpathError(
            f'the jobs would share the folder "{folders[0]}"; see hydra.sweep.subdir'
        )
