"""Metrics of two classes, one of which is positive, and their losses from confusion matrices.

A matrix has the shape (..., 2, 2): whether a row is positive, by whether it is flagged as such.
"""

from functools import partial

import numpy as np

from foldpath.arrays import Array
from foldpath.metrics.influence import whole_metric
from foldpath.metrics.metric import Metric
from foldpath.metrics.ranking import average_precision


def binary_metrics(positive: int = 1, costs: tuple[float, float] = (1, 1)) -> dict[str, Metric]:
    """The metrics about the class code `positive`. `costs` has a false positive's first."""
    f1 = Metric(
        "f1",
        "F1",
        partial(_f1_influence, positive),
        for_classes=True,
        binary=True,
        higher_is_better=True,
        largest_loss=1,
        loss_name="1 − F1",
        pooled=True,
        of_counts=_f1_loss,
    )
    precision = whole_metric(
        "average_precision",
        "average precision",
        partial(_average_precision, positive),
        for_classes=True,
        binary=True,
        needs_probabilities=True,
        higher_is_better=True,
        largest_loss=1,
        loss_name="1 − average precision",
    )
    cost = Metric(
        "cost",
        "cost per row",
        partial(_row_costs, positive, costs),
        for_classes=True,
        binary=True,
        largest_loss=max(costs),
        mistake=max(costs),
        of_counts=partial(mean_cost, costs=costs),
    )
    return {each.name: each for each in (f1, precision, cost)}


def mean_cost(counts: Array, costs: tuple[float, float] = (1, 1)) -> Array:
    """The cost for each row, which by default is the error rate."""
    return (costs[0] * counts[..., 0, 1] + costs[1] * counts[..., 1, 0]) / counts.sum(axis=(-2, -1))


def balanced_error(counts: Array) -> Array:
    """The mean error rate of the classes that have rows."""
    sizes = counts.sum(axis=-1)
    rates = counts[..., [0, 1], [1, 0]] / np.where(sizes, sizes, 1)
    return rates.sum(axis=-1) / np.count_nonzero(sizes, axis=-1)


def _f1_loss(counts: Array) -> Array:
    hits, wrong = counts[..., 1, 1], counts[..., 0, 1] + counts[..., 1, 0]
    return 1 - 2 * hits / np.where(hits, 2 * hits + wrong, 1)


def _f1_influence(positive: int, y: Array, labels: Array, weights: Array | None) -> Array:
    """1 - F1 is the mistakes over the positive rows plus the flagged ones. Linearise that ratio."""
    wrong, terms = labels != y, (labels == positive).astype(float) + (y == positive)
    mistakes, size = (np.average(each, -1, weights, keepdims=True) for each in (wrong, terms))
    divisor = np.where(size, size, 1)
    loss = np.where(size, mistakes / divisor, 1)
    return loss + (wrong - loss * terms) / divisor


@np.errstate(invalid="ignore")
def _average_precision(positive: int, y: Array, chances: Array, weights: Array | None) -> Array:
    if weights is not None:  # or a row of no weight at the top would have a precision of 0 / 0
        y, chances, weights = y[weights > 0], chances[weights > 0], weights[weights > 0]
    return average_precision(y == positive, chances[:, positive], weights)


def _row_costs(positive: int, costs: tuple[float, float], y: Array, labels: Array) -> Array:
    return np.where(labels == y, 0.0, np.where(y == positive, costs[1], costs[0]))
