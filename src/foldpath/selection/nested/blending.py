"""Choosing a weighted mix of candidates from their stored validation outputs, with no new fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from foldpath.arrays import Array
from foldpath.estimators.blend import (
    BlendClassifier,
    BlendRegressor,
    restrained_mean,
    sharpened,
    weighted_median,
)
from foldpath.metrics.measures import METRICS
from foldpath.metrics.metric import Metric
from foldpath.parallel import map_tasks
from foldpath.selection.problem import Problem
from foldpath.selection.thresholds import choose_cuts, flagged_sums
from foldpath.selection.tuning import Tuned

BLEND = "blend"

_MOST_OFFERED = 2
_PICKS = 20
_SHRINKAGE, _PRIOR_UNITS = 30, 50
"""On n units, uneven weights cost _SHRINKAGE / (n + _PRIOR_UNITS) × Σw² of the least loss."""
_POWERS = np.arange(16, 33) / 20
_POWER_SHRINKAGE = 20
"""On n units, the power t costs _POWER_SHRINKAGE / n × (t − 1)² of the loss."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Members:
    """The candidates that one family offers a blend, with their `outputs` for validation rows.

    Attributes
    ----------
    indices : list of int
        Among the candidates of `tuned`, its own choice first.
    rows : array of shape (n_rows,)
    outputs : array of shape (n_members, n_rows[, n_classes])
    """

    tuned: Tuned
    indices: list[int]
    rows: Array
    outputs: Array

    @property
    def each(self) -> list[Tuned]:
        return [replace(self.tuned, index=at) for at in self.indices]

    @property
    def candidates(self) -> list[dict[str, Any]]:
        return [each.choice for each in self.each]


@dataclass(frozen=True)
class Blend:
    """A weight for each offered candidate. The weights add up to 1, and most are 0.

    Attributes
    ----------
    loss : float
        On the validation rows that chose the weights.
    wins : bool
        Whether that is less than any one candidate's.
    threshold : float, optional
        The probability from which it flags a row, if that was tuned.
    reaches : array of shape (n_offered,), optional
        For a number, the farthest that each member was from their median on the validation rows.
    power : float
        For classes, the power to which the mean probabilities are raised.
    """

    offered: list[Tuned]
    weights: Array
    loss: float
    wins: bool
    threshold: float | None = None
    reaches: Array | None = None
    power: float = 1.0

    @property
    def members(self) -> list[tuple[Tuned, float]]:
        """The candidates that have a weight, the heaviest first."""
        return [(self.offered[at], float(self.weights[at])) for at in self._order]

    @property
    def _order(self) -> Array:
        return np.argsort(-self.weights, kind="stable")[: np.count_nonzero(self.weights)]

    @property
    def _member_reaches(self) -> Array | None:
        return None if self.reaches is None else self.reaches[self._order]

    def combine(self, outputs: Array) -> Array:
        """What it makes of the offered candidates' `outputs`, as its fitted estimator would."""
        if outputs.ndim > 2:
            return sharpened(mix(self.weights, outputs), self.power)
        order = self._order
        return restrained_mean(outputs[order], self.weights[order], self._member_reaches)

    @property
    def choice(self) -> dict[str, float]:
        """The weight of each family that has any, the heaviest first."""
        totals: dict[str, float] = {}
        for tuned, weight in self.members:
            totals[tuned.family.name] = round(totals.get(tuned.family.name, 0) + weight, 12)
        return dict(sorted(totals.items(), key=lambda item: -item[1]))

    def fit(self, problem: Problem, seed: int) -> BaseEstimator:
        """The blend of the members, each fitted to `problem`."""
        members, weights = zip(*self.members, strict=True)
        fitted = map_tasks(
            lambda each: each.fit(problem, seed),
            members,
            "fitting the blend",
            long=problem.is_large,
        )
        blend = (
            BlendClassifier(fitted, weights, self.power)
            if problem.n_classes
            else BlendRegressor(fitted, weights, self._member_reaches)
        ).holding(fitted)
        blend.threshold_ = self.threshold
        return blend


