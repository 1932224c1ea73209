"""Growing many small trees on the same rows, from histograms of their binned columns.

A node's best split is read off the sums of its rows' slopes and curvatures in each bin. Only the
smaller child is counted; the other's sums are the parent's less those. Both numbers are rounded to
30 bits of their total and share one 64-bit integer. So a cell costs one addition, the subtraction
is exact, and equal splits tie exactly: the first column wins, and then the lowest threshold.

On a small table the time goes on the bins, not the rows. So a tree may see only every k-th
threshold of a column, from a random start, with k a power of 2. Its histograms are k times shorter,
and the trees together still use every threshold.
"""

from dataclasses import dataclass

import numpy as np

from foldpath.arrays import Array
from foldpath.solvers.bins import Bins
from foldpath.solvers.compiled import entry, inner

_TOTAL = 2.0**30
_TREES_PER_DRAW = 64
_STARTS = 4096
_POSITION = 2**24 - 1
_NO_CUT = 255
_COLUMN, _BASE, _SHIFT, _FIRST = range(4)
_NODE, _START, _END = range(3)


@dataclass(frozen=True)
class Growth:
    """How each tree is grown.

    Each side of a split must hold the curvature of `min_leaf` average rows, or of an eighth of all
    the rows if that is less. A tree sees a random `row_share` of the rows, `column_share` of the
    columns, and at most `max_thresholds` in each. In a `symmetric` tree a level has one split.
    The logarithm of each gain gets `noise` of this deviation.
    """

    depth: int
    min_leaf: int
    penalty: float
    row_share: float = 1.0
    column_share: float = 1.0
    max_thresholds: int = 255
    symmetric: bool = False
    noise: float = 0.0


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
        self.sizes = np.diff(bins.starts).astype(np.int64)
        strides = np.maximum(1, (self.sizes - 1) / growth.max_thresholds)
        self.shifts = np.ceil(np.log2(strides)).astype(np.int64)
        self.n_drawn = max(1, round(growth.column_share * n_columns))
        self.packed, self.lists = np.empty(n_rows, np.int64), np.empty((3, n_rows), np.uint32)
        n_bins = np.sort(np.minimum(self.sizes, growth.max_thresholds + 1))[-self.n_drawn :].sum()
        n_nodes = min(self.n_leaves // 2, n_rows)
        self.space = (
            np.empty((n_nodes, n_bins), np.int64),
            np.zeros(n_bins),
            np.empty((n_nodes, 3), np.int64),
            np.empty(self.n_leaves, np.uint8),
        )
        # Reading these from a random start costs far less than drawing them afresh.
        self.noise = np.exp(growth.noise * random.standard_normal(n_bins + _STARTS))
        self.drawn = random.random(n_rows + _STARTS) < growth.row_share
        self.draws: list[tuple[int, Array]] = []

    def grow(self, slopes: Array, curvatures: Array, feature: Array, threshold: Array) -> Array:
        """Write the splits, by node, and return each row's leaf, which the next call overwrites.

        A node that is not split keeps its column and threshold, which should be 0 and infinite.
        """
        growth, packed, lists = self.growth, self.packed, self.lists
        self.draws = self.draws or self._draw()
        seed, view = self.draws.pop()
        drawn = self.drawn[seed % _STARTS :]
        count, unit, weight = _pack(
            slopes, curvatures, self.weights, self.grain, drawn, packed, lists[0]
        )
        rules = max(1, int(weight * self.leaf_share)), growth.penalty * unit, growth.symmetric
        chance = view, self.noise, seed
        _grow(*self.bins, packed, lists, count, *rules, *chance, *self.space, feature, threshold)
        return lists[2]

    def _draw(self) -> list[tuple[int, Array]]:
        """A seed for each of the next few trees, and its view, which has a row for each column.

        A cell's place in a histogram is (bin + base) >> shift, and is no less than `first`.
        """
        keys = self.random.random((2, _TREES_PER_DRAW, len(self.sizes)))
        columns = np.sort(keys[0].argsort()[:, : self.n_drawn])
        shifts = self.shifts[columns]
        offsets = (keys[1, :, : self.n_drawn] * (1 << shifts)).astype(np.int64)
        lengths = ((self.sizes[columns] - 1 + offsets) >> shifts) + 1
        firsts = lengths.cumsum(axis=1) - lengths
        views = np.zeros((_TREES_PER_DRAW, self.n_drawn + 1, 4), np.uint32)
        views[:, :-1] = np.stack([columns, offsets + (firsts << shifts), shifts, firsts], axis=-1)
        views[:, -1, _FIRST] = lengths.sum(axis=1)
        seeds = self.random.integers(2**62, size=_TREES_PER_DRAW).tolist()
        return list(zip(seeds, views, strict=True))


@entry
def _pack(
    slopes: Array,
    curvatures: Array,
    weights: Array,
    grain: float,
    drawn: Array,
    packed: Array,
    rows: Array,
) -> tuple[int, float, int]:
    """Quantise each row's slope and curvature into one integer, and list the drawn rows first.

    Return their number, the curvatures' scale, and the drawn rows' curvature. Rounding comes
    before weighting, so that a whole weight is exactly a repeated row. `grain` keeps large weights
    from making the rounding coarse.
    """
    steep = bent = 1e-290
    for row in range(len(rows)):
        steep += abs(slopes[row]) * weights[row]
        bent += curvatures[row] * weights[row]
    slope_unit, unit, total = _TOTAL / steep * grain, _TOTAL / bent * grain, 0
    for row in range(len(rows)):
        times = weights[row] * (1 / grain)
        low = np.int32(np.trunc(curvatures[row] * unit) * times)
        packed[row] = (np.int64(np.int32(np.trunc(slopes[row] * slope_unit) * times)) << 32) + low
        total += low * drawn[row]
    count, last = np.uint64(0), np.uint64(len(rows) - 1)
    for index in range(np.uint64(len(rows))):
        rows[count] = rows[last + count - index] = index
        count += np.uint64(drawn[index] & (weights[index] > 0))
    return int(np.int64(count)), unit / grain, total


@entry
def _grow(
    codes: Array,
    starts: Array,
    edges: Array,
    packed: Array,
    lists: Array,
    count: int,
    least: int,
    penalty: float,
    symmetric: bool,
    view: Array,
    noise: Array,
    seed: int,
    sums: Array,
    gains: Array,
    nodes: Array,
    cuts: Array,
    feature: Array,
    threshold: Array,
) -> None:
    """Grow the tree level by level. Row i of `sums` is the histogram of row i of `nodes`."""
    rows, spare, leaves, n_leaves = lists[0], lists[1], lists[2], len(feature)
    n_bins, n_nodes, width, found, at = np.int64(view[-1, _FIRST]), np.int64(1), 1, -1, 0
    _count(codes, view, packed, rows[:count], sums[0])
    nodes[0, _NODE], nodes[0, _START], nodes[0, _END] = 1, 0, count
    while width < n_leaves:
        width, n_parents = 2 * width, n_nodes
        for slot in range(n_parents):
            if slot == 0 or not symmetric:
                seed = seed * 6364136223846793005 + 1442695040888963407
                sharing = sums[slot : n_parents if symmetric else slot + 1]
                factors = noise[(seed >> 40) % _STARTS :]
                found, at = _best_split(sharing, view, least, penalty, factors, gains)
            node, start, end = nodes[slot, _NODE], nodes[slot, _START], nodes[slot, _END]
            own, weight = rows[start:end], np.int32(sums[slot, n_bins - 1])
            column, cut = view[at, _COLUMN], _NO_CUT
            if found >= 0 and least <= np.int32(sums[slot, found]) <= weight - least:
                cut = ((found + 1) << view[at, _SHIFT]) - view[at, _BASE] - 1
                feature[node], threshold[node] = column, edges[starts[column] + cut]
            cuts[node], nodes[slot, _NODE] = cut, 2 * node
            if width == n_leaves:
                for row in own:
                    leaves[row] = 2 * node - n_leaves + (codes[row, column] > cut)
            elif cut != _NO_CUT:
                kept = _partition(codes, column, cut, own, spare)
                # The larger child keeps its parent's slot.
                left, right = (slot, n_nodes) if 2 * kept >= len(own) else (n_nodes, slot)
                nodes[left, _NODE], nodes[right, _NODE] = 2 * node, 2 * node + 1
                nodes[left, _START], nodes[right, _END] = start, end
                nodes[left, _END] = nodes[right, _START] = start + kept
                larger, smaller = sums[slot], sums[n_nodes]
                _count(codes, view, packed, own[kept:] if left == slot else own[:kept], smaller)
                for each in range(n_bins):
                    larger[each] -= smaller[each]
                n_nodes += 1
    _descend(codes, feature, cuts, rows[count:], spare, leaves)


@inner
def _partition(codes: Array, column: int, cut: int, rows: Array, spare: Array) -> int:
    """Put first the rows in bins up to `cut`, and return their number."""
    kept = np.uint64(0)
    for index in range(np.uint64(len(rows))):
        # Writing to both sides avoids a branch that the processor could not predict.
        rows[kept] = spare[index - kept] = row = rows[index]
        kept += np.uint64(codes[row, column] <= cut)
    for index in range(np.uint64(len(rows)) - kept):
        rows[kept + index] = spare[index]
    return int(np.int64(kept))


@inner
def _descend(
    codes: Array, feature: Array, cuts: Array, rows: Array, nodes: Array, leaves: Array
) -> None:
    """Find some rows' leaves, a level at a time so that no row waits for another."""
    for index in range(len(rows)):
        nodes[index] = 1
    width = 1
    while width < len(feature):
        width *= 2
        for index in range(len(rows)):
            node = nodes[index]
            nodes[index] = node + node + np.uint32(codes[rows[index], feature[node]] > cuts[node])
    for index in range(len(rows)):
        leaves[rows[index]] = nodes[index] - width


@inner
def _count(codes: Array, view: Array, packed: Array, rows: Array, sums: Array) -> None:
    """Build cumulative histograms: the sums over the rows in each bin or a lower one."""
    for at in range(view[-1, _FIRST]):
        sums[at] = 0
    last, total = np.uint64(len(rows) - 1), 0
    # Four rows share the loop over the columns, which is short. Those past the end add 0.
    for index in range(0, len(rows), 4):
        a, b = rows[index], rows[min(np.uint64(index + 1), last)]
        c, d = rows[min(np.uint64(index + 2), last)], rows[min(np.uint64(index + 3), last)]
        of_a, of_b = packed[a], packed[b] * (b != a)
        of_c, of_d = packed[c] * (c != b), packed[d] * (d != c)
        total += of_a + of_b + of_c + of_d
        for at in range(len(view) - 1):
            column, base, shift = view[at, _COLUMN], view[at, _BASE], view[at, _SHIFT]
            sums[(codes[a, column] + base) >> shift] += of_a
            sums[(codes[b, column] + base) >> shift] += of_b
            sums[(codes[c, column] + base) >> shift] += of_c
            sums[(codes[d, column] + base) >> shift] += of_d
    # Every column has the same total, so taking that from its first bin restarts one running sum.
    for at in range(1, len(view) - 1):
        sums[view[at, _FIRST]] -= total
    total = 0
    for at in range(view[-1, _FIRST]):
        sums[at] = total = total + sums[at]


@inner
def _best_split(
    sums: Array, view: Array, least: int, penalty: float, noise: Array, gains: Array
) -> tuple[int, int]:
    """The last bin left of the best split for some nodes together, or -1, and its view's row.

    A node gains nothing from a split that leaves a side with less than `least`. A gain's last bits
    are replaced by its position, so that one vectorised maximum finds both.
    """
    n_bins, best = np.int64(view[-1, _FIRST]), _POSITION
    for node in range(len(sums)):
        own = sums[node]  # iterating would lose the layout, and with it the vector instructions
        slope, weight = np.float64(np.int32(own[n_bins - 1] >> 32)), np.int32(own[n_bins - 1])
        unsplit = slope * slope / (weight + penalty)
        for at in range(n_bins if weight >= 2 * least else 0):
            g, h = np.float64(np.int32(own[at] >> 32)), np.float64(np.int32(own[at]))
            left, right = h + penalty, weight - h + penalty
            gain = (g * g * right + (slope - g) * (slope - g) * left) / (left * right) - unsplit
            gains[at] += gain if (h >= least) & (weight - h >= least) else 0.0
    for at in range(n_bins):
        best = max(best, (int(np.float64(gains[at] * noise[at]).view(np.int64)) | _POSITION) - at)
        gains[at] = 0
    found, column = _POSITION - (best & _POSITION) if best > _POSITION else -1, 0
    for at in range(1, len(view)):
        column += view[at, _FIRST] <= found
    return found, column
