"""Gaussian kernel ridge regression, with an intercept and a penalty on the mean squared error."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin

from foldpath.arrays import Array
from foldpath.estimators.base import Estimator, Interval
from foldpath.solvers.kernel_ridge import Expansion, gaussian_ridge, gaussian_values


def rates_of(sigmas: Any) -> Array:
    """The r in exp(−r‖x − z‖²) for each width σ."""
    return 0.5 / np.array(sigmas, dtype=np.float64, ndmin=1) ** 2


class GaussianKernelRidge(MultiOutputMixin, RegressorMixin, Estimator):
    """Minimises MSE + γ‖f‖² over f(x) = b + Σ αᵢ·exp(−‖x − xᵢ‖² / 2σ²).

    With ℓ training rows and no intercept, α = (K + γℓI)⁻¹y.

    Parameters
    ----------
    gamma : float
        The penalty γ. This is not scikit-learn's `gamma`, which is 1/2σ².
    sigma : float
        The kernel's width, in the units of the columns.
    fit_intercept : bool
        Fit an unpenalised b, which the predictions approach far from the data.
    landmarks : int, optional
        With more rows than this, the sum runs over only this many, spread evenly through the
        table (Nyström's method). Every row still counts in the error.

    Attributes
    ----------
    centres_ : array of shape (n_centres, n_columns)
    dual_coef_ : array of shape (n_centres,) or (n_targets, n_centres)
    intercept_ : float or array of shape (n_targets,)
    """

    constraints = {
        "gamma": [Interval(Real, 0, None, closed="left")],
        "sigma": [Interval(Real, 1e-150, 1e150, closed="both")],
        "fit_intercept": ["boolean"],
        "landmarks": [Interval(Integral, 1, None, closed="left"), None],
    }

    def __init__(
        self,
        gamma: float = 1e-3,
        sigma: float = 1.0,
        fit_intercept: bool = True,
        landmarks: int | None = None,
    ) -> None:
        self.gamma = gamma
        self.sigma = sigma
        self.fit_intercept = fit_intercept
        self.landmarks = landmarks

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit `y` of shape (n_rows,) or (n_rows, n_targets)."""
        X, y, weights = self._check_fit_input(X, y, sample_weight)
        centres, dual, intercept = self.expansion(X, y, weights, [self.gamma], [self.sigma])
        self.centres_ = centres.copy()
        self.dual_coef_ = dual[0] if y.ndim > 1 else dual[0, 0]
        self.intercept_ = intercept[0] if y.ndim > 1 else intercept[0, 0]
        return self

    def predict(self, X: Any) -> Array:
        """Predictions of shape (n_rows,) or (n_rows, n_targets)."""
        X = self._check_predict_input(X)
        dual, intercept = np.atleast_2d(self.dual_coef_)[None], np.atleast_2d(self.intercept_)
        values = gaussian_values(Expansion(self.centres_, dual, intercept), rates_of(self.sigma), X)
        return values[0] if self.dual_coef_.ndim > 1 else values[0, :, 0]

    def expansion(
        self, X: Array, y: Array, weights: Array | None, gammas: Any, sigmas: Any
    ) -> Expansion:
        """Solve for each pair of γ and σ on validated arrays, without changing the estimator."""
        shifts = np.array(gammas, dtype=np.float64) * (len(X) if weights is None else weights.sum())
        Y = y.reshape(len(X), -1)
        return gaussian_ridge(
            X, Y, weights, shifts, rates_of(sigmas), self.fit_intercept, self.landmarks
        )
