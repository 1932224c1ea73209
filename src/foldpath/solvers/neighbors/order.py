"""Sort each query's candidate neighbours by distance, with a vectorised sorting network.

Sorting a short list spends its time on branches that the processor cannot predict. A sorting
network has none, and makes the same comparisons in every list, so one vector instruction serves
several queries. It sorts 32-bit keys, each the leading bits of a distance followed by the
proposal's position, and insertion then settles what those bits left open. For c proposals that
costs O(c log² c).
"""

import numpy as np
from numba import njit

from foldpath.arrays import Array

MARGIN = 1e-6
"""Points within this share of the k-th squared distance beyond it are kept, since they may tie."""

_MARGIN_STEPS = 2 + int(MARGIN * 2**24)
"""The margin, counted in steps from one float32 to the next."""
_LANES = 64
_LAST_KEY = 2**31 - 1
_CACHE_LINE = 64


def put_in_order(bounds: Array, rows: Array, squares: Array, k: int) -> tuple[Array, Array, Array]:
    """Each query's nearest `k` proposals and all within the margin of them, the nearest first.

    Query i has at least `k` proposals, `rows[bounds[i]:bounds[i + 1]]`, at the squared distances in
    that slice of `squares`. They lie in the first half of both arrays. The answer has the same
    form, and is written to their second half.
    """
    longest = int((bounds[1:] - bounds[:-1]).max())
    keys = np.empty(longest * _LANES + _CACHE_LINE, dtype=np.int32)
    ordered = bounds.copy(), rows[len(rows) // 2 :], squares[len(rows) // 2 :]
    _order(bounds, rows, squares, k, keys, (1 << longest.bit_length()) - 1, *ordered)
    return ordered


@njit(cache=True, nogil=True)
def _order(
    bounds: Array,
    rows: Array,
    squares: Array,
    k: int,
    space: Array,
    mask: int,
    new_bounds: Array,
    new_rows: Array,
    new_squares: Array,
) -> None:
    """The key of proposal j in lane i is `keys[j * _LANES + i]`, and its bits in `mask` hold j."""
    keys = space[-np.int64(space.ctypes.data) % _CACHE_LINE // 4 :]
    end = np.uint64(0)
    for first in range(0, len(bounds) - 1, _LANES):
        lanes, length = min(_LANES, len(bounds) - 1 - first), np.int64(0)
        for query in range(first, first + lanes):
            length = max(length, np.int64(bounds[query + 1] - bounds[query]))
        for lane in range(lanes):
            start, stop = np.int64(bounds[first + lane]), np.int64(bounds[first + lane + 1])
            for at in range(length):
                key = np.float32(squares[np.uint64(start + at)]).view(np.int32) & ~mask | at
                keys[np.uint64(at * _LANES + lane)] = key if start + at < stop else _LAST_KEY
        _sort_lanes(keys, length)
        for lane in range(lanes):
            start, stop = np.int64(bounds[first + lane]), np.int64(bounds[first + lane + 1])
            limit = (keys[(k - 1) * _LANES + lane] | mask) + _MARGIN_STEPS | mask
            at, last, unsettled = 0, 0.0, False
            while at < stop - start and keys[np.uint64(at * _LANES + lane)] <= limit:
                source = np.uint64(start + (keys[np.uint64(at * _LANES + lane)] & mask))
                square = squares[source]
                new_rows[end], new_squares[end] = rows[source], square
                last, unsettled = square, unsettled | (square < last)
                end += np.uint64(1)
                at += 1
            new_bounds[first + lane + 1] = end
            if unsettled:
                _settle(np.uint64(new_bounds[first + lane]), end, new_rows, new_squares)


@njit(cache=True, nogil=True)
def _sort_lanes(keys: Array, length: int) -> None:
    """Batcher's merge exchange, on the first `length` keys of every lane."""
    top = 1
    while 2 * top < length:
        top *= 2
    bit = top
    while bit:
        span, side, gap = top, 0, bit
        while gap:
            at = side
            while at < length - gap:
                low, high = np.uint64(at * _LANES), np.uint64((at + gap) * _LANES)
                for lane in range(np.uint64(_LANES)):
                    one, other = keys[low + lane], keys[high + lane]
                    keys[low + lane], keys[high + lane] = min(one, other), max(one, other)
                at += 1
                at += (at & bit) ^ side  # on to the next position whose `bit` equals `side`
            span, side, gap = span // 2, bit, span - bit
        bit //= 2


@njit(cache=True, nogil=True)
def _settle(start: np.uint64, stop: np.uint64, rows: Array, squares: Array) -> None:
    """A Shell sort, whose wide gaps come in only where a list is long enough to need them."""
    gap = (stop - start) // np.uint64(64) | np.uint64(1)
    while gap:
        for at in range(start + gap, stop):
            place = np.uint64(at)
            while place >= start + gap and squares[place - gap] > squares[place]:
                before = place - gap
                rows[before], rows[place] = rows[place], rows[before]
                squares[before], squares[place] = squares[place], squares[before]
                place = before
        gap = (gap + np.uint64(1)) // np.uint64(3)
