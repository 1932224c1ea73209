"""A result's summary in the terminal."""

from collections.abc import Mapping

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from foldpath.report.cells import cells_of
from foldpath.report.terminal import plain
from foldpath.studies.result import Result

_MOST_ROWS = 32
_WIDEST = 100


def print_summary(result: Result, places: Mapping[str, object] | None = None) -> None:
    """Print the notes, the main table and the findings, then `places` such as the report's."""
    console = Console()
    width = min(console.width, _WIDEST) if console.is_terminal else None

    def say(text: object, style: str = "") -> None:
        console.print(plain(text, style), width=width, soft_wrap=width is None)

    say(result.title, "bold")
    for note in result.notes:
        say(note, "dim")
    if result.main_table is not None:
        if not console.is_terminal:
            console.width = 200
        console.print("", _table(result.main_table), "", sep="\n")
    for index, finding in enumerate(result.findings):
        say(finding, "" if index else "bold")
    if places:
        console.print()
    for name, place in (places or {}).items():
        console.print(plain(f"{name}: {place}"), soft_wrap=True)


def _table(frame: pd.DataFrame) -> Table:
    cells = cells_of(frame, _MOST_ROWS)
    more = plain(f"and {cells.omitted:,} more rows") if cells.omitted else None
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, caption=more)
    for name, numeric in zip(cells.header, cells.numeric, strict=True):
        table.add_column(plain(name), justify="right" if numeric else "left", overflow="fold")
    for row in cells.rows:
        table.add_row(*map(plain, row))
    return table
