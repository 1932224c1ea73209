"""Every number of neighbours from one search, for the project's own k-NN."""

from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from typing import Self

import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from foldpath.arrays import Array
from foldpath.engine.path import Path, check_weights, register_path
from foldpath.estimators.neighbors import (
    NeighborsClassifier,
    NeighborsRegressor,
    tie_seed,
    voting_rows,
)
from foldpath.solvers.neighbors import Voters
from foldpath.solvers.neighbors.pairs import Fold, FoldPairs


class SharedSearchPath(Path):
    """A path whose folds may share one search. `fit` hands its `fold` to `NeighborSearch`."""

    divisible = True
    fold: Fold | None = None

    def fit_folds(
        self, X: Array, y: Array, weights: Array | None, trains: Sequence[Array]
    ) -> Iterator[Self]:
        pairs = FoldPairs(X, trains)
        for rows in trains:
            path = copy(self)
            path.fold = Fold(pairs, rows) if len(trains) > 1 else None
            yield from Path.fit_folds(path, X, y, weights, [rows])


@register_path(NeighborsClassifier)
class NeighborsClassifierPath(SharedSearchPath):
    """Running votes along each query's neighbours."""

    sweeps = ("n_neighbors",)
    accepts = frozenset({"weights"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        ks = self.values("n_neighbors")
        check_weights(weights)
        X, y, weights = voting_rows(X, y, weights, ks.max())
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.voters = Voters(X, codes, len(self.classes_), ks, weights, self.fold)
        self.seed = tie_seed(self.estimator.ties, deepcopy(self.estimator.random_state))
        return self

    def predict(self, X: Array) -> Array:
        return self.classes_[self.voters.winners(X, self.seed)]

    def predict_proba(self, X: Array) -> Array:
        return self.voters.shares(X)


@register_path(NeighborsRegressor)
class NeighborsRegressorPath(SharedSearchPath):
    """Running means along each query's neighbours."""

    sweeps = ("n_neighbors",)
    accepts = frozenset({"weights", "targets"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        ks = self.values("n_neighbors")
        check_weights(weights)
        X, y, weights = voting_rows(X, y, weights, ks.max())
        self.voters = Voters(X, y, 0, ks, weights, self.fold)
        return self

    def predict(self, X: Array) -> Array:
        return self.voters.shares(X)
