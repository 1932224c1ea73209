"""A weighted mean of several estimators' predictions."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from foldpath.arrays import Array


class _Blend(BaseEstimator):
    estimators_: list[Any]

    def __init__(self, estimators: Sequence[Any] = (), weights: Sequence[float] = ()) -> None:
        self.estimators = estimators
        self.weights = weights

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

    Attributes
    ----------
    estimators_ : list of fitted estimators
    """

    def predict(self, X: Any) -> Array:
        """Predictions of shape (n_rows,)."""
        return np.sum([weight * each.predict(X) for each, weight in self._members()], axis=0)


class BlendClassifier(ClassifierMixin, _Blend):
    """The weighted mean of classifiers' probabilities, with the parameters of `BlendRegressor`."""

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
        return total

    def predict(self, X: Any) -> Array:
        """The most probable class, a tie going to the first in `classes_`."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
