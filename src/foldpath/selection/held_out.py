"""A model's predictions for held-out rows, and their losses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from foldpath.arrays import Array
from foldpath.metrics.metric import Metric
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Fold
from foldpath.selection.validation import held_out_weights, respond


@dataclass(frozen=True)
class Predictions:
    """Predictions for some rows and, from a classifier that has them, probabilities."""

    predictions: Array
    probabilities: Array | None = None

    @classmethod
    def of(cls, model: BaseEstimator, X: Array, n_classes: int, metric: Metric) -> Self:
        """Predict with a fitted model. A metric of probabilities takes the most probable class."""
        if not n_classes or not hasattr(model, "predict_proba"):
            return cls(model.predict(X))
        probabilities = respond(model, X, n_classes, probabilities=True)
        labels = probabilities.argmax(axis=1) if metric.needs_probabilities else model.predict(X)
        return cls(labels, probabilities)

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
    folds : integer array of shape (n_predictions,)
    units : integer array of shape (n_predictions,)
        The prediction's group, or else its row. Predictions of one unit are not independent.
    held_ratio : float
        Held-out rows for each training row.
    forward : bool
        Whether the folds are periods of time.
    """

    values: Array
    weights: Array
    folds: Array
    units: Array
    held_ratio: float
    forward: bool = False

    @property
    def mean(self) -> float:
        return float(self.values @ self.weights / self.weights.sum())

    @property
    def fold_means(self) -> Array:
        totals = np.bincount(self.folds, self.weights)
        return np.bincount(self.folds, self.values * self.weights)[totals > 0] / totals[totals > 0]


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
        values = np.concatenate(
            [
                metric.row_losses(
                    self.problem.y[held], outputs.scored_by(metric), self.problem.weights_of(held)
                )
                for (_, held), outputs in zip(self.folds, self.outputs, strict=True)
            ]
        )
        weights = np.concatenate(held_out_weights(self.problem, self.folds, metric))
        rows, groups = self.rows, self.problem.groups
        return Losses(
            np.where(weights > 0, values, 0),
            weights,
            self.fold_numbers,
            rows if groups is None else groups[rows],
            len(rows) / sum(len(train) for train, _ in self.folds),
            self.problem.times is not None,
        )

    def quote(self, metric: Metric, loss: Array | float) -> Array:
        """A loss on these rows, as the metric is usually quoted."""
        return metric.value(loss, self.y, self.problem.weights_of(self.rows))

    def value(self, metric: Metric) -> float:
        """The metric over all the predictions."""
        return float(self.quote(metric, self.losses(metric).mean))
