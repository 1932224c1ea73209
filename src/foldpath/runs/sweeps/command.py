"""A command that runs many jobs, under one directory and one MLflow parent."""

import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hydra.core.plugins import Plugins
from omegaconf import DictConfig

from foldpath.config.composer import Config, as_yaml
from foldpath.config.overrides import quoted
from foldpath.config.request import imports_allowed
from foldpath.errors import FoldpathError
from foldpath.report.terminal import progress_bar
from foldpath.runs.command import Command
from foldpath.runs.failure import one_line
from foldpath.runs.job import origin
from foldpath.runs.replacement import locked, working_directory
from foldpath.runs.resume import FinishedJob, finished_jobs, stored_runs
from foldpath.runs.sweeps.conclusion import Outcome, Pages, conclude
from foldpath.runs.sweeps.grid import Grid
from foldpath.runs.sweeps.journal import Journal
from foldpath.runs.sweeps.monitor import Monitor
from foldpath.runs.sweeps.plan import Labels, Plan, plan_sweep
from foldpath.runs.sweeps.task import SweepTask
from foldpath.tracking.run_directory import RunDirectory, State
from hydra_plugins._foldpath import GridSweeper, OptunaSweeper

_JOURNAL = ".journal-"


def run_sweep(
    command: Command, grid: Grid | None, labels: Labels = (), pages: Pages | None = None
) -> Outcome:
    """Run every job that is still to do, and summarise them all."""
    tracker, resume = command.tracker, command.config.get("resume") is True
    plan = plan_sweep(command, grid, labels)
    tracker.ask("connect", [name] if (name := plan.config.get("experiment")) else plan.studies)
    runs = stored_runs(command.config, "sweep") if resume else []
    same = [found for found, state in runs if state.fingerprint == plan.fingerprint]
    home = RunDirectory(
        same[-1].final_path if same else Path(command.config.hydra.sweep.dir).absolute()
    )
    with locked(home):
        tracker.ask("claim", home.path)
        sweep, before = _directory(home, plan, resume, same[-1] if same else None)
        identity = before.id if before else uuid.uuid4().hex
        state = State(
            identity, "sweep", plan.name, plan.studies[0], plan.fingerprint, **origin(plan.config)
        )
        sweep.prepare(state, as_yaml(_config(command, plan)))
        sweep.mark("running")
        tracker.tell("watch", [(sweep.path, before is not None)])
        runs = _runs_to_reuse(command.config, sweep) if resume else []
        finished = _to_reuse(finished_jobs(runs, tracker), sweep) if resume else {}
        with _journal(sweep, finished) as journal:
            task = SweepTask(
                sweep,
                identity,
                journal,
                plan.fixed,
                command.composer.config_dir,
                imports_allowed(),
                plan.objective,
                before is not None,
                labels,
            )
            monitor = Monitor(journal, tracker, runs, plan.total)
            interrupted, failure = _launch(command, task, monitor)
        return conclude(command, plan, sweep, monitor, interrupted, failure, pages)


def _config(command: Command, plan: Plan) -> Config:
    """The sweep's own `config.yaml`."""
    config: Config = {"overrides": list(command.overrides)}
    if plan.objective:
        config |= {"objective": plan.objective.name, "direction": plan.objective.direction}
    return config


def _directory(
    home: RunDirectory, plan: Plan, resume: bool, same: RunDirectory | None
) -> tuple[RunDirectory, State | None]:
    """Where the sweep works, and the state of the earlier one that it continues."""
    for directory in (same, home) if same else ():
        if (state := directory.state()) and state.fingerprint == plan.fingerprint:
            return directory, state
    if resume and (state := home.state()) and state.kind == "sweep":
        return home, None  # it extends that sweep, whose finished jobs stay
    return working_directory(home, plan.table), None


def _runs_to_reuse(config: DictConfig, sweep: RunDirectory) -> list[tuple[RunDirectory, State]]:
    runs = dict(stored_runs(config, "sweep") + stored_runs(config, "run"))
    # A job in the sweep's own directory comes last, so that it is preferred to a twin elsewhere.
    return sorted(runs.items(), key=lambda run: run[0].path.is_relative_to(sweep.path))


def _to_reuse(finished: Mapping[str, FinishedJob], sweep: RunDirectory) -> dict[str, FinishedJob]:
    """The finished jobs to skip: all but those that this sweep is about to replace."""

    def stays(path: Path) -> bool:
        replaced = sweep.is_stage and path.is_relative_to(sweep.final_path)
        return not replaced or path.is_relative_to(sweep.path)

    return {key: job for key, job in finished.items() if stays(Path(job.directory))}


@contextmanager
def _journal(sweep: RunDirectory, finished: Mapping[str, FinishedJob]) -> Iterator[Journal]:
    for left_by_a_kill in sweep.path.glob(f"{_JOURNAL}*"):
        shutil.rmtree(left_by_a_kill, ignore_errors=True)
    journal = Journal(sweep.path / f"{_JOURNAL}{uuid.uuid4().hex[:12]}")
    journal.open(finished)
    try:
        yield journal
    finally:
        shutil.rmtree(journal.folder, ignore_errors=True)


def _launch(command: Command, task: SweepTask, monitor: Monitor) -> tuple[bool, str]:
    """Run the jobs. Return whether Ctrl-C stopped them, and any other error that did."""
    for sweeper in (GridSweeper, OptunaSweeper):
        Plugins.instance().register(sweeper)
    place = f"hydra.sweep.dir={quoted(str(task.directory.final_path))}"
    try:
        with progress_bar(), monitor.following():
            command.run_hydra(task, [place, *_plugin_settings(command.config.hydra), "--multirun"])
    except KeyboardInterrupt:
        return True, ""
    except Exception as error:
        # Other sweepers stop by raising a failed job's error, whatever its type.
        failed = any((s := e.state()) and s.status == "failed" for e in monitor.entries.values())
        if not (failed or isinstance(error, FoldpathError | OSError)):
            raise
        return False, one_line(error)
    return False, ""


def _plugin_settings(hydra: DictConfig) -> list[str]:
    settings = _ray_defaults(hydra.launcher)
    if hydra.runtime.choices.get("hydra/sweeper") == "basic":
        settings.append(f"hydra.sweeper._target_={GridSweeper.__module__}.GridSweeper")
    return settings


def _ray_defaults(launcher: DictConfig) -> list[str]:
    defaults = {
        # A job that kills its worker is tried once more by the sweeper, and not by Ray as well.
        ("remote", "max_retries"): "0",
        # The launcher would set a size, which Ray refuses when it joins a running cluster.
        ("init", "object_store_memory"): "null",
    }
    return [
        f"++hydra.launcher.ray.{part}.{key}={value}"
        for (part, key), value in defaults.items()
        if "ray" in launcher and key not in launcher.ray[part]
    ]
