"""The path along the penalty of scikit-learn's logistic regression."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_class_weight

from foldpath.arrays import Array
from foldpath.engine.parameters import understood
from foldpath.engine.path import Candidate, UnsupportedData, register_path
from foldpath.estimators.logistic import Logistic
from foldpath.paths.native.logistic import LogisticPath
from foldpath.paths.native.penalised import filled_in


@register_path(LogisticRegression)
class SklearnLogisticPath(LogisticPath):
    """Warm starts from the largest `alpha` down, to the solution that scikit-learn approaches."""

    sweeps = ("alpha", "C")
    understands = understood(
        "alpha l1_ratio tol fit_intercept random_state max_iter verbose warm_start",
        C="deprecated",
        dual="deprecated",
        intercept_scaling="deprecated",
        class_weight="balanced",
        solver="auto lbfgs liblinear newton-cd newton-cd-gram newton-cg newton-cholesky sag saga",
    )
    guarantee = "converged"
    accepts = LogisticPath.accepts | {"sparse"}

    @classmethod
    def unsupported(cls, estimator: BaseEstimator, candidate: Candidate) -> str | None:
        if candidate.get("C", "deprecated") != "deprecated" and candidate["alpha"] != 1:
            return "both alpha and C are set"
        if estimator.l1_ratio != 0:
            return "the path takes only a squared penalty"
        if estimator.solver == "liblinear":
            return "liblinear penalises the intercept"
        if getattr(estimator, "dual", False) not in (False, "deprecated"):
            return "dual=True needs liblinear"
        if estimator.tol > 1e-4 or estimator.max_iter < 100:
            return "tol or max_iter asks for stopping sooner than by default"
        return "without a penalty there may be no solution" if _alpha(candidate) == 0 else None

    @classmethod
    def convergence(cls, estimator: BaseEstimator) -> Candidate:
        # L-BFGS also stops when the loss levels off, whatever its `tol`.
        return {"solver": "newton-cholesky", "tol": 1e-12, "max_iter": 1000}

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        classes, codes = np.unique(y, return_inverse=True)
        if (given := self.estimator.class_weight) is not None:
            factors = compute_class_weight(given, classes=classes, y=y, sample_weight=weights)
            weights = factors[codes] * (1.0 if weights is None else weights)
        totals = np.bincount(codes, weights)
        if len(classes) < 2 or not totals.min() > 0:
            raise UnsupportedData("there is only one class, or a class has no weight")
        alphas = np.array([_alpha(each) for each in self.candidates])
        model = Logistic(fit_intercept=self.estimator.fit_intercept)
        return self._fit(model, filled_in(X), y, weights, alphas / (2 * float(totals.sum())))

    def solution(self, position: int) -> Mapping[str, Any]:
        fit = self.functions.part(position, len(self.candidates))
        return {"coef_": fit.coef, "intercept_": fit.intercept}


def _alpha(candidate: Candidate) -> float:
    """The penalty, given as `alpha` or as its deprecated inverse `C`."""
    inverse = candidate.get("C", "deprecated")
    return float(candidate["alpha"]) if inverse == "deprecated" else 1 / float(inverse)
