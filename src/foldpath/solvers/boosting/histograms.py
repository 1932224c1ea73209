"""The compiled loops that grow one tree from histograms.

A node's best split is read off the sums of its rows' slopes and curvatures in each bin. Only the
smaller child is counted; the other's sums are the parent's less those. Both numbers are rounded to
30 bits of their total and share one 64-bit integer. So a cell costs one addition, the subtraction
is exact, and equal splits tie exactly: the first column wins, and then the lowest threshold.
"""

import numpy as np

from foldpath.arrays import Array
from foldpath.solvers.compiled import entry, inner

_TOTAL = 2.0**30
N_STARTS = 4096
_POSITION = 2**24 - 1
_NO_CUT = 255
_FETCHED = 128
_COLUMN, _BASE, _SHIFT, FIRST = range(4)
_NODE, _START, _END = range(3)


@entry
def pack(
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
def grow_levels(
    codes: Array,
    starts: Array,
    edges: Array,
    by_column: Array,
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
    n_bins, n_nodes, width, found, at = np.int64(view[-1, FIRST]), np.int64(1), 1, -1, 0
    _count(codes, view, packed, rows[:count], sums[0], spare)
    nodes[0, _NODE], nodes[0, _START], nodes[0, _END] = 1, 0, count
    while width < n_leaves:
        width, n_parents = 2 * width, n_nodes
        for slot in range(n_parents):
            if slot == 0 or not symmetric:
                seed = seed * 6364136223846793005 + 1442695040888963407
                sharing = sums[slot : n_parents if symmetric else slot + 1]
                factors = noise[(seed >> 40) % N_STARTS :]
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
                    leaves[row] = 2 * node - n_leaves + (by_column[column, row] > cut)
            elif cut != _NO_CUT:
                kept = _partition(by_column[column], cut, own, spare)
                # The larger child keeps its parent's slot.
                left, right = (slot, n_nodes) if 2 * kept >= len(own) else (n_nodes, slot)
                nodes[left, _NODE], nodes[right, _NODE] = 2 * node, 2 * node + 1
                nodes[left, _START], nodes[right, _END] = start, end
                nodes[left, _END] = nodes[right, _START] = start + kept
                larger, smaller = sums[slot], sums[n_nodes]
                fewer = own[kept:] if left == slot else own[:kept]
                _count(codes, view, packed, fewer, smaller, spare)
                for each in range(n_bins):
                    larger[each] -= smaller[each]
                n_nodes += 1
    _descend(codes, feature, cuts, rows[count:], spare, leaves)


@entry
def find_leaves(codes: Array, feature: Array, cuts: Array, rows: Array, leaves: Array) -> None:
    """Find the leaves of all the `rows`, which count from 0, a block at a time."""
    for first in range(0, len(rows), _FETCHED):
        _descend(codes, feature, cuts, rows[first : first + _FETCHED], leaves[first:], leaves)


@inner
def _partition(codes: Array, cut: int, rows: Array, spare: Array) -> int:
    """Put first the rows in bins up to `cut`, and return their number."""
    kept = np.uint64(0)
    for index in range(np.uint64(len(rows))):
        # Writing to both sides avoids a branch that the processor could not predict.
        rows[kept] = spare[index - kept] = row = rows[index]
        kept += np.uint64(codes[row] <= cut)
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
def _count(
    codes: Array, view: Array, packed: Array, rows: Array, sums: Array, spare: Array
) -> None:
    """Build cumulative histograms: the sums over the rows in each bin or a lower one."""
    for at in range(view[-1, FIRST]):
        sums[at] = 0
    last, total = np.uint64(len(rows) - 1), 0
    # Four rows share the loop over the columns, which is short. Those past the end add 0.
    for index in range(0, len(rows), 4):
        if index % _FETCHED == 0:
            # Read ahead, only so that scattered rows miss the cache together and not in turn.
            for row in rows[index : index + _FETCHED]:
                spare[0] ^= codes[row, 0] ^ codes[row, -1] ^ packed[row]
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
        sums[view[at, FIRST]] -= total
    total = 0
    for at in range(view[-1, FIRST]):
        sums[at] = total = total + sums[at]


@inner
def _best_split(
    sums: Array, view: Array, least: int, penalty: float, noise: Array, gains: Array
) -> tuple[int, int]:
    """The last bin left of the best split for some nodes together, or -1, and its view's row.

    A node gains nothing from a split that leaves a side with less than `least`. A gain's last bits
    are replaced by its position, so that one vectorised maximum finds both.
    """
    n_bins, best = np.int64(view[-1, FIRST]), _POSITION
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
        column += view[at, FIRST] <= found
    return found, column
