"""Growing many small trees on the same rows, from histograms of their binned columns.

A node's best split is read off the sums of its rows' slopes and curvatures in each bin. Only the
smaller child is counted; the other's sums are the parent's less those. Both numbers are rounded to
30 bits of their total and share one 64-bit integer. So a cell costs one addition, the subtraction
is exact, and equal splits tie exactly: the first column wins, and then the lowest threshold.
"""

import numpy as np
from numba import njit

from foldpath.arrays import Array, at_most

_TOTAL = 2.0**30
_MOST_SORTED_ROWS = 20_000
_ROWS_PER_BIN = 3
_BLOCK = 128


class HistogramTree:
    """The rows of a finite matrix, binned at quantiles, for trees of at most `depth` levels.

    A column has at most `max_bins` bins, up to 256. Each side of a split must hold the curvature
    of `min_leaf` average rows, or of an eighth of all the rows if that is less.
    """

    def __init__(self, X: Array, depth: int, min_leaf: int, max_bins: int) -> None:
        n_rows, n_columns = X.shape
        self.n_leaves, self.min_leaf = 2**depth, max(1, min(min_leaf, n_rows // 8))
        columns = X[at_most(np.arange(n_rows), _MOST_SORTED_ROWS, 0)].T.copy()
        columns.sort()
        most = min(max_bins, max(n_rows // _ROWS_PER_BIN, 8))
        # The bins of column j are those from starts[j] up to starts[j + 1].
        starts, edges = np.zeros(n_columns + 1, dtype=np.uint32), np.empty(n_columns * most)
        _place_edges(columns, most, starts, edges)
        codes = np.empty(X.shape, dtype=np.uint8)
        _encode(np.require(X, requirements=["C", "W"]), starts, edges, codes)
        self.bins = codes, starts, edges
        self.packed, self.rows = np.empty(n_rows, np.int64), np.empty((3, n_rows), np.uint32)
        self.sums = np.empty((depth + 1, starts[-1]), dtype=np.int64)

    def grow(
        self, slopes: Array, curvatures: Array, penalty: float, feature: Array, threshold: Array
    ) -> Array:
        """Write the splits, by node, and return each row's leaf, which the next call overwrites.

        A node that is not split keeps its threshold, which should be infinite.
        """
        unit, weight = _pack(slopes, curvatures, self.packed)
        least = max(1, weight * self.min_leaf // len(slopes))
        space = self.packed, self.rows, self.sums
        _grow(*self.bins, *space, least, penalty * unit, feature, threshold)
        return self.rows[2]


@njit(cache=True, nogil=True, error_model="numpy")
def _place_edges(columns: Array, most: int, starts: Array, edges: Array) -> None:
    """Bin each value by the mean of its rank among the rows and its rank among the values.

    So a very common value gets a bin to itself, and leaves at least half the bins to the others.
    """
    at, n_rows = 0, columns.shape[1]
    for column in range(len(columns)):
        x, n_values, rank, first, last = columns[column], 1, 0, 0, 0
        for row in range(1, n_rows):
            n_values += x[row] > x[row - 1]
        for end in range(1, n_rows + 1):
            if end < n_rows and x[end] == x[first]:
                continue
            place = (first + end) / (4 * n_rows) + (rank + 0.5) / (2 * n_values)
            code = rank if n_values <= most else int(most * place)
            if first and code > last:
                middle = x[first - 1] / 2 + x[first] / 2
                edges[at] = middle if middle < x[first] else x[first - 1]
                at += 1
            rank, first, last = rank + 1, end, code
        edges[at] = np.inf
        starts[column + 1] = at = at + 1


@njit(cache=True, nogil=True)
def _encode(X: Array, starts: Array, edges: Array, codes: Array) -> None:
    """Count the edges below each value, by binary searches that run side by side in a block."""
    x, below = np.empty(_BLOCK), np.empty(_BLOCK, np.int64)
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


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})
def _pack(slopes: Array, curvatures: Array, packed: Array) -> tuple[float, int]:
    """Quantise gradients and Hessians into one integer. Return the Hessians' scale and sum."""
    steep = bent = 1e-290
    for row in range(len(packed)):
        steep += abs(slopes[row])
        bent += curvatures[row]
    slope_unit, unit, weight = _TOTAL / steep, _TOTAL / bent, np.int64(0)
    for row in range(len(packed)):
        low = np.int64(curvatures[row] * unit)
        packed[row] = (np.int64(slopes[row] * slope_unit) << 32) + low
        weight += low
    return unit, int(weight)


@njit(cache=True, nogil=True)
def _grow(
    codes: Array,
    starts: Array,
    edges: Array,
    packed: Array,
    lists: Array,
    sums: Array,
    least: int,
    penalty: float,
    feature: Array,
    threshold: Array,
) -> None:
    """Grow the tree depth first. Row i of `sums` is the histogram of entry i of the stack."""
    rows, spare, leaves, n_leaves = lists[0], lists[1], lists[2], len(feature)
    for row in range(len(rows)):
        rows[row] = row
    _count(codes, starts, packed, rows, sums[0])
    stack, top = np.empty((len(sums), 3), np.int64), 0
    stack[0, 0], stack[0, 1], stack[0, 2] = 1, 0, len(rows)
    while top >= 0:
        node, start, end = stack[top, 0], stack[top, 1], stack[top, 2]
        column, cut = _best_split(sums[top], starts, least, penalty)
        own, first = rows[start:end], node
        if cut >= 0:
            feature[node], threshold[node] = column, edges[starts[column] + cut]
        if cut < 0 or 2 * node >= n_leaves:
            while first < n_leaves:
                first *= 2
            for row in own:
                leaves[row] = first - n_leaves + ((cut >= 0) & (codes[row, column] > cut))
            top -= 1
            continue
        kept = np.uint64(0)
        for index in range(np.uint64(len(own))):
            # Writing to both sides avoids a branch that the processor could not predict.
            own[kept] = spare[index - kept] = row = own[index]
            kept += np.uint64(codes[row, column] <= cut)
        for index in range(np.uint64(len(own)) - kept):
            own[kept + index] = spare[index]
        middle, left = start + np.int64(kept), top + (2 * np.int64(kept) < len(own))
        right = 2 * top + 1 - left
        stack[left, 0], stack[left, 1], stack[left, 2] = 2 * node, start, middle
        stack[right, 0], stack[right, 1], stack[right, 2] = 2 * node + 1, middle, end
        top += 1
        larger, smaller = sums[top - 1], sums[top]
        _count(codes, starts, packed, rows[stack[top, 1] : stack[top, 2]], smaller)
        for at in range(len(larger)):
            larger[at] -= smaller[at]


@njit(cache=True, nogil=True)
def _count(codes: Array, starts: Array, packed: Array, rows: Array, sums: Array) -> None:
    """Build cumulative histograms: the sums over the rows in each bin or a lower one."""
    for at in range(len(sums)):
        sums[at] = 0
    for row in rows:
        amount = packed[row]
        for column in range(codes.shape[1]):
            sums[np.uint64(starts[column]) + np.uint64(codes[row, column])] += amount
    for column in range(codes.shape[1]):
        total = 0
        for at in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
            sums[at] = total = total + sums[at]


@njit(cache=True, nogil=True, error_model="numpy")
def _best_split(sums: Array, starts: Array, least: int, penalty: float) -> tuple[int, int]:
    """The column and the last bin on its left, or a bin of -1 if no split gains anything.

    A gain's last bits are replaced by its position, so that one vectorised maximum finds both.
    """
    slope, weight, mask = np.int32(sums[-1] >> 32), np.int32(sums[-1]), 1
    while mask < len(sums):
        mask = 2 * mask + 1
    best = unsplit = np.float64(slope * (slope / (weight + penalty))).view(np.int64) | mask
    for at in range(len(sums) if weight >= 2 * least else 0):
        g, h = np.float64(np.int32(sums[at] >> 32)), np.float64(np.int32(sums[at]))
        left, right = h + penalty, weight - h + penalty
        gain = (g * g * right + (slope - g) * (slope - g) * left) / (left * right)
        gain = gain if (h >= least) & (weight - h >= least) else np.float64(0)
        best = max(best, (np.float64(gain).view(np.int64) | mask) - at)
    found, column = mask - (best & mask), 0
    while starts[column + 1] <= found:
        column += 1
    return column, found - starts[column] if best > unsplit else -1
