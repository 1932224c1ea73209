"""Every size of a forest or a boosted ensemble, read off the largest.

Each tree's random numbers are drawn after those of the trees before it, and early stopping looks
only backwards. So with the same seed, the ensemble of k trees is the first k trees of any larger
one, and one pass over the largest predicts for all sizes.
"""

from collections.abc import Callable
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone, is_classifier

from foldpath.arrays import Array
from foldpath.engine.path import Candidate, Path, check_weights, register_path
from foldpath.estimators.boosting import BoostingClassifier, BoostingRegressor
from foldpath.estimators.extra_trees import RandomisedTreesClassifier, RandomisedTreesRegressor
from foldpath.estimators.linear_boosting import LinearBoostingRegressor


class SizePath(Path):
    """Fits the estimator itself, once, at the largest size."""

    def fit(self, X: Any, y: Array, weights: Array | None = None) -> Self:
        (name,) = self.sweeps
        self.sizes = self.values(name)
        self.model = clone(self.estimator).set_params(**{name: int(self.sizes.max())})
        self.model.fit(X, y, **({} if weights is None else {"sample_weight": weights}))
        if is_classifier(self.estimator):
            self.classes_ = self.model.classes_
        return self

    def _running_sums(self, total: Array, add: Callable[[slice], None]) -> Array:
        """`total` at each candidate's size, as `add` adds a slice of the trees to it.

        A slice past the end adds nothing, which is what early stopping does to larger sizes.
        """
        sums = np.empty((len(self.sizes), *total.shape))
        done = 0
        for index in self.sizes.argsort():
            add(slice(done, self.sizes[index]))
            sums[index], done = total, self.sizes[index]
        return sums


@register_path(BoostingRegressor, BoostingClassifier, LinearBoostingRegressor)
class TreeEnsemblePath(Path):
    """Fits one of the project's ensembles once, with the most trees that any candidate has."""

    sweeps: ClassVar[tuple[str, ...]] = ("n_estimators",)
    accepts = frozenset({"weights", "missing"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        check_weights(weights)
        found = [np.unique(self.values(name), return_inverse=True) for name in self.sweeps]
        self.axes, cells = zip(*found, strict=True)
        self.positions = np.ravel_multi_index(cells, [len(axis) for axis in self.axes])
        self.model = copy(self.estimator)
        vars(self.model).update(self._largest())
        self.model.fit_arrays(X, y, weights)
        if is_classifier(self.estimator):
            self.classes_ = self.model.classes_
        return self

    def predict(self, X: Array) -> Array:
        if is_classifier(self.estimator):
            return super().predict(X)
        return self.model.outputs(X, *self.axes)[self.positions, :, 0]

    def predict_proba(self, X: Array) -> Array:
        return self.model.outputs(X, *self.axes)[self.positions]

    def _largest(self) -> Candidate:
        return {"n_estimators": self.axes[0][-1]}


@register_path(RandomisedTreesRegressor, RandomisedTreesClassifier)
class RandomisedTreesPath(TreeEnsemblePath):
    """Also cuts the finest trees at each candidate's smallest node."""

    sweeps = ("n_estimators", "min_samples_split")

    def _largest(self) -> Candidate:
        return {**super()._largest(), "min_samples_split": self.axes[1][0]}
