"""Training sets for linear models, and the Gram matrices that folds can share.

The centred products of a union of blocks are those of the blocks plus those of the blocks' means.
So k folds cost one pass over the rows, not k − 1. Blocks are only ever added: subtracting a
held-out block from the total would let its rows change the fold's model through rounding.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from foldpath.arrays import BLOCK_CELLS, Array, row_blocks
from foldpath.solvers.least_squares import LinearFit

_MOST_BLOCKS_PER_FOLD = 4


class Moments(NamedTuple):
    """The total weight, means and centred sums of products of some rows.

    The means are `origin + offset`. The origin is one of the rows, so that a constant column
    becomes exactly 0 and a large offset costs no digits. Both are 0 if nothing is centred.
    """

    total: float
    origin: Array
    offset: Array
    products: Array


def centre(cells: Array, weights: Array | None, centred: bool) -> tuple[float, Array, Array]:
    """Centre `cells` and scale by the weights' roots, in place. Return total, origin and offset."""
    total = len(cells) if weights is None else weights.sum()
    origin = offset = np.zeros(cells.shape[1])
    if centred:
        origin = cells[0].copy()
        cells -= origin
        offset = (np.ones(len(cells)) if weights is None else weights) @ cells / total
        cells -= offset
    if weights is not None:
        cells *= np.sqrt(weights)[:, None]
    return float(total), origin, offset


def moments_of(cells: Array, weights: Array | None, centred: bool) -> Moments:
    """The moments of the rows of `cells`, which is overwritten."""
    with np.errstate(over="ignore", invalid="ignore"):
        return Moments(*centre(cells, weights, centred), cells.T @ cells)


def combine(parts: Sequence[Moments]) -> Moments:
    """The moments of the union of disjoint sets of rows."""
    origin = parts[0].origin
    totals = np.array([part.total for part in parts])
    means = np.array([part.origin - origin + part.offset for part in parts])
    offset = totals @ means / totals.sum()
    between = (means - offset) * np.sqrt(totals)[:, None]
    with np.errstate(over="ignore", invalid="ignore"):
        products = between.T @ between
        for part in parts:
            products += part.products
    return Moments(float(totals.sum()), origin, offset, products)


@dataclass
class TrainingSet:
    """The training rows of a table, copied only if a solver needs more than their moments.

    Attributes
    ----------
    X : array of shape (n_table_rows, n_columns)
    Y : array of shape (n_table_rows, n_targets)
    weights : array of shape (n_table_rows,), optional
    rows : array of int
        The rows to train on, all of positive weight.
    fit_intercept : bool
    shared : callable, optional
        Returns the moments from blocks shared between folds, without a pass over the rows.
    """

    X: Array
    Y: Array
    weights: Array | None
    rows: Array
    fit_intercept: bool
    shared: Callable[[], Moments] | None = None

    @property
    def n_columns(self) -> int:
        return self.X.shape[1]

    @property
    def tall(self) -> bool:
        return len(self.rows) > self.n_columns

    @property
    def total(self) -> float:
        """The number of rows, each counted by its weight."""
        return len(self.rows) if self.weights is None else self.weights[self.rows].sum()

    @cached_property
    def moments(self) -> Moments:
        """The moments of [X Y]."""
        if self.shared:
            return self.shared()
        width = self.n_columns + self.Y.shape[1]
        step = max(BLOCK_CELLS // 8 // width, 4 * width)
        found = moments_of(*self._cells(self.rows[:step]), self.fit_intercept)
        for start in range(step, len(self.rows), step):
            more = moments_of(*self._cells(self.rows[start : start + step]), self.fit_intercept)
            found = combine([found, more])
        return found

    def centred(self) -> tuple[Array, Array, Array]:
        """The centred, weighted rows of [X Y], with the origin and offset of their means.

        The columns are contiguous. They are made a few at a time, which stay in the cache.
        """
        rows, split = self.rows, self.n_columns
        weights = None if self.weights is None else self.weights[rows]
        cells = np.empty((len(rows), split + self.Y.shape[1]), order="F")
        origin, offset = np.empty((2, cells.shape[1]))
        parts = [(self.X[:, own], own) for own in row_blocks(split, min(16 * len(rows), 2**14))]
        for table, own in [*parts, (self.Y, slice(split, None))]:
            block = table[rows]
            _, origin[own], offset[own] = centre(block, weights, self.fit_intercept)
            cells[:, own] = block
        return cells, origin, offset

    def table(self) -> tuple[Array, Array, Array | None, bool]:
        """The arguments of `least_squares` for these rows."""
        weights = None if self.weights is None else self.weights[self.rows]
        return self.X[self.rows], self.Y[self.rows], weights, self.fit_intercept

    def functions(self, coef: Array, origin: Array, offset: Array) -> LinearFit:
        """Add intercepts, from the means, to coefficients of shape (n_fits, n_targets, p)."""
        split = self.n_columns
        level = origin[split:] + (offset[split:] - coef @ offset[:split])
        return LinearFit(coef.reshape(-1, split), origin[:split], level.ravel())

    def _cells(self, rows: Array) -> tuple[Array, Array | None]:
        cells = np.concatenate([self.X[rows], self.Y[rows]], axis=1)
        return cells, None if self.weights is None else self.weights[rows]


def training_set(
    X: Array,
    y: Array,
    weights: Array | None = None,
    fit_intercept: bool = True,
    rows: Array | None = None,
) -> TrainingSet:
    """All the rows of a table, or the given ones. `y` may have a column for each target."""
    rows = np.arange(len(X)) if rows is None else rows
    if weights is not None:
        rows = rows[weights[rows] > 0]
    return TrainingSet(X, y.reshape(len(X), -1), weights, rows, fit_intercept)


def fold_sets(
    X: Array, y: Array, weights: Array | None, fit_intercept: bool, trains: Sequence[Array]
) -> Iterator[TrainingSet]:
    """A training set for each fold. They share moments if those take less room than the table."""
    most = min(len(X) // X.shape[1], _MOST_BLOCKS_PER_FOLD * len(trains))
    labels = _block_labels(len(X), trains, most) if len(trains) > 2 else None
    if labels is None:
        yield from (training_set(X, y, weights, fit_intercept, rows) for rows in trains)
        return
    blocks = [
        training_set(X, y, weights, fit_intercept, np.flatnonzero(labels == label))
        for label in range(labels.max() + 1)
    ]
    for rows in trains:
        fold = training_set(X, y, weights, fit_intercept, rows)
        own = [blocks[label] for label in np.flatnonzero(np.bincount(labels[fold.rows]))]
        fold.shared = partial(_sum_blocks, own)
        yield fold


def _sum_blocks(blocks: Sequence[TrainingSet]) -> Moments:
    return combine([block.moments for block in blocks])


def _block_labels(n_rows: int, trains: Sequence[Array], most: int) -> Array | None:
    """Group the rows by which folds train on them. None if there are over `most` groups."""
    labels = np.zeros(n_rows, dtype=np.intp)
    for rows in trains:
        counts = np.bincount(rows, minlength=n_rows)
        labels = 2 * labels + counts
        ranks = np.cumsum(np.bincount(labels) > 0)
        if ranks[-1] > most or counts.max() > 1:
            return None
        labels = (ranks - 1)[labels]
    return labels
