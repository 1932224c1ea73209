"""One search among a table's rows that proposes the neighbours of every fold's held-out rows.

Rows that train in the same folds form a block. A held-out row never needs its own block, and a
distance is the same both ways, so the product of each two blocks is formed once: for k-fold
cross-validation that is half the work, and repeated splits add little to it.

A distance arrives when only one of its rows is in turn, so each row keeps a short list and a limit.
A distance within the limit joins the list, and a full list is cut to its nearer half, which lowers
the limit. That makes O(k log(n/k)) entries a row. The lists only save time: a query that they
cannot answer in full goes to the fold's own search.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from foldpath.arrays import Array
from foldpath.solvers.compiled import entry, inner
from foldpath.solvers.neighbors.order import MARGIN
from foldpath.solvers.neighbors.product import (
    Product,
    central_point,
    measure,
    past_kth,
    rounding_errors,
)

_LANES, _BITS = 16, 32
_TILE = _LANES * _BITS
"""The rows in a side of one product. A row of it is screened into `_LANES` masks of `_BITS`."""
_FAR = 1e30
_LOST = -_FAR
"""The limit of a row whose list has overflowed with ties."""
_MOST_LOST = 0.01
_LEAST_RUN = 16
"""Queries given to the fold's own search at once, since a product with one is slow."""
_LEAST_SAVED = 1e9
"""The multiplications saved below which it is not worth loading or compiling the loops."""
_COST_OF_A_NEIGHBOUR, _COST_OF_A_DISTANCE = 6000, 20
"""Of keeping one listed, and of selecting among distances, in multiplications."""
_MOST_PER_COLUMN = 3
"""With more neighbours than this, the lists would take more room than a fold's own search."""


class _Lists(NamedTuple):
    """For each row, `counts` neighbours: all whose rounded squared distance is within its limit.

    A point that may tie with one within the row's `reach`, or be nearer, is within the limit.
    """

    rows: Array
    squares: Array
    counts: Array
    reaches: Array
    limits: Array


class FoldPairs:
    """The lists of a table `X` with these training sets. The first fold to ask makes them."""

    def __init__(self, X: Any, trains: Sequence[Array]) -> None:
        self.X, self.trains = X, trains
        self.lists: _Lists | None = None
        self.k = 0

    def prepare(self, k: int) -> bool:
        """List enough for `k` neighbours in each fold, if that pays. Return whether it did."""
        if not self.k:
            self.k, self.X = k, np.ascontiguousarray(self.X, dtype=float)
            if plan := _plan(len(self.X), self.X.shape[1], self.trains, k):
                self.order, after, wanted = plan
                self.lists = _search(self.X, self.order, after, wanted)
                keys = _keys(self.X)[self.order]
                self.by_key = keys.argsort()
                self.keys = keys[self.by_key]
        return self.lists is not None and k <= self.k

    def find(self, queries: Array) -> Array:
        """The list of a row that equals each query, or -1."""
        found = self.by_key[np.searchsorted(self.keys[:-1], _keys(queries))]
        return np.where((self.X[self.order[found]] == queries).all(axis=1), found, -1)


@dataclass(frozen=True)
class Fold:
    """One of the training sets of some `pairs`."""

    pairs: FoldPairs
    rows: Array


class Listed:
    """A fold's index. `product` holds its rows, times `scale`, and takes the unlisted queries."""

    def __init__(self, fold: Fold, scale: float, product: Product) -> None:
        self.pairs, self.scale, self.product = fold.pairs, scale, product
        places = np.full(len(fold.pairs.X), -1)
        places[fold.rows] = np.arange(len(fold.rows))
        self.places = places[fold.pairs.order]

    def scan(self, queries: Array, bounds: Array, rows: Array, squares: Array) -> int:
        """Fill the last three arrays for as many queries as they have room for. Return how many."""
        assert self.pairs.lists is not None
        queries, product = queries[: len(bounds) - 1], self.product
        found = self.pairs.find(queries / self.scale)
        found[self.places[found] >= 0] = -1  # a training row has no list of its own block
        done = 0
        while done < len(queries):
            own, rest = bounds[done:], queries[done:]
            count = _read(*self.pairs.lists[:4], self.places, found[done:], product.k, own, rows)
            measure(rest[:count], product.points, own, rows, squares)
            if not count:
                if own[0] + len(product.points) >= len(rows) // 2:
                    break
                unlisted = np.append(found[done + 1 :] >= 0, True).argmax() + 1
                count = product.scan(rest[: max(unlisted, _LEAST_RUN)], own, rows, squares)
            done += count
        return done


