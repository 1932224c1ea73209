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

import math
from typing import TypedDict

import numpy as np

from foldpath.arrays import Array
from foldpath.solvers.boosting.histogram_tree import Growth, HistogramTree
from foldpath.solvers.compiled import entry, inner
from foldpath.solvers.tree.bins import Bins

_LONGEST_STEP = 5.0
"""A rare class has almost no curvature, so a full Newton step would overshoot by far."""
_LEAST_SHARE = 1e-100
"""Added to a probability, since a product could never raise it from 0."""
_FEW_OUTPUTS = 3
_PILOT_RATE = 0.3
_PILOT_FOLDS = 4
_MARGIN = 1.5
"""The pilot has fewer rows and longer steps, so it is at its best too soon."""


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


class Booster:
    """Lowers the squared error or, for class codes `y`, the log loss of the scores' softmax.

    `fitted`, of shape (n_outputs, n_rows), holds each row's prediction or probabilities so far,
    even for a row of weight 0.
    """

    def __init__(
        self, bins: Bins, y: Array, n_classes: int, weights: Array, growth: Growth, seed: int
    ) -> None:
        self.y, self.n_classes, self.weights, self.penalty = y, n_classes, weights, growth.penalty
        self.random = np.random.default_rng(seed)
        self.tree = HistogramTree(bins, weights, growth, self.random.spawn(1)[0])
        if n_classes:
            first = np.bincount(y, weights, n_classes) / weights.sum() + _LEAST_SHARE
        else:
            first = np.array([np.average(y, weights=weights)])
        self.start = np.log(first) if n_classes else first
        self.fitted = np.repeat(first[:, None], len(y), axis=1)

    def run(self, rounds: int, rate: float) -> Ensemble:
        """Grow this many more trees, each of which adds `rate` of its Newton step."""
        shape, n_classes = (rounds, self.tree.n_leaves), self.n_classes
        feature, threshold = np.zeros(shape, dtype=np.uint32), np.full(shape, np.inf)
        value = np.empty((*shape, len(self.start)))
        y, weights, penalty, fitted = self.y, self.weights, self.penalty, self.fitted
        (slopes, curvatures), sums = np.ones((2, len(y))), np.empty((2, shape[1]))
        if n_classes:
            orders = np.tile(np.linspace(0, 1, n_classes), (rounds, 1))
            directions = self.random.permuted(orders, axis=1)
            # Each class steps as if the others stood still, which for two classes doubles the step.
            rate *= (n_classes - 1) / n_classes
        for index in range(rounds):
            if n_classes:
                _slopes_along(directions[index], fitted, y, slopes, curvatures)
            else:
                np.subtract(y, fitted[0], out=slopes)
            leaves = self.tree.grow(slopes, curvatures, feature[index], threshold[index])
            if n_classes:
                _step_classes(leaves, y, weights, rate, penalty, sums, value[index], fitted, slopes)
            else:
                _step(leaves, slopes, weights, rate, penalty, sums, value[index], fitted[0])
        return Ensemble(start=self.start, feature=feature, threshold=threshold, value=value)


