"""Exact nearest-neighbour search, which also returns every point tied with the k-th.

A grid, a k-d tree or a matrix product only *proposes* points, and may propose too many. Distances
are then summed from the differences of the coordinates, so they do not depend on the other queries
or on the order of the rows.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from foldpath.arrays import Array
from foldpath.solvers.neighbors.grid import Grid
from foldpath.solvers.neighbors.kd_tree import Tree
from foldpath.solvers.neighbors.order import put_in_order
from foldpath.solvers.neighbors.pairs import Fold, Listed
from foldpath.solvers.neighbors.product import Product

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
    """Euclidean search for at least `k` neighbours among points of shape (n_points, n_columns).

    If the points are the training rows of a `fold`, the search may be shared with the other folds.
    """

    def __init__(self, points: Array, k: int, fold: Fold | None = None) -> None:
        # A power of two changes no digit, and keeps squares from overflowing or vanishing.
        exponent = math.frexp(max(points.max(), -points.min()))[1]
        self.scale = math.ldexp(1.0, -max(exponent, -1000))
        self.points = np.multiply(points, self.scale, order="C", dtype=float)
        self.k = min(k, len(points))
        self.grid = Grid.if_even(self.points, self.k)
        self.asked, self.fold = 0, fold if fold and len(fold.rows) == len(points) else None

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
        index = self.grid or (
            self._tree if self.asked >= _WORTH_A_TREE and self._prunes else self._product
        )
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
    def _product(self) -> Product | Listed:
        product = Product(self.points, self.k)
        if self.fold and self.fold.pairs.prepare(self.k):
            return Listed(self.fold, self.scale, product)
        return product
