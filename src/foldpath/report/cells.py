"""A table's cells as the words that a person reads, for the page and the terminal alike."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from foldpath.plots.labels import number_label


@dataclass(frozen=True)
class Cells:
    """The first rows of a table as text, and the number of rows that were left off."""

    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    omitted: int

    @property
    def words(self) -> list[str]:
        """The names and the cells that are not numbers, in the order of reading."""
        texts = [at for at, numeric in enumerate(self.numeric) if not numeric]
        return [*self.header, *(row[at] for row in self.rows for at in texts)]


def cells_of(table: pd.DataFrame, most_rows: int) -> Cells:
    """Format at most `most_rows` rows of `table`."""
    table = flat(table)
    shown = table.head(most_rows)
    return Cells(
        header=[str(name) for name in table.columns],
        rows=[[cell_text(value) for value in row] for row in shown.itertuples(index=False)],
        numeric=[dtype.kind in "iuf" for dtype in table.dtypes],
        omitted=len(table) - len(shown),
    )


def flat(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """The table with one row of names, and with its index as columns unless it only counts rows."""
    frame = pd.DataFrame(table)
    names = [
        "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)
        for name in frame.columns
    ]
    frame = frame.set_axis(names, axis="columns")
    frame.attrs = table.attrs
    index = frame.index
    counts_rows = index.names == [None] and (index.dtype.kind in "iu" or index.empty)
    if counts_rows or all(name in names for name in index.names):
        return frame.reset_index(drop=True)
    return frame.reset_index(allow_duplicates=True).rename(columns=str)


def cell_text(value: Any) -> str:
    """One value, with numbers to four figures and a blank for a missing one."""
    return "" if pd.isna(value) is True else number_label(value, 4)
