"""Ordinary least squares as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, _fit_context
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from foldpath.arrays import Array
from foldpath.solvers.least_squares import LinearFit, least_squares


class CentredRegressor(RegressorMixin, BaseEstimator):
    """A linear model that predicts from centred columns, so that a large offset costs no digits.

    Attributes
    ----------
    coef_ : array of shape (n_columns,) or (n_targets, n_columns)
    intercept_ : float or array of shape (n_targets,)
    centres_ : array of shape (n_columns,)
        The training means, or zeros if there is no intercept.
    level_ : float or array of shape (n_targets,)
        The prediction at `centres_`.
    """

    def predict(self, X: Any) -> Array:
        """Predictions of shape (n_rows,) or (n_rows, n_targets)."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return LinearFit(self.coef_, self.centres_, self.level_).predict(X)

    def _validate(
        self, X: Any, y: Any, weights: Any, *, multi_output: bool = False
    ) -> tuple[Array, Array, Array | None]:
        X, y = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, multi_output=multi_output
        )
        if weights is not None:
            weights = _check_sample_weight(weights, X, dtype=np.float64, ensure_non_negative=True)
        return X, np.asarray(y, dtype=np.float64), weights

    def _keep(self, fit: LinearFit) -> Self:
        self.coef_, self.centres_, self.level_ = fit
        self.intercept_ = fit.intercept
        return self


class LeastSquares(MultiOutputMixin, CentredRegressor):
    """Linear regression that is right whatever the columns' units, offsets or rank.

    Where the data leave the coefficients open, it takes the shortest on standardised columns, so
    a change of units changes no prediction. A constant column gets 0 if there is an intercept.

    Parameters
    ----------
    fit_intercept : bool

    Attributes
    ----------
    coef_ : array of shape (n_columns,) or (n_targets, n_columns)
    intercept_ : float or array of shape (n_targets,)
    """

    _parameter_constraints = {"fit_intercept": ["boolean"]}

    def __init__(self, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit `y` of shape (n_rows,) or (n_rows, n_targets)."""
        X, y, weights = self._validate(X, y, sample_weight, multi_output=True)
        return self._keep(least_squares(X, y, weights, self.fit_intercept))
