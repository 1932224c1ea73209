"""The end of a sweep: its summary, its status, and what the user is told."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from foldpath.errors import FoldpathError, unknown_name
from foldpath.report.csv_file import write_csv
from foldpath.report.summary import print_summary
from foldpath.report.terminal import print_error
from foldpath.runs.command import Command
from foldpath.runs.failure import INTERRUPTED, one_line, shown
from foldpath.runs.job import write_outputs
from foldpath.runs.replacement import install
from foldpath.runs.sweeps.grid import job_name
from foldpath.runs.sweeps.journal import Entry
from foldpath.runs.sweeps.monitor import Monitor
from foldpath.runs.sweeps.objective import Objective
from foldpath.runs.sweeps.plan import Plan
from foldpath.runs.sweeps.rows import Row, relative
from foldpath.runs.sweeps.summary import summarise
from foldpath.tracking.run_directory import REPORT, SUMMARY, RunDirectory, Status

type Pages = Callable[[Sequence[Row], Path], Mapping[str, str]]
"""From the rows and the sweep's directory, further pages to write there by their file names."""


@dataclass(frozen=True)
class Outcome:
    """A sweep's exit status, any error but a job's own, and its directory if that has results."""

    status: int
    error: str
    results: RunDirectory | None


def conclude(
    command: Command,
    plan: Plan,
    sweep: RunDirectory,
    monitor: Monitor,
    interrupted: bool,
    failure: str,
    pages: Pages | None,
) -> Outcome:
    """Write and print the summary, however the jobs ended."""
    results, of_jobs = None, ""
    try:
        rows = _rows(plan, monitor.entries)
        if failed := sum(row.status == "failed" for row in rows):
            of_jobs = f"{failed} of {len(rows)} jobs failed"
        failure = failure or of_jobs
        if plan.objective and not interrupted:
            failure = failure or _missing(plan.objective, rows)
        if skipped := sum(entry.reused is not None for entry in monitor.entries.values()):
            print(f"Skipped {skipped} of {len(rows)} jobs, which have finished before.")
        params = {"swept": ", ".join(plan.swept)}
        if not (interrupted or failure):  # MLflow lets no parameter change on resuming
            params |= monitor.common_params | ({"jobs": str(len(rows))} if plan.grid else {})
        result = summarise(plan.name, rows, sweep.path, plan.objective)
        further = pages(rows, sweep.path) if pages else {}
        with sweep.writing() as draft:
            write_csv(result.tables["jobs"], draft / SUMMARY)
            options = {key: command.config.get(key) for key in ("formats", "tracking")}
            write_outputs(result, draft, sweep, options, links=_links(rows, sweep.path))
            for name, text in further.items():
                (draft / name).write_text(text, encoding="utf-8")
        status: Status = "killed" if interrupted else "failed" if failure else "finished"
        sweep.mark(status, error=failure, params=params)
        directory = install(sweep)
        names = {"Summary": SUMMARY, "Report": REPORT} | {Path(n).stem.title(): n for n in further}
        print_summary(result, {key: shown(directory.path / name) for key, name in names.items()})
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
    code = INTERRUPTED if interrupted else int(bool(failure or unrecorded))
    return Outcome(code, "" if failure == of_jobs else failure, results)


def _missing(objective: Objective, rows: Sequence[Row]) -> str:
    """The error if no job has a value for it, which is most often a mistyped name."""
    if not all(math.isnan(row.value(objective.name)) for row in rows):
        return ""
    names = dict.fromkeys(name for row in rows for name in row.metrics)
    return str(unknown_name("finite metric", objective.name, names, "any job"))


def _rows(plan: Plan, entries: Mapping[int, Entry]) -> list[Row]:
    """A row for each job, those that never began included."""
    if plan.grid is None:
        return [_row(entries[number]) for number in sorted(entries)]
    return [_row(entries.get(n) or Entry(n, plan.values(n))) for n in range(plan.grid.size)]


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
    metrics = entry.metrics() if status == "finished" else {}
    return Row(name, entry.swept, status, metrics, directory.path, error)


def _links(rows: Sequence[Row], home: Path) -> dict[str, str]:
    """Each job's report, by an address that survives moving the whole folder."""
    reports = {r.name: r.directory / REPORT for r in rows if r.directory and r.status == "finished"}
    return {name: quote(relative(path, home)) for name, path in reports.items() if path.exists()}
