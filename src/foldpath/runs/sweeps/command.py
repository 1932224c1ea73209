"""A command that runs many jobs, under one directory and one MLflow parent."""

import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hydra.core.plugins import Plugins
from omegaconf import DictConfig

from foldpath.config.composer import as_yaml
from foldpath.config.overrides import quoted
from foldpath.config.request import imports_allowed
from foldpath.errors import FoldpathError
from foldpath.report.csv_file import write_csv
from foldpath.report.summary import print_summary
from foldpath.report.terminal import print_error, progress_bar
from foldpath.runs.command import Command
from foldpath.runs.failure import INTERRUPTED, one_line, shown
from foldpath.runs.job import write_outputs
from foldpath.runs.replacement import install, locked, working_directory
from foldpath.runs.resume import FinishedJob, finished_jobs, stored_runs
from foldpath.runs.sweeps.grid import Grid, job_name, swept_values
from foldpath.runs.sweeps.journal import Entry, Journal
from foldpath.runs.sweeps.monitor import Monitor
from foldpath.runs.sweeps.plan import Plan, plan_sweep
from foldpath.runs.sweeps.summary import Row, links_to, summarise
from foldpath.runs.sweeps.task import SweepTask
from foldpath.tracking.run_directory import METRICS, REPORT, SUMMARY, RunDirectory, State, Status
from hydra_plugins._foldpath import GridSweeper

_JOURNAL = ".journal-"


def run_sweep(command: Command, grid: Grid | None) -> int:
    """Run every job that is still to do, summarise them all, and return the exit status."""
    tracker, resume = command.tracker, command.config.get("resume") is True
    plan = plan_sweep(command, grid)
    tracker.ask("connect", plan.studies)
    runs = stored_runs(command.config, "sweep") if resume else []
    same = [found for found, state in runs if state.fingerprint == plan.fingerprint]
    home = RunDirectory(
        same[-1].final_path if same else Path(command.config.hydra.sweep.dir).absolute()
    )
    with locked(home):
        tracker.ask("claim", home.path)
        sweep, before = _directory(home, plan, resume, same[-1] if same else None)
        identity = before.id if before else uuid.uuid4().hex
        state = State(identity, "sweep", plan.name, plan.studies[0], plan.fingerprint)
        sweep.prepare(state, as_yaml({"overrides": list(command.overrides)}))
        sweep.mark("running")
        tracker.tell("watch", [(sweep.path, before is not None)])
        runs = _runs_to_reuse(command.config, sweep) if resume else []
        finished = _to_reuse(finished_jobs(runs, tracker), sweep) if resume else {}
        with _journal(sweep, finished) as journal:
            task = SweepTask(
                sweep, identity, journal, plan.fixed, command.composer.config_dir, imports_allowed()
            )
            monitor = Monitor(journal, tracker, runs, grid.size if grid else None)
            interrupted, failure = _launch(command, task, monitor)
        return _conclude(command, plan, sweep, monitor, interrupted, failure)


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
    Plugins.instance().register(GridSweeper)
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


def _conclude(
    command: Command,
    plan: Plan,
    sweep: RunDirectory,
    monitor: Monitor,
    interrupted: bool,
    failure: str,
) -> int:
    results = None
    try:
        rows = _rows(plan, monitor.entries)
        if failed := sum(row.status == "failed" for row in rows):
            failure = failure or f"{failed} of {len(rows)} jobs failed"
        if skipped := sum(entry.reused is not None for entry in monitor.entries.values()):
            print(f"Skipped {skipped} of {len(rows)} jobs, which have finished before.")
        params = {"swept": ", ".join(plan.swept)}
        if not (interrupted or failure):  # MLflow lets no parameter change on resuming
            params |= monitor.common_params | {"jobs": str(len(rows))}
        result = summarise(plan.name, rows, sweep.path)
        with sweep.writing() as draft:
            write_csv(result.tables["jobs"], draft / SUMMARY)
            write_outputs(result, draft, sweep, command.config.formats, links_to(rows, sweep.path))
        status: Status = "killed" if interrupted else "failed" if failure else "finished"
        sweep.mark(status, error=failure, params=params)
        directory = install(sweep)
        places = {"Summary": directory.path / SUMMARY, "Report": directory.path / REPORT}
        print_summary(result, {name: shown(path) for name, path in places.items()})
        if any(row.status == "finished" for row in rows):
            results = directory
    except (FoldpathError, OSError) as error:
        failure = one_line(error)
    advice = "To go on" if interrupted else "To run only what has not finished" if failure else ""
    if advice:
        kept = f"; the earlier run in {shown(sweep.final_path)} is kept" if sweep.is_stage else ""
        cause = "interrupted; unfinished jobs are marked as killed" if interrupted else failure
        print_error(f"{cause}{kept}")
    unrecorded = command.conclude(results, advice)
    return INTERRUPTED if interrupted else int(bool(failure or unrecorded))


def _rows(plan: Plan, entries: Mapping[int, Entry]) -> list[Row]:
    """A row for each job, those that never began included."""
    if plan.grid is None:
        return [_row(entries[number]) for number in sorted(entries)]
    return [
        _row(entries.get(number) or Entry(number, swept_values(plan.grid[number], plan.fixed)))
        for number in range(plan.grid.size)
    ]


def _row(entry: Entry) -> Row:
    name = job_name(entry.swept) or f"job {entry.number}"
    if reused := entry.reused:
        path = Path(reused.directory) if reused.directory else None
        return Row(name, entry.swept, "finished", reused.metrics, path)
    if not entry.directory:
        return Row(name, entry.swept, "failed" if entry.error else "waiting", {}, None, entry.error)
    directory = RunDirectory(Path(entry.directory))
    # A job whose lock is still held is at work on a cluster, and will mark itself.
    if not entry.has_ended():
        with directory.locked("work", 0) as free:
            if free and not entry.has_ended():
                directory.mark("killed")
    state = directory.state()
    status, error = (state.status, state.error) if state else ("failed", "its folder is gone")
    metrics = directory.read(METRICS) if status == "finished" else {}
    return Row(name, entry.swept, status, metrics, directory.path, error)
