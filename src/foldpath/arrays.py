"""The array type of annotations, and the blocks in which long arrays are processed."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

BLOCK_CELLS = 2**20


def row_blocks(n_rows: int, cells_per_row: int) -> Iterator[slice]:
    """Cover `n_rows` rows with slices whose working arrays hold about `BLOCK_CELLS` numbers."""
    size = max(1, BLOCK_CELLS // max(1, cells_per_row))
    for start in range(0, n_rows, size):
        yield slice(start, min(start + size, n_rows))
