"""Least squares on a chosen subset of the columns."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from foldpath.arrays import Array
from foldpath.estimators.base import Interval, StrOptions
from foldpath.estimators.least_squares import CentredRegressor
from foldpath.solvers.subsets import select_subsets


class SubsetRegressor(CentredRegressor):
    """Least squares, with an intercept, on the `size` columns that fit the training rows best.

    Parameters
    ----------
    size : int
        How many columns to use. With 0 it predicts the mean, and it uses all if there are fewer.
    search : {"exhaustive", "forward", "backward"}
        Find the best subset of that size, add the most useful column in turn, or drop the least
        useful in turn. An exhaustive search that would take too long raises `FoldpathError`.

    Attributes
    ----------
    coef_ : array of shape (n_columns,)
        0 for each column that is not used.
    intercept_ : float
    support_ : boolean array of shape (n_columns,)
    """

    constraints = {
        "size": [Interval(Integral, 0, None, closed="left")],
        "search": [StrOptions({"exhaustive", "forward", "backward"})],
    }

    def __init__(self, size: int = 3, search: str = "exhaustive") -> None:
        self.size = size
        self.search = search

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the columns and fit them to `y` of shape (n_rows,)."""
        X, y, weights = self._check_fit_input(X, y, sample_weight)
        supports, fits = select_subsets(X, y, weights, [self.size], self.search)
        self.support_ = supports[0]
        return self._set_fit(fits.first())

    def get_support(self, indices: bool = False) -> Array:
        """A mask of the columns that are used, or their positions."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_.copy()