def _plan(
    n_rows: int, n_columns: int, trains: Sequence[Array], k: int
) -> tuple[Array, Array, int] | None:
    """The rows in order of block, where each one's block ends, and the neighbours to list."""
    marks, rng = np.zeros(n_rows, np.uint64), np.random.default_rng(0)
    apart, fewest = 0, n_rows
    for rows in trains:
        if not len(rows) or np.bincount(rows % n_rows).max() > 1:
            return None
        marks[rows] += rng.integers(2**64, dtype=np.uint64)  # a hash of each row's folds
        apart, fewest = apart + len(rows) * (n_rows - len(rows)), min(fewest, len(rows))
    order = marks.argsort(kind="stable")
    ends = np.append(np.flatnonzero(np.diff(marks[order])) + 1, n_rows)
    sizes = np.diff(ends, prepend=0)
    after = ends.repeat(sizes)
    share = min(1, fewest / max(1, n_rows - sizes.min()))  # of a list, in a training set
    wanted = math.ceil((k + 4 * math.sqrt(k * (1 - share))) / share - 0.5)
    saved = (apart - (n_rows - after).sum()) * (n_columns + _COST_OF_A_DISTANCE)
    pays = saved > _LEAST_SAVED + _COST_OF_A_NEIGHBOUR * wanted * n_rows
    return (order, after, wanted) if pays and wanted <= _MOST_PER_COLUMN * n_columns else None


