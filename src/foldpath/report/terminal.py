"""What a run prints. Text goes to Rich as `Text`, so none of it is read as markup."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from foldpath.progress import listening

if TYPE_CHECKING:
    import pandas as pd
    from rich.table import Table

    from foldpath.studies.result import Result

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_ROWS = 32
_WIDEST = 100
_DRAW_EVERY_SECONDS = 0.1
_LOG_EVERY_SECONDS = 10


def plain(text: object, style: str = "") -> Text:
    """Text on one line, without the control characters that would command a terminal."""
    return Text(_CONTROL.sub(" ", str(text)), style)


def print_error(message: object) -> None:
    """Print one line to standard error."""
    Console(stderr=True).print(plain("foldpath: ", "bold red") + plain(message), soft_wrap=True)


def print_summary(result: "Result", places: Mapping[str, object] | None = None) -> None:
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


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the progress of the work inside the block: a bar, or in a log an occasional line."""
    console = Console(stderr=True)
    with (_bar if console.is_terminal else _lines)(console):
        yield


@contextmanager
def _bar(console: Console) -> Iterator[None]:
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    # Redrawn by its steps and not by a thread, which would stop workers from being forked.
    with bars.Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
        task = bar.add_task("starting", total=None)
        drawn = 0.0

        def show(label: str, done: int, total: int) -> None:
            nonlocal drawn
            bar.update(task, description=plain(label).plain, completed=done, total=total)
            if done == 0:
                bar.reset(task)
            elif time.monotonic() - drawn > _DRAW_EVERY_SECONDS:
                drawn = time.monotonic()
                bar.refresh()

        with listening(show):
            yield


@contextmanager
def _lines(console: Console) -> Iterator[None]:
    last = time.monotonic()

    def show(label: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _LOG_EVERY_SECONDS:
            last = time.monotonic()
            console.print(plain(f"{label}: {done} of {total}"), soft_wrap=True)

    with listening(show):
        yield


def _table(frame: "pd.DataFrame") -> "Table":
    from rich import box
    from rich.table import Table

    from foldpath.report.cells import cells_of

    cells = cells_of(frame, _MOST_ROWS)
    more = plain(f"and {cells.omitted:,} more rows") if cells.omitted else None
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, caption=more)
    for name, numeric in zip(cells.header, cells.numeric, strict=True):
        table.add_column(plain(name), justify="right" if numeric else "left", overflow="fold")
    for row in cells.rows:
        table.add_row(*map(plain, row))
    return table
