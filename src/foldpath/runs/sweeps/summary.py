"""A sweep's jobs side by side: a row for each, the spread over seeds, and a figure."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from foldpath.plots.figure import Figure, Panel
from foldpath.plots.heat_map import HeatMap
from foldpath.plots.labels import number_label
from foldpath.plots.marks import Estimates, Line, chosen
from foldpath.settings import read_number
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import REPORT, RunDirectory
from foldpath.words import listing

_SEED = "seed"
_MOST_DRAWN = 4
_MOST_NAMED = 30
_LOSS = re.compile(r"(test|cv|validation)_(loss|error|mse)$")
# What a sweep is most likely to be about, in order. Any other metric follows these.
_INTEREST = (r"test_loss$", _LOSS.pattern, r"best_", r".*(loss|error|mse)$")


@dataclass(frozen=True)
class Row:
    """How one job ended."""

    name: str
    swept: Mapping[str, Any]
    status: str
    metrics: Mapping[str, float]
    directory: Path | None
    error: str = ""


def summarise(title: str, rows: Sequence[Row], home: Path) -> Result:
    """The summary of a sweep whose directory is `home`."""
    keys = list(dict.fromkeys(key for row in rows for key in row.swept))
    settings = pd.DataFrame([row.swept for row in rows], dtype=object)
    metrics = pd.DataFrame([row.metrics for row in rows])
    taken = {*keys, "status", "error", "directory"}
    metrics = metrics.rename(columns=lambda name: f"metric.{name}" if name in taken else name)
    jobs = pd.concat([settings.infer_objects(), metrics], axis=1)
    jobs.insert(len(keys), "status", [row.status for row in rows])
    jobs["error"] = [row.error for row in rows]
    jobs["directory"] = [_relative(row.directory, home) if row.directory else "" for row in rows]
    counts = Counter(row.status for row in rows)
    others = [f"{count} {status}" for status, count in counts.items() if status != "finished"]
    rest = f" ({listing(others)})" if others else ""
    findings = [f"{counts['finished']} of {len(rows)} jobs finished{rest}."]
    tables, figures, shown = {"jobs": jobs}, {}, _interesting(metrics, settings)
    summary = jobs[[*keys, "status", *shown]]
    if shown and keys:
        axes = [key for key in keys if key != _SEED]
        if _SEED in keys:
            tables["over_seeds"] = _over_seeds(settings[axes], metrics)
            wanted = [f"{name}_{statistic}" for name in shown[:2] for statistic in ("mean", "sd")]
            summary = tables["over_seeds"][[*axes, "seeds", *wanted]]
        findings.append(_finding(settings[axes], metrics[shown[0]]))
        figures["sweep"] = _figure(findings[-1], settings, axes or keys, metrics[shown])
    return Result(
        title=title,
        findings=findings,
        metrics={"jobs": len(rows), "finished": counts["finished"], "failed": counts["failed"]},
        tables=tables,
        figures=figures,
        summary=summary,
        captions={
            "jobs": "A row for each job. One that is waiting was never started.",
            "over_seeds": "Each metric's mean and standard deviation over the finished seeds.",
        },
    )


def links_to(rows: Sequence[Row], home: Path) -> dict[str, str]:
    """Each job's report, by an address that survives moving the whole folder."""
    reports = {r.name: r.directory / REPORT for r in rows if r.directory and r.status == "finished"}
    return {name: quote(_relative(path, home)) for name, path in reports.items() if path.exists()}


def _relative(path: Path, home: Path) -> str:
    """From where the sweep's summary will end up, which a stage is not."""
    start = home if path.is_relative_to(home) else RunDirectory(home).final_path
    return Path(os.path.relpath(path, start)).as_posix()


def _interesting(metrics: pd.DataFrame, settings: pd.DataFrame) -> list[str]:
    """The few metrics to show: those that all finished jobs have, and that say something new."""

    def rank(name: str) -> int:
        return next((i for i, p in enumerate(_INTEREST) if re.match(p, name)), len(_INTEREST))

    names = sorted((n for n in metrics if not n.endswith(("_low", "_high"))), key=rank)
    finished = metrics.dropna(how="all")
    seen = [settings.loc[finished.index, key].map(read_number).tolist() for key in settings]
    shown = []
    for name in names:
        values = finished[name]
        if values.notna().all() and values.nunique() > 1 and values.tolist() not in seen:
            shown.append(name)
            seen.append(values.tolist())
    return (shown or names[:1])[:_MOST_DRAWN]


