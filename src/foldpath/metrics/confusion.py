"""Metrics of each class's counts of right, predicted and actual rows.

They repeat scikit-learn's arithmetic, so that candidates which tie there tie here.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from foldpath.arrays import Array
from foldpath.metrics.metric import Formula

RATIOS: dict[str, Callable[[Array, Array, Array], Array]] = {
    "precision": lambda right, predicted, actual: right / predicted,
    "recall": lambda right, predicted, actual: right / actual,
    "f1": lambda right, predicted, actual: 2 * right / (predicted + actual),
    "jaccard": lambda right, predicted, actual: right / (predicted + actual - right),
}


def class_ratio(name: str, classes: Array, average: str | int) -> Formula:
    """One of `RATIOS`: its micro, macro or weighted `average`, or that of `classes[average]`."""

    def finish(counts: Array, y: Array, weights: Array | None) -> Array:
        if average == "micro":
            counts = counts.sum(axis=2, keepdims=True)
        ratios = RATIOS[name](*counts.swapaxes(0, 1))
        if isinstance(average, int):
            return ratios[:, average]
        return np.average(ratios, axis=1, weights=counts[0, 2] if average == "weighted" else None)

    return Formula(partial(_counts, classes), finish)


def matthews(classes: Array) -> Formula:
    """The correlation between the predicted and the actual classes."""
    return Formula(partial(_counts, classes), _correlation)


def _counts(classes: Array, y: Array, labels: Array, weights: Array | None) -> Array:
    actual, predicted = np.searchsorted(classes, y), np.searchsorted(classes, labels)
    weights = np.ones(len(y)) if weights is None else weights
    counts = np.empty((len(labels), 3, len(classes)))
    counts[:, 2] = np.bincount(actual, weights, len(classes))
    for each, codes in zip(counts, predicted, strict=True):
        each[0] = np.bincount(codes, weights * (codes == actual), len(classes))
        each[1] = np.bincount(codes, weights, len(classes))
    return counts


def _correlation(counts: Array, y: Array, weights: Array | None) -> Array:
    right, predicted, actual = counts.swapaxes(0, 1)
    total = predicted.sum(axis=1)
    covariance = right.sum(axis=1) * total - (actual * predicted).sum(axis=1)
    spreads = [total**2 - (each**2).sum(axis=1) for each in (predicted, actual)]
    return covariance / np.sqrt(spreads[0] * spreads[1])
