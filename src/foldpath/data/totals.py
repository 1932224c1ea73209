"""A total or an average below a training table, which must not be learned from as a row."""

import re
from dataclasses import replace

import numpy as np

from foldpath.data.kinds import Reading
from foldpath.data.table import Table, quote

_LABEL = re.compile(r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|average|mean):?")


def without_labelled_totals(table: Table) -> Table:
    """The table less any last rows that begin with a word such as "Total", found nowhere above."""
    while len(table.frame) > 2:
        cells = table.frame.iloc[-1].dropna().items()
        name, first = next((each for each in cells if str(each[1]).strip()), ("", ""))
        if not _LABEL.fullmatch(str(first).strip()) or (table.frame[name] == first).sum() > 1:
            break
        table = without_last_row(table, f"it begins with {quote(first)}")
    return table


def without_last_row(table: Table, why: str) -> Table:
    note = f"The last row is left out, since {why}."
    return replace(table, frame=table.frame.iloc[:-1], notes=(*table.notes, note))


def is_total(reading: Reading) -> bool:
    """Whether the last number is the sum of all those above it."""
    if reading.column.kind != "number" or len(reading.values) < 8:
        return False
    above, last = reading.values[:-1], reading.values[-1]
    sizeable = abs(last) > 3 * np.nanmax(np.abs(above), initial=0)
    return bool(sizeable and abs(np.nansum(above) - last) <= 1e-4 * abs(last))
