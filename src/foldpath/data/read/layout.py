"""Finding the header of a file or sheet, and the titles and units above its data."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.arrays import Array
from foldpath.data.columns.cells import LETTER, NO_VALUE, is_blank, matches, to_mask
from foldpath.data.columns.numerals import NUMERAL
from foldpath.data.read.headers import aliases_of, stack_names
from foldpath.data.table import Table, distinct_names, quote, tidy_name
from foldpath.errors import FoldpathError
from foldpath.words import counted

HEAD_ROWS = 200
_CLOCK = r"\d\d?:\d\d[\d:.+\-]*(?: ?[A-Za-z]{1,4})?"
_VALUE = rf"{NUMERAL}|−\d[\d.,]*|\d{{1,4}}[-/. ]\w{{1,9}}[-/. ]\d{{1,4}}(?:[ T]{_CLOCK})?|{_CLOCK}"
_YEAR = r"(?:19|20)\d\d"
_WORDED = rf"\d+[{LETTER}]+"
"""Such as 1st or 2WD, which may as well be a name."""
type _Cells = pa.Array | Array
"""A column: a text file's strings, or a sheet's objects."""


@dataclass(frozen=True)
class Layout:
    """The row of names, if there is one, and the first row of data, both counted from 0.

    `names` are the header's, completed from any rows beside it. `aliases` are other rows of names,
    the first of which is the header row as it is written.
    """

    header: int | None
    start: int
    notes: tuple[str, ...] = ()
    names: Sequence[str] = ()
    aliases: Sequence[Sequence[str]] = ()


def are_values(cells: Sequence[str]) -> Array:
    """Which cells look like numbers or dates."""
    texts = pa.array(cells, pa.string())
    return matches(texts, _VALUE) & ~matches(texts, _WORDED)


def find_layout(
    rows: Sequence[Sequence[str]], header: int | None, names: Collection[str]
) -> Layout:
    """Find the header and the start of the data in a file's first rows, which are not all blank.

    `header` is the user's setting, and `names` are some that the header is expected to hold.
    """
    head = _Head(rows)
    if header and (header > len(rows) or not head.filled[header - 1].any()):
        raise FoldpathError(f"data.header is {header}, and that row is empty")
    found = head.header(names) if header is None else header - 1 if header else None
    start = head.first_dense if found is None else found + 1
    if found is None:
        note = 'There is no header, so the columns are called "column 1" and so on.'
        cure = f"If row {start + 1} holds names, set data.header={start + 1}."
        note = f"{note} {cure}" if header is None else note
        return Layout(None, start, (*_titles(head, start), note))
    while start <= found + 2 and (head.holds_units(start) or head.holds_years(start, found)):
        start += 1
    stack, stacked, aliases = _stack(head, found, start)
    notes = _titles(head, stack[0]) + [
        f"Skipped a row of units or remarks below the header: {head.show(row)}."
        for row in range(stack[-1] + 1, start)
    ]
    if len(stack) > 1:
        example = next(new for old, new in zip(aliases[0], stacked, strict=True) if old != new)
        notes.append(
            f"The header has {len(stack)} rows, which give names such as {quote(example)}."
        )
    return Layout(found, start, tuple(notes), stacked, aliases)


def _titles(head: _Head, top: int) -> list[str]:
    if not (above := [row for row in head.written if row < top]):
        return []
    return [f"Skipped {counted(len(above), 'row')} above the table: {head.show(above[0])}."]


def _stack(head: _Head, main: int, start: int) -> tuple[range, list[str], list[list[str]]]:
    """The fewest rows around `main` that tell the columns apart, their names, and their aliases."""
    own = head.names(main)
    aliases = [own]
    for above, below in ((0, 1), (1, 0), (1, 1), (2, 0), (0, 2)):
        stack = range(main - above, main + below + 1)
        if stack[0] < 0 or stack[-1] >= start or not head.filled[stack].any(axis=1).all():
            continue
        if above and head.filled[stack[0], 0] and head.filled[stack[0]].sum() == 1:  # a title
            continue
        rows = [head.names(row) for row in stack]
        names, full = stack_names(rows, above)
        if names != own:
            return stack, names, [own, full, *rows]
        aliases.append(full)
    return range(main, main + 1), own, aliases


def finish(
    name: str, body: list[_Cells], layout: Layout, notes: list[str], keep_blank_rows: bool
) -> Table:
    """Name the columns of `body`, and drop its empty rows and columns and repeated headers."""
    width, headed = len(body), layout.header is not None
    names, *aliases = ([*row, *[""] * width][:width] for row in (layout.names, *layout.aliases))
    kept = [at for at in range(width) if names[at] or not _equal(body[at], "").all()]
    body = [body[at] for at in kept]
    names, *aliases = ([row[at] for at in kept] for row in (names, *aliases))
    unwanted = np.arange(0) if keep_blank_rows or not body else _rows_like(body, [""] * len(names))
    if headed and len(names) > 1 and len(again := _rows_like(body, aliases[0])):
        notes = [*notes, f"Skipped {counted(len(again), 'row')} where the header is repeated."]
        unwanted = np.union1d(unwanted, again)
    if not body or len(unwanted) == len(body[0]):
        raise FoldpathError(f"{name} has a header and no rows below it")
    if len(unwanted):
        rows = np.delete(np.arange(len(body[0])), unwanted)
        body = [column.take(rows) for column in body]
    columns = dict(zip(distinct_names(names), body, strict=True))
    others = aliases_of(list(columns), *(row for row in aliases if row != names))
    return Table(name, columns, tuple(notes), headed=headed, aliases=others)


class _Head:
    """A page's first rows as a grid, with each cell classed as blank, a value or a word."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self.cells = np.full((len(rows), max(map(len, rows))), "", dtype=object)
        for cells, row in zip(self.cells, rows, strict=True):
            cells[: len(row)] = list(map(str.strip, row))
        self.filled = self.cells != ""
        self.values = are_values(self.cells.ravel().tolist()).reshape(self.cells.shape)
        self.words = ~self.values & self.filled
        self.words[self.words] = [cell.lower() not in NO_VALUE for cell in self.cells[self.words]]
        self.written: Array = np.flatnonzero(self.filled.any(axis=1))
        self.body = self.written[len(self.written) // 2 :]
        self.valued = self.values[self.body].sum(axis=0) > self.words[self.body].sum(axis=0)
        used = 2 * self.filled[self.body].sum(axis=0) > len(self.body)
        least = max(min(2, used.sum()), 0.6 * used.sum(), 1)
        self.dense = self.filled.sum(axis=1) >= least
        self.first_dense = int(self.dense.argmax())

    def header(self, expected: Collection[str]) -> int | None:
        if not self.valued.any():
            return self._header_of_labels(expected)
        above = [row for row in range(self._first_data) if self.dense[row]]
        if named := [row for row in above if (self.words[row] & self.valued).any()]:
            wanted = {name.casefold() for name in expected}
            breaks = np.cumsum(~self.filled.any(axis=1))
            return max(
                named,
                key=lambda row: (
                    any(cell.casefold() in wanted for cell in self.cells[row]),
                    len(set(self.cells[row][self.words[row]])) + (not self.filled[row, 0]),
                    breaks[row],
                ),
            )
        row = self._first_data
        return row if self._numbers_are_names(row) or self._has_any(row, expected) else None

    def holds_units(self, row: int) -> bool:
        if row < self.written[-1] and set() < set("".join(self.cells[row])) <= set("-=:"):
            return True
        if row >= self.body[0] or (self.values[row] & self.valued).any():
            return False
        if not self.valued.any():  # a survey's questions, above its few answers
            few = [5 * len(set(cells)) <= len(self.written) for cells in self.cells[row + 1 :].T]
            asked = [" " in cell or cell.startswith("{") for cell in self.cells[row][few]]
            return sum(asked) > max(1, len(asked) / 2) and not self._recurring(row).any()
        units = (self.words[row] & self.valued).sum()
        labels = self.cells[row][self.words[row] & ~self.valued]
        plain = [label for label in labels if label[0] not in "(["]
        return bool(units >= 1 + bool(plain) and not self._recurring(row).any())

    def holds_years(self, row: int, header: int) -> bool:
        """Whether a row tells the header's repeated names apart by years, as no later row does."""
        if row != header + 1 or row >= self.body[0]:
            return False
        counts = Counter(self.cells[header])
        shared = self.filled[row] & [not name or counts[name] > 1 for name in self.cells[header]]
        if shared.sum() < 2:
            return False
        cells = self.cells[[row, *self.body[:5]]][:, shared]
        years = matches(pa.array(cells.ravel()), _YEAR).reshape(cells.shape).all(axis=1)
        return bool(years[0] and not years[1:].any())

    def names(self, row: int) -> list[str]:
        return [tidy_name(cell) for cell in self.cells[row]]

    def show(self, row: int) -> str:
        return quote(", ".join(self.cells[row][self.filled[row]][:6]))

    @cached_property
    def _first_data(self) -> int:
        values, words = ((each & self.valued).sum(axis=1) for each in (self.values, self.words))
        remark = [cell.endswith(":") or cell.startswith("# ") for cell in self.cells[:, 0]]
        data = (values > 0) & (values >= words) & self.dense & ~np.array(remark)
        # Above a narrow table, "Exported, 2024-01-31" is as wide as its rows.
        for row in self.written[1:12] if self.filled.sum(axis=1).max() <= 3 else ():
            named = not values[row] and words[row] == self.valued.sum() and row < self.body[0]
            fresh = (self.cells[row] != self.cells[self.written[0]]).any()
            if named and fresh and self.dense[row] and not self.filled[row - 1].any():
                data[:row] = False
        # Years above a row of names are the upper row of a header.
        top = self.written[0]
        if top + 1 < self.body[0] and words[top + 1] >= max(2, self.valued.sum() - 1):
            data[top] &= not matches(
                pa.array(self.cells[top][self.values[top]], "str"), _YEAR
            ).all()
        first = int(data.argmax()) if data.any() else self.body[-1]
        named = self.dense[:first] & (words[:first] > 0)
        sparse = np.flatnonzero((values[:first] > 0) & (words[:first] == 0))
        # A row of data with many gaps is still data, if the names stand above it.
        return next((int(row) for row in sparse if named[:row].any()), first)

    def _header_of_labels(self, expected: Collection[str]) -> int | None:
        early = [row for row in self.written[:12] if self.dense[row]]
        row = next((row for row in early if self._has_any(row, expected)), self.first_dense)
        return None if 2 * self._recurring(row).sum() > self.filled[row].sum() else row

    def _has_any(self, row: int, expected: Collection[str]) -> bool:
        once = self.cells[row][self.words[row] & ~self._recurring(row)]
        return bool({cell.casefold() for cell in once} & {name.casefold() for name in expected})

    def _recurring(self, row: int) -> Array:
        """Which of a row's words appear again in their own columns, not as a repeated header."""
        same = self.cells[row + 1 :] == self.cells[row]
        return self.words[row] & same[~same.all(axis=1) | (same.shape[1] < 3)].any(axis=0)

    def _numbers_are_names(self, row: int) -> bool:
        """Whether a row runs through years, positions or wavelengths, as those below do not."""
        columns = self.values[row] & self.valued
        rows = self.cells[[row, *self.body[self.body > row][:5]]][:, columns]
        numbers = pd.to_numeric(rows.ravel(), errors="coerce").reshape(rows.shape).astype(float)
        steps = np.diff(numbers, axis=1)
        ordered = (steps > 0).all(axis=1) | (steps < 0).all(axis=1)
        if not ordered[0] or not columns.any() or np.isnan(numbers[0]).any():
            return False
        years = ((numbers >= 1900) & (numbers <= 2100) & (numbers % 1 == 0)).all(axis=1)
        counting = (steps == 1).all(axis=1) & (numbers[:, 0] == 0) & (columns.sum() >= 2)
        named = (self.words[row] & self.valued).any()
        kinds = (years, counting, ordered & (columns.sum() >= 8))
        return bool(named or any(each[0] and not each[1:].any() for each in kinds))


def _equal(column: _Cells, text: str) -> Array:
    """Which cells are this text, but for outer spaces."""
    if not isinstance(column, pa.Array):
        return np.array([("" if c is None else str(c).strip()) == text for c in column], bool)
    return to_mask(pc.equal(pc.utf8_trim_whitespace(column), text)) if text else is_blank(column)


def _rows_like(body: list[_Cells], texts: Sequence[str]) -> Array:
    """The rows whose cells are these texts."""
    rows = np.flatnonzero(_equal(body[0], texts[0]))
    for column, text in zip(body[1:], texts[1:], strict=True):
        if not len(rows):
            break
        rows = rows[_equal(column.take(rows), text)]
    return rows
