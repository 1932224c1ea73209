"""Least squares with a penalty on the coefficients: ridge, the lasso and the elastic net.

Each penalty is added to the *mean* squared error, so repeating every row changes nothing. The
intercept is not penalised, and the columns are penalised in the units they come in.
"""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin

from foldpath.arrays import Array
from foldpath.estimators.base import Interval
from foldpath.estimators.least_squares import CentredRegressor
from foldpath.solvers.lasso import elastic_net
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.moments import TrainingSet, training_set


class _Penalised(MultiOutputMixin, CentredRegressor):
    l1_ratio: float
    scale_target = False

    constraints = {
        "penalty": [Interval(Real, 0, None, closed="left")],
        "fit_intercept": ["boolean"],
    }

    def __init__(self, penalty: float = 0.01, fit_intercept: bool = True) -> None:
        self.penalty = penalty
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit `y` of shape (n_rows,), or each column of (n_rows, n_targets) on its own."""
        X, y, weights = self._check_fit_input(X, y, sample_weight)
        data = training_set(X, y, weights, self.fit_intercept)
        fit = self.functions(data, np.array([self.penalty]), self.l1_ratio)
        return self._set_fit(fit if y.ndim > 1 else fit.first())

    def functions(self, data: TrainingSet, penalties: Array, l1_ratios: Array | float) -> LinearFit:
        """Solve for each pair of penalty and `l1_ratio`, without changing the estimator."""
        totals = penalties * float(data.total)
        l1, l2 = totals * l1_ratios / 2, totals * (1 - l1_ratios)
        return elastic_net(data, l1, l2, relative=self.scale_target)


class Ridge(_Penalised):
    """Minimises MSE + λΣw².

    Parameters
    ----------
    penalty : float
        λ, which is scikit-learn's `alpha` divided by the number of rows. 0 is `LeastSquares`.
    fit_intercept : bool

    Attributes
    ----------
    coef_ : array of shape (n_columns,) or (n_targets, n_columns)
    intercept_ : float or array of shape (n_targets,)
    """

    l1_ratio = 0.0


class Lasso(_Penalised):
    """Minimises MSE + λΣ|w|, to rounding. Of two identical columns it uses the first.

    Parameters
    ----------
    penalty : float
        λ, which is twice scikit-learn's `alpha`. 0 is `LeastSquares`.
    fit_intercept : bool

    Attributes
    ----------
    coef_ : array of shape (n_columns,) or (n_targets, n_columns)
    intercept_ : float or array of shape (n_targets,)
    """

    l1_ratio = 1.0


class ElasticNet(_Penalised):
    """Minimises MSE + λ(ρΣ|w| + (1 − ρ)Σw²), to rounding.

    Parameters
    ----------
    penalty : float
        λ. 0 is `LeastSquares`.
    l1_ratio : float
        ρ. 0 is `Ridge` and 1 is `Lasso`, at the same penalty.
    fit_intercept : bool
    scale_target : bool
        Fit the target in units of its standard deviation (without an intercept, its root mean
        square). Otherwise the balance of the two penalties changes with the target's units.

    Attributes
    ----------
    coef_ : array of shape (n_columns,) or (n_targets, n_columns)
    intercept_ : float or array of shape (n_targets,)
    """

    constraints = {
        "l1_ratio": [Interval(Real, 0, 1, closed="both")],
        "scale_target": ["boolean"],
    }

    def __init__(
        self,
        penalty: float = 0.01,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        scale_target: bool = False,
    ) -> None:
        super().__init__(penalty, fit_intercept)
        self.l1_ratio = l1_ratio
        self.scale_target = scale_target
