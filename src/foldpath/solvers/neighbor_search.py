"""Each query's nearest points in order, with every point that ties with the last of them.

A grid, a k-d tree or a matrix product only *proposes* points, and may propose too many. Distances
are then summed from the differences of the coordinates, so they do not depend on the proposer, on
the other queries or on the order of the rows.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from foldpath.arrays import BLOCK_CELLS, Array, row_blocks
from foldpath.solvers.neighbor_grid import Grid
from foldpath.solvers.neighbor_order import MARGIN, put_in_order

_EPSILON = float(np.finfo(float).eps)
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

    def neighborhoods(self, queries: Array) -> Iterator[Neighborhoods]:
        """Answer the queries in order, a run at a time, so that memory stays bounded."""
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
        if self.grid:
            yield from self.grid.propose(queries)
            return
        count, columns = self.points.shape
        # A tree visits about twice as many points with each further column.
        prunes = count >> columns > 300 + 50 * self.k and len(queries) >= _WORTH_A_TREE
        for run, owners, rows in (self._by_tree if prunes else self._by_product)(queries):
            bounds = np.searchsorted(owners, np.arange(len(run) + 1)).astype(np.uint32)
            rows, squares = np.tile(rows.astype(np.uint32), 2), np.zeros(2 * len(rows))
            _measure(run, self.points, bounds, rows, squares)
            yield bounds, rows, squares

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self.points, balanced_tree=False)

    def _by_tree(self, queries: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Ask for a spare neighbour, and for more wherever the last one still ties."""
        for block in row_blocks(len(queries), 16 * self.k):
            run = queries[block]
            waiting, wanted = np.arange(len(run)), self.k + 1
            owners, rows = [], []
            while len(waiting) and wanted * len(waiting) <= 4 * BLOCK_CELLS:
                distances, found = self._tree.query(run[waiting], wanted)
                near = distances <= distances[:, self.k - 1, None] * (1 + MARGIN)
                unsure = near[:, -1].copy()
                near[unsure] = False
                owners.append(waiting[near.nonzero()[0]])
                rows.append(found[near])
                waiting, wanted = waiting[unsure], 2 * wanted
            if len(waiting):
                yield from self._by_product(run)
                continue
            order = np.argsort(np.concatenate(owners), kind="stable")
            yield run, np.concatenate(owners)[order], np.concatenate(rows)[order]

    @cached_property
    def _lifted(self) -> tuple[Array, Array, int]:
        """A centre, the rows (-2x, ‖x‖²) about it, and a number of groups that divides them."""
        count, columns = self.points.shape
        groups = -(-count // max(1, count // max(4 * self.k, 256)))
        sample = self.points[:: 1 + count // 32]
        centre = np.sort(sample, axis=0)[len(sample) // 2]
        lifted = np.zeros((-(-count // groups) * groups, columns + 1))
        centred = np.subtract(self.points, centre, out=lifted[:count, :-1])
        lifted[:count, -1] = np.einsum("ij,ij->i", centred, centred)
        lifted[count:, -1] = np.finfo(float).max
        centred *= -2
        return centre, lifted, groups

    def _by_product(self, queries: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Score all points by ‖x‖² - 2q·x, which is ‖q - x‖² - ‖q‖² up to a known rounding error.

        The k-th least of the groups' least scores is at least the k-th least score, and seldom much
        more, so one pass of minima replaces a selection among all the points.
        """
        centre, lifted, groups = self._lifted
        rounding = 8 * (lifted.shape[1] + 2) * _EPSILON
        size = max(BLOCK_CELLS // 4 // len(lifted), min(max(lifted.shape[1], 16), 256))
        space = np.empty((min(size, len(queries)), len(lifted)))
        for start in range(0, len(queries), size):
            run = queries[start : start + size]
            centred = np.ones((len(run), lifted.shape[1]))
            np.subtract(run, centre, out=centred[:, :-1])
            norms = np.einsum("ij,ij->i", centred[:, :-1], centred[:, :-1])
            scores = np.matmul(centred, lifted.T, out=space[: len(run)])
            least = scores.reshape(len(run), -1, groups).min(axis=1)
            least.partition(self.k - 1)
            bound = least[:, self.k - 1]
            bound = bound + 2 * MARGIN * np.abs(bound + norms) + rounding * norms
            yield run, *np.divmod(np.flatnonzero(scores <= bound[:, None]), len(lifted))


@njit(cache=True, nogil=True)
def _measure(queries: Array, points: Array, bounds: Array, rows: Array, squares: Array) -> None:
    for query in range(len(queries)):
        for at in range(bounds[query], bounds[query + 1]):
            row, total = rows[at], 0.0
            for column in range(points.shape[1]):
                difference = points[row, column] - queries[query, column]
                total += difference * difference
            squares[at] = total
