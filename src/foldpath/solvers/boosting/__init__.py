"""Gradient boosting of small trees on binned columns.

Each round grows one tree on the negative gradients g (`slopes`) and Hessians h (`curvatures`), to
maximise Σ G² / (H + λ) over the leaves, where G and H are a leaf's sums. Each leaf then takes the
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

from foldpath.arrays import Array
from foldpath.solvers.boosting.histogram_tree import HistogramTree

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
        start = np.log(np.bincount(y) / len(y))
        orders = np.tile(np.linspace(0, 1, n_classes), (rounds, 1))
        directions = np.random.default_rng(0).permuted(orders, axis=1)
        # Each class steps as if the others stood still, which for two classes doubles the step.
        rate *= (n_classes - 1) / n_classes
    else:
        start = np.array([y.mean(dtype=float)])
    shape = rounds, tree.n_leaves
    feature, threshold = np.zeros(shape, dtype=np.uint32), np.full(shape, np.inf)
    value = np.zeros((*shape, len(start)))
    scores = np.repeat(start[:, None], len(y), axis=1)
    slopes, ones = np.empty(scores.shape), np.ones(len(y))
    for index in range(rounds):
        if n_classes:
            along = _class_slopes(scores, y, directions[index], slopes)
        else:
            along = np.subtract(y, scores[0], out=slopes[0]), ones
        leaves = tree.grow(*along, penalty, feature[index], threshold[index])
        _step(leaves, slopes, n_classes > 0, rate, penalty, value[index], scores)
    return Ensemble(start=start, feature=feature, threshold=threshold, value=value)


def _class_slopes(scores: Array, y: Array, direction: Array, slopes: Array) -> tuple[Array, Array]:
    """Write the negative gradients, y − p for each class, into `slopes`, with no temporary.

    Return the slope and curvature along `direction`.
    """
    np.exp(np.subtract(scores, scores.max(axis=0), out=slopes), out=slopes)
    slopes *= -1 / slopes.sum(axis=0)
    mean, mean_square = np.array([-direction, -(direction**2)]) @ slopes
    slopes.ravel()[y * len(y) + np.arange(len(y))] += 1
    return direction[y] - mean, abs(mean_square - mean**2)


def add_trees(ensemble: Ensemble, rounds: slice, X: Array, scores: Array) -> None:
    """Add some rounds' leaves to `scores`, of shape (n_rows, n_outputs)."""
    trees = ensemble["feature"][rounds], ensemble["threshold"][rounds], ensemble["value"][rounds]
    _add_trees(*trees, X, scores)


@njit(cache=True, nogil=True, error_model="numpy")
def _step(
    leaves: Array,
    slopes: Array,
    classes: bool,
    rate: float,
    penalty: float,
    value: Array,
    scores: Array,
) -> None:
    """Set each leaf's `value` and add it to its rows' `scores`.

    A class's slope is -p or 1 - p, and either way its curvature is |slope| (1 - |slope|).
    """
    steps, bends = np.empty(len(value)), np.empty(len(value))
    for output in range(len(scores)):
        for leaf in range(len(value)):
            steps[leaf], bends[leaf] = 0.0, penalty
        for row in range(len(leaves)):
            slope = slopes[output, row]
            steps[leaves[row]] += slope
            bends[leaves[row]] += abs(slope) * (1 - abs(slope)) if classes else 1.0
        for leaf in range(len(value)):
            bend = max(bends[leaf], abs(steps[leaf]) / _LONGEST_STEP) if classes else bends[leaf]
            value[leaf, output] = steps[leaf] = rate * steps[leaf] / bend
        for row in range(len(leaves)):
            scores[output, row] += steps[leaves[row]]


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
