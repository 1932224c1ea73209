"""A command that runs one job."""

from collections.abc import Sequence
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.utils import run_job
from hydra.types import HydraContext
from omegaconf import DictConfig

from foldpath.cli.binding import Trial, bind
from foldpath.cli.command import Command, shown
from foldpath.cli.earlier import earlier_runs, finished_jobs, record_late
from foldpath.cli.failure import INTERRUPTED, one_line
from foldpath.cli.job import Job, execute
from foldpath.cli.overrides import escaped
from foldpath.cli.request import Request
from foldpath.errors import FoldpathError
from foldpath.report.summary import print_summary
from foldpath.report.terminal import print_error, progress_bar
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import ERROR, REPORT, RunDirectory

_UNNAMED = ("study=", "data=file", "workers=", "resume=", "tracking=", "formats=")


def run_once(command: Command, request: Request, expected_digest: str | None = None) -> int:
    """Run the job, and return the exit status. A repeat says which data it expects."""
    trial, tracker = bind(request), command.tracker
    if expected_digest not in (None, trial.digest):
        folder = command.arguments.config_dir
        raise FoldpathError(
            f"the data has changed since {folder} ran, so it cannot be repeated exactly; "
            f"to run its settings on the data as it is now: foldpath --config-dir {folder}"
        )
    job = Job(_name(trial, command.config.hydra.overrides.task), trial.config, trial.digest)
    tracker.tell("connect", [job.study])
    if not tracker.address.file:
        tracker.wait()
    if trial.options.resume and _has_finished(command, job):
        return 0
    directory = RunDirectory(Path(command.config.hydra.run.dir).absolute())
    with command.owning(directory):
        job.prepare(directory)
        tracker.tell("claim", directory.path)
        tracker.tell("watch", [(directory.path, False)])
        try:
            result = _through_hydra(command, trial, directory)
        except KeyboardInterrupt:
            print_error(f"interrupted; {shown(directory.path)} is marked as killed")
            command.conclude(directory, "To go on")
            return INTERRUPTED
        except (Exception, SystemExit) as error:
            details = directory.path / ERROR
            traced = details.exists() and not isinstance(error, FoldpathError)
            print_error(one_line(error) + f" (traceback: {shown(details)})" * traced)
            command.conclude(directory, quiet=True)
            return 1
        print_summary(result, {"Report": shown(directory.path / REPORT)})
        return command.conclude(directory)


def _through_hydra(command: Command, trial: Trial, directory: RunDirectory) -> Result:
    """Hydra's own settings apply: its callbacks, logging, environment and working directory."""
    config, callbacks = command.config, Callbacks(command.config)
    name = config.hydra.job.config_name
    outcome: list[Result] = []

    def task(_: DictConfig) -> None:
        with progress_bar():
            outcome.append(execute(directory, trial, trial.config))

    config.hydra.run.dir = escaped(str(directory.path))
    callbacks.on_run_start(config=config, config_name=name)
    context = HydraContext(command.composer, callbacks)
    returned = run_job(task, config, "hydra.run.dir", None, context)
    callbacks.on_run_end(config=config, config_name=name, job_return=returned)
    if not outcome:
        raise returned._return_value
    return outcome[0]


def _has_finished(command: Command, job: Job) -> bool:
    runs = earlier_runs(command.config, "run")
    finished = finished_jobs([job.fingerprint], runs, command.tracker).get(job.fingerprint)
    if finished:
        record_late(finished, runs, command.tracker)
        print(f"Skipped, since the same job has finished: {shown(finished.directory.path)}")
    return finished is not None


def _name(trial: Trial, overrides: Sequence[str]) -> str:
    """The study, and whatever the user changed."""
    changes = [line.lstrip("+") for line in overrides if not line.startswith(_UNNAMED)]
    path = str((trial.config.get("data") or {}).get("path"))
    words = [Path(path).name if line.startswith("data.path=") else line for line in changes]
    return " ".join([str(trial.config["study"]["name"]), *words])
