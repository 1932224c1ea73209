"""A matrix product that finds candidate neighbours among points of any dimension.

It scores all points by ‖x‖² - 2q·x, which is ‖q - x‖² - ‖q‖² up to a known rounding error. The
points are dealt into groups. The k-th least of the groups' least scores is at least the k-th least
score, and seldom much more, so one pass of minima replaces a selection among all the points, and
only about k groups are read again.

Single precision is twice as fast, and serves until a query is too far for it or its error lets in
too many.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from foldpath.arrays import BLOCK_CELLS, Array
from foldpath.solvers.neighbors.order import MARGIN

_FARTHEST_IN_FLOAT32 = 2**20
_MOST_HALVINGS = 200


class Product:
    """Points of shape (n_points, n_columns) in groups, for queries that want `k` neighbours."""

    def __init__(self, points: Array, k: int) -> None:
        self.points, self.k = points, k
        # This balances the passes over the groups against reading k of them again.
        self.groups = min(len(points), 32 * math.ceil(max(2 * k, (k * len(points)) ** 0.5) / 32))
        self.centre = central_point(points)

    def scan(self, queries: Array, bounds: Array, rows: Array, squares: Array) -> int:
        """Fill the last three arrays for as many queries as they have room for. Return how many."""
        width, length = self.lifted.shape
        # A short product is bound by writing its scores, so those should stay in the cache.
        size = max(BLOCK_CELLS // 4 // length, min(max(2 * width, 24), 256))
        queries = queries[: min(len(bounds) - 1, size * max(1, len(bounds) // (2 * size)))]
        if max(queries.max(), -queries.min()) > _FARTHEST_IN_FLOAT32:
            self._use_doubles()
        errors = rounding_errors(self.lifted.T)
        centred = np.ones((len(queries), width), dtype=self.lifted.dtype)
        np.subtract(queries, self.centre, out=centred[:, :-1])
        scores = np.empty((min(size, len(queries)), length), dtype=self.lifted.dtype)
        done = 0
        while done < len(queries):
            run = centred[done : done + size]
            np.matmul(run, self.lifted, out=scores[: len(run)])
            count = _select(scores, run, self.groups, self.k, *errors, bounds[done:], rows)
            done += count
            if count < len(run):
                break
        if bounds[done] - bounds[0] > done * (2 * self.k + length // 64) and self._use_doubles():
            return self.scan(queries, bounds, rows, squares)
        measure(queries[:done], self.points, bounds, rows, squares)
        return done

    @cached_property
    def lifted(self) -> Array:
        return self._lift(np.float32)

    def _lift(self, precision: type[np.floating[Any]]) -> Array:
        """A column (-2x, ‖x‖²) for each point, about the centre, and more to fill the groups."""
        count, columns = self.points.shape
        centred = np.subtract(self.points, self.centre, out=np.empty((count, columns), precision))
        lifted = np.zeros((columns + 1, count + -count % self.groups), dtype=precision)
        np.multiply(centred.T, -2, out=lifted[:-1, :count])
        lifted[-1, :count] = np.einsum("ij,ij->i", centred, centred)
        lifted[-1, count:] = np.finfo(precision).max
        return lifted

    def _use_doubles(self) -> bool:
        """Switch to double precision. Return whether it was single until now."""
        if single := self.lifted.dtype == np.float32:
            self.lifted = self._lift(np.float64)
        return bool(single)


def central_point(points: Array) -> Array:
    """The medians of a sample. Products about it lose the fewest digits."""
    sample = points[:: 1 + len(points) // 32]
    return np.sort(sample, axis=0)[len(sample) // 2]


def rounding_errors(lifted: Array) -> tuple[float, float]:
    """Bounds on the relative and absolute rounding in comparing two products of such rows."""
    limits = np.finfo(lifted.dtype)
    return 8 * (lifted.shape[1] + 2) * float(limits.eps), float(limits.smallest_normal)


@njit(cache=True, nogil=True)
def _select(
    scores: Array,
    centred: Array,
    groups: int,
    k: int,
    rounding: float,
    tiny: float,
    bounds: Array,
    rows: Array,
) -> int:
    """List the points that rounding leaves in doubt of being among each query's nearest `k`."""
    least, chosen = np.empty(groups, scores.dtype), np.empty(groups, np.uint32)
    one, stride, length = np.uint64(1), np.uint64(groups), np.uint64(scores.shape[1])
    for query in range(len(centred)):
        end, own, norm = np.uint64(bounds[query]), scores[query], 0.0
        for column in range(centred.shape[1] - 1):
            norm += np.float64(centred[query, column]) ** 2
        _group_minima(own, least)
        bound = past_kth(least, k)
        limit = bound + (2 * MARGIN + rounding) * abs(bound + norm) + rounding * norm + tiny
        # Writing every entry and moving on past the wanted ones needs no branch.
        count = first = np.uint64(0)
        for group in range(stride):
            chosen[count] = group
            count += np.uint64(least[group] <= limit)
        while first < length:
            for at in range(count):
                row = first + chosen[at]
                rows[end] = row
                end += np.uint64(own[row] <= limit)
            first += stride
        if end + one > len(rows) // 2:
            return query
        bounds[query + 1] = end
    return len(centred)


@njit(inline="always")
def _group_minima(scores: Array, least: Array) -> None:
    groups = np.uint64(len(least))
    for group in range(groups):
        least[group] = scores[group]
    for first in range(groups, np.uint64(len(scores)), groups):
        for group in range(groups):
            # Adding 0 keeps this from becoming a masked store, which is several times slower.
            least[group] = min(least[group], scores[np.uint64(first) + group]) + np.float32(0)


@njit(inline="always")
def past_kth(values: Array, k: int) -> float:
    """A number with k of the values, or a few more, at or below it. Counting needs no branches."""
    low = high = values[0]
    for at in range(len(values)):
        low, high = min(low, values[at]), max(high, values[at])
    for _ in range(_MOST_HALVINGS):
        middle, count = values.dtype.type((low + high) / 2), np.int32(0)
        if not low < middle < high:
            break
        for at in range(len(values)):
            count = np.int32(count + np.int32(values[at] <= middle))
        low, high = (middle, high) if count < k else (low, middle)
        if k <= count <= k + k // 16:
            break
    return np.float64(high)


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def measure(queries: Array, points: Array, bounds: Array, rows: Array, squares: Array) -> None:
    for query in range(len(queries)):
        for at in range(bounds[query], bounds[query + 1]):
            row, total = rows[at], 0.0
            for column in range(points.shape[1]):
                difference = points[row, column] - queries[query, column]
                total += difference * difference
            squares[at] = total
