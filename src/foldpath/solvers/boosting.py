"""Gradient boosting of small trees on binned columns.

Each round grows one tree on the loss's slopes g and curvatures h, choosing the splits that most
raise Σ G² / (H + λ) over the leaves, where G and H are a leaf's sums. Each leaf then takes the
Newton step G / (H + λ). A round never looks ahead, so the model of r rounds is the first r trees
of any longer one.

With classes there is still one tree a round. It is grown on the slope and curvature along one
direction, which spaces the classes evenly in a new order each round, and its leaves then move every
class's score. So a round costs O(n (p depth + classes)), where a tree for each class would cost
O(n p depth classes).
"""

from typing import TypedDict

import numpy as np
from numba import njit
from scipy.special import softmax

from foldpath.arrays import Array
from foldpath.solvers.histogram_tree import HistogramTree

_LONGEST_STEP = 5.0
"""A rare class has almost no curvature, so a full Newton step would overshoot by far."""


class Ensemble(TypedDict):
    """Complete binary trees whose leaves are added to `start`, of shape (n_outputs,).

    `feature` and `threshold` have shape (n_rounds, n_leaves). The root is node 1, and a row goes
    from node i to 2i if its value is at most the threshold, and otherwise to 2i + 1. `value` has
    shape (n_rounds, n_leaves, n_outputs).
    """

    start: Array
    feature: Array
    threshold: Array
    value: Array


def boost(
    tree: HistogramTree, y: Array, n_classes: int, rounds: int, rate: float, penalty: float
) -> Ensemble:
    """Lower the squared error or, for class codes `y`, the log loss of the scores' softmax."""
    if n_classes:
        targets = (y == np.arange(n_classes)[:, None]).astype(float)
        start = np.log(targets.mean(axis=1))
        orders = np.tile(np.linspace(0, 1, n_classes), (rounds, 1))
        directions = np.random.default_rng(0).permuted(orders, axis=1)
        # Each class steps as if the others stood still, which for two classes doubles the step.
        rate, longest = rate * (n_classes - 1) / n_classes, _LONGEST_STEP
    else:
        targets = np.array([y], dtype=float)
        start, longest = targets.mean(axis=1), np.inf
    shape = rounds, tree.n_leaves
    feature, threshold = np.zeros(shape, dtype=np.uint32), np.full(shape, np.inf)
    value = np.zeros((*shape, len(start)))
    scores = np.repeat(start[:, None], len(y), axis=1)
    curvatures = np.ones(scores.shape)
    for index in range(rounds):
        if n_classes:
            shares = softmax(scores, axis=0)
            slopes, curvatures = targets - shares, shares * (1 - shares)
            direction = directions[index]
            along = direction @ slopes, abs(direction**2 @ shares - (direction @ shares) ** 2)
        else:
            slopes = targets - scores
            along = slopes[0], curvatures[0]
        leaves = tree.grow(*along, penalty, feature[index], threshold[index])
        _step(leaves, slopes, curvatures, (rate, penalty, longest), value[index], scores)
    return Ensemble(start=start, feature=feature, threshold=threshold, value=value)


def add_trees(ensemble: Ensemble, rounds: slice, X: Array, scores: Array) -> None:
    """Add some rounds' leaves to `scores`, of shape (n_rows, n_outputs)."""
    trees = ensemble["feature"][rounds], ensemble["threshold"][rounds], ensemble["value"][rounds]
    _add_trees(*trees, X, scores)


@njit(cache=True, nogil=True, error_model="numpy")
def _step(
    leaves: Array,
    slopes: Array,
    curvatures: Array,
    rules: tuple[float, float, float],
    value: Array,
    scores: Array,
) -> None:
    """Set each leaf's `value`, which starts at 0, and add it to its rows' `scores`."""
    rate, penalty, longest = rules
    bends = np.empty(len(value))
    for output in range(len(scores)):
        for leaf in range(len(value)):
            bends[leaf] = penalty
        for row in range(len(leaves)):
            value[leaves[row], output] += slopes[output, row]
            bends[leaves[row]] += curvatures[output, row]
        for leaf in range(len(value)):
            value[leaf, output] *= rate / max(bends[leaf], abs(value[leaf, output]) / longest)
        for row in range(len(leaves)):
            scores[output, row] += value[leaves[row], output]


@njit(cache=True, nogil=True)
def _add_trees(feature: Array, threshold: Array, value: Array, X: Array, scores: Array) -> None:
    n_leaves = np.uint64(value.shape[1])
    for row in range(len(X)):
        for index in range(len(value)):
            node = np.uint64(1)
            while node < n_leaves:
                node += node + np.uint64(X[row, feature[index, node]] > threshold[index, node])
            for output in range(value.shape[2]):
                scores[row, output] += value[index, node - n_leaves, output]
