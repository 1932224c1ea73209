"""A result's files in its run directory."""

import json
import math
import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import get_args

from foldpath.errors import FoldpathError, unknown_name
from foldpath.report.cells import flat
from foldpath.report.csv_file import write_csv
from foldpath.report.figures import figure_files, illustrations
from foldpath.report.latex import booktabs, losses_in
from foldpath.report.page import LINKS_STYLE, LINKS_STYLE_FILE, render_page
from foldpath.studies.result import Format, Result

FORMATS = get_args(Format.__value__)
_MOST_TYPESET_ROWS = 200


def write_result(
    result: Result,
    directory: Path,
    *,
    config_text: str = "",
    formats: Sequence[str] = ("png",),
    links: Mapping[str, str] | None = None,
    commands: Mapping[str, str] | None = None,
) -> Path:
    """Write `metrics.json`, `tables/`, `figures/`, `files/` and the report, and return its path.

    The numbers are written first, so that a figure that cannot be drawn loses none of them.
    `links` are addresses of other files by their text, and `commands` end the page.
    """
    formats = checked_formats(formats)
    directory.mkdir(parents=True, exist_ok=True)
    write_text = partial(Path.write_text, encoding="utf-8")
    write_text(directory / "metrics.json", json.dumps(finite_metrics(result), indent=2) + "\n")
    for name, table in result.tables.items():
        write_csv(flat(table), _file_in(directory / "tables", f"{name}.csv"))
    for name, contents in result.files.items():
        _write_file(contents, _file_in(directory / "files", name))
    for name, text in _typeset_tables(result).items() if "tex" in formats else ():
        write_text(_file_in(directory / "tables", f"{name}.tex"), text)
    shown = illustrations(result)
    images = {"png": {name: each.image.png for name, each in shown.items()}}
    images |= {kind: figure_files(result, kind) for kind in ("svg", "pdf") if kind in formats}
    for kind, drawn in images.items():
        for name, contents in drawn.items():
            _file_in(directory / "figures", f"{name}.{kind}").write_bytes(contents)
    if links:
        write_text(directory / LINKS_STYLE_FILE, LINKS_STYLE)
    report = directory / "report.html"
    page = render_page(result, shown, config_text=config_text, links=links, commands=commands)
    write_text(report, page)
    return report


def checked_formats(formats: Sequence[str]) -> list[str]:
    """The formats as a list, if all of them are known."""
    kinds = [formats] if isinstance(formats, str) else list(formats)
    for kind in kinds:
        if kind not in FORMATS:
            raise unknown_name("format", kind, FORMATS, "formats")
    return kinds


def finite_metrics(result: Result) -> dict[str, float]:
    """The metrics as plain numbers. JSON has no NaN or infinity, so those are left out."""
    return {
        name: int(value) if hasattr(value, "__index__") else float(value)
        for name, value in result.metrics.items()
        if math.isfinite(value)
    }


def _typeset_tables(result: Result) -> dict[str, str]:
    """LaTeX for the summary, and for each table that is short enough to print."""
    summary = {} if result.summary is None else {"summary": result.summary}
    tables = {name: flat(table) for name, table in {**summary, **result.tables}.items()}
    return {
        name: booktabs(
            table, best=losses_in(table) | {k: v for k, v in result.best.items() if k in table}
        )
        for name, table in tables.items()
        if len(table) <= _MOST_TYPESET_ROWS
    }


def _write_file(contents: bytes | str | Path, path: Path) -> None:
    if isinstance(contents, Path):
        shutil.copyfile(contents, path)
    elif isinstance(contents, str | bytes):
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    else:
        raise FoldpathError(
            f'files["{path.name}"] is a {type(contents).__name__}; give bytes, text or a Path'
        )


def _file_in(folder: Path, name: str) -> Path:
    """A name may come from a stranger's config, and must not lead out of the folder."""
    if Path(name).name != name or name in ("", ".."):
        raise FoldpathError(
            f'"{name}" cannot be a file in {folder.name}/; give it a name with no "/"'
        )
    folder.mkdir(exist_ok=True)
    return folder / name
