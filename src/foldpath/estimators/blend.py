"""A weighted mean of several estimators' predictions."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from foldpath.arrays import Array


def weighted_median(outputs: Array, weights: Array) -> Array:
    """Of `outputs` of shape (n_members, n_rows), for each row. An even split gives the midpoint."""
    order = np.argsort(outputs, axis=0)
    below = np.cumsum(weights[order], axis=0) / weights.sum()
    middle = np.stack([(below < half).sum(axis=0) for half in (0.5 - 1e-9, 0.5 + 1e-9)])
    return np.take_along_axis(outputs, np.take_along_axis(order, middle, 0), 0).mean(axis=0)


def restrained_mean(outputs: Array, weights: Array, reaches: Array | None) -> Array:
    """The weighted mean of the members, each held within its reach of their weighted median."""
    if reaches is not None:
        centre = weighted_median(outputs, weights)
        outputs = np.clip(outputs, centre - reaches[:, None], centre + reaches[:, None])
    return weights @ outputs


def sharpened(probabilities: Array, power: float) -> Array:
    """Probabilities raised to a power, and scaled to add up to 1 again along the last axis."""
    if power == 1:
        return probabilities
    raised = probabilities**power
    return raised / raised.sum(axis=-1, keepdims=True)


class _Blend(BaseEstimator):
    estimators: Sequence[Any]
    weights: Sequence[float]
    estimators_: list[Any]

    def fit(self, X: Any, y: Any) -> Self:
        """Fit a clone of each estimator. The weights stay as they were given."""
        return self.holding([clone(each).fit(X, y) for each in self.estimators])

    def holding(self, fitted: Sequence[Any]) -> Self:
        """Become the blend of estimators that are already fitted, one for each weight."""
        if not 0 < len(fitted) == len(self.weights):
            raise ValueError("a blend needs at least one estimator, and a weight for each")
        self.estimators_ = list(fitted)
        return self

    def _members(self) -> zip[tuple[Any, float]]:
        check_is_fitted(self)
        return zip(self.estimators_, self.weights, strict=True)


class BlendRegressor(RegressorMixin, _Blend):
    """The weighted mean of regressors.

    Parameters
    ----------
    estimators : sequence of estimators
    weights : sequence of float
        One for each estimator. They add up to 1.
    reaches : array of shape (n_estimators,), optional
        How far each estimator's prediction may lie from the weighted median of them all.

    Attributes
    ----------
    estimators_ : list of fitted estimators
    """

    def __init__(
        self,
        estimators: Sequence[Any] = (),
        weights: Sequence[float] = (),
        reaches: Array | None = None,
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.reaches = reaches

    def predict(self, X: Any) -> Array:
        """Predictions of shape (n_rows,)."""
        outputs = np.array([each.predict(X) for each, _ in self._members()])
        return restrained_mean(outputs, np.array(self.weights), self.reaches)


class BlendClassifier(ClassifierMixin, _Blend):
    """The weighted mean of classifiers' probabilities, raised to a `power` and normalised.

    `estimators` and `weights` are as for `BlendRegressor`.
    """

    def __init__(
        self, estimators: Sequence[Any] = (), weights: Sequence[float] = (), power: float = 1.0
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.power = power

    @property
    def classes_(self) -> Array:
        """The classes of all the members. One that learned from a sample may lack a rare class."""
        return np.unique(np.concatenate([each.classes_ for each in self.estimators_]))

    def predict_proba(self, X: Any) -> Array:
        """Probabilities of shape (n_rows, n_classes)."""
        members, classes = self._members(), self.classes_
        total = np.zeros((len(X), len(classes)))
        for each, weight in members:
            own = each.predict_proba(X)[:, : len(each.classes_)]
            total[:, np.searchsorted(classes, each.classes_)] += weight * own
        return sharpened(total, self.power)

    def predict(self, X: Any) -> Array:
        """The most probable class, a tie going to the first in `classes_`."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