def shortlist(tuned: Tuned) -> list[int]:
    """The family's choice, and the best of its rivals that differ in more than degree.

    Neighbours along the longest axis, such as a penalty or the rounds, predict much alike. So each
    setting of the other parameters offers only its best candidate on that axis.
    """
    losses = np.where(np.isfinite(tuned.losses), tuned.losses, np.inf)
    cells = np.arange(len(losses)).reshape([*map(len, tuned.axes.values())] or [1])
    lines = np.moveaxis(cells, int(np.argmax(cells.shape)), -1).reshape(-1, max(cells.shape))
    bests = [int(line[losses[line].argmin()]) for line in lines if tuned.index not in line]
    rivals = sorted((at for at in bests if np.isfinite(losses[at])), key=losses.__getitem__)
    return [tuned.index, *rivals][:_MOST_OFFERED]


def mix(weights: Array, outputs: Array) -> Array:
    """The weighted mean of outputs, of shape (n_rows[, n_classes])."""
    return np.tensordot(weights[weights > 0], outputs[weights > 0], 1)


def choose_blend(offers: Sequence[Members], problem: Problem, metric: Metric) -> Blend:
    """Weigh the candidates that some families offer, all validated on the same rows."""
    rows, outputs = offers[0].rows, np.concatenate([each.outputs for each in offers])
    y, own = problem.y[rows], problem.weights_of(rows)
    # Error rates and ranks move in steps, which give a search for weights nothing to follow.
    smooth = not metric.for_classes or (metric.needs_probabilities and not metric.ranks)
    guide = metric if smooth else METRICS["brier"]
    units = len(np.unique(rows if problem.groups is None else problem.groups[rows]))
    shares = guide.weights(y, own)
    weights = _greedy(outputs, y, shares, guide, _SHRINKAGE / (units + _PRIOR_UNITS))
    mixed, reaches, power = mix(weights, outputs), None, 1.0
    if problem.n_classes:
        power = _best_power(mixed, y, shares, guide, _POWER_SHRINKAGE / units)
    else:
        # Held-out rows seldom include the stray value that sends a smooth member far off.
        centre = weighted_median(outputs[weights > 0], weights[weights > 0])
        reaches = np.abs(outputs - centre).max(axis=1)
    rivals = np.concatenate([sharpened(mixed, power)[None], outputs])
    if metric.tunes_threshold:
        cuts = choose_cuts(flagged_sums(rivals, y, own, problem.positive), metric, problem)
        losses, threshold = cuts.losses, float(np.nan_to_num(cuts.thresholds[0], nan=0.5))
    else:
        labels = metric.for_classes and not metric.needs_probabilities
        losses, threshold = metric.loss(y, rivals.argmax(axis=-1) if labels else rivals, own), None
    loss, *alone = losses.tolist()
    wins = np.count_nonzero(weights) > 1 and loss < min(alone) * (1 - _ROUNDING)
    offered = [member for each in offers for member in each.each]
    return Blend(offered, weights, loss, bool(wins), threshold, reaches, power)


def _best_power(mixed: Array, y: Array, shares: Array, metric: Metric, shrinkage: float) -> float:
    """Temperature scaling: a mean of probabilities tends to be less sure than it could be."""
    losses = metric.row_losses(y, np.stack([sharpened(mixed, each) for each in _POWERS])) @ shares
    losses += shrinkage * np.abs(losses) * (_POWERS - 1) ** 2
    nearest = np.argsort(np.abs(_POWERS - 1), kind="stable")  # so that a tie changes least
    return float(_POWERS[nearest[losses[nearest].argmin()]])


def _greedy(outputs: Array, y: Array, shares: Array, metric: Metric, shrinkage: float) -> Array:
    """Add to a running mean whichever candidate helps it most, with replacement. Keep the best.

    This is ensemble selection (Caruana et al., 2004), with a ridge penalty on the weights: few rows
    cannot tell good candidates apart, and their mean is then safer than the luckiest of them.
    """
    counts, total = np.zeros(len(outputs)), np.zeros(outputs.shape[1:])
    best, least, penalty = counts, np.inf, 0.0
    for size in range(1, _PICKS + 1):
        with np.errstate(over="ignore", invalid="ignore"):
            losses = metric.row_losses(y, (total + outputs) / size) @ shares
        losses = np.where(np.isnan(losses), np.inf, losses)
        if size == 1:
            penalty = shrinkage * losses.min()
        losses += penalty * (counts @ counts + 2 * counts + 1) / size**2
        pick = int(losses.argmin())
        counts[pick] += 1
        total += outputs[pick]
        if size == 1 or losses[pick] < least * (1 - _ROUNDING):
            best, least = counts / size, losses[pick]
    return best
