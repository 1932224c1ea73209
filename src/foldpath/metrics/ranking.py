"""Metrics of how scores rank the rows, all read off one cumulative count of each class.

The areas repeat scikit-learn's arithmetic, so that candidates which tie there tie here.
"""

import numpy as np

from foldpath.arrays import Array


def _ranked(positive: Array, scores: Array, weights: Array | None) -> tuple[Array, Array, Array]:
    """The rows by falling score, where each tie ends, and the false and true positives so far."""
    order = np.argsort(-scores)
    ends = np.ones(scores.shape, dtype=bool)
    ends[..., :-1] = np.diff(np.take_along_axis(scores, order, -1)) != 0
    counts = np.array([~positive, positive]) * (1.0 if weights is None else weights)
    return order, ends, counts.take(order, axis=1).cumsum(axis=-1)


def roc_auc(positive: Array, scores: Array, weights: Array | None) -> Array:
    """The area under the ROC curve of one candidate's `scores`."""
    _, ends, counts = _ranked(positive, scores, weights)
    curve = counts[:, ends]
    corners = np.ones(curve.shape[1], dtype=bool)
    corners[1:-1] = np.diff(curve, 2).any(axis=0)
    false_rate, true_rate = np.hstack([[[0], [0]], curve[:, corners]]) / curve[:, -1:]
    return np.asarray(np.trapezoid(true_rate, false_rate))


def average_precision(positive: Array, scores: Array, weights: Array | None) -> Array:
    """The area under the precision-recall steps of one candidate's `scores`."""
    _, ends, counts = _ranked(positive, scores, weights)
    misses, hits = counts[:, ends][:, ::-1]
    return -np.sum(np.diff(hits / hits[0], append=0) * (hits / (hits + misses)))


def misranked(y: Array, probabilities: Array, weights: Array | None) -> Array:
    """For each row, the share of other classes' rows that outrank it, a tie counting half.

    The class-balanced mean is 1 - AUC, one class against the rest. NaN with only one class.
    """
    losses = np.full(probabilities.shape[:-1], np.nan)
    present = np.flatnonzero(np.bincount(y, weights))
    for label in present if len(present) > 1 else ():
        order, ends, (false, _) = _ranked(y == label, probabilities[..., label], weights)
        # Twice the weight above a row: that down to the end of its tie, and of the tie before.
        above = np.minimum.accumulate(np.where(ends, false, np.inf)[..., ::-1], -1)[..., ::-1]
        above[..., 1:] += np.maximum.accumulate(np.where(ends, false, 0), -1)[..., :-1]
        shares, total = np.empty(above.shape), false[..., -1:]
        np.put_along_axis(shares, order, 1 - (total - above / 2) / total, -1)
        losses[..., y == label] = shares[..., y == label]
    if len(present) > 1:
        losses[..., ~np.isin(y, present)] = 0  # a class with no weight
    losses[np.isnan(probabilities).any(axis=(-2, -1))] = np.nan
    return losses
