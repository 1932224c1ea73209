"""The path along the penalty of the kernel that weighs its columns."""

from copy import copy
from typing import Self

from foldpath.arrays import Array
from foldpath.engine.path import Path, check_weights, register_path
from foldpath.estimators.weighted_kernel import WeightedKernelClassifier, WeightedKernelRegressor


class _WeightedKernelPath(Path):
    """One set of stretches and one matrix of features for every penalty."""

    sweeps = ("penalty",)
    accepts = frozenset({"weights"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        check_weights(weights)
        penalties = self.values("penalty").astype(float)
        self.fitted = copy(self.estimator).fit_arrays(X, y, weights, penalties)
        return self


@register_path(WeightedKernelRegressor)
class WeightedKernelRegressorPath(_WeightedKernelPath):
    """One reduction of the features' Gram matrix."""

    def predict(self, X: Array) -> Array:
        return self.fitted.outputs(X, len(self.candidates))


@register_path(WeightedKernelClassifier)
class WeightedKernelClassifierPath(_WeightedKernelPath):
    """Warm starts from the largest penalty down."""

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        self.classes_ = super().fit(X, y, weights).fitted.classes_
        return self

    def predict_proba(self, X: Array) -> Array:
        return self.fitted.outputs(X, len(self.candidates))