def _keys(X: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.vecdot(X, np.sin(np.arange(1.0, X.shape[1] + 1)))


def _search(X: Array, order: Array, after: Array, wanted: int) -> _Lists | None:
    """The lists, with the rows renumbered by `order`. None if too many overflow."""
    count, size = len(X), max(X.max(), -X.min())
    if not 1 / _FAR < size < _FAR:
        return None
    # The product of (x, ‖x‖², 1) with (-2z, 1, ‖z‖²) is their squared distance.
    lifted = np.zeros((count + _TILE, X.shape[1] + 2), np.float32)
    centred, centre = lifted[:count, :-2], central_point(X)
    for first in range(0, count, _TILE):
        centred[first : first + _TILE] = (X[order[first : first + _TILE]] - centre) / size
    norms = np.vecdot(centred, centred)
    lifted[:count, -2], lifted[count:, -2], lifted[:, -1] = norms, 2 * _FAR, 1
    shape = count, 2 * wanted + 16
    lists = _Lists(
        np.empty(shape, np.uint32),
        np.empty(shape, np.float32),
        np.zeros(count, np.uint32),
        *np.full((2, count + _TILE), _FAR, np.float32),
    )
    rounding, tiny = rounding_errors(lifted)
    margins = 2 * MARGIN + rounding, rounding * norms.astype(float) + tiny
    tile, hits = np.empty((_TILE, _TILE), np.float32), np.empty(_TILE + _LANES, np.uint32)
    for first in range(0, count, _TILE):
        own = lifted[first : min(first + _TILE, count)]
        left = np.column_stack([-2 * own[:, :-2], own[:, -1], own[:, -2]])
        for other in range(after[first], count, _TILE):
            height = np.searchsorted(after[first : first + _TILE], other + _TILE)
            np.matmul(left[:height], lifted[other : other + _TILE].T, out=tile[:height])
            _enter(tile[:height], first, other, after, lists, wanted, *margins, hits)
        if np.count_nonzero(lists.limits == _LOST) > _MOST_LOST * count:
            return None
    _cut_all(lists, wanted, *margins)
    return lists


@entry
def _enter(
    tile: Array,
    first: int,
    other: int,
    after: Array,
    lists: _Lists,
    wanted: int,
    share: float,
    slacks: Array,
    hits: Array,
) -> None:
    """Enter the distances from the rows that start at `first` to those that start at `other`."""
    rows, squares, counts, _, limits = lists
    room, start = np.uint64(rows.shape[1]), np.uint64(other)
    theirs = limits[other:]
    for at in range(np.uint64(len(tile))):
        row, own = np.uint64(first) + at, tile[at]
        for column in range(min(after[row] - other, _TILE)):
            own[column] = 2 * _FAR
        count, limit, left = np.uint64(counts[row]), limits[row], np.uint64(0)
        for hit in range(_screen(own, limit, theirs, hits)):
            # Writing every entry and counting only the near ones needs no branch.
            column = hits[hit]
            square = own[column]
            rows[row, count], squares[row, count], hits[left] = start + column, square, column
            count += np.uint64(square <= limit)
            left += np.uint64(square <= theirs[column])
            if count == room:
                count = _cut(lists, row, count, wanted, share, slacks[row])
                limit = limits[row]
        counts[row] = count
        for hit in range(left):
            mate = start + hits[hit]
            count = np.uint64(counts[mate])
            rows[mate, count], squares[mate, count] = row, own[hits[hit]]
            count += np.uint64(1)
            if count == room:
                count = _cut(lists, mate, count, wanted, share, slacks[mate])
            counts[mate] = count


@inner
def _screen(squares: Array, limit: float, limits: Array, hits: Array) -> np.uint64:
    """List in `hits` the squares within `limit` or their own limits. Return how many."""
    masks, total = hits[_TILE:], np.uint64(0)
    for lane in range(np.uint64(_LANES)):
        mask = np.uint32(0)
        for bit in range(np.uint64(_BITS)):
            at = lane * np.uint64(_BITS) + bit
            near = (squares[at] <= limit) | (squares[at] <= limits[at])
            mask = np.uint32(mask | np.uint32(np.uint32(near) << bit))
        masks[lane] = mask
    for lane in range(0, _LANES, 2):
        both = np.int64(masks[lane]) | np.int64(masks[lane + 1]) << 32
        while both:
            lowest = (np.float32(both & -both).view(np.int32) >> 23 & 255) - 127  # by its exponent
            hits[total] = lane * _BITS + lowest
            total += np.uint64(1)
            both &= both - 1
    return total


@entry
def _cut_all(lists: _Lists, wanted: int, share: float, slacks: Array) -> None:
    for row in range(np.uint64(len(slacks))):
        count = np.uint64(lists.counts[row])
        if count > wanted:
            lists.counts[row] = _cut(lists, row, count, wanted, share, slacks[row])


@inner
def _cut(
    lists: _Lists, row: int, length: int, wanted: int, share: float, slack: float
) -> np.uint64:
    """Keep a row's nearest `wanted`, and those that rounding leaves in doubt. Return how many."""
    rows, squares = lists.rows[row], lists.squares[row, :length]
    reach = min(past_kth(squares, wanted), lists.reaches[row])
    limit, count = np.float32(reach + share * abs(reach) + slack), np.uint64(0)
    for at in range(len(squares)):
        square = squares[at]
        rows[count], squares[count] = rows[at], square
        count += np.uint64(square <= limit)
    if count > len(rows) - 8:
        limit, count = np.float32(_LOST), np.uint64(0)
    lists.reaches[row], lists.limits[row] = reach, limit
    return count


@entry
def _read(
    listed: Array,
    squares: Array,
    counts: Array,
    reaches: Array,
    places: Array,
    found: Array,
    k: int,
    bounds: Array,
    rows: Array,
) -> int:
    """Propose the training rows in the lists `found`, up to the first that has under `k`."""
    for query, row in enumerate(found):
        end, sure = np.int64(bounds[query]), 0
        if row < 0 or end + min(counts[row], len(places)) >= len(rows) // 2:
            return query
        for at in range(counts[row]):
            place = places[listed[row, at]]
            rows[end] = place
            end += place >= 0
            sure += (place >= 0) & (squares[row, at] <= reaches[row])
        if sure < k:
            return query
        bounds[query + 1] = end
    return len(found)
