"""The path of last resort: one ordinary fit for each candidate."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from foldpath.arrays import Array
from foldpath.engine.path import Path
from foldpath.engine.plan import Group
from foldpath.engine.routing import fit_parameters


class RefitPath(Path):
    """Refits any estimator. It is also the reference that every other path is held to."""

    sweeps = ()
    accepts = frozenset({"weights", "targets", "missing", "sparse"})

    def fit(self, X: Any, y: Array, weights: Array | None = None) -> Self:
        given = {} if weights is None else {"sample_weight": weights}
        self.models: list[BaseEstimator] = []
        for candidate in self.candidates:
            model = clone(self.estimator).set_params(**clone(dict(candidate), safe=False))
            extra = fit_parameters(model, given) if isinstance(model, Pipeline) else given
            # An estimator may be set to overwrite its input, which other candidates still need.
            self.models.append(model.fit(X.copy(), y.copy(), **extra))
        if hasattr(self.models[0], "classes_"):
            self.classes_ = self.models[0].classes_
        return self

    def predict(self, X: Any) -> Array:
        return np.stack([model.predict(X) for model in self.models])

    def predict_proba(self, X: Any) -> Array:
        return np.stack([model.predict_proba(X) for model in self.models])

    def decision_function(self, X: Any) -> Array:
        return np.stack([model.decision_function(X) for model in self.models])


class UnconvertedRefitPath(RefitPath):
    """The reference for a path that takes its input unconverted."""

    accepts = RefitPath.accepts | {"unconverted"}


def refitted(group: Group) -> list[Group]:
    """One group for each candidate, so that each fails alone and only one is held at a time."""
    return [
        replace(group, path_type=RefitPath, indices=[index], candidates=[candidate])
        for index, candidate in zip(group.indices, group.candidates, strict=True)
    ]
