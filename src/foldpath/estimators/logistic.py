"""Logistic regression with a penalty on the mean log loss, solved to convergence."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from foldpath.arrays import Array
from foldpath.estimators.base import Estimator, Interval
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.logistic import logistic
from foldpath.solvers.logistic.log_loss import class_scores, probabilities


def logistic_fits(
    X: Array, y: Array, weights: Array | None, penalties: Array, fit_intercept: bool
) -> tuple[Array, LinearFit]:
    """The classes of positive total weight, and their linear scores for each penalty."""
    if weights is not None:
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    classes, codes = np.unique(y, return_inverse=True)
    return classes, logistic(X, codes, weights, penalties, fit_intercept)


class Logistic(ClassifierMixin, Estimator):
    """Minimises mean log loss + λΣw², for two classes or more.

    Parameters
    ----------
    penalty : float
        λ, which is 1/(2nC) for scikit-learn's `C` on n rows. It must be positive, since classes
        that a plane separates have no best fit without it.
    fit_intercept : bool
        The intercepts are not penalised.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    coef_ : array of shape (n_classes, n_columns)
        With two classes it has one row, for the log odds of the second.
    intercept_ : array of shape (n_classes,) or (1,)
    centres_, level_ : arrays
        The training means and the scores there, from which it predicts.
    """

    constraints = {
        "penalty": [Interval(Real, 0, None, closed="neither")],
        "fit_intercept": ["boolean"],
    }

    def __init__(self, penalty: float = 1e-3, fit_intercept: bool = True) -> None:
        self.penalty = penalty
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the labels `y`. If there is only one class, it gets probability 1."""
        X, y, weights = self._check_fit_input(X, y, sample_weight)
        penalties = np.array([self.penalty], dtype=np.float64)
        self.classes_, fit = logistic_fits(X, y, weights, penalties, self.fit_intercept)
        self.coef_, self.centres_, self.level_ = fit
        self.intercept_ = fit.intercept
        return self

    def decision_function(self, X: Any) -> Array:
        """Scores of shape (n_rows, n_classes) or, with two classes, log odds of shape (n_rows,)."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> Array:
        """Probabilities of shape (n_rows, n_classes), ordered as `classes_`."""
        return probabilities(self._scores(X))

    def predict(self, X: Any) -> Array:
        """The most probable class of each row."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: Any) -> Array:
        X = self._check_predict_input(X)
        values = LinearFit(self.coef_, self.centres_, self.level_).predict(X)
        return class_scores(values, len(self.classes_))
