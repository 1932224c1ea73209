"""Ordinary least squares as a scikit-learn estimator."""

from typing import Any, Self

from sklearn.base import MultiOutputMixin, RegressorMixin

from foldpath.arrays import Array
from foldpath.estimators.base import Estimator
from foldpath.solvers.least_squares import LinearFit, least_squares


class CentredRegressor(RegressorMixin, Estimator):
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
        X = self._check_predict_input(X)
        return LinearFit(self.coef_, self.centres_, self.level_).predict(X)

    def _set_fit(self, fit: LinearFit) -> Self:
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

    constraints = {"fit_intercept": ["boolean"]}

    def __init__(self, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit `y` of shape (n_rows,) or (n_rows, n_targets)."""
        X, y, weights = self._check_fit_input(X, y, sample_weight)
        return self._set_fit(least_squares(X, y, weights, self.fit_intercept))
