"""Exact nearest-neighbour search, which also returns every point tied with the k-th.

A grid, a k-d tree or a matrix product only *proposes* points, and may propose too many. Distances
are then summed from the differences of the coordinates, so they do not depend on the other queries
or on the order of the rows.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy.spatial.distance import cdist

from foldpath.arrays import BLOCK_CELLS, Array
from foldpath.solvers.neighbors.grid import Grid
from foldpath.solvers.neighbors.kd_tree import Tree
from foldpath.solvers.neighbors.order import MARGIN, put_in_order

_BATCH = 2**16
"""Proposals made before they are handed on, few enough to stay in the processor's cache."""
_FARTHEST = 2.0**400
_WORTH_A_TREE = 200
"""Fewer queries than this are answered sooner than a tree is built."""


class Neighborhoods(NamedTuple):
    """The neighbours of a run of queries, nearest first.

    Those of query i of the run are `rows[bounds[i]:bounds[i + 1]]`, at the squared distances in the
    same slice of `squares`. `queries` and `squares` are in the search's own unit of length.
    """

    run: slice
    queries: Array
    bounds: Array
    rows: Array
    squares: Array


class NeighborSearch:
    """Euclidean search for at least `k` neighbours among points of shape (n_points, n_columns)."""

    def __init__(self, points: Array, k: int) -> None:
        # A power of two changes no digit, and keeps squares from overflowing or vanishing.
        exponent = math.frexp(max(points.max(), -points.min()))[1]
        self.scale = math.ldexp(1.0, -max(exponent, -1000))
        self.points = np.multiply(points, self.scale, order="C", dtype=float)
        self.k = min(k, len(points))
        self.grid = Grid.if_even(self.points, self.k)
        self.precision: type[np.floating[Any]] = np.float32
        self.asked = 0

    def neighborhoods(self, queries: Array) -> Iterator[Neighborhoods]:
        """Yield the neighbours of the queries in batches, so that memory stays bounded."""
        farthest = _FARTHEST / self.scale
        queries = queries.clip(-farthest, farthest, dtype=float, order="C")
        queries *= self.scale
        done = 0
        for bounds, rows, squares in self._propose(queries):
            run = slice(done, done + len(bounds) - 1)
            yield Neighborhoods(run, queries[run], *put_in_order(bounds, rows, squares, self.k))
            done = run.stop

    def nearest(self, queries: Array) -> tuple[Array, Array]:
        """The distances and rows of exactly `k` neighbours, each of shape (n_queries, k)."""
        squares, rows = np.empty((len(queries), self.k)), np.empty((len(queries), self.k), np.intp)
        for found in self.neighborhoods(queries):
            first = found.bounds[:-1, None] + np.arange(self.k)
            squares[found.run], rows[found.run] = found.squares[first], found.rows[first]
        return np.sqrt(squares) / self.scale, rows

    def _propose(self, queries: Array) -> Iterator[tuple[Array, Array, Array]]:
        """For runs of queries, the bounds, rows and squared distances of their proposals."""
        self.asked += len(queries)
        index = self.grid or (self._tree if self.asked >= _WORTH_A_TREE and self._prunes else None)
        if index is None:
            yield from self._by_product(queries)
            return
        rows = np.empty(2 * (_BATCH + len(self.points)), dtype=np.uint32)
        squares = np.empty(len(rows))
        while len(queries):
            bounds = np.zeros(min(len(queries), 1 + _BATCH // self.k) + 1, dtype=np.uint32)
            count = index.scan(queries, bounds, rows, squares)
            yield bounds[: count + 1], rows, squares
            queries = queries[count:]

    @cached_property
    def _prunes(self) -> bool:
        """Whether a k-d tree beats brute force. Its work doubles with each intrinsic dimension.

        Correlated columns span fewer dimensions than their number. In d of them, four times the
        neighbours lie within 4^(1/d) times the distance, which a sample of the points reveals.
        """
        count, columns = self.points.shape
        affordable = math.log2(count / (50 + 5 * self.k))
        if columns < affordable or affordable < 1.5:
            return columns < affordable
        sample = self.points[:: 1 + count // 512]
        near = np.sort(cdist(sample[::16], sample))[:, [4, 16]] + 1e-300
        growth = np.median(np.log(near[:, 1] / near[:, 0]))
        return bool(1.2 * math.log(4) < affordable * growth)

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self.points, self.k)

    @cached_property
    def _lifted(self) -> tuple[Array, Array, int]:
        """A centre, the rows (-2x, ‖x‖²) about it, and a number of groups that divides them."""
        count, columns = self.points.shape
        groups = -(-count // max(1, count // max(4 * self.k, 256)))
        sample = self.points[:: 1 + count // 32]
        centre = np.sort(sample, axis=0)[len(sample) // 2]
        lifted = np.zeros((-(-count // groups) * groups, columns + 1), dtype=self.precision)
        centred = np.subtract(self.points, centre, out=lifted[:count, :-1])
        lifted[:count, -1] = np.einsum("ij,ij->i", centred, centred)
        lifted[count:, -1] = np.finfo(self.precision).max
        centred *= -2
        return centre, lifted, groups

    def _by_product(self, queries: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Score all points by ‖x‖² - 2q·x, which is ‖q - x‖² - ‖q‖² up to a known rounding error.

        The k-th least of the groups' least scores is at least the k-th least score, and seldom much
        more, so one pass of minima replaces a selection among all the points. Single precision is
        twice as fast, and serves until a query is too far for it or its error lets in too many.
        """
        if max(queries.max(), -queries.min()) > 2**20:
            self._use_doubles()
        while len(queries):
            centre, lifted, groups = self._lifted
            limits = np.finfo(lifted.dtype)
            rounding = 8 * (lifted.shape[1] + 2) * float(limits.eps)
            size = max(BLOCK_CELLS // 4 // len(lifted), min(max(lifted.shape[1], 24), 256))
            run = queries[:size]
            centred = np.ones((len(run), lifted.shape[1]), dtype=lifted.dtype)
            np.subtract(run, centre, out=centred[:, :-1])
            norms = np.einsum("ij,ij->i", centred[:, :-1], centred[:, :-1])
            scores = centred @ lifted.T
            least = scores.reshape(len(run), -1, groups).min(axis=1)
            least.partition(self.k - 1)
            bound = least[:, self.k - 1]
            slack = (2 * MARGIN + rounding) * abs(bound + norms) + rounding * norms
            near = np.flatnonzero(scores <= (bound + slack + limits.smallest_normal)[:, None])
            if len(near) > len(run) * (2 * self.k + len(lifted) // 64) and self._use_doubles():
                continue
            bounds = np.searchsorted(near, np.arange(len(run) + 1) * len(lifted)).astype(np.uint32)
            rows, squares = (
                np.tile(near % len(lifted), 2).astype(np.uint32),
                np.zeros(2 * len(near)),
            )
            _measure(run, self.points, bounds, rows, squares)
            yield bounds, rows, squares
            queries = queries[size:]

    def _use_doubles(self) -> bool:
        """Switch to double precision. Return whether it was single until now."""
        if self.precision is np.float64:
            return False
        self.precision = np.float64
        vars(self).pop("_lifted", None)
        return True


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _measure(queries: Array, points: Array, bounds: Array, rows: Array, squares: Array) -> None:
    for query in range(len(queries)):
        for at in range(bounds[query], bounds[query + 1]):
            row, total = rows[at], 0.0
            for column in range(points.shape[1]):
                difference = points[row, column] - queries[query, column]
                total += difference * difference
            squares[at] = total
