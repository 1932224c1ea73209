"""The votes of the k nearest neighbours, for every k from one search.

The neighbours for k are the first k of those for the largest k, so one sorted neighbourhood and a
running total give them all. Let t be the k-th distance, with a points nearer than t and b at t. The
a nearer points have a vote each and the b tied ones share the other k - a, which is the mean of
the usual prediction over every order of the rows. A row of weight w counts as w rows, so the
neighbours are those that make up a weight of k.

Repeated rows are merged first, so a query costs one search among the distinct rows plus O(k).
With whole weights, votes for classes are whole numbers until one last division, so equal votes
compare equal.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from foldpath.arrays import Array
from foldpath.solvers.neighbors.order import MARGIN
from foldpath.solvers.neighbors.pairs import Fold
from foldpath.solvers.neighbors.search import Neighborhoods, NeighborSearch

_ARITHMETIC = 1e-11
"""Squared distances this close, as a share of their size, always tie."""
_COORDINATES = 8 * float(np.finfo(float).eps)
"""Rounding the coordinates near q moves a squared distance t by less than this times ‖q‖√t."""
ENOUGH = 1 - 1e-12
"""Weights make up k once they reach this share of it, since their sum is rounded."""


class Voters:
    """k-NN predictions from one training set, for several values of k at once.

    Parameters
    ----------
    X : finite array of shape (n_rows, n_columns)
    y : array of shape (n_rows,) or, for regression, (n_rows, n_targets)
        Class codes below `n_classes`, or numbers if `n_classes` is 0.
    n_neighbors : sequence of int
        In any order, each from 1 to the total weight.
    weights : positive array of shape (n_rows,), optional
    fold : Fold, optional
        As for `NeighborSearch`.
    """

    def __init__(
        self,
        X: Array,
        y: Array,
        n_classes: int,
        n_neighbors: Sequence[int] | Array,
        weights: Array | None = None,
        fold: Fold | None = None,
    ) -> None:
        ks = np.asarray(n_neighbors, dtype=np.int64)
        self.slots = ks.argsort()
        self.ks = ks[self.slots]
        # Each row stands for `counts` rows, and adds its `amounts` to the totals of its `codes`.
        self.counts = np.ones(len(X)) if weights is None else weights.astype(float).reshape(len(X))
        total = self.counts.sum()
        if not (
            1 <= self.ks[0] <= self.ks[-1] <= total / ENOUGH < np.inf and self.counts.min() > 0
        ):
            raise ValueError("each k must be from 1 to the number of rows, counted by weight")
        self.shape = (n_classes,) if n_classes else y.shape[1:]
        self.width = max(n_classes, 1)
        if n_classes:
            self.codes, self.amounts = y.astype(np.uint32), self.counts[None]
        else:
            self.codes = np.zeros(len(X), dtype=np.uint32)
            self.amounts = np.multiply(y.reshape(len(X), -1).T, self.counts, order="C")
        self.search = NeighborSearch(X, math.ceil(self.ks[-1] * (len(X) / total)), fold)
        # Points that are even enough for the grid have too few repeats to matter.
        if not self.search.grid:
            self._merge_repeats()
        self.lightest = self.counts.min()

    def shares(self, queries: Array) -> Array:
        """Each class's share of the votes, or the mean target: (n_ks, n_queries, ...)."""
        shares = np.empty((len(self.amounts), len(self.ks), len(queries), self.width))
        totals, done = np.empty((self.width, 2)), 0
        while done < len(queries):
            for found in self.search.neighborhoods(queries[done:]):
                if self._too_light(found):
                    points = self.search.points / self.search.scale
                    self.search = NeighborSearch(points, 2 * self.search.k)
                    break
                for amounts, out in zip(self.amounts, shares, strict=True):
                    ballots = self.counts, self.codes, amounts
                    _vote(*found[1:], *ballots, self.ks, self.slots, totals, out, done)
                done += len(found.queries)
        return shares.transpose(1, 2, 0, 3).reshape(len(self.ks), len(queries), *self.shape)

    def winners(self, queries: Array, seed: int | None = None) -> Array:
        """The class with the most votes, of shape (n_ks, n_queries).

        A tied vote goes to the lowest class or, given a seed, to a fair draw among the leaders. The
        draw is a hash of the seed and the query, so it does not depend on the other queries.
        """
        shares = self.shares(queries)
        winners = np.empty(shares.shape[:2], dtype=np.intp)
        queries = np.array(queries, dtype=float, order="C")
        _elect(shares, queries, seed is not None, np.uint64(seed or 0), winners)
        return winners

    def _too_light(self, found: Neighborhoods) -> bool:
        """Whether some query needs more neighbours than were sought, to make up the largest k."""
        sought, wanted = self.search.k, ENOUGH * self.ks[-1]
        if sought == len(self.counts) or sought * self.lightest >= wanted:
            return False
        rows = found.rows[found.bounds[:-1, None] + np.arange(sought)]
        return bool(self.counts[rows].sum(axis=1).min() < wanted)

    def _merge_repeats(self) -> None:
        """Merge duplicate rows of one class, keeping their count and their summed targets.

        Sorting by one projection brings repeats together. Any that it misses only cost time.
        """
        points, scale = self.search.points, self.search.scale
        keys = points @ np.sin(np.arange(1.0, points.shape[1] + 1))
        if np.diff(np.sort(keys)).all():
            return
        order = np.lexsort((self.codes, keys))
        points, codes = points[order], self.codes[order]
        new = (points[1:] != points[:-1]).any(axis=1) | (codes[1:] != codes[:-1])
        firsts = np.flatnonzero(np.append(True, new))
        self.codes, self.counts = codes[firsts], np.add.reduceat(self.counts[order], firsts)
        self.amounts = np.ascontiguousarray(np.add.reduceat(self.amounts[:, order], firsts, axis=1))
        self.search = NeighborSearch(points[firsts] / scale, self.search.k)


