"""A row for each of a sweep's jobs, as `summary.csv` stores it."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from foldpath.runs.loading.tables import read_table
from foldpath.runs.sweeps.grid import job_name
from foldpath.tracking.run_directory import SUMMARY, RunDirectory

SEED = "seed"
_RENAMED = "metric."


@dataclass(frozen=True)
class Row:
    """How one job ended."""

    name: str
    swept: Mapping[str, Any]
    status: str
    metrics: Mapping[str, float]
    directory: Path | None
    error: str = ""

    def value(self, metric: str) -> float:
        """A metric, or NaN if the job has no finite value for it."""
        value = self.metrics.get(metric, math.nan)
        return value if math.isfinite(value) else math.nan


def swept_keys(rows: Sequence[Row]) -> list[str]:
    """The settings that were swept, in the order in which they were given."""
    return list(dict.fromkeys(key for row in rows for key in row.swept))


def metrics_table(rows: Sequence[Row]) -> pd.DataFrame:
    """The jobs' metrics, under names that no other column of the summary has."""
    taken = {*swept_keys(rows), "status", "error", "directory"}
    metrics = pd.DataFrame([row.metrics for row in rows])
    return metrics.rename(columns=lambda name: f"{_RENAMED}{name}" if name in taken else name)


def jobs_table(rows: Sequence[Row], home: Path) -> pd.DataFrame:
    """The table of `summary.csv`, for a sweep whose directory is `home`."""
    settings = pd.DataFrame([row.swept for row in rows], dtype=object).infer_objects()
    jobs = pd.concat([settings, metrics_table(rows)], axis=1)
    jobs.insert(settings.shape[1], "status", [row.status for row in rows])
    jobs["error"] = [row.error for row in rows]
    jobs["directory"] = [relative(row.directory, home) if row.directory else "" for row in rows]
    return jobs


def read_rows(sweep: RunDirectory) -> list[Row]:
    """The rows of a sweep's `summary.csv`. Their directories are relative to the sweep's."""
    if not (sweep.path / SUMMARY).is_file():
        return []
    table = read_table(sweep.path / SUMMARY, text=None)
    names, rows = list(table.columns), []
    keys, metrics = names[: names.index("status")], names[names.index("status") + 1 : -2]
    for number, cells in enumerate(table.to_dict("records")):
        swept = {key: _parsed(cells[key]) for key in keys if cells[key]}
        values = {name.removeprefix(_RENAMED): _parsed(cells[name]) for name in metrics}
        rows.append(
            Row(
                job_name(swept) or f"job {number}",
                swept,
                cells["status"],
                {name: value for name, value in values.items() if not isinstance(value, str)},
                Path(cells["directory"]) if cells["directory"] else None,
                cells["error"],
            )
        )
    return rows


def relative(path: Path, home: Path) -> str:
    """From where the sweep's summary will end up, which a stage is not."""
    start = home if path.is_relative_to(home) else RunDirectory(home).final_path
    return Path(os.path.relpath(path, start)).as_posix()


def _parsed(text: str) -> Any:
    """A number as Python or Arrow spells one. Text such as 007 or nan stays text."""
    with suppress(ValueError):
        return int(text) if str(int(text)) == text else text
    with suppress(ValueError):
        return float(text) if math.isfinite(float(text)) else text
    return text
