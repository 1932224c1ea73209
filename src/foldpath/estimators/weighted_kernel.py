"""Kernel ridge and kernel logistic regression, with a learned weight for each column."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier

from foldpath.arrays import Array
from foldpath.estimators.base import Estimator, Interval
from foldpath.solvers.encoding.target_statistics import centred_targets
from foldpath.solvers.logistic import logistic
from foldpath.solvers.logistic.log_loss import class_scores, probabilities
from foldpath.solvers.moments import training_set
from foldpath.solvers.shifted import solve_shifted
from foldpath.solvers.weighted_kernel import basis_of, column_stretches, features, kernel_sums

MOST_LANDMARKS = 10_000
_MARGIN = 0.1
"""How far beyond a column's training range the surface is followed, as a share of that range."""


class WeightedKernel(Estimator):
    """What the regressor and the classifier share."""

    constraints = {
        "penalty": [Interval(Real, 1e-12, None, closed="left")],
        "sigma": [Interval(Real, 1e-6, 1e6, closed="both")],
        "landmarks": [Interval(Integral, 1, MOST_LANDMARKS, closed="both")],
    }

    def __init__(self, penalty: float = 1e-5, sigma: float = 3.0, landmarks: int = 400) -> None:
        self.penalty = penalty
        self.sigma = sigma
        self.landmarks = landmarks

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to `X` of shape (n_rows, n_columns), and `y` of shape (n_rows,)."""
        X, y, weights = self._check_fit_input(X, y, sample_weight)
        return self.fit_arrays(X, y, weights, np.array([self.penalty], dtype=np.float64))

    def fit_arrays(self, X: Array, y: Array, weights: Array | None, penalties: Array) -> Self:
        """Fit checked arrays, for each of some penalties in place of the estimator's own."""
        if weights is not None:
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        n_classes = 0
        if is_classifier(self):
            self.classes_, y = np.unique(y, return_inverse=True)
            n_classes = len(self.classes_)
        own = np.ones(len(y)) if weights is None else weights
        targets = centred_targets(y if n_classes else y - y[0], n_classes, own)
        low, high = X.min(axis=0), X.max(axis=0)
        self.bounds_ = np.array([low - _MARGIN * (high - low), high + _MARGIN * (high - low)])
        self.stretches_ = column_stretches(X, targets, own) / self.sigma
        X = X * self.stretches_
        basis = basis_of(X, self.landmarks)
        X = features(basis, X)
        if n_classes:
            fit = logistic(X, y, weights, penalties, True)
        else:
            rows = training_set(X, y, weights)
            total, origin, offset, products = rows.moments
            coef = solve_shifted(products[:-1, :-1], products[:-1, -1:], penalties * total)
            fit = rows.functions(coef, origin, offset)
        self.centres_ = basis.centres
        self.dual_coef_, self.intercept_ = fit.coef @ basis.inverse, fit.intercept
        return self

    def outputs(self, X: Array, n_penalties: int) -> Array:
        """For checked rows, predictions or probabilities: (n_penalties, n_rows[, n_classes])."""
        X = np.clip(X, self.bounds_[0], self.bounds_[1]) * self.stretches_
        values = kernel_sums(self.centres_, self.dual_coef_, X)
        values += self.intercept_[:, None]
        if not is_classifier(self):
            return values
        scores = values.reshape(n_penalties, -1, len(X)).transpose(0, 2, 1)
        return probabilities(class_scores(scores, len(self.classes_)))


class WeightedKernelRegressor(RegressorMixin, WeightedKernel):
    """Minimises MSE + λ‖f‖² over f(x) = b + Σ αᵢ·(1 + dᵢ)·exp(−dᵢ).

    dᵢ is the distance from x to the i-th landmark, with each column stretched by how much the
    target depends on it. Standardise the columns first.

    Parameters
    ----------
    penalty : float
        λ.
    sigma : float
        The kernel's width, as a multiple of the stretched rows' typical distance from their mean.
    landmarks : int
        The sum runs over at most this many rows, spread evenly through the table.

    Attributes
    ----------
    bounds_ : array of shape (2, n_columns)
        New rows are clipped to these, since a wide kernel swings wildly far from its data.
    stretches_ : array of shape (n_columns,)
    centres_ : array of shape (n_centres, n_columns)
        The landmarks, stretched.
    dual_coef_ : array of shape (1, n_centres)
    intercept_ : array of shape (1,)
    """

    def predict(self, X: Any) -> Array:
        """Predictions of shape (n_rows,)."""
        return self.outputs(self._check_predict_input(X), 1)[0]


class WeightedKernelClassifier(ClassifierMixin, WeightedKernel):
    """Minimises mean log loss + λ‖f‖², with the functions of `WeightedKernelRegressor`.

    With two classes f is the log odds. With more, `dual_coef_` has a row for each class's score.
    """

    def predict_proba(self, X: Any) -> Array:
        """Probabilities of shape (n_rows, n_classes), ordered as `classes_`."""
        return self.outputs(self._check_predict_input(X), 1)[0]

    def predict(self, X: Any) -> Array:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
