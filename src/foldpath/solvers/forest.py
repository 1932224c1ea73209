"""The predictions of a forest that is held as flat arrays."""

from typing import TypedDict

import numpy as np
from numba import njit

from foldpath.arrays import Array


class Trees(TypedDict):
    """The nodes of all the trees, one tree after another, and the index of each tree's `root`.

    A row goes to `left` if its value in column `feature` is at most `threshold`, or is missing and
    `missing_left` is set. In a leaf, `left` is -1. `value` has shape (n_nodes, n_outputs).
    """

    root: Array
    left: Array
    right: Array
    feature: Array
    threshold: Array
    missing_left: Array
    value: Array


def mean_of_leaves(trees: Trees, X: Array) -> Array:
    """The mean over the trees of the leaf that each row reaches, of shape (n_rows, n_outputs)."""
    totals = np.zeros((len(X), trees["value"].shape[1]))
    splits = trees["feature"], trees["threshold"], trees["missing_left"]
    for root in trees["root"]:
        totals += trees["value"][_leaves(root, trees["left"], trees["right"], *splits, X)]
    return totals / len(trees["root"])


@njit(cache=True, nogil=True)
def _leaves(
    root: int,
    left: Array,
    right: Array,
    feature: Array,
    threshold: Array,
    missing_left: Array,
    X: Array,
) -> Array:
    leaves = np.empty(len(X), dtype=np.intp)
    for row in range(len(X)):
        node = root
        while left[node] != -1:
            x = X[row, feature[node]]
            goes_left = missing_left[node] if np.isnan(x) else x <= threshold[node]
            node = left[node] if goes_left else right[node]
        leaves[row] = node
    return leaves
