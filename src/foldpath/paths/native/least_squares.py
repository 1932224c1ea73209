"""Least squares has nothing to sweep. Its path spares the checks, which outlast a small solve."""

from typing import Self

import numpy as np

from foldpath.arrays import Array
from foldpath.engine.path import Path, register_path
from foldpath.estimators.least_squares import LeastSquares
from foldpath.solvers.least_squares import least_squares


@register_path(LeastSquares)
class LeastSquaresPath(Path):
    """One fit, shared by all the candidates."""

    sweeps = ()
    accepts = frozenset({"weights", "targets"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        self.function = least_squares(X, y, weights, self.estimator.fit_intercept)
        return self

    def predict(self, X: Array) -> Array:
        return np.repeat(self.function.predict(X)[None], len(self.candidates), axis=0)
