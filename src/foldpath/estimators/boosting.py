"""Gradient boosting that is cheap enough to fit inside every fold of a nested comparison."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin

from foldpath.arrays import Array
from foldpath.estimators.base import Estimator, Interval
from foldpath.solvers.boosting import Ensemble, add_trees, boost
from foldpath.solvers.boosting.histogram_tree import HistogramTree


class _Boosting(Estimator):
    constraints = {
        "n_estimators": [Interval(Integral, 1, 100_000, closed="both")],
        "learning_rate": [Interval(Real, 0, 1, closed="right")],
        "max_depth": [Interval(Integral, 1, 10, closed="both")],
        "min_samples_leaf": [Interval(Integral, 1, None, closed="left")],
        "penalty": [Interval(Real, 0, None, closed="neither")],
        "max_bins": [Interval(Integral, 2, 256, closed="both")],
    }
    ensemble_: Ensemble

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        learning_rate: float = 0.15,
        max_depth: int = 5,
        min_samples_leaf: int = 8,
        penalty: float = 2.0,
        max_bins: int = 128,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.penalty = penalty
        self.max_bins = max_bins

    def _boost(self, X: Array, y: Array, n_classes: int) -> Ensemble:
        tree = HistogramTree(X, self.max_depth, self.min_samples_leaf, self.max_bins)
        rate, penalty = float(self.learning_rate), float(self.penalty)
        return boost(tree, y, n_classes, self.n_estimators, rate, penalty)

    def _scores(self, X: Any) -> Array:
        X = self._check_predict_input(X, order="C", force_writeable=True)
        scores = np.tile(self.ensemble_["start"], (len(X), 1))
        add_trees(self.ensemble_, slice(None), X, scores)
        return scores


class BoostingRegressor(RegressorMixin, _Boosting):
    """Gradient boosting of the squared error: each small tree fits the residuals so far.

    Parameters
    ----------
    n_estimators : int
        The number of rounds. Each adds one tree.
    learning_rate : float
        The share of each tree that is added.
    max_depth : int
        From 1 to 10.
    min_samples_leaf : int
        The fewest training rows in a leaf, or an eighth of all the rows if that is fewer.
    penalty : float
        Shrinks each leaf as if it held this many more rows with no residual.
    max_bins : int
        A column is split only between bins, which hold about equal numbers of rows. At most 256.

    Attributes
    ----------
    ensemble_ : dict of arrays
        `start`, and each round's `feature`, `threshold` and `value`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Boost on `X` of shape (n_rows, n_columns) and a target of shape (n_rows,)."""
        X, y, _ = self._check_fit_input(X, y)
        self.ensemble_ = self._boost(X, y, 0)
        return self

    def predict(self, X: Any) -> Array:
        """Predictions of shape (n_rows,)."""
        return self._scores(X)[:, 0]


class BoostingClassifier(ClassifierMixin, _Boosting):
    """Boosting of the log loss, with one tree a round however many classes there are.

    The parameters are those of `BoostingRegressor`. `min_samples_leaf` counts rows of average
    Hessian, so a leaf needs more of the rows whose class is already certain. `penalty` is added
    to a leaf's sum of p(1 - p).

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    ensemble_ : dict of arrays
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Boost on `X` of shape (n_rows, n_columns) and labels of shape (n_rows,)."""
        X, y, _ = self._check_fit_input(X, y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.ensemble_ = self._boost(X, codes, len(self.classes_))
        return self

    def predict_proba(self, X: Any) -> Array:
        """Probabilities of shape (n_rows, n_classes)."""
        return softmax(self._scores(X), axis=1)

    def predict(self, X: Any) -> Array:
        """The most probable class."""
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]
