"""Every size of a forest or a boosted ensemble, read off the largest.

Each tree's random numbers are drawn after those of the trees before it, and early stopping looks
only backwards. So with the same seed, the ensemble of k trees is the first k trees of any larger
one, and one pass over the largest predicts for all sizes.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import clone, is_classifier

from foldpath.arrays import Array
from foldpath.engine.path import Path, register_path
from foldpath.estimators.boosting import BoostingClassifier, BoostingRegressor
from foldpath.solvers.boosting import add_trees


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


@register_path(BoostingRegressor, BoostingClassifier)
class BoostingPath(SizePath):
    """The project's own boosting."""

    sweeps = ("n_estimators",)

    def predict(self, X: Array) -> Array:
        return super().predict(X) if is_classifier(self.estimator) else self._scores(X)[..., 0]

    def predict_proba(self, X: Array) -> Array:
        return softmax(self._scores(X), axis=-1)

    def _scores(self, X: Array) -> Array:
        ensemble = self.model.ensemble_
        total = np.tile(ensemble["start"], (len(X), 1))
        return self._running_sums(total, lambda trees: add_trees(ensemble, trees, X, total))
