"""A stored sweep as a `Result`: its summary, and its jobs' tables stacked."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from foldpath.config.stored import read_config
from foldpath.errors import FoldpathError
from foldpath.runs.loading.run import read_tables
from foldpath.runs.loading.source import state_of
from foldpath.runs.sweeps.objective import Objective
from foldpath.runs.sweeps.rows import Row, read_rows
from foldpath.runs.sweeps.summary import summarise
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import CONFIG, METRICS, RunDirectory
from foldpath.tracking.state_format_1 import recorded_metrics
from foldpath.words import counted


def load_sweep(sweep: RunDirectory) -> Result:
    """The summary is made afresh, so its figures can be drawn in any format."""
    rows = located_rows(sweep)
    summary = summarise(state_of(sweep).name, rows, sweep.path, stored_objective(sweep))
    parts: dict[str, list[pd.DataFrame]] = {}
    finished = [row for row in rows if row.status == "finished"]
    for row in finished:
        for name, table in (
            read_tables(RunDirectory(row.directory)).items() if row.directory else ()
        ):
            own = f"job_{name}" if name in summary.tables else name
            parts.setdefault(own, []).append(_labelled(table, row.swept))
    stacked = {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
    notes = list(summary.notes)
    if lost := sum(row.directory is None for row in finished):
        notes.append(f"The stacked tables lack {counted(lost, 'job')}, whose files are gone.")
    return replace(summary, tables={**summary.tables, **stacked}, notes=notes)


def stored_objective(sweep: RunDirectory) -> Objective | None:
    """The one that the sweep was given."""
    config = read_config(sweep.path / CONFIG)
    name = config.get("objective")
    return Objective.named(str(name), config.get("direction")) if name else None


def located_rows(sweep: RunDirectory) -> list[Row]:
    """The sweep's rows. One has a directory only if that still holds the job that it describes."""
    rows = read_rows(sweep)
    if not rows:
        raise FoldpathError(
            f"{sweep.path} has no summary, since it is still running or was killed; "
            "wait for it, or finish it with resume=true"
        )
    return [_located(row, sweep) for row in rows]


def _located(row: Row, sweep: RunDirectory) -> Row:
    job = RunDirectory(sweep.path / row.directory) if row.directory else None
    if job and (state := job.state()):
        if row.status != "finished":
            return replace(row, directory=job.path)
        # A summary holds the metrics in its own format, which may be later than its jobs'.
        metrics = job.metrics()
        listed = job.read(METRICS) if sweep.is_format_1 else metrics
        if state.status == "finished" and _agree(listed, row.metrics):
            return replace(row, directory=job.path, metrics=metrics)
    if sweep.is_format_1:
        params = state_of(sweep).params | {key: str(value) for key, value in row.swept.items()}
        return replace(row, directory=None, metrics=recorded_metrics(row.metrics, params))
    return replace(row, directory=None)


def _agree(first: Mapping[str, float], second: Mapping[str, float]) -> bool:
    return sorted(map(float, first.values())) == sorted(map(float, second.values()))


def _labelled(table: pd.DataFrame, swept: Mapping[str, Any]) -> pd.DataFrame:
    """With the swept settings first. A column of the same name becomes `table.NAME`."""
    own = table.rename(columns={key: f"table.{key}" for key in swept})
    return pd.concat([pd.DataFrame(dict(swept), index=table.index), own], axis=1)
