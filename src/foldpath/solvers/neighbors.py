"""The votes of the k nearest neighbours, for every k from one search.

The neighbours for k are the first k of those for the largest k, so one sorted neighbourhood and a
running total give them all. Let t be the k-th distance, with a points nearer than t and b at t. The
a nearer points have a vote each and the b tied ones share the other k - a, which is the mean of
the usual answer over every order of the rows.

Repeated rows are merged first, so a query costs one search among the distinct rows plus O(k).
Votes for classes are whole numbers until one last division, so equal votes compare equal.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from foldpath.arrays import Array
from foldpath.solvers.neighbor_search import MARGIN, NeighborSearch

_ARITHMETIC = 1e-11
"""Squared distances this close, as a share of their size, always tie."""
_COORDINATES = 8 * float(np.finfo(float).eps)
"""Rounding the coordinates near q moves a squared distance t by less than this times ‖q‖√t."""


class Voters:
    """Training rows, ready to vote on queries with each of several numbers of neighbours.

    Parameters
    ----------
    X : finite array of shape (n_rows, n_columns)
    y : array of shape (n_rows,) or, for regression, (n_rows, n_targets)
        Class codes below `n_classes`, or numbers if `n_classes` is 0.
    n_neighbors : sequence of int
        In any order, each from 1 to n_rows.
    """

    def __init__(
        self, X: Array, y: Array, n_classes: int, n_neighbors: Sequence[int] | Array
    ) -> None:
        ks = np.asarray(n_neighbors, dtype=np.int64)
        self.slots = ks.argsort()
        self.ks = ks[self.slots]
        if not 1 <= self.ks[0] <= self.ks[-1] <= len(X):
            raise ValueError(f"each k must be from 1 to the number of rows, {len(X)}")
        self.shape = (n_classes,) if n_classes else y.shape[1:]
        self.width = max(n_classes, 1)
        codes = y.astype(np.uint32) if n_classes else np.zeros(len(y), dtype=np.uint32)
        amounts = np.ones((1, len(y))) if n_classes else y.reshape(len(y), -1).T
        X, self.codes, self.counts, self.amounts = _merge_repeats(X, codes, amounts)
        self.search = NeighborSearch(X, int(self.ks[-1]))

    def shares(self, queries: Array) -> Array:
        """Each class's share of the votes, or the mean target: (n_ks, n_queries, ...)."""
        shares = np.empty((len(self.amounts), len(self.ks), len(queries), self.width))
        totals = np.empty((2, self.width))
        for found in self.search.neighborhoods(queries):
            norms = np.square(found.queries) @ np.ones(queries.shape[1])
            near = norms, found.bounds, found.rows, found.squares
            for amounts, out in zip(self.amounts, shares, strict=True):
                ballots = self.counts, self.codes, amounts
                _vote(*near, *ballots, self.ks, self.slots, totals, out, found.run.start)
        return shares.transpose(1, 2, 0, 3).reshape(len(self.ks), len(queries), *self.shape)

    def winners(self, queries: Array, seed: int | None = None) -> Array:
        """The class with the most votes, of shape (n_ks, n_queries).

        A tied vote goes to the lowest class or, given a seed, to a fair draw among the leaders. The
        draw is a hash of the seed and the query, so it does not depend on the other queries.
        """
        shares = self.shares(queries)
        winners = np.empty(shares.shape[:2], dtype=np.intp)
        bits = np.add(queries, 0.0, order="C", dtype=float).view(np.uint64)  # -0 becomes 0
        _elect(shares, bits, seed is not None, np.uint64(seed or 0), winners)
        return winners


def _merge_repeats(X: Array, codes: Array, amounts: Array) -> tuple[Array, Array, Array, Array]:
    """The distinct pairs of row and code, each with its count and its total amounts.

    Sorting by one projection brings repeats together. Any that it misses only cost time.
    """
    with np.errstate(all="ignore"):
        keys = X @ np.sin(np.arange(1.0, X.shape[1] + 1))
    ordered = np.sort(keys)
    if not (ordered[1:] == ordered[:-1]).any():
        return X, codes, np.ones(len(X), dtype=np.int64), np.array(amounts, float, order="C")
    order = np.lexsort((codes, keys))
    X, codes = X[order], codes[order]
    new = (X[1:] != X[:-1]).any(axis=1) | (codes[1:] != codes[:-1])
    firsts = np.flatnonzero(np.append(True, new))
    totals = np.add.reduceat(amounts[:, order], firsts, axis=1, dtype=float)
    return X[firsts], codes[firsts], np.diff(firsts, append=len(X)), np.ascontiguousarray(totals)


@njit(cache=True, nogil=True, error_model="numpy")
def _vote(
    norms: Array,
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
    """Walk out from each query. `totals` holds the amounts of the nearer points and of the tied."""
    one = np.uint64(1)
    for query in range(len(norms)):
        for code in range(totals.shape[1]):
            totals[0, code] = 0.0
        # The k-th point is just before `past`. Those from `low` up to `high` tie with it.
        past = low = high = np.uint64(bounds[query])
        seen = nearer = tied = 0
        for index in range(len(ks)):
            k = ks[index]
            while seen < k:
                seen += counts[rows[past]]
                past += one
            kth = squares[past - one]
            slack = _ARITHMETIC * kth + _COORDINATES * math.sqrt(norms[query] * kth)
            slack = slack if slack < MARGIN * kth else MARGIN * kth
            if squares[low] < kth - slack or index == 0:
                while squares[low] < kth - slack:
                    nearer += counts[rows[low]]
                    totals[0, codes[rows[low]]] += amounts[rows[low]]
                    low += one
                high, tied = low, 0
                for code in range(totals.shape[1]):
                    totals[1, code] = 0.0
            while high < bounds[query + 1] and squares[high] <= kth + slack:
                tied += counts[rows[high]]
                totals[1, codes[rows[high]]] += amounts[rows[high]]
                high += one
            for code in range(totals.shape[1]):
                votes = totals[0, code] * tied + totals[1, code] * (k - nearer)
                shares[slots[index], offset + query, code] = votes / (tied * k)


@njit(cache=True, nogil=True)
def _elect(shares: Array, bits: Array, draw: bool, seed: int, winners: Array) -> None:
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
                for column in range(bits.shape[1]):
                    state = _scramble(_scramble(state) ^ bits[query, column])
                for _ in range(state % np.uint64(leaders)):
                    best += 1
                    while shares[index, query, best] != most:
                        best += 1
            winners[index, query] = best


@njit(cache=True, nogil=True, inline="always")
def _scramble(state: np.uint64) -> np.uint64:
    """One step of SplitMix64, in which every bit of the input affects every bit of the output."""
    state += np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
