"""Tuning the probability from which a row is flagged as positive: see docs/methods/selection.md.

Each fold is reduced to the weight of each class that every one of `THRESHOLDS` would flag. Those
sums add up over rows and folds, and hold every candidate's confusion matrix at every threshold.
"""

from dataclasses import dataclass

import numpy as np

from foldpath.arrays import Array
from foldpath.metrics.metric import Metric
from foldpath.selection.problem import Problem

_TAIL = np.array([float(f"{0.05 / 1.15**step:.2g}") for step in range(1, 61)])
THRESHOLDS = np.concatenate([[0], _TAIL[::-1], np.arange(5, 96) / 100, (1 - _TAIL).round(7), [1]])
N_SUMS = 2 * (1 + len(THRESHOLDS))
"""For the negative class and then the positive: its whole weight, and that which each flags."""

_CENTRES = (THRESHOLDS + np.append(THRESHOLDS[1:], 1)) / 2
_EVIDENCE = 2
"""Standard errors by which the best threshold must beat that which the probabilities imply."""


@dataclass(frozen=True)
class Cuts:
    """Each candidate's threshold, with its loss there and the standard error of that.

    `thresholds` is NaN for a candidate that gives labels alone, or that failed.
    """

    thresholds: Array
    losses: Array
    errors: Array


def decide(probabilities: Array, threshold: float | None, positive: int) -> Array:
    """Class codes: `positive` from the threshold up or, without one, the most probable class."""
    if threshold is None:
        return probabilities.argmax(axis=-1)
    return np.where(probabilities[..., positive] >= threshold, positive, 1 - positive)


def flagged_sums(outputs: Array, y: Array, weights: Array | None, positive: int) -> Array:
    """Shape (N_SUMS, n_candidates), from labels (n_candidates, n_rows) or their probabilities."""
    width = N_SUMS // 2
    offsets, sums = width * (y == positive), np.full((len(outputs), N_SUMS), np.nan)
    for own, output in zip(sums, outputs, strict=True):
        if not np.isfinite(output).all():
            continue
        if output.ndim == 1:  # no threshold changes a label
            passed = np.where(output == positive, len(THRESHOLDS), 0)
        else:
            passed = np.searchsorted(THRESHOLDS, output[:, positive], side="right")
        own[:] = _from_the_top(np.bincount(offsets + passed, weights, N_SUMS).reshape(2, -1)).flat
    return sums.T


@np.errstate(all="ignore")
def losses_at(sums: Array, thresholds: Array, metric: Metric) -> Array:
    """Each candidate's loss at its threshold, from sums of shape (N_SUMS, ..., n_candidates)."""
    assert metric.of_counts is not None
    flagged, places = _by_class(sums), np.searchsorted(THRESHOLDS, np.nan_to_num(thresholds))
    at = np.broadcast_to(1 + places[:, None, None], (*flagged.shape[:-1], 1))
    counts = _matrices(np.concatenate([flagged[..., :1], np.take_along_axis(flagged, at, -1)], -1))
    return np.where(np.isnan(sums[0]), np.nan, metric.of_counts(counts[..., 0, :, :]))


@np.errstate(all="ignore")
def choose_cuts(sums: Array, metric: Metric, problem: Problem) -> Cuts:
    """Tune each candidate's threshold on its validation sums, of shape (N_SUMS, n_candidates).

    If the probabilities are right they imply the best threshold, with none of the noise of a
    search. So the threshold with the least loss replaces it only on evidence.
    """
    assert metric.of_counts is not None
    flagged, each = _by_class(sums), np.arange(sums.shape[1])
    counts = _matrices(flagged)
    losses = np.nan_to_num(metric.of_counts(counts), nan=np.inf)
    tied = np.where(losses <= losses.min(axis=1, keepdims=True), THRESHOLDS, np.nan)
    middle = (np.nanmin(tied, axis=1) + np.nanmax(tied, axis=1)) / 2
    best = np.nanargmin(np.abs(tied - middle[:, None]), axis=1)
    usual = _implied(flagged, metric)

    weights = problem.weights
    unit = 1.0 if weights is None else float(weights @ weights / weights.sum())
    gain = losses_at(sums, THRESHOLDS[usual], metric) - losses.min(axis=1)
    moved = np.abs(counts[each, best] - counts[each, usual])[..., 1] / unit
    # The loss curves between the two thresholds, so its slopes are taken half way.
    slopes = _slopes((counts[each, best] + counts[each, usual]) / 2, unit, metric)
    noise = np.sqrt((moved * np.diff(slopes)[..., 0] ** 2).sum(axis=1))
    places = np.where(gain <= _EVIDENCE * noise, usual, best)

    chosen = counts[each, places]
    errors = np.sqrt((chosen / unit * _slopes(chosen, unit, metric) ** 2).sum(axis=(1, 2)))
    matters = (flagged[..., 1] > flagged[..., -1]).any(axis=1)
    thresholds = np.where(matters, THRESHOLDS[places], np.nan)
    return Cuts(thresholds, losses_at(sums, thresholds, metric), errors)


def _implied(flagged: Array, metric: Metric) -> Array:
    """The threshold that would be best if each row's class were drawn by its probability."""
    assert metric.of_counts is not None
    mass = -np.diff(flagged.sum(axis=1)[:, 1:], append=0)
    mass += 1e-8 * mass.sum(axis=1, keepdims=True)  # which settles a stretch that has no rows
    expected = _from_the_top(np.stack([mass * (1 - _CENTRES), mass * _CENTRES], axis=1))
    losses = metric.of_counts(_matrices(np.concatenate([expected[..., :1], expected], axis=-1)))
    return np.nan_to_num(losses, nan=np.inf).argmin(axis=1)


def _slopes(counts: Array, unit: float, metric: Metric) -> Array:
    """How much one more row in each cell would change the loss."""
    assert metric.of_counts is not None
    more = metric.of_counts(counts[:, None] + unit * np.eye(4).reshape(4, 2, 2))
    return (more - metric.of_counts(counts)[:, None]).reshape(counts.shape)


def _from_the_top(values: Array) -> Array:
    return values[..., ::-1].cumsum(axis=-1)[..., ::-1]


def _by_class(sums: Array) -> Array:
    return np.moveaxis(sums, 0, -1).reshape(*sums.shape[1:], 2, -1)


def _matrices(flagged: Array) -> Array:
    """Shape (..., n_thresholds, 2, 2), from each class's total and its flagged weights."""
    rest = np.maximum(flagged[..., :1] - flagged[..., 1:], 0)
    return np.stack([rest, flagged[..., 1:]], axis=-1).swapaxes(-3, -2)
