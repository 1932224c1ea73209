"""A result's summary in the terminal."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from foldpath.report.cells import Cells, cells_of
from foldpath.report.glossary import Glossary
from foldpath.report.terminal import plain
from foldpath.studies.result import Result

_MOST_ROWS = 32
_WIDEST = 100


def print_summary(result: Result, places: Mapping[str, object] | None = None) -> None:
    """Print the findings, the main table and the notes, then `places` such as the report's."""
    console, glossary = Console(), Glossary(result.glossary)
    width = min(console.width, _WIDEST) if console.is_terminal else None

    def say(text: str, style: str = "", heading: Sequence[str] = ()) -> None:
        """Print a sentence, and under it the terms that are new in it or in what heads it."""
        console.print(plain(text, style), width=width, soft_wrap=width is None)
        for term, meaning in glossary.first_in(*heading, text).items():
            line = plain(f"  {term}: {meaning}", "dim")
            console.print(line, width=width, soft_wrap=width is None)

    say(result.title, "bold")
    console.print()
    for index, finding in enumerate(result.findings):
        say(finding, "" if index else "bold")
    if result.main_table is not None:
        if not console.is_terminal:
            console.width = 200
        cells = cells_of(result.main_table, _MOST_ROWS)
        console.print("", _table(cells), sep="\n")
        say(result.main_caption, "dim", cells.words)
    if result.notes:
        console.print()
    for note in result.notes:
        say(note, "dim")
    if places:
        console.print()
    for name, place in (places or {}).items():
        console.print(plain(f"{name}: {place}"), soft_wrap=True)


def _table(cells: Cells) -> Table:
    more = plain(f"and {cells.omitted:,} more rows") if cells.omitted else None
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, caption=more)
    for name, numeric in zip(cells.header, cells.numeric, strict=True):
        table.add_column(plain(name), justify="right" if numeric else "left", overflow="fold")
    for row in cells.rows:
        table.add_row(*map(plain, row))
    return table
