"""Paths along the penalty of ridge, the lasso and the elastic net, ours and scikit-learn's."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import issparse
from sklearn import linear_model
from sklearn.base import BaseEstimator, clone

from foldpath.arrays import BLOCK_CELLS, Array
from foldpath.engine.parameters import understood
from foldpath.engine.path import Candidate, Path, UnsupportedData, UnsupportedKind, register_path
from foldpath.estimators.penalised import ElasticNet, Lasso, Ridge
from foldpath.solvers.lasso import elastic_net
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.moments import TrainingSet, fold_sets, training_set
from foldpath.solvers.ridge import by_normal_equations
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


class _LinearPath(Path):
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


class _RidgePath(_LinearPath):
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
class LassoPath(_LinearPath):
    """Warm starts from the largest penalty down."""

    sweeps = ("penalty",)

    def solve(self, data: TrainingSet) -> LinearFit:
        return self.estimator.functions(data, self.values("penalty"), 1.0)


@register_path(ElasticNet)
class ElasticNetPath(_LinearPath):
    """Warm starts down the penalties of each mixture."""

    sweeps = ("penalty", "l1_ratio")

    def solve(self, data: TrainingSet) -> LinearFit:
        return self.estimator.functions(data, self.values("penalty"), self.values("l1_ratio"))


@register_path(Ridge)
class RidgePath(_RidgePath):
    """One reduction for every penalty."""

    sweeps = ("penalty",)

    def solve(self, data: TrainingSet) -> LinearFit:
        return self.estimator.functions(data, self.values("penalty"), 0.0)

    def shifts_without_a_row(self, n_rows: int, weights: Array | None) -> Array | None:
        return self.values("penalty") * (n_rows - 1.0) if weights is None else None


@register_path(linear_model.Ridge)
class SklearnRidgePath(_RidgePath):
    """One reduction for every `alpha`, with scikit-learn's direct solvers."""

    sweeps = ("alpha",)
    understands = understood(
        "alpha fit_intercept copy_X max_iter tol positive random_state",
        solver="auto cholesky svd lbfgs lsqr sag saga sparse_cg",
    )

    def shifts_without_a_row(self, n_rows: int, weights: Array | None) -> Array | None:
        return self.values("alpha").astype(float)

    @classmethod
    def unsupported(cls, estimator: BaseEstimator, candidate: Candidate) -> str | None:
        if estimator.solver not in ("auto", "cholesky", "svd"):
            return f"solver={estimator.solver!r} stops short of the exact solution"
        if estimator.positive:
            return "the path does not constrain the coefficients' signs"
        return "alpha is an array" if np.ndim(candidate["alpha"]) else None

    def solve(self, data: TrainingSet) -> LinearFit:
        alphas = self.values("alpha").astype(float)
        coef, origin, offset = by_normal_equations(data, alphas)
        # Here scikit-learn's answer depends on its own rounding, so only it can give that answer.
        for index in np.flatnonzero(np.isnan(coef[:, 0, 0])):
            refit = clone(self.estimator).set_params(alpha=alphas[index]).fit(*data.table()[:3])
            coef[index] = refit.coef_
        return data.functions(coef, origin, offset)


@register_path(linear_model.Lasso)
class SklearnLassoPath(_LinearPath):
    """Warm starts down `alpha`, to the solution that coordinate descent approaches."""

    sweeps: ClassVar[tuple[str, ...]] = ("alpha",)
    understands = understood(
        "alpha l1_ratio fit_intercept precompute copy_X max_iter tol warm_start positive "
        "random_state",
        selection="cyclic random",
    )
    guarantee = "converged"
    accepts = _LinearPath.accepts | {"sparse"}

    @classmethod
    def unsupported(cls, estimator: BaseEstimator, candidate: Candidate) -> str | None:
        if estimator.positive:
            return "the path does not constrain the coefficients' signs"
        if not isinstance(estimator.precompute, bool | np.bool_):
            return "precompute is a given matrix"
        if estimator.tol > 1e-4 or estimator.max_iter < 1000:
            return "tol or max_iter asks for stopping sooner than by default"
        return (
            "without a penalty the solution may not be unique" if not candidate["alpha"] else None
        )

    def solve(self, data: TrainingSet) -> LinearFit:
        totals = self.values("alpha") * float(data.total)
        ratios = self.values("l1_ratio") if "l1_ratio" in self.sweeps else 1.0
        return elastic_net(data, totals * ratios, totals * (1 - ratios))

    def solution(self, position: int) -> Mapping[str, Any]:
        fit = self.functions.part(position, len(self.candidates))
        fit = fit if len(fit.coef) > 1 else fit.first()
        return {"coef_": fit.coef, "intercept_": fit.intercept}


@register_path(linear_model.ElasticNet)
class SklearnElasticNetPath(SklearnLassoPath):
    """Warm starts down `alpha` for each `l1_ratio`."""

    sweeps = ("alpha", "l1_ratio")
