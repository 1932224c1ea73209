"""A k-d tree that finds candidate neighbours among points of low intrinsic dimension.

Each node keeps the box around its points, and a query skips any box that lies beyond its k-th
distance so far. Unlike a search for exactly k, this one keeps every point that ties with the last.
The boxes alone make it right, so the splits need only be roughly even, and are cheap to find.
"""

import numpy as np
from numba import njit

from foldpath.arrays import Array
from foldpath.solvers.neighbors.order import MARGIN

_LEAF = 32
_SAMPLED = 16
_START, _END, _LEFT = range(3)


class Tree:
    """Points of shape (n_points, n_columns) in nested boxes, for queries that want `k` of them."""

    def __init__(self, points: Array, k: int) -> None:
        self.k, self.listed = k, np.arange(len(points), dtype=np.uint32)
        links = np.empty((2 * len(points), 3), dtype=np.int64)
        self.links = links[: _divide(points, self.listed, links)].copy()
        self.points = points.take(self.listed, axis=0)
        self.boxes = np.empty((len(self.links), 2, points.shape[1]))
        _enclose(self.points, self.links, self.boxes)

    def scan(self, queries: Array, bounds: Array, rows: Array, squares: Array) -> int:
        """Fill the last three arrays for as many queries as they have room for. Return how many."""
        tree = self.points, self.listed, self.links, self.boxes
        return _scan(*tree, queries, self.k, bounds, rows, squares)


@njit(cache=True, nogil=True, error_model="numpy")
def _divide(points: Array, listed: Array, links: Array) -> int:
    """Split at the mean of the column that varies most in a sample. Return the number of nodes."""
    links[0, _START], links[0, _END] = 0, len(points)
    node, size = 0, 1
    while node < size:
        start, end = links[node, _START], links[node, _END]
        links[node, _LEFT] = size if end - start > _LEAF else 0
        node += 1
        if end - start <= _LEAF:
            continue
        own, step = listed[start:end], (end - start) // _SAMPLED
        widest, most, cut = 0, -1.0, 0.0
        for column in range(points.shape[1]):
            origin, total, squares = points[own[0], column], 0.0, 0.0
            for index in range(_SAMPLED):
                offset = points[own[index * step], column] - origin
                total, squares = total + offset, squares + offset * offset
            if squares - total * total / _SAMPLED > most:
                widest, most = column, squares - total * total / _SAMPLED
                cut = origin + total / _SAMPLED
        kept = 0
        for index in range(len(own)):
            row = own[index]
            own[index], own[np.uint64(kept)] = own[np.uint64(kept)], row
            kept += points[row, widest] < cut
        middle = start + kept if 0 < kept < len(own) else (start + end) // 2
        links[size, _START], links[size, _END] = start, middle
        links[size + 1, _START], links[size + 1, _END] = middle, end
        size += 2
    return size


@njit(cache=True, nogil=True)
def _enclose(points: Array, links: Array, boxes: Array) -> None:
    for node in range(len(links) - 1, -1, -1):
        left = links[node, _LEFT]
        for column in range(points.shape[1]):
            low, high = np.inf, -np.inf
            for child in range(left, left + 2 if left else 0):
                low, high = min(low, boxes[child, 0, column]), max(high, boxes[child, 1, column])
            for at in range(links[node, _START], 0 if left else links[node, _END]):
                low, high = min(low, points[at, column]), max(high, points[at, column])
            boxes[node, 0, column], boxes[node, 1, column] = low, high


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})
def _scan(
    points: Array,
    listed: Array,
    links: Array,
    boxes: Array,
    queries: Array,
    k: int,
    bounds: Array,
    rows: Array,
    squares: Array,
) -> int:
    """Depth first, the nearer child first. `heap` holds the k least squares, the largest on top."""
    stack, gaps, heap = np.empty(len(links), np.int64), np.empty(len(links)), np.zeros(k + 1)
    for query in range(len(bounds) - 1):
        if bounds[query] + len(points) > len(rows) // 2:
            return query
        heap[:k] = np.inf
        end = np.uint64(bounds[query])
        stack[0], gaps[0], waiting = 0, 0.0, 1
        while waiting:
            waiting -= 1
            node, reach = stack[waiting], heap[0] * (1 + MARGIN)
            if gaps[waiting] > reach:
                continue
            left = links[node, _LEFT]
            if left:
                one, other = (
                    _gap(boxes, left, queries, query),
                    _gap(boxes, left + 1, queries, query),
                )
                stack[waiting], gaps[waiting] = left + (one <= other), max(one, other)
                stack[waiting + 1], gaps[waiting + 1] = left + (one > other), min(one, other)
                waiting += 2
                continue
            first = end
            for at in range(np.uint64(links[node, _START]), np.uint64(links[node, _END])):
                square = 0.0
                for column in range(points.shape[1]):
                    square += (points[at, column] - queries[query, column]) ** 2
                rows[end], squares[end] = listed[at], square
                end += np.uint64(square <= reach)
            for at in range(first, end):
                _sink(heap, squares[at])
        kept = np.uint64(bounds[query])
        for at in range(kept, end):
            rows[kept], squares[kept] = rows[at], squares[at]
            kept += np.uint64(squares[at] <= heap[0] * (1 + MARGIN))
        bounds[query + 1] = kept
    return len(bounds) - 1


@njit(inline="always")
def _gap(boxes: Array, node: int, queries: Array, query: int) -> float:
    square = 0.0
    for column in range(queries.shape[1]):
        x = queries[query, column]
        square += (x - min(max(x, boxes[node, 0, column]), boxes[node, 1, column])) ** 2
    return square


@njit(inline="always")
def _sink(heap: Array, square: float) -> None:
    """Replace the largest, if `square` is less. The heap's last cell is a spare that holds 0."""
    if square < heap[0]:
        at, child = 0, 1
        while child < len(heap) - 1:
            child += heap[np.uint64(child + 1)] > heap[np.uint64(child)]
            if heap[np.uint64(child)] <= square:
                break
            heap[np.uint64(at)] = heap[np.uint64(child)]
            at, child = child, 2 * child + 1
        heap[np.uint64(at)] = square
