"""Whether one model is worse than another on the same rows: see docs/methods/selection.md."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from foldpath.arrays import Array
from foldpath.metrics.metric import Metric
from foldpath.selection.held_out import Losses
from foldpath.selection.intervals import LEVEL, Interval, skewness_of_sum

MARGIN = 0.05
"""A model whose loss is shown to be within this share of another's is about as good."""

_REUSE = 1.25
"""Rows both train and test, so two models' gap varies by more than independent rows' would."""
_FEW_UNITS = 20
"""Fewer units have too few distinct halves to reach the tails that are asked for."""
_MOST_BLOCKS = 128
_HALVES = 2**14


class Verdict(StrEnum):
    """What the held-out rows show about a model, against the best."""

    WORSE = "worse"
    UNDECIDED = "not shown to be worse"
    AS_GOOD = "about as good"


@dataclass(frozen=True)
class Comparison:
    """One model's loss over another's, and the same interval as a difference between the losses."""

    ratio: Interval
    difference: Interval

    @property
    def verdict(self) -> Verdict:
        if self.ratio.low > 1:
            return Verdict.WORSE
        return Verdict.AS_GOOD if self.ratio.high <= 1 + MARGIN else Verdict.UNDECIDED


def compare_losses(losses: Losses, best: Losses, metric: Metric, rivals: int = 1) -> Comparison:
    """Set `losses` against `best`, which has the same rows and was picked over that many rivals."""
    total = losses.mean + best.mean
    if not total:  # neither has made a mistake yet, which says nothing of the ratio of their rates
        return Comparison(Interval(1, 0, np.inf), Interval(0, 0, 0))
    parts = losses.units if losses.periods is None else losses.periods
    own, other = (each.totals(parts)[0] / total for each in (losses, best))
    contrast, tail = (losses.mean - best.mean) / total, (1 - LEVEL) / max(2, rivals)
    mistake = metric.mistake / losses.n_rows if np.isfinite(metric.largest_loss) else 0
    # Two near-identical models differ steadily on any one sample, by a sign that the sample
    # decides. So no gap is known more finely than the cost of one parameter, or half a mistake.
    finest = -ndtri(tail) * max(min(losses.mean, best.mean) / losses.n_units, mistake / 2) / total
    if len(own) < _FEW_UNITS:
        low, high = _by_jackknife(own, other, tail)
        # A few mistakes against none make a steady ratio, but would not pass McNemar's test.
        finest = max(finest, ndtri(tail) ** 2 * mistake / total)
    else:
        low, high = _by_halves(own, other, tail)
    ends = np.clip([contrast, min(low, contrast - finest), max(high, contrast + finest)], -1, 1)
    with np.errstate(divide="ignore"):
        ratios = (1 + ends) / (1 - ends)
    if best.mean:
        ratios[0] = losses.mean / best.mean
    gaps = (ratios - 1) * best.mean if best.mean else ends * total
    return Comparison(Interval(*ratios.tolist()), Interval(*gaps.tolist()))


def against_best(losses: Mapping[str, Losses], metric: Metric) -> dict[str, Comparison]:
    """Each model against the one with the least loss, which comes first, the rest in order.

    A model that is shown to be worse was no rival for the first place, so the others are tried
    again without allowing for it, as in Holm's procedure.
    """
    best, *rivals = sorted(losses, key=lambda name: losses[name].mean)
    found = {best: Comparison(Interval(1, 1, 1), Interval(0, 0, 0))}
    while True:
        for name in rivals:
            found[name] = compare_losses(losses[name], losses[best], metric, len(rivals))
        left = [name for name in rivals if found[name].verdict is not Verdict.WORSE]
        if left == rivals:
            return found
        rivals = left


def _contrast(own: Array, other: Array) -> Array:
    """(a - b) / (a + b), which orders pairs as a / b does and is finite when either is 0."""
    own, other = np.maximum(own, 0), np.maximum(other, 0)
    return (own - other) / np.where(own + other, own + other, 1)


def _by_halves(own: Array, other: Array, tail: float) -> tuple[float, float]:
    """Quantiles of the contrast over random halves of the units.

    The lower one is positive just when a sign-flip test of the units' gaps rejects. A huge gap in
    the direction of the rest does not weaken that test, as it does a t test.
    """
    blocks = np.random.default_rng(0).permutation(len(own)) % _MOST_BLOCKS
    sums = np.column_stack([np.bincount(blocks, each, _MOST_BLOCKS) for each in (own, other)])
    # A sample tends to hold too few of a model's rare large losses, so the end that would count
    # against the other model is moved out.
    skew = 2 * skewness_of_sum(own - other - np.mean(own - other))
    reach = -_REUSE * ndtri(tail) * np.array([-1 + min(skew, 0), 1 + max(skew, 0)])
    low, high = np.quantile(_contrast(*(_halves() @ sums).T), ndtr(reach))
    return float(low), float(high)


@cache
def _halves() -> Array:
    return np.random.default_rng(0).integers(2, size=(_HALVES, _MOST_BLOCKS)).astype(float)


def _by_jackknife(own: Array, other: Array, tail: float) -> tuple[float, float]:
    """The ends of the contrast, from a t interval for the logarithm of the ratio."""
    count = len(own)
    if count < 2:
        return -1, 1
    inside = np.nextafter(1, 0)
    # The inverse hyperbolic tangent of the contrast is half the logarithm of the ratio.
    contrasts = _contrast(own.sum() - np.append(0, own), other.sum() - np.append(0, other))
    logs = np.arctanh(np.clip(contrasts, -inside, inside))
    margin = -stdtrit(count - 1, tail) * _REUSE * logs[1:].std() * np.sqrt(count - 1)
    return float(np.tanh(logs[0] - margin)), float(np.tanh(logs[0] + margin))
