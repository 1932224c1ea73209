"""Paths along `alpha` of scikit-learn's ridge, lasso and elastic net."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from sklearn import linear_model
from sklearn.base import BaseEstimator, clone

from foldpath.arrays import Array
from foldpath.engine.parameters import understood
from foldpath.engine.path import Candidate, register_path
from foldpath.paths.native.penalised import LeaveOneOutPath, LinearPath
from foldpath.solvers.lasso import elastic_net
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.moments import TrainingSet
from foldpath.solvers.ridge import by_normal_equations


@register_path(linear_model.Ridge)
class SklearnRidgePath(LeaveOneOutPath):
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
class SklearnLassoPath(LinearPath):
    """Warm starts down `alpha`, to the solution that coordinate descent approaches."""

    sweeps: ClassVar[tuple[str, ...]] = ("alpha",)
    understands = understood(
        "alpha l1_ratio fit_intercept precompute copy_X max_iter tol warm_start positive "
        "random_state",
        selection="cyclic random",
    )
    guarantee = "converged"
    accepts = LinearPath.accepts | {"sparse"}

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
