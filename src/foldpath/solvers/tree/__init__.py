"""Greedy binary trees, and every shallower tree read off a deep one.

A node's split depends on its own rows alone: among splits whose gains agree to rounding, the
first column in a given order wins, and then the lowest threshold. So the tree grown to depth d
*is* any deeper tree cut at d, and one tree holds the predictions of all depths.

Each column is sorted once. A split divides the sorted lists stably, so they stay sorted, and a
tree costs O(n p (log n + depth)) time and 12 bytes for each cell of X. Targets are centred in
each node, so their offset and units do not affect the splits.
"""

from typing import Literal, TypedDict

import numpy as np
from scipy.special import xlogy

from foldpath.arrays import Array
from foldpath.solvers.tree.exact_splits import grow_nodes

type Criterion = Literal["squared_error", "gini", "entropy"]


class Nodes(TypedDict):
    """A tree as arrays with one entry for each node. The root is node 0.

    A row goes to `left` if its value in column `feature` is at most `threshold`, and otherwise to
    `right`. In a leaf those three indices are -1. `count` is the number of training rows, and
    `value`, of shape (n_nodes, n_outputs), holds their mean targets or their shares of each class.
    """

    feature: Array
    threshold: Array
    left: Array
    right: Array
    parent: Array
    depth: Array
    count: Array
    value: Array


def grow_tree(
    X: Array,
    y: Array,
    weights: Array | None,
    criterion: Criterion,
    *,
    max_depth: int | None,
    min_leaf: int,
    columns: Array,
    resolution: float = 0.0,
    min_variance: float = 0.0,
) -> Nodes:
    """Split until nodes are pure, `max_depth` deep or unable to give each child `min_leaf` rows.

    Parameters
    ----------
    X : finite array of shape (n_rows, n_columns)
    y : array of shape (n_rows,) or (n_rows, n_targets)
        Class codes from 0, unless the criterion is `squared_error`.
    weights : non-negative array of shape (n_rows,), optional
        Rows of weight 0 are left out.
    columns : array of column numbers
        The columns to split on, from the one that wins ties to the one that loses them.
    resolution : float
        No split separates values that are this close, in the precision of `X`.
    min_variance : float
        A node whose targets vary no more than this is pure.
    """
    regression = criterion == "squared_error"
    n_outputs = y.size // len(y) if regression else int(y.max()) + 1
    if weights is not None:
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0] / weights.max()
    n_rows = len(y)
    values = np.ascontiguousarray(X.T[columns])
    reach = (values + resolution).astype(np.float64) if resolution else None
    values = values.astype(np.float64, copy=False)
    order = np.empty(values.shape, dtype=np.uint32)
    for column, rows in zip(values, order, strict=True):
        rows[:] = column.argsort()
    depth = min(n_rows, n_rows if max_depth is None else max_depth)
    capacity = min(2 * max(1, n_rows // min_leaf), 2 ** (min(depth, 62) + 1))
    links = np.empty((capacity, 6), dtype=np.int64)
    threshold, value = np.zeros(capacity), np.zeros((capacity, n_outputs))
    # With no weights, class totals are whole numbers whose logarithms can be looked up.
    counts = np.arange(n_rows + 1.0 if criterion == "entropy" and weights is None else 0.0)
    size = grow_nodes(
        (values, values if reach is None else reach, order),
        np.array(y, dtype=np.float64, order="C").reshape(n_rows, -1),
        np.ones(n_rows) if weights is None else np.array(weights, dtype=np.float64),
        (regression, criterion == "entropy", depth, int(min_leaf), float(min_variance)),
        xlogy(counts, counts),
        (links, threshold, value),
    )
    feature, left, parent, depths, _, count = links[:size].T.copy()
    return Nodes(
        feature=np.where(left < 0, -1, columns[feature]),
        threshold=threshold[:size].copy(),
        left=left,
        right=np.where(left < 0, -1, left + 1),
        parent=parent,
        depth=depths,
        count=count,
        value=value[:size].copy(),
    )


def find_leaves(nodes: Nodes, X: Array) -> Array:
    """The leaf that each row of `X` reaches. A missing value follows the larger child."""
    leaves = np.zeros(len(X), dtype=np.intp)
    rows = np.arange(len(X) if nodes["left"][0] >= 0 else 0)
    while len(rows):
        at = leaves[rows]
        x, left, right = X[rows, nodes["feature"][at]], nodes["left"][at], nodes["right"][at]
        goes_left = x <= nodes["threshold"][at]
        if (missing := np.isnan(x)).any():
            goes_left |= missing & (nodes["count"][left] > nodes["count"][right])
        leaves[rows] = at = np.where(goes_left, left, right)
        rows = rows[nodes["left"][at] >= 0]
    return leaves


def cut_leaves(parent: Array, depth: Array, leaves: Array, cuts: Array) -> Array:
    """Where rows that reach `leaves` stop in the tree cut at each depth: (n_cuts, n_rows)."""
    stops = np.empty((len(cuts), len(leaves)), dtype=np.intp)
    at, level = leaves, int(depth[leaves].max(initial=0))
    for index in np.argsort(cuts)[::-1]:
        while level > cuts[index]:
            at = np.where(depth[at] == level, parent[at], at)
            level -= 1
        stops[index] = at
    return stops
