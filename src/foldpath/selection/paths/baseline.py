"""The models that ignore the columns, without the checks that would cost more than their fit."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor

from foldpath.arrays import Array
from foldpath.selection.path import Candidate, Path, register_path


@register_path(DummyRegressor)
class MeanPath(Path):
    """The training mean."""

    sweeps = ()
    accepts = frozenset({"weights", "missing"})

    @classmethod
    def unsupported(cls, estimator: BaseEstimator, candidate: Candidate) -> str | None:
        return None if estimator.strategy == "mean" else 'the path is for strategy="mean"'

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        self.mean = np.average(y, weights=weights)
        return self

    def predict(self, X: Array) -> Array:
        return np.full((len(self.candidates), len(X)), self.mean)


@register_path(DummyClassifier)
class FrequencyPath(Path):
    """The classes' frequencies in the training rows."""

    sweeps = ()
    accepts = frozenset({"weights", "missing"})

    @classmethod
    def unsupported(cls, estimator: BaseEstimator, candidate: Candidate) -> str | None:
        return None if estimator.strategy == "prior" else 'the path is for strategy="prior"'

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        counts = np.bincount(codes, weights)
        self.frequencies = counts / counts.sum()
        return self

    def predict_proba(self, X: Array) -> Array:
        return np.tile(self.frequencies, (len(self.candidates), len(X), 1))
