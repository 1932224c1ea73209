"""What a run prints. Text goes to Rich as `Text`, so none of it is read as markup."""

__lazy_modules__ = ["rich.progress"]

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from foldpath.progress import listening

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_DRAW_EVERY_SECONDS = 0.1


def plain(text: object, style: str = "") -> Text:
    """Text on one line, without the control characters that would command a terminal."""
    return Text(_CONTROL.sub(" ", str(text)), style)


def print_error(message: object) -> None:
    """Print one line to standard error."""
    Console(stderr=True).print(plain("foldpath: ", "bold red") + plain(message), soft_wrap=True)


def print_status(message: str) -> None:
    """Tell someone who is watching why they wait. A log gets only the results."""
    console = Console(stderr=True)
    if console.is_terminal:
        console.print(plain(message, "dim"), soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the progress of the work inside the block as a bar. A log gets only the results."""
    console = Console(stderr=True)
    with _bar(console) if console.is_terminal else nullcontext():
        yield


@contextmanager
def _bar(console: Console) -> Iterator[None]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    # Redrawn by its steps and not by a thread, which would stop workers from being forked.
    with Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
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
