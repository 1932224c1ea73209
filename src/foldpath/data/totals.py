"""Totals and remarks below a training table, which must not be learned from as rows."""

import re
from dataclasses import replace

import numpy as np

from foldpath.data.kinds import Reading
from foldpath.data.table import Table, counted, quote

_MOST_ROWS = 10
_LABEL = re.compile(r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|average|mean):?")
_SUBTOTAL = re.compile(r"(?i)(?:.+ |sub-?)?total:?")
_PHRASE = re.compile(r"[^\W\d]\S* +\S")


def without_footer(table: Table) -> Table:
    """The table less any last rows that begin with "Total" or the like, or hold a phrase alone."""
    for _ in range(min(_MOST_ROWS, len(table.frame) - 2)):
        last = table.frame.iloc[-1].dropna()
        cells = [(name, cell) for name, cell in last.items() if str(cell).strip()]
        if not cells or not isinstance(text := cells[0][1], str):
            break
        alone = len(cells) == 1 and table.frame.shape[1] > 2 and _PHRASE.search(text)
        marked = alone or _LABEL.fullmatch(text.strip())
        if not marked or (table.frame[cells[0][0]] == text).sum() > 1:
            break
        table = without_last_row(table, f"it begins with {quote(text)}")
        if _SUBTOTAL.fullmatch(text.strip()):
            table = _without_subtotals(table, cells[0][0])
    return table


def without_last_row(table: Table, why: str) -> Table:
    note = f"The last row is left out, since {why}."
    return replace(table, frame=table.frame.iloc[:-1], notes=(*table.notes, note))


def _without_subtotals(table: Table, name: str) -> Table:
    cells = table.frame[name].astype("str").str.strip()
    if not (found := cells.str.fullmatch(_SUBTOTAL.pattern).fillna(False)).any():
        return table
    note = f"Left out {counted(found.sum(), 'subtotal')}, such as {quote(cells[found].iloc[0])}."
    return replace(table, frame=table.frame[~found], notes=(*table.notes, note))


def is_total(reading: Reading) -> bool:
    """Whether the last number is the sum of all those above it."""
    if reading.column.kind != "number" or len(reading.values) < 8:
        return False
    above, last = reading.values[:-1], reading.values[-1]
    sizeable = abs(last) > 3 * np.nanmax(np.abs(above), initial=0)
    return bool(sizeable and abs(np.nansum(above) - last) <= 1e-4 * abs(last))
