"""A command that runs many jobs, under one directory and one MLflow parent."""

import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from foldpath.cli.binding import bind
from foldpath.cli.command import Command, shown
from foldpath.cli.composer import as_yaml
from foldpath.cli.earlier import Finished, earlier_runs, finished_jobs, record_late
from foldpath.cli.expansion import Point
from foldpath.cli.failure import INTERRUPTED, one_line
from foldpath.cli.job import Job, fingerprint_of, write_outputs
from foldpath.cli.launching import launch
from foldpath.cli.sweep_summary import Row, links_to, summarise
from foldpath.errors import FoldpathError
from foldpath.progress import current_listener
from foldpath.report.csv_file import write_csv
from foldpath.report.summary import print_summary
from foldpath.report.terminal import print_error, progress_bar
from foldpath.tracking.run_directory import METRICS, REPORT, SUMMARY, RunDirectory, State

_POLL_SECONDS = 0.25


@dataclass
class _Entry:
    """A job in its sweep. One that cannot work has its `refusal`, and is never launched."""

    point: Point
    job: Job
    refusal: str = ""
    directory: RunDirectory | None = None
    earlier: Finished | None = None

    def row(self) -> Row:
        if self.earlier:
            found = self.earlier
            return Row(self.job.name, self.point.swept, "finished", found.metrics, found.directory)
        assert self.directory
        state = self.directory.state()
        status, error = (state.status, state.error) if state else ("failed", "its folder is gone")
        metrics = self.directory.read(METRICS) if status == "finished" else {}
        return Row(self.job.name, self.point.swept, status, metrics, self.directory, error)


def run_sweep(command: Command, points: Sequence[Point]) -> int:
    """Run every job that is still to do, summarise them all, and return the exit status."""
    tracker, resume = command.tracker, command.config.get("resume") is True
    with progress_bar():
        entries = _plan(points)
    tracker.ask("connect", list(dict.fromkeys(entry.job.study for entry in entries)))
    fingerprint = fingerprint_of([entry.job.fingerprint for entry in entries])
    runs = earlier_runs(command.config, "sweep") if resume else []
    same = [(directory, state) for directory, state in runs if state.fingerprint == fingerprint]
    fresh = RunDirectory(Path(command.config.hydra.sweep.dir).absolute())
    sweep, before = same[-1] if same else (fresh, None)
    identity = before.id if before else uuid.uuid4().hex
    with command.owning(sweep):
        tracker.ask("claim", sweep.path)
        _prepare_sweep(sweep, identity, fingerprint, entries, command)
        tracker.tell("watch", [(sweep.path, before is not None)])
        if resume:
            _skip_finished(entries, command)
        watched = [_prepare_job(e, sweep, identity, resume) for e in entries if not e.earlier]
        tracker.tell("watch", watched)
        return _carry_out(command, sweep, entries)


def _plan(points: Sequence[Point]) -> list[_Entry]:
    """Validate every job before any runs. If none can work, that is the command's mistake."""
    entries, report = {}, current_listener()
    # In this order each table is read once.
    for number in sorted(
        range(len(points)), key=lambda n: repr(points[n].request.config.get("data"))
    ):
        point = points[number]
        try:
            trial = bind(point.request)
            entries[number] = _Entry(point, Job(point.name, trial.config, trial.digest))
        except FoldpathError as error:
            entries[number] = _Entry(point, Job(point.name, point.request.config), str(error))
        report("checking the jobs", len(entries), len(points))
    if all(entry.refusal for entry in entries.values()):
        raise FoldpathError(entries[0].refusal)
    return [entries[number] for number in range(len(points))]


def _prepare_sweep(
    sweep: RunDirectory,
    identity: str,
    fingerprint: str,
    entries: Sequence[_Entry],
    command: Command,
) -> None:
    first, swept = entries[0].job, list(entries[0].point.swept)
    params = dict(set.intersection(*(set(entry.job.params.items()) for entry in entries)))
    params |= {"jobs": str(len(entries)), "swept": ", ".join(swept)}
    name = f"{first.study} sweep" + f" over {', '.join(swept)}" * bool(swept)
    state = State(identity, "sweep", name, first.study, fingerprint, params=params)
    overrides = command.arguments.overrides(sweeping=True)
    sweep.prepare(state, as_yaml({"overrides": overrides}))
    sweep.mark("running")


