"""The column that says how much each row counts."""

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.data.table import quote
from foldpath.errors import FoldpathError
from foldpath.words import counted

_MOST_COPIES = 10
"""Whole numbers with a larger mean, such as populations, are no count of like observations."""


def weighted_rows(values: Array, cells: pd.Series, rows: Array, where: str) -> Array:
    """Those of `rows` whose weight is above 0. `cells` is the column as the table has it."""
    column = f"the weight column {quote(cells.name)} of {where}"
    if len(bad := rows[~(values[rows] >= 0)]):
        cell = cells.iloc[bad[0]]
        shown = "nothing" if pd.isna(cell) or not str(cell).strip() else quote(cell)
        others = f", and {counted(len(bad), 'row')} in all lack a weight" if len(bad) > 1 else ""
        raise FoldpathError(
            f"{column} holds {shown} in row {cells.index[bad[0]] + 1:,}{others}; give every row a "
            "finite number that is not negative, or 0 to leave it out"
        )
    if not values[rows].any():
        raise FoldpathError(f"{column} is 0 in every row; choose another with --weight")
    return rows[values[rows] > 0]


def scaled_weights(values: Array) -> Array:
    """Counts as they are, and other weights with a mean of 1.

    Neighbours and the sizes of leaves are counted in weight, so its unit must not set them.
    """
    if (values == np.round(values)).all() and values.mean() <= _MOST_COPIES:
        return values
    shares = values / values.max()
    return shares / shares.mean()


def weight_note(name: str, weights: Array) -> str:
    """What the weights do, and what their unevenness costs."""
    effective = weights.sum() ** 2 / (weights @ weights)
    return (
        f"Every fit, loss and interval is weighted by {quote(name)}, which is not learned from. "
        f"The {len(weights):,} rows are worth {effective:,.0f} of equal weight."
    )
