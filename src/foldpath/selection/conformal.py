"""Conformal prediction intervals that adapt to the row, as set out in docs/methods/amounts.md."""

import math
from dataclasses import dataclass

import numpy as np

from foldpath.arrays import Array, at_most, row_blocks
from foldpath.estimators.error_scale import ErrorScale, combined, standardised
from foldpath.selection.held_out import HeldOut
from foldpath.selection.problem import Problem

_FOLDS = 4
_FEWEST_FOR_CURVES, _FEWEST_FOR_TREES = 60, 200
_MOST_ROWS, _MOST_CELLS = 10_000, 500_000
"""The most that a scale learns from. All the rows calibrate it."""
_POWERS = ((0.0, 0.0), (0.5, 0.0), (1.0, 0.0), (0.5, 0.5), (1.0, 0.5), (1.0, 1.0))
"""From one width for all rows to the most adaptive."""
_JUDGED_LEVEL = 0.9
_NEGLIGIBLE, _LUCK = 0.005, 2
"""On n rows, a gain of less than _NEGLIGIBLE + _LUCK / n of the loss is no reason to adapt."""


@dataclass(frozen=True)
class Calibration:
    """What prediction intervals are made from.

    Attributes
    ----------
    scores : array
        Held-out residuals over their scales, in rising order. They count equally.
    scale : ErrorScale, optional
        Without one, every row's scale is 1.
    """

    scores: Array
    scale: ErrorScale | None = None

    def margins(self, X: Array, predictions: Array, level: float) -> Array:
        """What to add to the predictions for the two ends, of shape (2, n_rows).

        They are the k-th least and greatest of n scores, which a new one passes with chance
        k / (n + 1).
        """
        rank = max(1, math.floor((len(self.scores) + 1) * (1 - level) / 2 + 1e-9))
        ends = self.scores[[rank - 1, -rank], None]
        if self.scale is None:
            return np.repeat(ends, len(X), axis=1)
        margins = np.empty((2, len(X)))
        for block in row_blocks(len(X), X.shape[1]):
            margins[:, block] = _unscaled(ends, self.scale.predict(X[block], predictions[block]))
        return margins


def calibrate(held_out: HeldOut) -> Calibration:
    """Learn how the errors vary from row to row, and score each by a scale that never saw it."""
    problem, known = held_out.problem, np.isfinite(held_out.predictions)
    if problem.weights is not None:
        known &= problem.weights[held_out.rows] > 0
    rows, predictions = held_out.rows[known], held_out.predictions[known]
    residuals = problem.y[rows] - predictions
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    if not len(rows):
        return Calibration(residuals)
    count, folds = _effective_rows(rows, weights), _folds(problem, rows)
    if count < _FEWEST_FOR_CURVES or not folds.any():
        return Calibration(_equalised(residuals, weights, count))

    def fitted(some: Array, columns: tuple[int, ...]) -> ErrorScale:
        some = at_most(some, min(_MOST_ROWS, _MOST_CELLS // max(1, len(columns))), 0)
        scale = ErrorScale(columns, problem.categorical if columns else ())
        return scale.fit(problem.X[rows[some]], predictions[some], residuals[some], weights[some])

    columns, parts = _columns(problem, count), np.empty((3, len(rows)))
    for fold in np.unique(folds):
        scale, own = fitted(np.flatnonzero(folds != fold), columns), np.flatnonzero(folds == fold)
        for block in row_blocks(len(own), problem.X.shape[1]):
            some = own[block]
            parts[:, some] = scale.parts(problem.X[rows[some]], predictions[some])
    losses = np.array([_loss(residuals, combined(parts, each), weights) for each in _POWERS])
    powers = _POWERS[np.argmax(losses <= losses.min() * (1 + _NEGLIGIBLE + _LUCK / count))]
    scores = _equalised(standardised(residuals, combined(parts, powers)), weights, count)
    if not any(powers):
        return Calibration(scores)
    scale = fitted(np.arange(len(rows)), columns if powers[1] else ())
    return Calibration(scores, scale.set_params(powers=powers))


def _unscaled(scores: Array, scales: Array) -> Array:
    """The inverse of `standardised`."""
    return scores * np.where(scores < 0, *scales)


def _effective_rows(rows: Array, weights: Array) -> int:
    """Kish's effective number of rows. A row that is held out again is no new row."""
    own = weights[np.unique(rows, return_index=True)[1]] / weights.max()
    return math.floor(own.sum() ** 2 / (own @ own) + 1e-6)


def _equalised(scores: Array, weights: Array, count: int) -> Array:
    """`count` scores of equal weight that have the distribution of these weighted ones."""
    order = np.argsort(scores)
    passed = np.cumsum(weights[order]) / weights.sum()
    return scores[order[np.searchsorted(passed, np.arange(1, count + 1) / (count + 1))]]


def _folds(problem: Problem, rows: Array) -> Array:
    """Parts that keep a row's repeats together, and its group or its period."""
    if problem.times is not None:
        times = problem.times[rows]
        return np.searchsorted(np.sort(times), times) * _FOLDS // len(rows)
    units = rows if problem.groups is None else problem.groups[rows]
    units = np.unique(units, return_inverse=True)[1]
    return np.random.default_rng(0).permutation(units.max() + 1)[units] % _FOLDS


def _columns(problem: Problem, n_rows: int) -> tuple[int, ...]:
    """The columns that may set a row's scale. A clock's later values were never seen."""
    unfit = {*problem.clocks, *problem.text_columns}
    columns = tuple(at for at in range(problem.X.shape[1]) if at not in unfit)
    enough = min(n_rows, _MOST_CELLS // max(1, len(columns))) >= _FEWEST_FOR_TREES
    return columns if enough else ()


def _loss(residuals: Array, scales: Array, weights: Array) -> float:
    """The pinball loss of the interval's ends, which rewards narrowness and punishes misses."""
    tails = np.array([1 - _JUDGED_LEVEL, 1 + _JUDGED_LEVEL]) / 2
    scores = standardised(residuals, scales)
    ends = np.quantile(scores, tails, weights=weights, method="inverted_cdf")
    gaps = residuals - _unscaled(ends[:, None], scales)
    return float((gaps * (tails[:, None] - (gaps < 0))).sum(axis=0) @ weights)
