"""The path along the cost of the linear SVM."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit

from foldpath.arrays import Array
from foldpath.engine.path import Path, UnsupportedData, register_path
from foldpath.errors import FoldpathError
from foldpath.estimators.svm import LinearSVM
from foldpath.solvers.svm import fit_steepness


@register_path(LinearSVM)
class LinearSVMPath(Path):
    """One decomposition of the rows for every cost.

    Each descent starts afresh, since where one ends, within `tol`, depends on where it started.
    """

    sweeps = ("C",)

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        costs = self.values("C").astype(float).tolist()
        try:
            self.classes_, self.signs, found = self.estimator.descents(X, y, costs)
        except FoldpathError as error:  # it may concern only the largest cost
            raise UnsupportedData(str(error)) from error
        self.coef = np.array([each.coef for each in found])
        self.intercept = np.array([[each.intercept] for each in found])
        self.fitted = self.decision_function(X)
        return self

    @cached_property
    def steepness(self) -> Array:
        return np.array([fit_steepness(scores, self.signs) for scores in self.fitted])

    def decision_function(self, X: Array) -> Array:
        return self.coef @ X.T + self.intercept

    def predict(self, X: Array) -> Array:
        return self.classes_[(self.decision_function(X) >= 0).astype(np.intp)]

    def predict_proba(self, X: Array) -> Array:
        return expit((self.decision_function(X) * self.steepness[:, None])[..., None] * [-1, 1])
