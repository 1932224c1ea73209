"""Every number of neighbours from one search, for the project's own k-NN."""

from copy import deepcopy
from typing import Self

import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from foldpath.arrays import Array
from foldpath.engine.path import Path, register_path
from foldpath.estimators.neighbors import (
    NeighborsClassifier,
    NeighborsRegressor,
    require_rows,
    tie_seed,
)
from foldpath.solvers.neighbors import Voters


@register_path(NeighborsClassifier)
class NeighborsClassifierPath(Path):
    """Running votes along each query's neighbours."""

    sweeps = ("n_neighbors",)

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        ks = self.values("n_neighbors")
        require_rows(ks.max(), len(X))
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.voters = Voters(X, codes, len(self.classes_), ks)
        self.seed = tie_seed(self.estimator.ties, deepcopy(self.estimator.random_state))
        return self

    def predict(self, X: Array) -> Array:
        return self.classes_[self.voters.winners(X, self.seed)]

    def predict_proba(self, X: Array) -> Array:
        return self.voters.shares(X)


@register_path(NeighborsRegressor)
class NeighborsRegressorPath(Path):
    """Running means along each query's neighbours."""

    sweeps = ("n_neighbors",)
    accepts = frozenset({"targets"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        ks = self.values("n_neighbors")
        require_rows(ks.max(), len(X))
        self.voters = Voters(X, y, 0, ks)
        return self

    def predict(self, X: Array) -> Array:
        return self.voters.shares(X)
