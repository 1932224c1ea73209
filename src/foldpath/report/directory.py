"""A result's files in its run directory."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import partial
from operator import methodcaller
from pathlib import Path

from foldpath.errors import FoldpathError
from foldpath.parallel import map_tasks
from foldpath.report.csv_file import write_csv
from foldpath.report.page import render_page
from foldpath.studies.result import Result


def write_result(
    result: Result,
    directory: Path,
    *,
    config_text: str = "",
    formats: Sequence[str] = ("png",),
    links: Mapping[str, str] | None = None,
) -> Path:
    """Write `metrics.json`, `tables/`, `figures/` and the report, and return the report's path.

    The numbers are written first, so that a figure that cannot be drawn loses none of them.
    """
    directory.mkdir(parents=True, exist_ok=True)
    write_text = partial(Path.write_text, encoding="utf-8")
    write_text(directory / "metrics.json", json.dumps(finite_metrics(result), indent=2) + "\n")
    for name, table in result.tables.items():
        write_csv(table, _file_in(directory / "tables", f"{name}.csv"))
    images = {kind: draw_figures(result, kind) for kind in dict.fromkeys(["png", *formats])}
    for kind, drawn in images.items():
        for name, contents in drawn.items():
            _file_in(directory / "figures", f"{name}.{kind}").write_bytes(contents)
    report = directory / "report.html"
    write_text(report, render_page(result, images["png"], config_text=config_text, links=links))
    return report


def draw_figures(result: Result, file_format: str = "png") -> dict[str, bytes]:
    """The contents of each figure's image file."""
    if not result.figures:
        return {}
    drawn = map_tasks(methodcaller("render", file_format), result.figures.values(), "figures")
    return dict(zip(result.figures, drawn, strict=True))


def finite_metrics(result: Result) -> dict[str, float]:
    """The metrics as plain numbers. JSON has no NaN or infinity, so those are left out."""
    return {
        name: int(value) if hasattr(value, "__index__") else float(value)
        for name, value in result.metrics.items()
        if math.isfinite(value)
    }


def _file_in(folder: Path, name: str) -> Path:
    """A name may come from a stranger's config, and must not lead out of the folder."""
    if Path(name).name != name:
        raise FoldpathError(
            f'"{name}" cannot be a file in {folder.name}/; give it a name with no "/"'
        )
    folder.mkdir(exist_ok=True)
    return folder / name
