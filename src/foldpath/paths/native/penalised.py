"""Paths along the penalty of ridge, the lasso and the elastic net."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from foldpath.arrays import BLOCK_CELLS, Array
from foldpath.engine.path import Path, UnsupportedData, UnsupportedKind, register_path
from foldpath.estimators.penalised import ElasticNet, Lasso, Ridge
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.moments import TrainingSet, fold_sets, training_set
from foldpath.solvers.ridge.leave_one_out import LeftOut

_FEW_FOLDS = 3
_MOST_CELLS_PER_VALUE = 24


def filled_in(X: Any, *, training: bool = True) -> Array:
    """A sparse matrix as a dense one. Training rows are refused if that would be much larger."""
    if not issparse(X):
        return X
    if training and X.shape[0] * X.shape[1] > max(BLOCK_CELLS, _MOST_CELLS_PER_VALUE * X.nnz):
        raise UnsupportedKind("the input is too sparse for a solver that works on dense rows")
    return X.toarray()


class LinearPath(Path):
    """Linear functions that depend on the training rows only through their moments."""

    accepts = frozenset({"weights", "targets"})

    @abstractmethod
    def solve(self, data: TrainingSet) -> LinearFit:
        """A function for each candidate and, within it, each target."""

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        return self._fit(training_set(filled_in(X), y, weights, self.estimator.fit_intercept), y)

    def fit_folds(
        self, X: Array, y: Array, weights: Array | None, trains: Sequence[Array]
    ) -> Iterator[Self]:
        for data in fold_sets(filled_in(X), y, weights, self.estimator.fit_intercept, trains):
            yield copy(self)._fit(data, y)

    def predict(self, X: Array) -> Array:
        coef, centres, level = self.functions
        values = coef @ (filled_in(X, training=False) - centres).T
        values += level[:, None]
        if not self.target_shape:
            return values
        return values.reshape(-1, *self.target_shape, X.shape[0]).transpose(0, 2, 1)

    def _fit(self, data: TrainingSet, y: Array) -> Self:
        if len(data.rows) == 0 or (data.weights is not None and data.weights.min() < 0):
            raise UnsupportedData("the sample weights are negative, or all zero")
        self.functions, self.target_shape = self.solve(data), self._target_shape(y)
        return self

    def _target_shape(self, y: Array) -> tuple[int, ...]:
        """scikit-learn's estimators predict a flat array for a target of one column."""
        flattens = "alpha" in self.sweeps and y.size == len(y)
        return () if flattens else y.shape[1:]


class LeaveOneOutPath(LinearPath):
    """Adds the closed form for leaving out one row at a time."""

    @abstractmethod
    def shifts_without_a_row(self, n_rows: int, weights: Array | None) -> Array | None:
        """What each candidate adds to the diagonal of XᵀX, if that is the same for every row."""

    def fit_folds(
        self, X: Array, y: Array, weights: Array | None, trains: Sequence[Array]
    ) -> Iterator[Self]:
        left = None
        if len(trains) > _FEW_FOLDS and all(len(rows) == len(X) - 1 for rows in trains):
            left = self._left_out(X, y, weights)
        if left is None:
            yield from super().fit_folds(X, y, weights, trains)
            return
        for rows in trains:
            missing = np.flatnonzero(np.bincount(rows, minlength=len(X)) == 0)
            path = copy(self)
            if len(missing) > 1 or np.isnan(left.predictions[:, missing]).any():
                yield path._fit(training_set(X, y, weights, self.estimator.fit_intercept, rows), y)
            else:
                path.functions = left.functions(missing[0])
                path.target_shape = self._target_shape(y)
                yield path

    def leave_one_out(self, X: Array, y: Array, weights: Array | None = None) -> Array:
        """Each row's prediction by the fit to all the others, shaped as `predict(X)`."""
        left = self._left_out(X, y, weights)
        if left is None:
            raise UnsupportedData("with these weights there is no closed form")
        predictions = left.predictions.reshape(-1, len(y), *self._target_shape(y))
        for row in np.flatnonzero(np.isnan(left.predictions).any(axis=(0, 2))):
            others = np.delete(np.arange(len(X)), row)
            data = training_set(X, y, weights, self.estimator.fit_intercept, others)
            predictions[:, row] = copy(self)._fit(data, y).predict(X[[row]])[:, 0]
        return predictions

    def _left_out(self, X: Array, y: Array, weights: Array | None) -> LeftOut | None:
        shifts = self.shifts_without_a_row(len(X), weights)
        if shifts is None or (weights is not None and not (weights.min() >= 0 and weights.any())):
            return None
        return LeftOut(training_set(X, y, weights, self.estimator.fit_intercept), shifts)


@register_path(Lasso)
class LassoPath(LinearPath):
    """Warm starts from the largest penalty down."""

    sweeps = ("penalty",)

    def solve(self, data: TrainingSet) -> LinearFit:
        return self.estimator.functions(data, self.values("penalty"), 1.0)


@register_path(ElasticNet)
class ElasticNetPath(LinearPath):
    """Warm starts down the penalties of each mixture."""

    sweeps = ("penalty", "l1_ratio")

    def solve(self, data: TrainingSet) -> LinearFit:
        return self.estimator.functions(data, self.values("penalty"), self.values("l1_ratio"))


@register_path(Ridge)
class RidgePath(LeaveOneOutPath):
    """One reduction for every penalty."""

    sweeps = ("penalty",)

    def solve(self, data: TrainingSet) -> LinearFit:
        return self.estimator.functions(data, self.values("penalty"), 0.0)

    def shifts_without_a_row(self, n_rows: int, weights: Array | None) -> Array | None:
        return self.values("penalty") * (n_rows - 1.0) if weights is None else None
