"""A uniform grid that finds candidate neighbours among evenly spread points in the plane.

The density tells which radius holds a few more than k points. The rectangle is cut into strips of
that height, and each band of three strips lists its points from left to right, so the points near
a query are one run of memory. A query scans that run once, with no heap, and widens its disc if it
held too few. That costs O(n) to build and O(k) a query. Uneven points would cost more time, never
a wrong answer.
"""

import math
from typing import Self

import numpy as np
from numba import njit

from foldpath.arrays import Array
from foldpath.solvers.neighbors.order import MARGIN

_BAND = 3
"""Strips in a band. A band starts at every strip, so each point is listed this many times."""
_MOST_CROWDED = 10
"""The most points that the average point may share a band's cell with. Even points give 2.5."""


class Grid:
    """Points of shape (n_points, 2) in bands of cells, for queries that want `k` neighbours."""

    def __init__(self, points: Array, k: int, frame: tuple[float, float, float, float]) -> None:
        count, (_, _, width, height) = len(points), frame
        self.points, self.k, self.frame = points, k, frame
        self.radius = math.sqrt((k + 1.5 * math.sqrt(k) + 1) * width * height / (math.pi * count))
        strips = max(1, int(height / self.radius))
        self.shape = strips, 1 + 2 * count // strips
        self.starts = np.zeros((strips + _BAND - 1) * self.shape[1] + 2, dtype=np.uint32)
        self.rows = np.empty(_BAND * count, dtype=np.uint32)
        homes = np.empty(count, dtype=np.uint32)
        self.crowding = _fill(points, frame, self.shape, homes, self.starts, self.rows)

    @classmethod
    def if_even(cls, points: Array, k: int) -> Self | None:
        """The grid, or None unless the points have two columns and fill their rectangle evenly."""
        if points.shape[1] != 2:
            return None
        columns = points.T.copy()
        (left, bottom), (right, top) = columns.min(axis=1).tolist(), columns.max(axis=1).tolist()
        short, long = sorted([right - left, top - bottom])
        if short < 1e-100 or long > math.sqrt(len(points)) * short:
            return None
        grid = cls(points, k, (left, bottom, right - left, top - bottom))
        return grid if grid.crowding <= _MOST_CROWDED else None

    def scan(self, queries: Array, bounds: Array, rows: Array, squares: Array) -> int:
        """Fill the last three arrays for as many queries as they have room for. Return how many."""
        grid = self.points.view(complex).ravel(), self.rows, self.starts, self.frame, self.shape
        return _scan(*grid, queries, self.k, self.radius, bounds, rows, squares)


@njit(cache=True, nogil=True)
def _cell(offset: float, cells_per_unit: float, cells: int) -> int:
    position = offset * cells_per_unit
    position = position if position > 0 else 0.0
    return int(position if position < cells - 1.0 else cells - 1.0)


@njit(cache=True, nogil=True, error_model="numpy")
def _fill(
    points: Array,
    frame: tuple[float, ...],
    shape: tuple[int, int],
    homes: Array,
    starts: Array,
    rows: Array,
) -> float:
    """List the points by band and cell, and return how many share the average point's cell.

    Band b ends with strip b.
    """
    left, bottom, width, height = frame
    strips, cells = shape
    for row in range(len(points)):
        strip = _cell(points[row, 1] - bottom, strips / height, strips)
        homes[row] = strip * cells + _cell(points[row, 0] - left, cells / width, cells)
    for home in homes:
        for band in range(_BAND):
            starts[np.uint64(home + band * cells + 2)] += 1
    pairs = total = np.int64(0)
    for cell in range(len(starts)):
        pairs += np.int64(starts[cell]) ** 2
        total += starts[cell]
        starts[cell] = total
    for row in range(len(points)):
        for band in range(_BAND):
            at = np.uint64(homes[row] + band * cells + 1)
            rows[starts[at]] = row
            starts[at] += 1
    return pairs / total


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"nnan", "nsz", "contract"})
def _scan(
    points: Array,
    listed: Array,
    starts: Array,
    frame: tuple[float, ...],
    shape: tuple[int, int],
    queries: Array,
    k: int,
    radius: float,
    bounds: Array,
    rows: Array,
    squares: Array,
) -> int:
    """`points` are complex numbers, which are quicker to index than rows of two.

    The first windows are found in a pass of their own, so that no scan waits for that arithmetic.
    """
    left, bottom, width, height = frame
    count, cells = len(bounds) - 1, shape[1]
    discs, windows = np.empty((count, 2)), np.empty((count, 4), np.uint32)
    for query in range(count):
        x, y = queries[query, 0], queries[query, 1]
        inset_x, inset_y = min(x - left, left + width - x), min(y - bottom, bottom + height - y)
        # Start further out where an edge cuts the disc off, and beyond any gap to the rectangle.
        cut = max(radius - max(inset_x, 0.0), 0.0) + max(radius - max(inset_y, 0.0), 0.0)
        gap, step = 0.0, radius + 0.4 * cut
        if min(inset_x, inset_y) < -radius:
            gap = math.sqrt(min(inset_x, 0.0) ** 2 + min(inset_y, 0.0) ** 2)
            step = max(step, MARGIN * gap)
        discs[query, 0], discs[query, 1] = gap, step
        _frame_disc(x, y, gap + step, frame, shape, windows, query)
    for query in range(count):
        if bounds[query] + len(points) > len(rows) // 2:
            return query
        x, y, gap, step = queries[query, 0], queries[query, 1], discs[query, 0], discs[query, 1]
        while True:
            sure, reach = (gap + step) ** 2, ((gap + step) * (1 + MARGIN)) ** 2
            end, within, band = np.uint64(bounds[query]), 0, np.int64(windows[query, 2])
            while band <= windows[query, 3]:
                at = np.uint64(starts[np.uint64(band + windows[query, 0])])
                stop = np.uint64(starts[np.uint64(band + windows[query, 1])])
                while at < stop:
                    row = listed[at]
                    square = (points[row].real - x) ** 2 + (points[row].imag - y) ** 2
                    # Writing every point and moving on past the near ones needs no branch.
                    rows[end], squares[end] = row, square
                    end += np.uint64(square <= reach)
                    within += square <= sure
                    at += np.uint64(1)
                band += _BAND * cells
            if within >= k:
                break
            step *= 1.3
            _frame_disc(x, y, gap + step, frame, shape, windows, query)
        bounds[query + 1] = end
    return count


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"nnan", "nsz", "contract"})
def _frame_disc(
    x: float,
    y: float,
    radius: float,
    frame: tuple[float, ...],
    shape: tuple[int, int],
    windows: Array,
    query: int,
) -> None:
    """Set the range of a band's cells that covers the disc, and its first and last bands."""
    (left, bottom, width, height), (strips, cells) = frame, shape
    reach, across, up = radius * (1 + MARGIN), cells / width, strips / height
    windows[query, 0] = _cell(x - reach - left, across, cells)
    windows[query, 1] = _cell(x + reach - left, across, cells) + 1
    windows[query, 2] = (_cell(y - reach - bottom, up, strips) + _BAND - 1) * cells
    windows[query, 3] = (_cell(y + reach - bottom, up, strips) + _BAND - 1) * cells
