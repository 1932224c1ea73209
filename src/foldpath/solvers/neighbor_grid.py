"""Finding neighbours among points that are spread evenly over a rectangle.

The points are sorted into horizontal strips, and each strip into narrow cells, so the part of a
strip that a disc covers is one run of memory. The density tells which radius holds a few more than
k points. A query scans that disc once, with no heap, and widens it if it held too few. That costs
O(n) to build and O(k) a query. Uneven points would cost more time, never a wrong answer.
"""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np
from numba import njit

from foldpath.arrays import Array

_MOST_CROWDED = 8
"""The most points that the average point may share its cell with. Even points give about 2."""
_BATCH = 2**14
"""Neighbours found before they are handed on, few enough to stay in the processor's cache."""


class Grid:
    """Points of shape (n_points, 2) in cells, for queries that each want `k` neighbours."""

    def __init__(self, points: Array, k: int, corner: Array, sides: Array) -> None:
        count = len(points)
        width, height = sides.tolist()
        self.k = k
        self.radius = math.sqrt((k + 1.6 * math.sqrt(k) + 1) * width * height / (math.pi * count))
        self.strips = int(min(count, 1 + height / self.radius))
        self.cells = count // self.strips
        self.frame = (*corner.tolist(), width, height)
        self.starts = np.zeros(self.strips * self.cells + 2, dtype=np.uint32)
        self.rows = np.empty(count, dtype=np.uint32)
        self.sorted = np.empty_like(points)
        self.crowding = _fill(
            points,
            self.frame,
            self.strips,
            self.cells,
            np.empty_like(self.rows),
            self.starts,
            self.rows,
            self.sorted,
        )

    @classmethod
    def if_even(cls, points: Array, k: int) -> Self | None:
        """The grid, or None unless the points have two columns and fill their rectangle evenly."""
        if points.shape[1] != 2:
            return None
        corner = np.array([column.min() for column in points.T])
        sides = np.array([column.max() for column in points.T]) - corner
        if sides.min() < 1e-100 or sides.max() > math.sqrt(len(points)) * sides.min():
            return None
        grid = cls(points, k, corner, sides)
        return grid if grid.crowding <= _MOST_CROWDED else None

    def propose(self, queries: Array, margin: float) -> Iterator[tuple[Array, Array, Array]]:
        """For runs of queries, the bounds, rows and squared distances of their proposals."""
        done = 0
        while done < len(queries):
            bounds = np.zeros(min(len(queries) - done, _BATCH) + 1, dtype=np.uint32)
            rows = np.empty(_BATCH + len(self.rows), dtype=np.uint32)
            squares = np.empty(len(rows))
            count = _scan(
                queries[done:],
                (self.sorted, self.rows, self.starts),
                self.frame,
                (self.strips, self.cells, self.k),
                self.radius,
                margin,
                (bounds, rows, squares),
            )
            yield bounds[: count + 1], rows, squares
            done += count


@njit(cache=True, nogil=True, inline="always")
def _cell(offset: float, cells_per_unit: float, cells: int) -> int:
    return int(min(max(offset * cells_per_unit, 0.0), cells - 1.0))


@njit(cache=True, nogil=True, error_model="numpy")
def _fill(
    points: Array,
    frame: tuple[float, ...],
    strips: int,
    cells: int,
    homes: Array,
    starts: Array,
    rows: Array,
    placed: Array,
) -> float:
    """Sort the points by cell, and return how many share the average point's cell."""
    left, bottom, width, height = frame
    for row in range(len(points)):
        strip = _cell(points[row, 1] - bottom, strips / height, strips)
        homes[row] = strip * cells + _cell(points[row, 0] - left, cells / width, cells)
        starts[homes[row] + 2] += 1
    pairs = 0.0
    for cell in range(2, len(starts)):
        pairs += float(starts[cell]) ** 2
        starts[cell] += starts[cell - 1]
    for row in range(len(points)):
        place = starts[homes[row] + 1]
        starts[homes[row] + 1] += 1
        rows[place], placed[place, 0], placed[place, 1] = row, points[row, 0], points[row, 1]
    return pairs / len(points)


@njit(cache=True, nogil=True, error_model="numpy")
def _scan(
    queries: Array,
    grid: tuple[Array, Array, Array],
    frame: tuple[float, ...],
    sizes: tuple[int, int, int],
    radius: float,
    margin: float,
    found: tuple[Array, Array, Array],
) -> int:
    """Fill `found` for as many queries as it has room for, and return their number."""
    points, point_rows, starts = grid
    left, bottom, width, height = frame
    strips, cells, k = sizes
    bounds, rows, squares = found
    across, up = cells / width, strips / height
    for query in range(len(bounds) - 1):
        if bounds[query] + len(points) > len(rows):
            return query
        x, y = queries[query, 0], queries[query, 1]
        # Start beyond the gap to the rectangle, and further where an edge cuts the disc off.
        inset_x, inset_y = min(x - left, left + width - x), min(y - bottom, bottom + height - y)
        gap = math.sqrt(min(inset_x, 0.0) ** 2 + min(inset_y, 0.0) ** 2)
        kept = (radius + min(max(inset_x, 0.0), radius)) * (radius + min(max(inset_y, 0.0), radius))
        step = max(2 * radius * radius / math.sqrt(kept), margin * gap)
        while True:
            sure, reach = (gap + step) ** 2, (gap + step) * (1 + margin)
            first = _cell(x - reach - left, across, cells)
            last = _cell(x + reach - left, across, cells)
            lowest = _cell(y - reach - bottom, up, strips)
            highest = _cell(y + reach - bottom, up, strips)
            end, within = np.uint64(bounds[query]), 0
            for strip in range(lowest, highest + 1):
                start = starts[np.uint64(strip * cells + first)]
                for point in range(start, starts[np.uint64(strip * cells + last + 1)]):
                    at = np.uint64(point)
                    square = (points[at, 0] - x) ** 2 + (points[at, 1] - y) ** 2
                    # Writing every point and moving on past the near ones needs no branch.
                    rows[end], squares[end] = point_rows[at], square
                    end += np.uint64(square <= reach * reach)
                    within += square <= sure
            if within >= k:
                break
            step *= 1.3
        bounds[query + 1] = end
    return len(bounds) - 1
