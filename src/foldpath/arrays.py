"""The array type of annotations, and ways to take a long array a part at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

BLOCK_CELLS = 2**20


def row_blocks(n_rows: int, cells_per_row: int) -> Iterator[slice]:
    """Cover `n_rows` rows with slices whose working arrays hold about `BLOCK_CELLS` numbers."""
    size = max(1, BLOCK_CELLS // max(1, cells_per_row))
    for start in range(0, n_rows, size):
        yield slice(start, min(start + size, n_rows))


def at_most(rows: Array, count: int | None, seed: int) -> Array:
    """All the rows, or a random `count` of them in their order if there are more."""
    if count is None or len(rows) <= count:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), count, replace=False))]


def mean_ranks(values: Array) -> Array:
    """Ranks from 1, where ties share their mean. `scipy.stats` has this, but is slow to import."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[places]
