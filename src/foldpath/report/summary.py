"""A result's summary in the terminal."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from foldpath.report.cells import Cells, cells_of
from foldpath.report.glossary import Glossary
from foldpath.report.terminal import plain
from foldpath.studies.result import Result
from foldpath.words import counted

_MOST_ROWS = 32
_WIDEST = 100


class _Printer:
    """Sentences, and under them the terms that are new."""

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self.console, self._glossary = Console(), Glossary(meanings)
        self._width = min(self.console.width, _WIDEST) if self.console.is_terminal else None

    def say(self, text: str, style: str = "") -> None:
        self.console.print(plain(text, style), width=self._width, soft_wrap=self._width is None)

    def explain(self, *texts: str) -> None:
        for term, meaning in self._glossary.first_in(*texts).items():
            self.say(f"  {term}: {meaning}", "dim")

    def paragraph(self, sentences: Sequence[str], style: str = "") -> None:
        if sentences:
            self.console.print()
        for sentence in sentences:
            self.say(sentence, style)
            self.explain(sentence)


def print_summary(result: Result, places: Mapping[str, object] | None = None) -> None:
    """Print the answer, the main table, the other findings and the notes, then `places`."""
    out = _Printer(result.glossary)
    console = out.console
    out.say(result.title, "bold")
    out.explain(result.title)
    console.print()
    for index, finding in enumerate(result.answer):
        out.say(finding, "" if index else "bold")
        if result.lead is None:  # a short answer is read whole, before its terms
            out.explain(finding)
    out.explain(*result.answer)
    if result.main_table is not None:
        if not console.is_terminal:
            console.width = 200
        cells = cells_of(result.main_table, _MOST_ROWS)
        console.print("", _table(cells), sep="\n")
        out.say(result.main_caption, "dim")
        out.explain(*cells.words, result.main_caption)
    out.paragraph(result.evidence)
    out.paragraph([note for note in result.notes if note not in result.routine], "dim")
    if result.routine:
        out.say(f"The report has {counted(len(result.routine), 'more note')} on the tuning.", "dim")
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
