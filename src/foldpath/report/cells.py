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


def cells_of(table: pd.DataFrame, most_rows: int) -> Cells:
    """Format at most `most_rows` rows of `table`."""
    shown = table.head(most_rows)
    return Cells(
        header=[str(name) for name in table.columns],
        rows=[[cell_text(value) for value in row] for row in shown.itertuples(index=False)],
        numeric=[dtype.kind in "iuf" for dtype in table.dtypes],
        omitted=len(table) - len(shown),
    )


def cell_text(value: Any) -> str:
    """One value, with numbers to four figures and a blank for a missing one."""
    return "" if pd.isna(value) is True else number_label(value, 4)
