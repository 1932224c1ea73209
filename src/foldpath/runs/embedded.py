"""Runs and sweeps that Python starts, and that are stored as the command's are."""

from collections.abc import Callable, Sequence
from pathlib import Path

from foldpath.config.binding import bind
from foldpath.config.composer import Composer
from foldpath.config.request import Request, imports_allowed
from foldpath.config.trust import record_own_run, trust_key
from foldpath.errors import FoldpathError
from foldpath.runs.command import Command
from foldpath.runs.environment import disable_telemetry
from foldpath.runs.failure import INTERRUPTED
from foldpath.runs.job import Job, execute
from foldpath.runs.loading.sweep import load_sweep
from foldpath.runs.replacement import install, locked, working_directory
from foldpath.runs.single import run_name
from foldpath.runs.sweeps.command import run_sweep
from foldpath.runs.sweeps.composition import compose_sweep
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import RunDirectory
from foldpath.tracking.tracker import tracking

type Record = Callable[[Path], object]
"""Records a directory in MLflow once its run has ended."""


def stored_job(request: Request, overrides: Sequence[str], home: Path, record: Record) -> Result:
    """Run one job in `home`. It is recorded even if it fails."""
    trial = bind(request)
    job = Job(run_name(trial, overrides), trial.config, trial.digest, overrides)
    with locked(place := RunDirectory(home.absolute())):
        directory = working_directory(place, request.file)
        job.prepare(directory)
        record_own_run(trust_key(job.config), imports_allowed())
        try:
            result = execute(directory, trial, trial.config)
            directory = install(directory)
        finally:
            record(directory.path)
    return result


def stored_sweep(
    argv: Sequence[str], overrides: Sequence[str], composer: Composer, record: Record | None
) -> Result:
    """Run a sweep and load it. Jobs that failed are in the result, unless none finished."""
    disable_telemetry()
    config, grid = compose_sweep(composer, overrides)
    with tracking(config.get("tracking") is True and record is None) as tracker:
        outcome = run_sweep(Command(argv, overrides, composer, config, tracker), grid)
    if record and outcome.results:
        record(outcome.results.path)
    if outcome.status == INTERRUPTED:
        raise KeyboardInterrupt
    if outcome.results is None or outcome.error:
        raise FoldpathError(outcome.error or "no job finished; the messages above say why")
    return load_sweep(outcome.results)
