"""Refitting the best candidate: on all the rows, and on each fold for its predictions."""

import warnings
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params

from foldpath.arrays import Array
from foldpath.engine.fitting import fit_groups
from foldpath.engine.folds import Folds
from foldpath.engine.path import Candidate, Path, is_fault
from foldpath.engine.plan import Group
from foldpath.engine.predictions import for_all_classes
from foldpath.sklearn_search.eligibility import Eligibility, fit_weights


@dataclass(frozen=True)
class BestCandidate:
    """One candidate of an estimator. `group` holds it alone, if its path can finish a fit."""

    estimator: BaseEstimator
    candidate: Candidate
    group: Group | None = None

    @classmethod
    def of(
        cls, estimator: BaseEstimator, candidate: Candidate, index: int, eligible: Eligibility
    ) -> BestCandidate:
        """The candidate with this `index` in a search."""
        for group in eligible.groups:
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

    def out_of_fold(
        self, model: BaseEstimator, X: Any, y: Any, folds: Folds, arguments: Any, n_jobs: int | None
    ) -> dict[str, Array]:
        """The held-out `rows` in rising order, their `predictions` and any `probabilities`.

        `model` is the fit to all the rows. These are ordinary fits, since the estimator may have
        no path. Unlike in `cross_val_predict`, a row may be held out several times, or never.
        """
        has_classes = is_classifier(model) and hasattr(model, "predict_proba")
        classes = np.unique(y) if has_classes and np.size(y) == len(y) else None

        def predict(train: Array, held: Array) -> dict[str, Array]:
            own = _check_method_params(X, arguments, train)
            X_train, y_train = _safe_split(model, X, y, train)
            fit = self.fit(X_train, y_train, own)
            found = {
                "rows": held,
                "predictions": fit.predict(_safe_split(fit, X, y, held, train)[0]),
            }
            if classes is not None:
                values = fit.predict_proba(_safe_split(fit, X, y, held, train)[0])
                seen = np.searchsorted(classes, fit.classes_)
                found["probabilities"] = for_all_classes(values, seen, len(classes))
            return found

        parts = Parallel(n_jobs)(delayed(predict)(*fold) for fold in folds)
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        order = np.argsort(joined["rows"], kind="stable")
        return {name: values[order] for name, values in joined.items()}


def _overwrites(model: BaseEstimator) -> bool:
    """Whether a step is set to change its input, which a second fit would need."""
    names = ("copy", "copy_X")
    return any(v is False for k, v in model.get_params().items() if k.split("__")[-1] in names)
