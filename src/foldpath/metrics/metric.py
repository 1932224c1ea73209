"""What a metric is: a loss for each row, or a formula over sums of rows.

Predictions have a leading axis of candidates. Weights have shape (n_rows,), and None is equal ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from foldpath.arrays import Array

type Score = Callable[[Array, Array, Array | None], Array]
"""A function of the targets, the predictions or their sums, and the weights."""


class Formula(NamedTuple):
    """A score that can be computed a block of rows at a time, from `sums` that add up."""

    sums: Score
    finish: Score


@dataclass(frozen=True)
class Metric:
    """A measure of error. Its *loss*, the weighted mean of its `row_losses`, is minimised."""

    name: str
    label: str
    function: Callable[..., Array]
    """The row losses, given the targets and the predictions and, with `ranks`, the weights."""
    sklearn: Any = None
    """The function of `sklearn.metrics` that equals it, whose scorers then take the fast route."""
    for_classes: bool = False
    needs_probabilities: bool = False
    higher_is_better: bool = False
    largest_loss: float = np.inf
    balanced: bool = False
    """Each class counts equally, whatever its size."""
    ranks: bool = False
    """A row's loss depends on the rest of its fold, so folds are scored whole and averaged."""
    from_loss: Score | None = None
    """Its value from the loss, targets and weights, if that is neither the loss nor 1 - loss."""
    loss_name: str = ""
    whole: bool = False
    """It has no loss for a row: `function` gives one loss for a fold. It also needs `ranks`."""
    pooled: bool = False
    """It is a ratio of sums over all the folds' rows, and `function` gives its influence values."""
    binary: bool = False
    """It is about the positive one of two classes."""
    of_counts: Callable[[Array], Array] | None = None
    """The loss of two classes' confusion matrices, of shape (..., is positive, is flagged)."""
    tunes_threshold: bool = False
    """Decisions come from a threshold on the probabilities, which is tuned by `of_counts`."""
    positive: int = 1
    """The code of the class that such a threshold flags."""
    mistake: float = 1
    """The most that one row can add to a bounded loss."""
    logarithmic: bool = False
    """It measures errors in log(1 + y), so no target may be negative."""
    seeks_mean: bool = True
    """The best prediction of a skewed amount is near its mean, rather than near its median."""

    @property
    def by_counts(self) -> bool:
        """Whether candidates are validated by their confusion matrices, and not by row losses."""
        return self.tunes_threshold or self.pooled

    @property
    def loss_label(self) -> str:
        return self.loss_name or self.label

    @property
    def method(self) -> str:
        """The estimator's method whose output is scored."""
        return "predict_proba" if self.needs_probabilities else "predict"

    def row_losses(self, y: Array, predictions: Array, weights: Array | None = None) -> Array:
        """Shape (..., n_rows), from predictions (..., n_rows) or (..., n_rows, n_classes)."""
        if self.whole:  # every row gets the fold's loss, so that their mean is right
            return np.repeat(self.function(y, predictions, weights)[..., None], len(y), axis=-1)
        if self.ranks or self.pooled:
            return self.function(y, predictions, weights)
        return self.function(y, predictions)

    def weights(self, y: Array, weights: Array | None = None) -> Array:
        """Each row's weight in the loss: its own, rescaled by class if the metric is balanced."""
        weights = np.ones(len(y)) if weights is None else weights
        if not self.balanced:
            return weights
        totals = np.bincount(y, weights)
        return weights * weights.sum() / (np.count_nonzero(totals) * np.where(totals, totals, 1)[y])

    def loss(self, y: Array, predictions: Array, weights: Array | None = None) -> Array:
        """The loss of each leading entry of `predictions` on one set of rows."""
        total = len(y) if weights is None else weights.sum()
        return self.row_losses(y, predictions, weights) @ self.weights(y, weights) / total

    def value(self, loss: Array | float, y: Array, weights: Array | None = None) -> Array:
        """The metric as it is usually quoted, given its loss on the targets `y`."""
        loss = np.asarray(loss)
        if self.from_loss:
            return self.from_loss(loss, y, weights)
        return 1 - loss if self.higher_is_better else loss

    def as_loss[T: (float, Array)](self, value: T) -> T:
        """A quoted value as it is recorded under a name that ends in `_loss`: lower is better."""
        return 1 - value if self.higher_is_better else value

    def formula(self) -> Formula:
        """The `value`, averaged over the targets, of a metric with no balance or ranks."""
        # Adding up hits, not misses, rounds an accuracy as scikit-learn does, so ties stay ties.
        hits = self.higher_is_better and not self.from_loss

        def sums(y: Array, predictions: Array, weights: Array | None) -> Array:
            if not self.for_classes:
                y, predictions = np.asarray(y, dtype=float), predictions.reshape(-1, *y.shape)
            terms = self.function(y, predictions)
            terms = 1 - terms if hits else terms
            if weights is not None:  # a matrix product may round two equal rows differently
                terms = terms * weights.reshape(-1, *[1] * (terms.ndim - 2))
            return terms.sum(axis=1).reshape(len(terms), -1)

        def finish(totals: Array, y: Array, weights: Array | None) -> Array:
            means = totals / (len(y) if weights is None else weights.sum())
            return (means if hits else self.value(means, y, weights)).mean(axis=1)

        return Formula(sums, finish)
