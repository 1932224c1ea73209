"""A sweep's jobs side by side: which setting is best, by how much, and how surely."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from foldpath.config.options import Direction
from foldpath.plots.figure import Figure
from foldpath.report.latex import WITHIN
from foldpath.runs.sweeps.objective import Objective
from foldpath.runs.sweeps.rows import SEED, Row, jobs_table, swept_keys
from foldpath.runs.sweeps.summary.figures import sweep_figure
from foldpath.runs.sweeps.summary.findings import headline, ranking_findings, status_findings
from foldpath.runs.sweeps.summary.ranking import grouped, rank
from foldpath.runs.sweeps.summary.tables import (
    Rankings,
    factors_table,
    over_seeds_table,
    settings_table,
)
from foldpath.settings import read_number
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import RunDirectory
from foldpath.words import listing

_PROBLEM = (
    "study",
    "metric",
    "data",
    "data.path",
    "data.target",
    "data.positive",
    "data.weight",
    "costs.false_positive",
    "costs.false_negative",
)
"""These change what a loss measures, so jobs that differ in one are not ranked together."""

_MOST_DRAWN = 4
_CAPTIONS = {
    "jobs": "A row for each job. One that is waiting was never started.",
    "settings": "Each setting's mean over the seeds with its standard error, the best first. "
    "worse_by is its distance from the best, paired by seed. A setting has no mean if any of its "
    "jobs failed, did not finish, or diverged by giving no finite value.",
    "factors": "Each value of a swept setting, averaged over the other settings and then over the "
    "seeds. worse_by is its distance from the best value of the same setting, paired by seed.",
    "over_seeds": "Each metric's mean, standard deviation and standard error over the finished "
    "seeds. They are blank if one of those seeds gave no finite value.",
    "failures": "The jobs that failed. The traceback is error.txt in each one's directory.",
}


def summarise(
    title: str, rows: Sequence[Row], home: Path, objective: Objective | None = None
) -> Result:
    """The summary of a sweep whose directory is `home`. By default a loss is the objective."""
    keys, jobs = swept_keys(rows), jobs_table(rows, home)
    axes, counts = [key for key in keys if key != SEED], Counter(row.status for row in rows)
    tables, findings, notes = {"jobs": jobs}, status_findings(rows), []
    metrics: dict[str, float] = {"jobs": len(rows)}
    metrics |= {status: counts[status] for status in ("finished", "failed")}
    if objective is None and (objective := Objective.among(_shared_metrics(rows))):
        notes.append(f"No objective was set, so {objective.name} is taken as one.")
    figures: dict[str, Figure] = {}
    best: dict[str, Direction] = {}
    varied = [name for name in _varied(rows) if not objective or name != objective.name]
    summary, caption = jobs[[*keys, "status", *jobs.columns.intersection(varied)]], "jobs"
    if objective and not all(math.isnan(row.value(objective.name)) for row in rows):
        rankings = _rankings(rows, objective)
        said = ranking_findings(rankings, _on_table(rows))
        complete = counts["finished"] == len(rows)
        findings = [*said, *findings] if complete else [said[0], *findings, *said[1:]]
        tables["settings"] = settings_table(rankings)
        if all(len(ranking.keys) > 1 and ranking.is_grid for _, ranking in rankings):
            tables["factors"] = factors_table(rankings)
        summary, caption = _shown(tables["settings"], axes, objective.name), "settings"
        figures = _figures(rows, rankings, by_factor="factors" in tables)
        metrics["diverged"] = int(tables["settings"]["diverged"].sum())
        best = dict.fromkeys((objective.name, f"{objective.name}_mean"), objective.direction)
        if len(rankings) == 1 and (ranked := rankings[0][1].ranked):
            metrics[f"best_{objective.name}"] = ranked[0].mean
    if keys and (others := _other_metrics(rows, varied)):
        figures["other_metrics" if figures else "sweep"] = others
    if SEED in keys and counts["finished"]:
        tables["over_seeds"] = over_seeds_table(rows, axes)
    if counts["failed"]:
        tables["failures"] = jobs.loc[jobs["status"] == "failed", [*keys, "error", "directory"]]
    problem = [key for key in keys if key in _PROBLEM]
    for name, table in {**tables, "summary": summary}.items():
        table.attrs[WITHIN] = [*problem, "factor"] if name == "factors" else problem
    return Result(
        title=title,
        findings=findings,
        metrics=metrics,
        tables=tables,
        figures=figures,
        summary=summary,
        notes=notes,
        best=best,
        captions={name: _CAPTIONS[name] for name in tables} | {"summary": _CAPTIONS[caption]},
    )


def _rankings(rows: Sequence[Row], objective: Objective) -> Rankings:
    keys = [key for key in swept_keys(rows) if key != SEED]
    problem = [key for key in keys if key in _PROBLEM]
    factors = [key for key in keys if key not in problem]
    return [
        (dict(zip(problem, values, strict=True)), rank(own, factors, objective))
        for values, own in grouped(rows, problem).items()
    ]


def _figures(rows: Sequence[Row], rankings: Rankings, by_factor: bool) -> dict[str, Figure]:
    first, keys = rankings[0][1], swept_keys(rows)
    name, drawn = first.objective.name, [each for each in rankings if each[1].ranked]
    if not first.keys:  # nothing competes, so the problems or the seeds are only set side by side
        figure = _side_by_side(rows, [name]) if keys else None
        return {"sweep": figure} if figure else {}
    if not drawn:
        return {}
    title = headline(first) if len(rankings) == 1 else f"{name} against {listing(first.keys)}"
    figures = {"sweep": sweep_figure(title, drawn, ringed=True)}
    if by_factor and len(first.keys) == 2:
        title = f"{name} against each setting, averaged over the other"
        figures["factors"] = sweep_figure(title, drawn, ringed=True, by_factor=True)
    return figures


def _other_metrics(rows: Sequence[Row], names: Sequence[str]) -> Figure | None:
    """With more settings than a panel can show, each metric would take a row of panels."""
    axes = [key for key in swept_keys(rows) if key != SEED]
    fits = len(axes) <= 2 and rank(rows, axes, Objective("")).is_grid
    return _side_by_side(rows, names if fits else names[:1])


def _side_by_side(rows: Sequence[Row], names: Sequence[str]) -> Figure | None:
    keys = swept_keys(rows)
    axes = [key for key in keys if key != SEED] or keys
    rankings = [ranking for name in names if (ranking := rank(rows, axes, Objective(name))).ranked]
    title = f"{listing(each.objective.name for each in rankings)} against {listing(axes)}"
    drawn: Rankings = [({}, ranking) for ranking in rankings]
    return sweep_figure(title, drawn, ringed=False) if drawn else None


def _shown(settings: pd.DataFrame, keys: Sequence[str], name: str) -> pd.DataFrame:
    """With the settings unrounded, and without the columns that say nothing in this sweep."""
    settings = settings.astype(dict.fromkeys(keys, "str"))
    empty = [key for key in ("diverged", "failed") if not settings[key].any()]
    shown = settings.drop(columns=empty if len(empty) < 2 else [*empty, "jobs"])
    blank = shown.columns[shown.isna().all() & (shown.columns != f"{name}_mean")]
    shown = shown.drop(columns=blank)
    if f"{name}_se" in shown:
        return shown
    return shown.rename(columns={f"{name}_mean": name, "worse_by_mean": "worse_by"})


def _shared_metrics(rows: Sequence[Row]) -> list[str]:
    """Those that a job of every study has. The job may be the only one that did not diverge."""
    finished = [row for row in rows if row.status == "finished"]
    studies = grouped(finished, ["study"]).values()
    names = [dict.fromkeys(name for row in own for name in row.metrics) for own in studies]
    return [name for name in (names[0] if names else ()) if all(name in own for own in names)]


def _varied(rows: Sequence[Row]) -> list[str]:
    """A few metrics that every finished job has, and that repeat no setting or other metric."""
    finished = [row for row in rows if row.status == "finished"]
    seen: list[list[Any]] = [
        [read_number(row.swept.get(key)) for row in finished] for key in swept_keys(rows)
    ]
    names = [name for name in _shared_metrics(rows) if not name.endswith(("_low", "_high"))]
    shown = []
    for name in sorted(names, key=lambda name: not name.endswith("_loss")):
        values = [row.value(name) for row in finished]
        if not any(map(math.isnan, values)) and len(set(values)) > 1 and values not in seen:
            shown.append(name)
            seen.append(values)
    return shown[:_MOST_DRAWN]


def _on_table(rows: Sequence[Row]) -> bool:
    """Whether the jobs are known to have read a table, which a seed cannot draw afresh."""
    states = (RunDirectory(row.directory).state() for row in rows if row.directory)
    return any(state and state.data_digest for state in states)
