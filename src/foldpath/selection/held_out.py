"""A model's predictions for held-out rows, and their losses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from foldpath.arrays import Array
from foldpath.metrics.influence import influence_values
from foldpath.metrics.metric import Metric
from foldpath.selection.problem import Problem, effective_count
from foldpath.selection.splits import Fold
from foldpath.selection.thresholds import decide
from foldpath.selection.validation import held_out_weights, respond

_JACKKNIFE_BLOCKS = 200
_PERIODS = 10


@dataclass(frozen=True)
class Predictions:
    """Predictions for some rows and, from a classifier that has them, probabilities."""

    predictions: Array
    probabilities: Array | None = None

    @classmethod
    def of(cls, model: BaseEstimator, X: Array, n_classes: int, metric: Metric) -> Self:
        """Predict with a fitted model, at its `threshold_` if it has one.

        A metric of probabilities takes the most probable class.
        """
        if not n_classes or not hasattr(model, "predict_proba"):
            return cls(model.predict(X))
        probabilities = respond(model, X, n_classes, probabilities=True)
        threshold = getattr(model, "threshold_", None)
        if threshold is None and not metric.needs_probabilities:
            return cls(model.predict(X), probabilities)
        return cls(decide(probabilities, threshold, metric.positive), probabilities)

    def scored_by(self, metric: Metric) -> Array:
        """The predictions or the probabilities, whichever the metric scores."""
        if not metric.needs_probabilities:
            return self.predictions
        assert self.probabilities is not None
        return self.probabilities


@dataclass(frozen=True)
class Losses:
    """The loss of each held-out prediction, with what is needed to say how sure their mean is.

    Attributes
    ----------
    values, weights : arrays of shape (n_predictions,)
        The values are influence values, which for most metrics are the rows' losses.
    folds : integer array of shape (n_predictions,)
    units : integer array of shape (n_predictions,)
        The prediction's group, or else its row, or a jackknife's block of those. Predictions of
        one unit are not independent.
    n_units, n_rows : float
        The effective numbers of groups (or else rows) and of rows, given their weights.
    held_ratio : float
        Held-out rows for each training row.
    periods : integer array of shape (n_predictions,), optional
        With a time order, the run of consecutive times that holds the prediction.
    """

    values: Array
    weights: Array
    folds: Array
    units: Array
    n_units: float
    n_rows: float
    held_ratio: float
    periods: Array | None = None

    @cached_property
    def mean(self) -> float:
        return _mean(self.values, self.weights)

    @property
    def fold_means(self) -> Array:
        sums, shares = self.totals(self.folds)
        return sums / shares

    def totals(self, parts: Array) -> tuple[Array, Array]:
        """Each part's term of the mean and its share of the weight, for the parts that have any."""
        weights = self.weights / self.weights.sum()
        shares = np.bincount(parts, weights)
        return np.bincount(parts, self.values * weights)[shares > 0], shares[shares > 0]


@dataclass(frozen=True)
class HeldOut:
    """The predictions for each fold's held-out rows."""

    problem: Problem
    folds: Sequence[Fold]
    outputs: Sequence[Predictions]

    @property
    def rows(self) -> Array:
        return np.concatenate([held for _, held in self.folds])

    @property
    def y(self) -> Array:
        return self.problem.y[self.rows]

    @property
    def fold_numbers(self) -> Array:
        return np.repeat(np.arange(len(self.folds)), [len(held) for _, held in self.folds])

    @property
    def predictions(self) -> Array:
        return np.concatenate([each.predictions for each in self.outputs])

    @property
    def probabilities(self) -> Array | None:
        parts = [each.probabilities for each in self.outputs if each.probabilities is not None]
        return np.concatenate(parts) if len(parts) == len(self.outputs) else None

    def losses(self, metric: Metric) -> Losses:
        """Each prediction's loss under `metric`."""
        problem, rows, folds = self.problem, self.rows, self.fold_numbers
        weights = held_out_weights(problem, self.folds, metric)
        # Numbered afresh, so that sums by row cost the held-out rows and not the table's.
        renumbered = np.unique(rows, return_inverse=True)[1]
        units = renumbered if problem.groups is None else problem.groups[rows]
        blocks = _jackknife_blocks(units, folds) if metric.whole else units
        pooled = np.concatenate(weights)
        return Losses(
            np.where(pooled > 0, self._values(metric, weights, blocks), 0),
            pooled,
            folds,
            blocks,
            effective_count(units, pooled),
            effective_count(renumbered, pooled),
            len(rows) / sum(len(train) for train, _ in self.folds),
            None if problem.times is None else _periods(problem.times[rows]),
        )

    def quote(self, metric: Metric, loss: Array | float) -> Array:
        """A loss on these rows, as the metric is usually quoted."""
        return metric.value(loss, self.y, self.problem.weights_of(self.rows))

    def value(self, metric: Metric) -> float:
        """The metric over all the predictions."""
        weights = held_out_weights(self.problem, self.folds, metric)
        # With one block there is no jackknife, which only an interval needs.
        values = self._values(metric, weights, np.zeros(len(self.rows), dtype=np.intp))
        pooled = np.concatenate(weights)
        return float(self.quote(metric, _mean(np.where(pooled > 0, values, 0), pooled)))

    def _values(self, metric: Metric, weights: Sequence[Array], blocks: Array) -> Array:
        """The influence values of all the predictions, which are 0 in a fold with no weight."""
        problem = self.problem
        if metric.pooled:
            return metric.row_losses(self.y, self.predictions, problem.weights_of(self.rows))
        by_fold = np.split(blocks, np.flatnonzero(np.diff(self.fold_numbers)) + 1)
        values = [
            influence_values(
                metric, problem.y[held], outputs.scored_by(metric), problem.weights_of(held), own
            )
            if counted.any()
            else np.zeros(len(held))
            for (_, held), outputs, own, counted in zip(
                self.folds, self.outputs, by_fold, weights, strict=True
            )
        ]
        return np.concatenate(values)


def _mean(values: Array, weights: Array) -> float:
    # Influence values can be negative, so rounding can take a loss of 0 below it.
    return max(float(values @ weights / weights.sum()), 0.0)


def _jackknife_blocks(units: Array, folds: Array) -> Array:
    """Random blocks of whole units, each from as few folds as may be, to keep the cost down."""
    _, first, inverse = np.unique(units, return_index=True, return_inverse=True)
    order = np.lexsort([np.random.default_rng(0).random(len(first)), folds[first]])
    return (np.argsort(order) * _JACKKNIFE_BLOCKS // len(first))[inverse]


def _periods(times: Array) -> Array | None:
    """Runs of about equal numbers of rows that part no time, or None if there is one time."""
    periods = np.searchsorted(np.sort(times), times) * _PERIODS // len(times)
    return periods if periods.any() else None