def _skip_finished(entries: Sequence[_Entry], command: Command) -> None:
    runs = earlier_runs(command.config, "sweep") + earlier_runs(command.config, "run")
    runs = list(dict(runs).items())
    finished = finished_jobs([entry.job.fingerprint for entry in entries], runs, command.tracker)
    for job in finished.values():
        record_late(job, runs, command.tracker)
    for entry in entries:
        entry.earlier = finished.get(entry.job.fingerprint)
    if skipped := sum(entry.earlier is not None for entry in entries):
        print(f"Skipping {skipped} of {len(entries)} jobs, which have finished before.")


def _prepare_job(
    entry: _Entry, sweep: RunDirectory, parent: str, resume: bool
) -> tuple[Path, bool]:
    """Give a job its directory. Return that, and whether its run was begun before."""
    folder = entry.point.folder
    for name in chain([folder], (f"{folder}-{number}" for number in count(2))):
        entry.directory = directory = RunDirectory(sweep.path / name)
        with directory.locked("work"):
            old = directory.state() if resume else None
            same = old is not None and old.fingerprint == entry.job.fingerprint
            if old and old.status == "finished":
                # The same job has just been finished by a worker that outlived its command.
                if same:
                    return directory.path, True
                continue
            # A job that was cut short goes on as the same run. A failure stays on record.
            goes_on = old and same and old.sweep == parent and old.status != "failed"
            entry.job.prepare(directory, parent, old.id if old and goes_on else "")
            if entry.refusal:
                directory.mark("failed", error=entry.refusal)
            return directory.path, bool(old and goes_on)
    raise AssertionError


def _carry_out(command: Command, sweep: RunDirectory, entries: Sequence[_Entry]) -> int:
    live = {entry.directory: entry for entry in entries if entry.directory}
    jobs = {job: entry.point.overrides for job, entry in live.items() if not entry.refusal}
    interrupted, trouble = False, ""
    try:
        with progress_bar(), _following(list(live)):
            launch(command.config, sweep.path, jobs)
    except KeyboardInterrupt:
        interrupted = True
    except (FoldpathError, OSError) as error:
        trouble = one_line(error)
    rows = []
    try:
        _mark_killed(list(jobs))
        rows = [entry.row() for entry in entries]
        failed = sum(row.status == "failed" for row in rows)
        trouble = trouble or f"{failed} of {len(rows)} jobs failed" * bool(failed)
        _write_summary(command, sweep, rows)
        sweep.mark("killed" if interrupted else "failed" if trouble else "finished", error=trouble)
    except OSError as error:
        trouble = one_line(error)
    if interrupted or trouble:
        print_error("interrupted; unfinished jobs are marked as killed" if interrupted else trouble)
    advice = "To go on" if interrupted else "To run only what has not finished" * bool(trouble)
    unrecorded = command.conclude(sweep, advice)
    return INTERRUPTED if interrupted else int(bool(trouble or unrecorded))


def _mark_killed(jobs: Sequence[RunDirectory]) -> None:
    """A job whose lock is still held is at work on a cluster, and will mark itself."""
    for job in jobs:
        if (state := job.state()) and state.status == "running":
            with job.locked("work", 0) as free:
                if free and (state := job.state()) and state.status == "running":
                    job.mark("killed")


def _write_summary(command: Command, sweep: RunDirectory, rows: Sequence[Row]) -> None:
    state = sweep.state()
    result = summarise(state.name if state else "sweep", rows, sweep.path)
    write_csv(result.tables["jobs"], sweep.path / SUMMARY)
    write_outputs(result, sweep, command.config.formats, links_to(rows, sweep.path))
    places = {"Summary": shown(sweep.path / SUMMARY), "Report": shown(sweep.path / REPORT)}
    print_summary(result, places)


@contextmanager
def _following(jobs: list[RunDirectory]) -> Iterator[None]:
    """Report progress and failures from the directories, which works for any launcher."""
    report, total, stopped = current_listener(), len(jobs), threading.Event()

    def look() -> None:
        for job in list(jobs):
            if (state := job.state()) and state.has_ended:
                jobs.remove(job)
                if state.status == "failed":
                    print_error(f"job {state.name} failed: {state.error}")
        report("jobs", total - len(jobs), total)

    def follow() -> None:
        while True:
            began = time.thread_time()
            look()
            if stopped.wait(max(_POLL_SECONDS, 100 * (time.thread_time() - began))):
                return look()

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