def _grouped(values: Any, settings: pd.DataFrame) -> Any:
    """In the order of the sweep. With no settings, all rows are one group."""
    return values.groupby([settings[key] for key in settings] or np.zeros(len(values)), sort=False)


def _over_seeds(settings: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    table = _grouped(metrics, settings).agg(["mean", "std"])
    table.columns = [f"{name}_{'sd' if kind == 'std' else kind}" for name, kind in table.columns]
    table.insert(0, "seeds", _grouped(metrics.notna().any(axis=1), settings).sum())
    return table.reset_index(drop=settings.columns.empty).infer_objects()


def _finding(settings: pd.DataFrame, values: pd.Series) -> str:
    name, means = values.name, _grouped(values, settings).mean().dropna()
    if settings.columns.empty:
        sd = number_label(values.std())
        spread = f", with a standard deviation of {sd}" if values.count() > 1 else ""
        return f"Over the seeds, {name} averages {number_label(values.mean())}{spread}."
    if means.nunique() == 1:
        return f"{name} is {number_label(means.iloc[0])} wherever it was measured."

    def at(index: Any) -> str:
        point = zip(settings, index if isinstance(index, tuple) else [index], strict=True)
        return f"{' '.join(f'{k}={v}' for k, v in point)} ({number_label(means.loc[index])})"

    mean = "Mean " if len(means) < values.count() else ""
    return f"{mean}{name} is lowest at {at(means.idxmin())} and highest at {at(means.idxmax())}."


def _figure(
    title: str, settings: pd.DataFrame, axes: Sequence[str], metrics: pd.DataFrame
) -> Figure:
    """A curve for one setting, a heat map for two, and for more a curve for each."""
    rest = "the seeds" if len(axes) <= 2 else "the jobs that share the value"
    if len(axes) == 2:
        panels = [_heat_map(settings[list(axes)], metrics[name]) for name in metrics]
        caption = "A blank cell has no finished job."
    else:
        names = list(metrics) if len(axes) == 1 else list(metrics)[:1]
        panels = [_curve(settings[key], metrics[name]) for name in names for key in axes]
        caption = "Each point is one job."
    if len(settings.columns) > len(axes) or len(axes) > 2:
        spread = "" if len(axes) == 2 else ", with one standard deviation on each side"
        caption = f"Each value is the mean over {rest}{spread}."
    return Figure(title.removesuffix("."), panels, caption, columns=min(len(panels), 2))


def _curve(setting: pd.Series, values: pd.Series) -> Panel:
    key, name = str(setting.name), str(values.name)
    stats = values.groupby(setting, sort=False).agg(["mean", "std"])
    mean, sd = stats["mean"].to_numpy(), stats["std"].fillna(0).to_numpy()
    numbers = [read_number(value) for value in stats.index]
    if not all(isinstance(number, Real) and np.isfinite(float(number)) for number in numbers):
        kept = np.sort(np.argsort(mean)[:_MOST_NAMED])
        labels, mean, sd = [str(value) for value in stats.index[kept]], mean[kept], sd[kept]
        title = f"the lowest {_MOST_NAMED}" if len(stats) > _MOST_NAMED else ""
        return Panel([Estimates(labels, mean, mean - sd, mean + sd)], name, key, title)
    order = np.argsort(numbers)
    x, mean, sd = np.array(numbers, dtype=float)[order], mean[order], sd[order]
    line, lowest = Line(x, mean, marker="o", low=mean - sd, high=mean + sd), np.nanargmin(mean)
    ring = [chosen(x[lowest], mean[lowest], "lowest")] if key != _SEED and _LOSS.match(name) else []
    spans_decades = x[0] > 0 and x[-1] > 50 * x[0] and np.median(x) < x[-1] / 4
    return Panel(
        [line, *ring],
        key,
        name,
        xscale="log" if spans_decades else "linear",
        whole_x=not spans_decades and bool((x % 1 == 0).all()),
    )


def _heat_map(settings: pd.DataFrame, values: pd.Series) -> Panel:
    down, across = settings.columns
    (rows, row_names), (columns, column_names) = (pd.factorize(settings[key]) for key in settings)
    cells = values.groupby([rows, columns]).mean().unstack().to_numpy(dtype=float)
    heat = HeatMap(cells, [*map(str, row_names)], [*map(str, column_names)], str(values.name))
    return Panel([heat], across, down)
