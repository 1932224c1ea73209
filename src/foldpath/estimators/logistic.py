"""Logistic regression with a squared or an absolute penalty, solved to convergence."""

from abc import abstractmethod
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from foldpath.arrays import Array
from foldpath.estimators.base import Estimator, Interval
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.logistic import logistic
from foldpath.solvers.logistic.log_loss import class_scores, probabilities
from foldpath.solvers.logistic.sparse import sparse_logistic


class _Logistic(ClassifierMixin, Estimator):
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
        self.classes_, fit = self.functions(X, y, weights, penalties)
        self.coef_, self.centres_, self.level_ = fit
        self.intercept_ = fit.intercept
        return self

    def functions(
        self, X: Array, y: Array, weights: Array | None, penalties: Array
    ) -> tuple[Array, LinearFit]:
        """The classes of positive total weight, and their linear scores for each penalty."""
        if weights is not None:
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        classes, codes = np.unique(y, return_inverse=True)
        return classes, self._solve(X, codes, weights, penalties)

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

    @abstractmethod
    def _solve(self, X: Array, codes: Array, weights: Array | None, penalties: Array) -> LinearFit:
        """The score functions for each penalty."""


class Logistic(_Logistic):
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

    def _solve(self, X: Array, codes: Array, weights: Array | None, penalties: Array) -> LinearFit:
        return logistic(X, codes, weights, penalties, self.fit_intercept)


class SparseLogistic(_Logistic):
    """Minimises mean log loss + λΣ|w|, for two classes or more.

    Of two identical columns it uses the first.

    Parameters
    ----------
    penalty : float
        λ, which is scikit-learn's `alpha` at `l1_ratio=1`, divided by the number of rows. It must
        be positive.
    fit_intercept : bool
        The intercepts are not penalised.
    relative : bool
        Take `penalty` as a share of the least λ that drops every column of the training rows.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    coef_ : array of shape (n_classes, n_columns)
        Exactly 0 where a column is dropped, so `coef_.any(axis=0)` marks those that are kept. With
        two classes it has one row, for the log odds of the second.
    intercept_ : array of shape (n_classes,) or (1,)
    centres_, level_ : arrays
        The training means and the scores there, from which it predicts.
    """

    constraints = {"relative": ["boolean"]}

    def __init__(
        self, penalty: float = 0.01, fit_intercept: bool = True, relative: bool = False
    ) -> None:
        super().__init__(penalty, fit_intercept)
        self.relative = relative

    def _solve(self, X: Array, codes: Array, weights: Array | None, penalties: Array) -> LinearFit:
        return sparse_logistic(X, codes, weights, penalties, self.fit_intercept, self.relative)
