"""Growing many small trees on the same rows, from histograms of their binned columns.

On a small table the time goes on the bins, not the rows. So a tree may see only every k-th
threshold of a column, from a random start, with k a power of 2. Its histograms are k times shorter,
and the trees together still use every threshold.
"""

from dataclasses import dataclass

import numpy as np

from foldpath.arrays import Array
from foldpath.solvers.boosting.histograms import FIRST, N_STARTS, find_leaves, grow_levels, pack
from foldpath.solvers.tree.bins import Bins

_TREES_PER_DRAW = 64
_RUNS_PER_BATCH = 256


@dataclass(frozen=True)
class Growth:
    """How each tree is grown.

    Each side of a split must hold the curvature of `min_leaf` average rows, or of an eighth of all
    the rows if that is less. A tree sees a random `row_share` of the rows, `column_share` of the
    columns, and at most `max_thresholds` in each. In a `symmetric` tree a level has one split.
    The logarithm of each gain gets `noise` of this deviation. Of more rows than `batch`, which
    must then come in random order, each tree first draws that many.
    """

    depth: int
    min_leaf: int
    penalty: float
    row_share: float = 1.0
    column_share: float = 1.0
    max_thresholds: int = 255
    symmetric: bool = False
    noise: float = 0.0
    batch: int | None = None


class HistogramTree:
    """Grows one tree after another on binned rows. A row of weight 0 is only given its leaf."""

    def __init__(
        self, bins: Bins, weights: Array, growth: Growth, random: np.random.Generator
    ) -> None:
        n_rows, n_columns = bins.codes.shape
        self.bins, self.weights, self.growth, self.random = bins, weights, growth, random
        self.n_leaves, total = 2**growth.depth, weights.sum()
        self.leaf_share = max(min(1, total / n_rows), min(growth.min_leaf, total // 8)) / total
        self.grain = max(1.0, total / n_rows / 16)
        self.by_column, self.leaves = bins.codes.T.copy(), np.empty(n_rows, np.uint32)
        self.rows = np.arange(n_rows, dtype=np.uint32)
        self.run = max(1, (growth.batch or 0) // _RUNS_PER_BATCH)
        size = min(n_rows, (growth.batch or n_rows) // self.run * self.run)
        self.sizes = np.diff(bins.starts).astype(np.int64)
        strides = np.maximum(1, (self.sizes - 1) / growth.max_thresholds)
        self.shifts = np.ceil(np.log2(strides)).astype(np.int64)
        self.n_drawn = max(1, round(growth.column_share * n_columns))
        self.packed, self.lists = np.empty(size, np.int64), np.empty((3, size), np.uint32)
        n_bins = np.sort(np.minimum(self.sizes, growth.max_thresholds + 1))[-self.n_drawn :].sum()
        n_nodes = min(self.n_leaves // 2, size)
        self.space = (
            np.empty((n_nodes, n_bins), np.int64),
            np.zeros(n_bins),
            np.empty((n_nodes, 3), np.int64),
            np.empty(self.n_leaves, np.uint8),
        )
        # Reading these from a random start costs far less than drawing them afresh.
        self.noise = np.exp(growth.noise * random.standard_normal(n_bins + N_STARTS))
        self.drawn = random.random(size + N_STARTS) < growth.row_share
        self.draws: list[tuple[int, Array]] = []

    def grow(self, slopes: Array, curvatures: Array, feature: Array, threshold: Array) -> Array:
        """Write the splits, by node, and return each row's leaf, which the next call overwrites.

        A node that is not split keeps its column and threshold, which should be 0 and infinite.
        """
        growth, packed, lists = self.growth, self.packed, self.lists
        self.draws = self.draws or self._draw()
        seed, view = self.draws.pop()
        drawn = self.drawn[seed % N_STARTS :]
        codes, by_column, *own = self._batch(slopes, curvatures)
        count, unit, weight = pack(*own, self.grain, drawn, packed, lists[0])
        rules = max(1, int(weight * self.leaf_share)), growth.penalty * unit, growth.symmetric
        table, chance = (codes, *self.bins[1:], by_column), (view, self.noise, seed)
        grow_levels(*table, packed, lists, count, *rules, *chance, *self.space, feature, threshold)
        if codes is self.bins.codes:
            return lists[2]
        find_leaves(self.bins.codes, feature, self.space[-1], self.rows, self.leaves)
        return self.leaves

    def _batch(self, slopes: Array, curvatures: Array) -> tuple[Array, ...]:
        """One tree's codes by row and by column, slopes, curvatures and weights.

        A batch is made of runs of rows, which are quick to copy. It is drawn afresh, because fixed
        batches would ask for the same useless splits for ever, which the other rows keep undoing.
        """
        whole = self.bins.codes, self.by_column, slopes, curvatures, self.weights
        if len(slopes) == (size := len(self.packed)):
            return whole
        n_runs = len(slopes) // self.run
        runs = self.random.choice(n_runs, size // self.run, replace=False)

        def taken(values: Array) -> Array:
            by_run = values[: n_runs * self.run].reshape(n_runs, self.run, *values.shape[1:])
            return by_run[runs].reshape(size, *values.shape[1:])

        by_column = np.stack([*map(taken, self.by_column)])
        return taken(self.bins.codes), by_column, *map(taken, whole[2:])

    def _draw(self) -> list[tuple[int, Array]]:
        """A seed for each of the next few trees, and its view, which has a row for each column.

        A cell's place in a histogram is (bin + base) >> shift, and is no less than `first`.
        """
        keys = self.random.random((2, _TREES_PER_DRAW, len(self.sizes)))
        columns = np.sort(keys[0].argpartition(self.n_drawn - 1)[:, : self.n_drawn])
        shifts = self.shifts[columns]
        offsets = (keys[1, :, : self.n_drawn] * (1 << shifts)).astype(np.int64)
        lengths = ((self.sizes[columns] - 1 + offsets) >> shifts) + 1
        firsts = lengths.cumsum(axis=1) - lengths
        views = np.zeros((_TREES_PER_DRAW, self.n_drawn + 1, 4), np.uint32)
        views[:, :-1] = np.stack([columns, offsets + (firsts << shifts), shifts, firsts], axis=-1)
        views[:, -1, FIRST] = lengths.sum(axis=1)
        seeds = self.random.integers(2**62, size=_TREES_PER_DRAW).tolist()
        return list(zip(seeds, views, strict=True))
