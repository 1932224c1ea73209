"""Check a sweep before it starts, in a time that does not grow with its size."""

import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foldpath.config.application import own_hydra
from foldpath.config.binding import bind
from foldpath.config.composer import hydra_errors
from foldpath.config.overrides import NO_EFFECT, override_key, parse_override
from foldpath.config.request import compose_request
from foldpath.errors import FoldpathError
from foldpath.runs.command import Command
from foldpath.runs.job import Job, fingerprint_of
from foldpath.runs.sweeps.adaptive import SearchSettings
from foldpath.runs.sweeps.grid import Grid, swept_values
from foldpath.runs.sweeps.objective import Objective, direction_of
from foldpath.runs.sweeps.space import Space

type Labels = Sequence[Mapping[str, Any]]
"""The values that were swept to make each job of a sweep that is now repeated."""

_MOST_TRIED = 20


@dataclass(frozen=True)
class Plan:
    """A sweep that is ready to start.

    Attributes
    ----------
    grid : Grid, optional
        Its jobs, unless a sweeper chooses them as it goes.
    total : int, optional
        The most jobs that it will have, if that is known.
    swept, fixed : list of str
        The keys of its overrides.
    studies : list of str
        Their names, the first of which is that of the sweep's own experiment.
    config : mapping
        That of its first job, as far as it is known beforehand.
    table : Path, optional
        The user's table that its first job reads.
    fingerprint : str
        The same for a command that resumes it.
    """

    grid: Grid | None
    total: int | None
    swept: list[str]
    fixed: list[str]
    labels: Labels
    studies: list[str]
    objective: Objective | None
    config: Mapping[str, Any]
    table: Path | None
    fingerprint: str

    @property
    def name(self) -> str:
        """The name of the sweep's run in MLflow."""
        over = f" over {', '.join(self.swept)}" if self.swept else ""
        return f"{self.studies[0]} sweep{over}" if len(self.studies) == 1 else f"sweep{over}"

    def values(self, number: int) -> dict[str, Any]:
        """The swept values of a job of its grid."""
        assert self.grid
        if self.labels:
            return dict(self.labels[number])
        return swept_values(self.grid[number], self.fixed)


def plan_sweep(command: Command, grid: Grid | None, labels: Labels = ()) -> Plan:
    """Check a sweep, and refuse it if the first job and a sample of the others are all invalid."""
    hydra = command.config.hydra
    params = hydra.sweeper.get("params") or {}
    lines = [line for line in command.overrides if not parse_override(line).is_hydra_override()]
    plain = [line for line in command.overrides if not parse_override(line).is_sweep_override()]
    fixed = [override_key(line) for line in plain]
    keys = dict.fromkeys([*(str(key).lstrip("+") for key in params), *map(override_key, lines)])
    swept = list(labels[0]) if labels else [key for key in keys if key not in fixed]
    is_optuna = hydra.runtime.choices.get("hydra/sweeper") == "optuna"
    table, first, total = None, "", grid.size if grid else None
    if grid:
        others = random.Random(0).sample(range(1, grid.size), min(_MOST_TRIED, grid.size) - 1)
        job, table = _first_that_works(command, (grid[n] for n in (0, *sorted(others))))
        _check_folders(command, grid)
    elif is_optuna:
        own = {k: v for k, v in hydra.sweeper.items() if k not in ("_target_", "params")}
        search = SearchSettings.parse(own, "hydra.sweeper")
        space = Space(command.composer.loader, params, command.overrides)
        samples = [space.jobs(space.at(share)) for share in (0.5, 0, 1)]
        job, table = _first_that_works(command, (jobs[0] for jobs in samples))
        total = search.n_trials * len(samples[0])
    if grid or is_optuna:
        studies, first, config = [job.study], job.fingerprint, job.config
    else:
        config = {key: command.config.get(key) for key in ("objective", "direction", "experiment")}
        config["tags"] = dict(command.config.get("tags") or {})
        studies = [str((command.config.get("study") or {}).get("name", "sweep"))]
    objective = _objective(config, keys)
    for line in grid.axes.get("study", ()) if grid else ():
        written = command.composer.written("study", str(parse_override(line).value()))
        studies.append(str(written.get("name", studies[0])))
        if objective and "objective" not in keys:
            is_shared = command.composer.compose([line]).get("objective") == objective.name
            objective = objective if is_shared else None
    if is_optuna and objective is None:
        raise FoldpathError(
            f"study {studies[0]} has no objective for the sweeper to improve; "
            "name one of its metrics with objective=…"
        )
    decisive = [line for line in lines if override_key(line).split(".")[0] not in NO_EFFECT]
    fingerprint = fingerprint_of([decisive, str(params), first, *labels])
    studies = list(dict.fromkeys(studies))
    return Plan(grid, total, swept, fixed, labels, studies, objective, config, table, fingerprint)


def _objective(config: Mapping[str, Any], typed: Collection[str]) -> Objective | None:
    """A study's direction is that of its own objective, and need not suit one that was typed."""
    if not (name := config.get("objective")):
        if "direction" in typed and config.get("direction"):
            raise FoldpathError("direction needs a metric to apply to; name it with objective=…")
        return None
    by_name = "objective" in typed and "direction" not in typed and direction_of(name)
    return Objective.named(name, by_name or config.get("direction"))


def _first_that_works(command: Command, jobs: Iterable[list[str]]) -> tuple[Job, Path | None]:
    refusals = []
    for overrides in jobs:
        try:
            request = compose_request(command.composer, command.composer.compose(overrides))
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
