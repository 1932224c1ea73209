"""Cutting each column into bins that hold about equal numbers of rows."""

from typing import NamedTuple

import numpy as np
from numba import njit

from foldpath.arrays import Array, at_most
from foldpath.solvers.compiled import entry

_MOST_SORTED_ROWS = 20_000
_ROWS_PER_BIN = 3
_BLOCK = 128


class Bins(NamedTuple):
    """Each cell's bin, in `codes`. Column j's upper `edges` are from `starts[j]` to the next."""

    codes: Array
    starts: Array
    edges: Array


def bin_columns(X: Array, weights: Array, max_bins: int) -> Bins:
    """Bin a finite matrix in C order, with at most `max_bins`, up to 256, for a column."""
    rows = at_most(np.arange(len(X)), _MOST_SORTED_ROWS, 0)
    columns, own = X[rows].T.copy(), weights[rows]
    own = own[columns.argsort()] if np.ptp(own) else own[None]
    columns.sort()
    ranks = np.zeros((len(own), len(rows) + 1))
    np.cumsum(own, axis=1, out=ranks[:, 1:])
    most = int(min(max_bins, max(weights.sum() // _ROWS_PER_BIN, 8)))
    starts, edges = np.zeros(len(columns) + 1, dtype=np.uint32), np.empty(len(columns) * most)
    _place_edges(columns, ranks, most, starts, edges)
    return Bins(encode(X, starts, edges), starts, edges)


def encode(X: Array, starts: Array, edges: Array) -> Array:
    """The bin of each cell of a matrix in C order."""
    codes = np.empty(X.shape, dtype=np.uint8)
    _encode(X, starts, edges, codes, np.empty(_BLOCK), np.empty(_BLOCK, np.int64))
    return codes


@njit(cache=True, nogil=True, error_model="numpy")
def _place_edges(columns: Array, ranks: Array, most: int, starts: Array, edges: Array) -> None:
    """Bin each value by the mean of its rank among the rows and its rank among the values.

    So a very common value gets a bin to itself, and leaves at least half the bins to the others.
    `ranks` holds the weight below each sorted row, for each column or once for them all.
    """
    at, n_rows = 0, columns.shape[1]
    for column in range(len(columns)):
        x, n_values, rank, first, last = columns[column], 1, 0, 0, 0
        below = ranks[column % len(ranks)]
        for row in range(1, n_rows):
            n_values += x[row] > x[row - 1]
        for end in range(1, n_rows + 1):
            if end < n_rows and x[end] == x[first]:
                continue
            place = (below[first] + below[end]) / (4 * below[-1]) + (rank + 0.5) / (2 * n_values)
            code = rank if n_values <= most else int(most * place)
            if first and code > last:
                middle = x[first - 1] / 2 + x[first] / 2
                edges[at] = middle if middle < x[first] else x[first - 1]
                at += 1
            rank, first, last = rank + 1, end, code
        edges[at] = np.inf
        starts[column + 1] = at = at + 1


@entry
def _encode(X: Array, starts: Array, edges: Array, codes: Array, x: Array, below: Array) -> None:
    """Count the edges below each value, by binary searches that run side by side in a block."""
    for first in range(0, len(X), _BLOCK):
        count = min(_BLOCK, len(X) - first)
        for column in range(X.shape[1]):
            own = edges[starts[column] : starts[column + 1]]
            for row in range(count):
                x[row], below[row] = X[first + row, column], 0
            span = len(own)
            while span > 1:
                half = span // 2
                for row in range(count):
                    below[row] += half * (own[np.uint64(below[row] + half - 1)] < x[row])
                span -= half
            for row in range(count):
                codes[first + row, column] = below[row]