@njit(cache=True, nogil=True, error_model="numpy")
def _vote(  # noqa: C901, since calls between compiled functions would cost more than the votes
    queries: Array,
    bounds: Array,
    rows: Array,
    squares: Array,
    counts: Array,
    codes: Array,
    amounts: Array,
    ks: Array,
    slots: Array,
    totals: Array,
    shares: Array,
    offset: int,
) -> None:
    """Accumulate each query's votes outwards. `totals` has the sums of the nearer and the tied."""
    one = np.uint64(1)
    for query in range(len(queries)):
        norm = 0.0
        for column in range(queries.shape[1]):
            norm += queries[query, column] * queries[query, column]
        for code in range(len(totals)):
            totals[code, 0] = 0
        # The k-th point is just before `past`. Those from `low` up to `high` tie with it.
        past = low = high = np.uint64(bounds[query])
        seen = nearer = tied = 0.0
        for index in range(len(ks)):
            k = ks[index]
            while seen < ENOUGH * k and past < bounds[query + 1]:
                seen += counts[rows[past]]
                past += one
            kth = squares[past - one]
            slack = _ARITHMETIC * kth + _COORDINATES * math.sqrt(norm * kth)
            slack = slack if slack < MARGIN * kth else MARGIN * kth
            if squares[low] < kth - slack or index == 0:
                while squares[low] < kth - slack:
                    nearer += counts[rows[low]]
                    totals[codes[rows[low]], 0] += amounts[rows[low]]
                    low += one
                high, tied = low, 0.0
                for code in range(len(totals)):
                    totals[code, 1] = 0
            while high < bounds[query + 1] and squares[high] <= kth + slack:
                tied += counts[rows[high]]
                totals[codes[rows[high]], 1] += amounts[rows[high]]
                high += one
            for code in range(len(totals)):
                votes = totals[code, 0] * tied + totals[code, 1] * (k - nearer)
                shares[np.uint64(slots[index]), np.uint64(offset + query), code] = votes / (
                    tied * k
                )


@njit(cache=True, nogil=True)
def _elect(shares: Array, queries: Array, draw: bool, seed: int, winners: Array) -> None:
    for index in range(shares.shape[0]):
        for query in range(shares.shape[1]):
            best, most, leaders = 0, -1.0, 0
            for code in range(shares.shape[2]):
                share = shares[index, query, code]
                leaders = 1 if share > most else leaders + (share == most)
                best = code if share > most else best
                most = share if share > most else most
            if draw and leaders > 1:
                state = np.uint64(seed)
                for column in range(queries.shape[1]):
                    bits = np.float64(queries[query, column] + 0.0).view(np.uint64)  # -0 is 0
                    state = _scramble(_scramble(state) ^ bits)
                for _ in range(state % np.uint64(leaders)):
                    best += 1
                    while shares[index, query, best] != most:
                        best += 1
            winners[index, query] = best


@njit(cache=True, nogil=True)
def _scramble(state: np.uint64) -> np.uint64:
    """One step of SplitMix64, in which every bit of the input affects every bit of the output."""
    state += np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
