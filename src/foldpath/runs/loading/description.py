"""The words that go with a result's numbers, as a run directory stores them."""

import html
import re
from typing import Any

from foldpath.plots.figure import Figure
from foldpath.report.cells import flat
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import DETAILS, REPORT, RunDirectory


def description_of(result: Result) -> dict[str, Any]:
    """What `load` needs beyond the files of the tables and figures, as plain data."""
    return {
        "title": result.title,
        "notes": list(result.notes),
        "tables": {name: _text_columns(flat(table)) for name, table in result.tables.items()},
        "figures": {
            name: [each.title, each.caption] if isinstance(each, Figure) else [name, ""]
            for name, each in result.figures.items()
        },
        "captions": dict(result.captions),
        "derivation": result.derivation,
        "glossary": dict(result.glossary),
        "best": dict(result.best),
        "lead": result.lead,
        "routine": list(result.routine),
    }


def read_description(run: RunDirectory) -> dict[str, Any]:
    """The stored description. Format 1 has its words only in the report."""
    if stored := run.read(DETAILS).get("description"):
        return stored
    page = (run.path / REPORT).read_text(encoding="utf-8") if REPORT in run.files() else ""

    def texts(pattern: str, within: str = page) -> list[Any]:
        return [[*map(html.unescape, found.groups())] for found in re.finditer(pattern, within)]

    method = page.partition("<h2>How it was done</h2>")[2].partition("</ul>")[0]
    captions = dict(texts(r'<summary>(.*)</summary>\n<p class="aside">(.*)</p>'))
    return {
        "title": next((title for [title] in texts("<h1>(.*)</h1>")), ""),
        "notes": [note for [note] in texts("<li>(.*)</li>", method)],
        "tables": {name: [] for name in captions},
        "captions": captions,
    }


def _text_columns(table: Any) -> list[str]:
    """A CSV file alone cannot tell the code 007 from the number 7."""
    return [str(name) for name, dtype in table.dtypes.items() if dtype == "str"]
