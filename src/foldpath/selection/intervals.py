"""Confidence intervals for cross-validated losses, as set out in docs/methods/selection.md."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import norm
from scipy.special import stdtrit

from foldpath.arrays import Array
from foldpath.metrics.metric import Metric
from foldpath.selection.held_out import HeldOut, Losses
from foldpath.solvers.encoding.skew import skewness

LEVEL = 0.95
_FEW_UNITS = 100
_ORDINARY_SKEWNESS = 3
"""About that of the square of a normal error."""


@dataclass(frozen=True)
class Interval:
    """An estimate and the ends of its interval."""

    value: float
    low: float
    high: float


def loss_interval(losses: Losses, metric: Metric) -> Interval:
    """An interval for the loss, on fresh data, of the model refitted on all the rows.

    Its constants were chosen by simulation, which `benchmarks/coverage.py` repeats.
    """
    mean, largest, count = losses.mean, metric.largest_loss, losses.n_units
    # Rows both train and test, so their mean loss varies by more than independent rows' would.
    reuse = (1 if np.isinf(largest) else 1.1) + 2 / np.sqrt(max(count, 50))
    margin = _margin(losses, reuse) / mean if mean else 0
    if np.isinf(largest):
        # A sample that misses the rare large losses has a low mean and a low spread at once.
        excess = max(
            0, skewness_of_sum(_unit_deviations(losses)) - _ORDINARY_SKEWNESS / np.sqrt(count)
        )
        above = margin * (1 + 1.5 * np.sqrt(excess))
        return Interval(mean, mean * np.exp(-margin), mean * np.exp(above))
    # The share of units that may be of a kind that none happened to show: the rule of three.
    unseen = -np.log((1 - LEVEL) / 2) / count
    # The variance of a rate grows with the rate, so the interval is even about its square root.
    low = mean * min(max(1 - margin / 2, 0) ** 2, np.exp(-unseen))
    high = max(mean * (1 + margin / 2) ** 2, mean + unseen * metric.mistake)
    return Interval(mean, low, min(largest, high))


def too_few(held_out: HeldOut, metric: Metric) -> bool:
    """Whether the loss has a tail that so few rows cannot measure, whatever the method."""
    if np.isfinite(metric.largest_loss):
        return False
    deviations, y = _unit_deviations(held_out.losses(metric)), held_out.problem.y
    if len(deviations) >= _FEW_UNITS:
        return skewness_of_sum(deviations) > 0.9  # one unit makes nearly all the variance
    # The samples that mislead are those whose losses look tame, but their targets seldom do.
    lopsided = not metric.for_classes and abs(skewness(y - y.mean())) > 1
    return bool(lopsided or skewness_of_sum(deviations) > 0.6)


def _margin(losses: Losses, reuse: float) -> float:
    """The half-width of a t interval for the mean."""
    freedom = max(1, losses.n_units - 1)
    error = reuse * _norm(_unit_deviations(losses)) * np.sqrt(1 + 1 / freedom)
    sums, shares = losses.totals(losses.folds if losses.periods is None else losses.periods)
    if len(sums) > 1:
        means = sums / shares
        if losses.periods is None:
            share = losses.held_ratio / (1 + losses.held_ratio)
        else:  # neighbours in time err together, so only whole periods count
            share, freedom = 1 / len(means) + losses.held_ratio, min(freedom, len(means) - 1)
        error = max(error, _norm(means - means.mean()) * np.sqrt(share / (len(means) - 1)))
    return float(stdtrit(freedom, (1 + LEVEL) / 2) * error)


def _unit_deviations(losses: Losses) -> Array:
    """Each independent unit's share in the mean's departure from its expectation."""
    sums, shares = losses.totals(losses.units)
    return sums - shares * losses.mean


def skewness_of_sum(deviations: Array) -> float:
    """The skewness of the sum of independent terms like these. It lies between -1 and 1."""
    return float(skewness(deviations) / np.sqrt(len(deviations)))


def _norm(values: Array) -> float:
    """SciPy's norm, unlike NumPy's, does not square tiny losses to zero."""
    return float(norm(values, check_finite=False))
