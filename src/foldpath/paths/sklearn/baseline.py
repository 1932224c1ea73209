"""The models that ignore the columns, without the checks that would cost more than their fit."""

from typing import Self

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from foldpath.arrays import Array
from foldpath.engine.parameters import understood
from foldpath.engine.path import Path, register_path


@register_path(DummyRegressor)
class MeanPath(Path):
    """The training mean."""

    sweeps = ()
    understands = understood("constant quantile", strategy="mean")
    accepts = frozenset({"weights", "missing"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        self.mean = np.average(y, weights=weights)
        return self

    def predict(self, X: Array) -> Array:
        return np.full((len(self.candidates), len(X)), self.mean)


@register_path(DummyClassifier)
class FrequencyPath(Path):
    """The classes' frequencies in the training rows."""

    sweeps = ()
    understands = understood("constant random_state", strategy="prior")
    accepts = frozenset({"weights", "missing"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        counts = np.bincount(codes, weights)
        self.frequencies = counts / counts.sum()
        return self

    def predict_proba(self, X: Array) -> Array:
        return np.tile(self.frequencies, (len(self.candidates), len(X), 1))
