"""A command that runs one job."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from omegaconf import DictConfig

from foldpath.config.application import without_failure_notice
from foldpath.config.binding import Trial, bind
from foldpath.config.overrides import quoted
from foldpath.config.request import Request, imports_allowed
from foldpath.config.trust import record_own_run, trust_key
from foldpath.errors import FoldpathError
from foldpath.report.summary import print_summary
from foldpath.report.terminal import plain, print_error, progress_bar
from foldpath.runs import warm_up
from foldpath.runs.command import Command
from foldpath.runs.failure import INTERRUPTED, one_line, shown
from foldpath.runs.job import Job, execute
from foldpath.runs.next_steps import predict_command
from foldpath.runs.replacement import complete_replacement, install, locked, working_directory
from foldpath.runs.rerun import data_has_changed
from foldpath.runs.resume import finished_jobs, record_late, stored_runs
from foldpath.runs.sweeps.objective import returned
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import ERROR, REPORT, RunDirectory

_UNNAMED = (
    *("study=", "data=file", "workers=", "resume=", "tracking=", "formats=", "hydra"),
    *("experiment=", "tags.", "tags=", "objective=", "direction="),
)


def run_once(command: Command, request: Request, repeated: RunDirectory | None = None) -> int:
    """Run the job, and return the exit status. A rerun needs the data of the `repeated` run."""
    trial, tracker = bind(request), command.tracker
    if repeated and data_has_changed(repeated, trial):
        raise FoldpathError(
            f"the data has changed since {repeated.path} ran, so it cannot be repeated exactly; "
            f"to run its settings on the data as it is now: foldpath --config-dir {repeated.path}"
        )
    job = Job(run_name(trial, command.overrides), trial.config, trial.digest, command.overrides)
    tracker.tell("connect", [job.experiment])
    if not tracker.address.file:
        tracker.wait()
    home = RunDirectory(Path(command.config.hydra.run.dir).absolute())
    complete_replacement(home)
    if trial.options.resume and _has_finished(command, job):
        return 0
    warm_up.before(trial)
    with locked(home):
        directory = working_directory(home, request.file)
        job.prepare(directory)
        record_own_run(trust_key(job.config), imports_allowed())
        tracker.tell("claim", home.path)
        tracker.tell("watch", [(directory.path, False)])
        kept = f"; the earlier run in {shown(home.path)} is kept" if directory.is_stage else ""
        try:
            result = _through_hydra(command, trial, home, directory)
        except KeyboardInterrupt:
            directory.mark("killed")
            print_error(f"interrupted; {shown(directory.path)} is marked as killed{kept}")
            command.conclude(None, "To go on")
            return INTERRUPTED
        except (Exception, SystemExit) as error:
            details = directory.path / ERROR
            if not (details.exists() or isinstance(error, FoldpathError | OSError)):
                raise  # not the job's failure, whose traceback would be on file
            traced = details.exists() and not isinstance(error, FoldpathError)
            where = f" (traceback: {shown(details)})" if traced else ""
            print_error(f"{one_line(error)}{where}{kept}")
            command.conclude(None)
            return 1
        try:
            install(directory)
        except FoldpathError, OSError:
            command.conclude(None)
            raise
        predict = {} if result.model is None else {"Predict": predict_command(home)}
        print_summary(result, {"Report": shown(home.path / REPORT), **predict})
        return command.conclude(home)


def _through_hydra(
    command: Command, trial: Trial, home: RunDirectory, directory: RunDirectory
) -> Result:
    """Run the trial in `hydra.main`, so that Hydra's callbacks, logging and `chdir` apply."""
    results: list[Result] = []
    with ExitStack() as afterwards:

        def task(_: DictConfig) -> float | None:
            try:
                with progress_bar():
                    results.append(execute(directory, trial, trial.config))
            except Exception:
                afterwards.enter_context(without_failure_notice())
                raise
            return returned(trial.config, results[0].metrics)

        command.run_hydra(task, [f"hydra.run.dir={quoted(str(home.path))}"])
    return results[0]


def _has_finished(command: Command, job: Job) -> bool:
    runs = stored_runs(command.config, "run")
    finished = finished_jobs(runs, command.tracker, job.fingerprint).get(job.fingerprint)
    if finished:
        record_late(finished, runs, command.tracker)
        command.tracker.wait()
        where = shown(Path(finished.directory)) if finished.directory else "see MLflow"
        print(plain(f"Skipped, since the same job has finished: {where}"))
    return finished is not None


def run_name(trial: Trial, overrides: Sequence[str]) -> str:
    """The run's name: the study, and the overrides that change its results."""
    changes = [bare for line in overrides if not (bare := line.lstrip("+")).startswith(_UNNAMED)]
    path = str((trial.config.get("data") or {}).get("path"))
    words = [Path(path).name if line.startswith("data.path=") else line for line in changes]
    return " ".join([str(trial.config["study"]["name"]), *words])
