"""How far below and above its prediction a row's target tends to lie."""

__lazy_modules__ = ["foldpath.estimators.extra_trees"]

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from foldpath.arrays import Array
from foldpath.estimators.extra_trees import RandomisedTreesRegressor

_ROWS_PER_KNOT, _MOST_KNOTS = 100, 12
_PRIOR_ROWS = 1
"""Each knot also counts this many rows of average error, so that no scale is zero."""
_TREES, _COLUMNS_TRIED = 24, 12
_LARGEST_RATIO = 8
"""One wild error would otherwise widen the intervals of all its neighbours."""
_LEAST_FACTOR = 0.1


class ErrorScale(BaseEstimator):
    """A curve in the prediction for each side, times a factor from the row's columns.

    Parameters
    ----------
    columns : sequence of int
        Those from which randomised trees learn the factor. With none, the factor is 1.
    categorical : sequence of int
        The columns that hold category codes.
    powers : pair of float
        The exponents of the curves and of the factor. 0 turns one off, and 1 trusts it fully.

    Attributes
    ----------
    knots_, sizes_ : arrays of shape (n_knots,) and (2, n_knots)
        Rising predictions, and the relative size there of the errors below and above.
    trees_ : RandomisedTreesRegressor or None
    """

    def __init__(
        self,
        columns: Sequence[int] = (),
        categorical: Sequence[int] = (),
        powers: tuple[float, float] = (1.0, 1.0),
    ) -> None:
        self.columns = columns
        self.categorical = categorical
        self.powers = powers

    def fit(self, X: Array, predictions: Array, residuals: Array, weights: Array) -> Self:
        """Learn from rows whose predictions were made without them."""
        weights = weights / weights.mean()
        self.knots_, self.sizes_ = _curves(predictions, residuals, weights)
        self.trees_ = None
        if len(self.columns) and residuals.any():
            sizes = np.abs(standardised(residuals, self._curves(predictions)))
            sizes = np.minimum(sizes / np.average(sizes, weights=weights), _LARGEST_RATIO)
            codes = set(self.categorical)
            self.trees_ = RandomisedTreesRegressor(
                _TREES,
                min_samples_split=round(2 * np.sqrt(len(X))),
                max_features=min(1.0, max(0.1, _COLUMNS_TRIED / (len(self.columns) + 1))),
                max_bins=64,
                categorical=tuple(at for at, each in enumerate(self.columns) if each in codes),
            ).fit_arrays(self._inputs(X, predictions), sizes, weights)
        return self

    def predict(self, X: Array, predictions: Array) -> Array:
        """The scales below and above, of shape (2, n_rows)."""
        return combined(self.parts(X, predictions), self.powers)

    def parts(self, X: Array, predictions: Array) -> Array:
        """The two curves and the factor, of shape (3, n_rows)."""
        factor = np.ones(len(X))
        if self.trees_ is not None:
            factor = np.maximum(self.trees_.predict(self._inputs(X, predictions)), _LEAST_FACTOR)
        return np.vstack([self._curves(predictions), factor])

    def _curves(self, predictions: Array) -> Array:
        return np.array([np.interp(predictions, self.knots_, side) for side in self.sizes_])

    def _inputs(self, X: Array, predictions: Array) -> Array:
        return np.column_stack([X[:, list(self.columns)], np.nan_to_num(predictions)])


def combined(parts: Array, powers: tuple[float, float]) -> Array:
    """The scales that `ErrorScale.parts` give under these exponents."""
    return parts[:2] ** powers[0] * parts[2] ** powers[1]


def standardised(residuals: Array, scales: Array) -> Array:
    """Each residual over the scale of its own side."""
    return residuals / np.where(residuals < 0, *scales)


def _curves(predictions: Array, residuals: Array, weights: Array) -> tuple[Array, Array]:
    """Local means of each side's errors, placed at the local means of the predictions.

    So placed, they are exact for errors in proportion to the prediction, however skewed that is.
    """
    _, codes, counts = np.unique(predictions, return_inverse=True, return_counts=True)
    count = int(np.clip(len(predictions) // _ROWS_PER_KNOT, 3, _MOST_KNOTS))
    places = (np.cumsum(counts) - counts / 2)[codes] / len(predictions) * (count - 1)
    shares = np.maximum(1 - np.abs(places - np.arange(count)[:, None]), 0) * weights
    shares = shares[shares.any(axis=1)]
    totals = shares.sum(axis=1)
    knots, first = np.unique(shares @ predictions / totals, return_index=True)
    sides = np.maximum([-residuals, residuals], 0)
    usual = np.average(sides, 1, weights)[:, None]
    relative = np.divide(sides, usual, out=np.ones_like(sides), where=usual > 0)
    sizes = ((relative @ shares.T + _PRIOR_ROWS) / (totals + _PRIOR_ROWS))[:, first]
    if len(knots) < 2:
        return knots, sizes
    # The outer knots lie inside the range of the predictions, so errors that grow towards an end
    # are carried on to it.
    ends = np.array([predictions.min(), predictions.max()])
    outer, inner = [0, -1], [1, -2]
    reach = np.abs((ends - knots[outer]) / (knots[outer] - knots[inner]))
    beyond = sizes[:, outer] + reach * (sizes[:, outer] - sizes[:, inner])
    beyond = np.clip(beyond, sizes[:, outer], 3 * sizes[:, outer])
    knots = np.concatenate([ends[:1], knots, ends[1:]])
    return np.maximum.accumulate(knots), np.column_stack([beyond[:, 0], sizes, beyond[:, 1]])
