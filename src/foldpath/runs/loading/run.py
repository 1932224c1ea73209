"""One run directory as a `Result`."""

__lazy_modules__ = ["foldpath.tracking.saved_model"]

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from foldpath.errors import FoldpathError
from foldpath.plots.figure import Figure
from foldpath.runs.loading.description import read_description
from foldpath.runs.loading.figure import StoredFigure
from foldpath.runs.loading.tables import read_table
from foldpath.studies.result import Child, Result
from foldpath.tracking.run_directory import RunDirectory, State
from foldpath.tracking.saved_model import load_model


def load_run(run: RunDirectory, state: State, trust: Iterable[str] = ()) -> Result:
    """All that a finished job stored."""
    if state.status != "finished":
        cause = f"failed: {state.error}" if state.error else f"is {state.status}, not finished"
        raise FoldpathError(f"{state.name} has no results, since it {cause}")
    details, words = run.details(), read_description(run)
    notes, model = list(words["notes"]), None
    if any(name.startswith("model/") for name in run.files()):
        try:
            model = load_model(run.path, trust)
        except FoldpathError as refusal:  # the numbers are worth having all the same
            notes.append(f"The model was not loaded: {refusal}.")
    return Result(
        title=words["title"] or state.name,
        findings=details.get("findings", []),
        metrics=run.metrics() | dict.fromkeys(details.get("not_finite", ()), math.nan),
        tables=read_tables(run),
        figures=_figures(run, words.get("figures", {})),
        captions=words["captions"],
        notes=notes,
        curves=_curves(details.get("curves", {})),
        children={
            name: Child(
                child["params"],
                child["metrics"],
                _curves(child["curves"]),
                child["figures"],
            )
            for name, child in details.get("children", {}).items()
        },
        model=model,
        derivation=words.get("derivation", ""),
        glossary=words.get("glossary", {}),
        best=words.get("best", {}),
        lead=words.get("lead"),
        routine=words.get("routine", ()),
        files={path.name: path.read_bytes() for path in _files(run, "files")},
    )


def read_tables(run: RunDirectory) -> dict[str, pd.DataFrame]:
    """Its tables, in the order in which the trial gave them."""
    described = read_description(run)["tables"]
    files = {path.stem: path for path in _files(run, "tables") if path.suffix == ".csv"}
    names = [name for name in {**described, **files} if name in files]
    return {name: read_table(files[name], described.get(name, ())) for name in names}


def _figures(run: RunDirectory, described: Mapping[str, Any]) -> dict[str, Figure]:
    images: dict[str, dict[str, bytes]] = {name: {} for name in described}
    for path in _files(run, "figures"):
        images.setdefault(path.stem, {})[path.suffix.removeprefix(".")] = path.read_bytes()
    return {
        name: StoredFigure(title, (), caption, images=files)
        for name, files in images.items()
        for title, caption in [described.get(name, (name, ""))]
        if "png" in files
    }


def _files(run: RunDirectory, folder: str) -> list[Path]:
    """A directory may be a stranger's, so a link that leads out of it is not followed."""
    paths = [run.path / name for name in run.files() if name.startswith(f"{folder}/")]
    return [path for path in paths if path.resolve().is_relative_to(run.path.resolve())]


def _curves(stored: Mapping[str, Any]) -> dict[str, pd.Series]:
    return {name: pd.Series(dict(points), dtype=float) for name, points in stored.items()}
