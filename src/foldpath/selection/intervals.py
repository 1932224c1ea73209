"""Confidence intervals for cross-validated losses, as set out in docs/methods/selection.md."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import norm
from scipy.special import stdtrit

from foldpath.arrays import Array
from foldpath.metrics.metric import Metric
from foldpath.selection.held_out import HeldOut, Losses

LEVEL = 0.95
_REUSE = 1.25
"""Rows both train and test, so their mean loss varies by more than independent rows' would."""
_FEW_UNITS = 100


@dataclass(frozen=True)
class Interval:
    """An estimate and the ends of its interval."""

    value: float
    low: float
    high: float


def loss_interval(losses: Losses, metric: Metric) -> Interval:
    """An interval for the loss, on fresh data, of the model refitted on all the rows."""
    mean, largest = losses.mean, metric.largest_loss
    below = _margin(losses, (1 - LEVEL) / 2) / mean if mean else 0
    if np.isinf(largest):
        # A sample that misses the rare large losses has a low mean and a low spread at once.
        above = below * (1 + max(0, _skewness(_unit_deviations(losses))))
        return Interval(mean, mean * np.exp(-below), mean * np.exp(above))
    # The share of units that may be of a kind that none happened to show: the rule of three.
    unseen = -np.log((1 - LEVEL) / 2) / _effective_units(losses)
    high = min(largest, max(mean * np.exp(below), mean + unseen))
    return Interval(mean, mean * np.exp(-max(below, unseen)), high)


def difference_interval(losses: Losses, best: Losses, rivals: int) -> Interval:
    """An interval for `losses` less `best`, when `best` was picked over that many rivals."""
    gaps, gap = losses.values - best.values, losses.mean - best.mean
    if not gaps.any():
        return Interval(0, 0, 0)
    # A hard row or period raises both losses, and their gap with them. That is no doubt about
    # which is better, so what counts is the departure from the overall ratio.
    departures = gaps - gap * (losses.values + best.values) / (losses.mean + best.mean or 1)
    # Two near-identical models differ steadily on any one sample, by a sign that the sample
    # decides. So no gap counts as known more finely than the cost of fitting one parameter.
    finest = losses.mean / _effective_units(losses)
    margin = max(
        _margin(replace(losses, values=departures), (1 - LEVEL) / (2 * rivals), finest),
        # A ratio can be steady and still rest on a handful of rows.
        _margin(replace(losses, values=gaps, folds=0 * losses.folds), (1 - LEVEL) / 2),
    )
    return Interval(gap, gap - margin, gap + margin)


def too_few(held_out: HeldOut, metric: Metric) -> bool:
    """Whether the loss has a tail that so few rows cannot measure, whatever the method."""
    if np.isfinite(metric.largest_loss):
        return False
    deviations, y = _unit_deviations(held_out.losses(metric)), held_out.problem.y
    if len(deviations) >= _FEW_UNITS:
        return _skewness(deviations) > 0.9  # one unit makes nearly all the variance
    # The samples that mislead are those whose losses look tame, but their targets seldom do.
    lopsided = not metric.for_classes and abs(_skewness(y - y.mean())) * np.sqrt(len(y)) > 1
    return bool(lopsided or _skewness(deviations) > 0.6)


def _margin(losses: Losses, tail: float, least_error: float = 0) -> float:
    """The distance from the mean that chance passes, on one side, with the probability `tail`."""
    deviations, means = _unit_deviations(losses), losses.fold_means
    freedom = max(1, _effective_units(losses) - 1)
    error = _REUSE * _norm(deviations) * np.sqrt(1 + 1 / freedom)
    if len(means) > 1:
        if losses.forward:  # neighbours in time err together, so only whole periods count
            share, freedom = 1 / len(means) + losses.held_ratio, min(freedom, len(means) - 1)
        else:
            share = _REUSE**2 * losses.held_ratio / (1 + losses.held_ratio)
        error = max(error, _norm(means - means.mean()) * np.sqrt(share / (len(means) - 1)))
    return float(stdtrit(freedom, 1 - tail) * max(error, least_error))


def _unit_deviations(losses: Losses) -> Array:
    """Each independent unit's share in the mean's departure from its expectation."""
    shares = losses.weights / losses.weights.sum()
    sums = np.bincount(losses.units, shares * (losses.values - losses.mean))
    return sums[np.bincount(losses.units, shares) > 0]


def _effective_units(losses: Losses) -> float:
    """The number of units, less what weighting a rare class costs (Kish's effective size)."""
    weights = np.bincount(losses.units, losses.weights) / np.maximum(np.bincount(losses.units), 1)
    return float(weights.sum() ** 2 / (weights @ weights))


def _skewness(deviations: Array) -> float:
    """The skewness of the sum of independent terms like these. It lies between -1 and 1."""
    size = _norm(deviations)
    return float(np.sum((deviations / size) ** 3)) if size else 0


def _norm(values: Array) -> float:
    """SciPy's norm, unlike NumPy's, does not square tiny losses to zero."""
    return float(norm(values, check_finite=False))
