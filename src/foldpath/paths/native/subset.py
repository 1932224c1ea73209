"""Every size of subset from one search."""

from typing import Self

from foldpath.arrays import Array
from foldpath.engine.path import Path, register_path
from foldpath.estimators.subset import SubsetRegressor
from foldpath.solvers.subsets import select_subsets


@register_path(SubsetRegressor)
class SubsetPath(Path):
    """Stepwise subsets nest, and branch and bound serves all the sizes in one walk."""

    sweeps = ("size",)
    accepts = frozenset({"weights"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        sizes = self.values("size").tolist()
        _, self.functions = select_subsets(X, y, weights, sizes, self.estimator.search)
        return self

    def predict(self, X: Array) -> Array:
        return self.functions.predict(X).T