def useful_rounds(
    bins: Bins,
    y: Array,
    n_classes: int,
    weights: Array,
    growth: Growth,
    seed: int,
    *,
    rate: float,
    patience: int,
    most: int,
) -> int:
    """How many rounds are worth growing at `rate`, up to `most`, which changes nothing below it.

    A pilot run takes longer steps, so each of its rounds stands for several, and leaves out a
    quarter of the rows to be scored on. The answer is `patience` past its best round, and a margin.
    """
    held = np.sort(np.random.default_rng(seed).permutation(len(y))[: len(y) // _PILOT_FOLDS])
    if most <= patience or not len(held):
        return most
    kept = weights.copy()
    kept[held] = 0
    pilot = Booster(bins, y, n_classes, kept, growth, seed)
    truth = y[held] == np.arange(n_classes)[:, None] if n_classes else y[held]
    pilot_rate, done, enough, best = max(rate, _PILOT_RATE), 0, patience, np.inf
    while done * pilot_rate / rate < enough < most:
        rounds = 2 + done // 6
        pilot.run(rounds, pilot_rate)
        done += rounds
        loss = np.square(pilot.fitted[:, held] - truth).sum(axis=0) @ weights[held]
        if loss < best:
            best, enough = loss, patience + math.ceil(_MARGIN * done * pilot_rate / rate)
    return min(enough, most)


def add_trees(ensemble: Ensemble, rounds: slice, X: Array, scores: Array) -> None:
    """Add some rounds' leaves to `scores`, of shape (n_rows, n_outputs)."""
    trees = ensemble["feature"][rounds], ensemble["threshold"][rounds], ensemble["value"][rounds]
    _add_trees(*trees, X, scores, np.empty(256, np.uint32))


@entry
def _step(
    leaves: Array,
    residuals: Array,
    weights: Array,
    rate: float,
    penalty: float,
    sums: Array,
    value: Array,
    fitted: Array,
) -> None:
    """Set each leaf's `value` and add it to its rows' predictions."""
    steps, bends = sums[0], sums[1]
    for leaf in range(len(value)):
        steps[leaf], bends[leaf] = 0.0, penalty
    for row in range(len(leaves)):
        leaf, weight = leaves[row], weights[row]
        steps[leaf] += weight * residuals[row]
        bends[leaf] += weight
    for leaf in range(len(value)):
        value[leaf, 0] = steps[leaf] = rate * steps[leaf] / bends[leaf]
    for row in range(len(leaves)):
        fitted[row] += steps[leaves[row]]


@entry
def _slopes_along(
    direction: Array, shares: Array, y: Array, slopes: Array, curvatures: Array
) -> None:
    """The slope is the row's own class's place less the mean place; the curvature, the variance."""
    for row in range(len(y)):
        slopes[row] = curvatures[row] = 0.0
    for label in range(len(shares)):
        place = direction[label]
        for row in range(len(y)):
            slopes[row] += place * shares[label, row]
            curvatures[row] += place * place * shares[label, row]
    for row in range(len(y)):
        curvatures[row] = abs(curvatures[row] - slopes[row] * slopes[row])
        slopes[row] = direction[np.uint64(y[row])] - slopes[row]


@entry
def _step_classes(
    leaves: Array,
    y: Array,
    weights: Array,
    rate: float,
    penalty: float,
    sums: Array,
    value: Array,
    shares: Array,
    totals: Array,
) -> None:
    """Set each leaf's `value` for each class, and move its rows' probabilities by it.

    Adding to a score multiplies its probability, so only a leaf needs an exponential, not a row.
    """
    steps, bends = sums[0], sums[1]
    for row in range(len(y)):
        totals[row] = 0.0
    for label in range(len(shares)):
        own, mirrored = shares[label], len(shares) == 2 and label == 1
        for leaf in range(len(value)):
            steps[leaf], bends[leaf] = 0.0, penalty
        for row in range(0 if mirrored else len(y)):
            leaf, weight, share = leaves[row], weights[row], own[row]
            steps[leaf] += weight * ((y[row] == label) - share)
            bends[leaf] += weight * share * (1 - share)
        for leaf in range(len(value)):
            step = rate * steps[leaf] / max(bends[leaf], abs(steps[leaf]) / _LONGEST_STEP)
            value[leaf, label] = -value[leaf, 0] if mirrored else step
            steps[leaf] = math.exp(value[leaf, label])
        for row in range(len(y)):
            own[row] = own[row] * steps[leaves[row]] + _LEAST_SHARE
            totals[row] += own[row]
    for row in range(len(y)):
        totals[row] = 1 / totals[row]
    for label in range(len(shares)):
        for row in range(len(y)):
            shares[label, row] *= totals[row]


@entry
def _add_trees(
    feature: Array, threshold: Array, value: Array, X: Array, scores: Array, nodes: Array
) -> None:
    """A block of rows descends a level at a time, so that no row waits for another."""
    for first in range(0, len(X), len(nodes)):
        block, sums = X[first : first + len(nodes)], scores[first : first + len(nodes)]
        for index in range(len(value)):
            columns, limits, width = feature[index], threshold[index], np.uint64(1)
            for row in range(len(block)):
                nodes[row] = 1
            while width < len(columns):
                width += width
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = node + node + np.uint32(block[row, columns[node]] > limits[node])
            _add_leaves(value[index], nodes, sums)


@inner
def _add_leaves(value: Array, nodes: Array, sums: Array) -> None:
    """Add the value of each row's last node to its `sums`."""
    first = np.uint64(len(value))
    if value.shape[1] > _FEW_OUTPUTS:  # which then make the better inner loop
        for row in range(len(sums)):
            for output in range(value.shape[1]):
                sums[row, output] += value[nodes[row] - first, output]
        return
    for output in range(value.shape[1]):
        for row in range(len(sums)):
            sums[row, output] += value[nodes[row] - first, output]
