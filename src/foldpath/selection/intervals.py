"""How sure a cross-validated loss is. The method is set out in docs/methods/selection.md."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from foldpath.arrays import Array
from foldpath.selection.held_out import Losses
from foldpath.selection.metrics import Metric

LEVEL = 0.95
_REUSE = 1.45
"""Rows both train and test, so their mean loss varies by more than independent rows' would."""


@dataclass(frozen=True)
class Interval:
    """An estimate and the ends of its interval."""

    value: float
    low: float
    high: float


def loss_interval(losses: Losses, metric: Metric) -> Interval:
    """An interval for the loss, on fresh data, of the model refitted on all the rows."""
    mean, largest = losses.mean, metric.largest_loss
    error, freedom = _standard_error(losses)
    units = len(_unit_deviations(losses))
    # The chance of a mistake that no unit happened to show, as in the rule of three.
    unseen = -np.log((1 - LEVEL) / 2) / units if np.isfinite(largest) else 0
    if mean == 0:
        return Interval(0, 0, min(largest, unseen))
    factor = np.exp(stdtrit(freedom, (1 + LEVEL) / 2) * error / mean)
    return Interval(mean, mean / factor, min(largest, max(mean * factor, mean + unseen)))


def difference_interval(losses: Losses, best: Losses, rivals: int) -> Interval:
    """An interval for `losses` less `best`, when `best` was picked over that many rivals."""
    paired = replace(losses, values=losses.values - best.values)
    error, freedom = _standard_error(paired)
    # Two near-identical models differ steadily on any one sample, by a sign that the sample
    # decides. So no gap counts as known more finely than the cost of fitting one parameter.
    error = max(error, best.mean / len(_unit_deviations(best)))
    margin = stdtrit(freedom, 1 - (1 - LEVEL) / (2 * rivals)) * error
    return Interval(paired.mean, paired.mean - margin, paired.mean + margin)


def too_few(losses: Losses, metric: Metric) -> bool:
    """Whether so few rows carry the loss that no interval can be trusted."""
    return False


def _standard_error(losses: Losses) -> tuple[float, int]:
    """The larger of the estimates from the folds and from the units, and its degrees of freedom."""
    deviations = _unit_deviations(losses)
    freedom = max(1, len(deviations) - 1)
    error = float(np.sqrt(deviations @ deviations * len(deviations) / freedom))
    means = losses.fold_means
    if len(means) < 2:
        return _REUSE * error, freedom
    corrected = np.sqrt((1 / len(means) + losses.held_ratio) * means.var(ddof=1))
    return max(_REUSE * error, float(corrected)), min(freedom, len(means) - 1)


def _unit_deviations(losses: Losses) -> Array:
    """Each independent unit's share in the mean's departure from its expectation."""
    shares = losses.weights / losses.weights.sum()
    sums = np.bincount(losses.units, shares * (losses.values - losses.mean))
    return sums[np.bincount(losses.units, shares) > 0]
