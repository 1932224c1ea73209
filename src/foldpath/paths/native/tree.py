"""Every depth of a tree, read off the deepest."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.multiclass import check_classification_targets

from foldpath.arrays import Array
from foldpath.engine.path import Path, register_path
from foldpath.estimators.tree import CutTreeClassifier, CutTreeRegressor
from foldpath.solvers.tree import cut_leaves, find_leaves


class DepthPath(Path):
    """Grows one tree, and follows each row back up from its leaf."""

    sweeps = ("max_depth",)
    parent: Array
    depth: Array
    value: Array

    def fit(self, X: Any, y: Array, weights: Array | None = None) -> Self:
        depths = [candidate["max_depth"] for candidate in self.candidates]
        self.cuts = np.array([np.inf if depth is None else depth for depth in depths])
        self.target_shape = y.shape[1:]
        if is_classifier(self.estimator):
            check_classification_targets(y)
            self.classes_ = np.unique(y)
        self._grow(X, y, weights, None if None in depths else int(max(depths)))
        return self

    def predict(self, X: Any) -> Array:
        if is_classifier(self.estimator):
            return self.classes_[self.value.argmax(axis=1)][self._stops(X)]
        return self.value.reshape(-1, *self.target_shape)[self._stops(X)]

    def predict_proba(self, X: Any) -> Array:
        return self.value.take(self._stops(X), axis=0)

    def _stops(self, X: Any) -> Array:
        return cut_leaves(self.parent, self.depth, self._leaves(X), self.cuts)

    def _coded(self, y: Array) -> Array:
        return np.searchsorted(self.classes_, y) if is_classifier(self.estimator) else y

    def _keep(self, nodes: Any) -> None:
        self.nodes = nodes
        self.parent, self.depth, self.value = nodes["parent"], nodes["depth"], nodes["value"]

    @abstractmethod
    def _grow(self, X: Any, y: Array, weights: Array | None, depth: int | None) -> None: ...

    @abstractmethod
    def _leaves(self, X: Any) -> Array: ...


@register_path(CutTreeRegressor, CutTreeClassifier)
class CutTreePath(DepthPath):
    """The project's trees, whose every depth is by definition a cut of the deepest."""

    accepts = frozenset({"weights", "targets"})

    def _grow(self, X: Array, y: Array, weights: Array | None, depth: int | None) -> None:
        self._keep(self.estimator.grow(X, self._coded(y), weights, depth))

    def _leaves(self, X: Array) -> Array:
        return find_leaves(self.nodes, X)
