"""Totals and remarks below a training table, which must not be learned from as rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.table import Table, listed, quote
from foldpath.words import counted

_MOST_ROWS = 10
_LABEL = re.compile(r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|average|mean):?")
_STATISTIC = re.compile(
    r"(?i)(?:sd|se|sem|st\.? ?dev|std|median|min|max|(?:min|max)imum|count|n):?"
)
_SUBTOTAL = re.compile(r"(?i)(?:.+ |sub-?)?total:?")
_PHRASE = re.compile(r"[^\W\d]\S* +\S")


def without_footer(table: Table) -> Table:
    """The table less any last rows that begin with "Total" or the like, or hold a phrase alone.

    "Max" may be somebody's name, so such rows go only beside a total or a mean.
    """
    last, footer, certain = len(table.index) - 1, [], False
    for row in range(last, max(1, last - _MOST_ROWS), -1):
        cells = list(islice(_written(table, row), 2))
        if not cells or not isinstance(text := cells[0][1], str):
            break
        alone = len(cells) == 1 and len(table.names) > 2 and _PHRASE.search(text)
        marked = alone or _LABEL.fullmatch(text.strip())
        if not (marked or _STATISTIC.fullmatch(text.strip())):
            break
        if (table.series(cells[0][0]) == text).sum() > 1:
            break
        footer.append(cells[0])
        certain = certain or bool(marked)
    if not certain:
        return table
    if len(footer) == 1:
        table = without_row(table, -1, f"it begins with {quote(footer[0][1])}")
    else:
        begin = listed([text for _, text in reversed(footer)])
        note = f"The last {len(footer)} rows are left out, since they begin with {begin}."
        table = replace(table, columns=table.frame.iloc[: -len(footer)], notes=(*table.notes, note))
    for name, text in footer:
        if _SUBTOTAL.fullmatch(text.strip()):
            table = _without_subtotals(table, name)
    return table


def without_row(table: Table, end: int, why: str) -> Table:
    """The table less its first row, 0, or its last, -1."""
    note = f"The {'last' if end else 'first'} row is left out, since {why}."
    frame = table.frame.iloc[:-1] if end else table.frame.iloc[1:]
    return replace(table, columns=frame, notes=(*table.notes, note))


def _written(table: Table, row: int) -> Iterator[tuple[str, Any]]:
    for name in table.names:
        if pd.isna(cell := table.series(name).iloc[row]) is not True and str(cell).strip():
            yield name, cell


def _without_subtotals(table: Table, name: str) -> Table:
    cells = table.series(name).astype("str").str.strip()
    if not (found := cells.str.fullmatch(_SUBTOTAL.pattern).fillna(False)).any():
        return table
    note = f"Left out {counted(found.sum(), 'subtotal')}, such as {quote(cells[found].iloc[0])}."
    return replace(table, columns=table.frame[~found], notes=(*table.notes, note))


def total_row(column: ParsedColumn) -> int | None:
    """The last row, -1, or the first, 0, if its number is the sum of all the others."""
    if column.parser.kind != "number" or len(column.values) < 8:
        return None
    for end in (-1, 0):
        if (total := column.values[end]) not in column.span:
            continue
        others = np.delete(column.values, end)
        sizeable = abs(total) > 3 * np.nanmax(np.abs(others), initial=0)
        if sizeable and abs(np.nansum(others) - total) <= 1e-4 * abs(total):
            return end
    return None
