"""Nested selection among the mean, ridge regression and k-NN, compiled into one loop.

It stands in for `compare` where a benchmark needs tens of thousands of tables. It has the same ten
outer and five inner folds. For two classes it regresses on 0 and 1 and clips the result.
"""

import numpy as np
from numba import njit
from scipy.spatial import KDTree

FOLDS, INNER_FOLDS, MOST_NEIGHBORS = 10, 5, 30
PENALTIES = np.array([1e12, 300, 100, 30, 10, 3, 0.1])
"""The first leaves only the mean."""


def neighbors_of(X, fresh):
    """The rows of `X` nearest to each of its own rows, and to each fresh row."""
    tree = KDTree(X)
    return tree.query(X, min(len(X), 64))[1], tree.query(fresh, MOST_NEIGHBORS)[1]


@njit
def select(X, y, fold_of, near, fresh, near_fresh, low, high):
    """Each row's out-of-fold prediction, and the final model's predictions for `fresh`."""
    held_out = np.empty(len(y))
    for fold in range(FOLDS):
        held = np.flatnonzero(fold_of == fold)
        held_out[held] = _tuned(X, y, fold_of != fold, near, X[held], near[held], low, high)
    return held_out, _tuned(X, y, fold_of >= 0, near, fresh, near_fresh, low, high)


@njit
def _tuned(X, y, train, near, X_test, near_test, low, high):
    inner = (np.cumsum(train) - 1) % INNER_FOLDS
    losses = np.zeros(len(PENALTIES) + MOST_NEIGHBORS)
    for fold in range(INNER_FOLDS):
        held = np.flatnonzero(train & (inner == fold))
        found = _candidates(X, y, train & (inner != fold), X[held], near[held], low, high)
        for at, row in enumerate(held):
            for candidate in range(len(losses)):
                losses[candidate] += (found[at, candidate] - y[row]) ** 2
    return _candidates(X, y, train, X_test, near_test, low, high)[:, losses.argmin()].copy()


@njit
def _candidates(X, y, train, X_test, near_test, low, high):
    rows, mean = X[train], y[train].mean()
    centre = rows.sum(axis=0) / len(rows)
    rows -= centre
    values, vectors = np.linalg.eigh(rows.T @ rows)
    rotated = vectors.T @ (rows.T @ y[train])
    slopes = vectors @ (rotated[:, None] / (values[:, None] + PENALTIES))
    linear = (X_test - centre) @ slopes
    found = np.empty((len(X_test), len(PENALTIES) + MOST_NEIGHBORS))
    for at in range(len(X_test)):
        for candidate in range(len(PENALTIES)):
            found[at, candidate] = min(max(mean + linear[at, candidate], low), high)
        total, count = 0.0, 0
        for row in near_test[at]:
            if train[row] and count < MOST_NEIGHBORS:
                total, count = total + y[row], count + 1
                found[at, len(PENALTIES) + count - 1] = total / count
        for beyond in range(count, MOST_NEIGHBORS):
            found[at, len(PENALTIES) + beyond] = total / count
    return found
