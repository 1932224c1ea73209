"""Fitting the chosen candidate, so that it is the model that was scored."""

import warnings
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from foldpath.engine.fitting import fit_groups
from foldpath.engine.path import Candidate, Path, is_fault
from foldpath.engine.plan import Group
from foldpath.sklearn_search.eligibility import Service, fit_weights


@dataclass(frozen=True)
class Chosen:
    """One candidate of an estimator. `group` holds it alone, if its path can finish a fit."""

    estimator: BaseEstimator
    candidate: Candidate
    group: Group | None = None

    @classmethod
    def of(
        cls, estimator: BaseEstimator, candidate: Candidate, index: int, service: Service
    ) -> Chosen:
        """The candidate with this `index` in the search that the `service` is for."""
        for group in service.groups:
            assert group.path_type is not None
            if group.path_type.solution is not Path.solution and index in group.indices:
                swept = group.candidates[group.indices.index(index)]
                alone = replace(group, indices=[index], candidates=[swept])
                return cls(estimator, candidate, alone)
        return cls(estimator, candidate)

    def fit(self, X: Any, y: Any, arguments: Mapping[str, Any]) -> BaseEstimator:
        """The ordinary fit. If that runs out of iterations, it resumes from the path's solution."""
        model = clone(self.estimator).set_params(**clone(self.candidate, safe=False))
        data = [X] if y is None else [X, y]
        if self.group is None:
            model.fit(*data, **arguments)
            return model
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(*deepcopy(data) if _overwrites(model) else data, **arguments)
        last = model[-1] if type(model) is Pipeline else model
        if np.max(getattr(last, "n_iter_", 0)) < getattr(last, "max_iter", np.inf):
            return model
        weights = fit_weights(model, arguments, len(y))
        (fit,) = fit_groups([self.group], X, np.asarray(y), [np.arange(len(y))], weights)
        if fit.error and is_fault(self.group.path_type, fit.error):
            raise fit.error
        vars(last).update(fit.path.solution(0) if fit.path else {})
        given, last.warm_start = last.warm_start, True
        model.fit(*data, **arguments)
        last.warm_start = given
        return model


def _overwrites(model: BaseEstimator) -> bool:
    """Whether a step is set to change its input, which a second fit would need."""
    names = ("copy", "copy_X")
    return any(v is False for k, v in model.get_params().items() if k.split("__")[-1] in names)
