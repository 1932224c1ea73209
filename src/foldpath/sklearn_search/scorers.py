"""scikit-learn's scorers, applied to a path's predictions in place of fitted estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer
from sklearn.metrics._scorer import _MultimetricScorer, _PassthroughScorer, _Scorer
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import _check_method_params, _check_response_method

from foldpath.arrays import Array
from foldpath.engine.path import Path, UnsupportedData, refit_reason, take_rows
from foldpath.engine.predictions import PathPredictions
from foldpath.metrics.equivalents import ROW_METRICS, equivalent
from foldpath.metrics.metric import Formula, Metric, Score

_OWN_SCORES = {
    "sklearn.base.RegressorMixin.score": "r2",
    "sklearn.dummy.DummyRegressor.score": "r2",
    "sklearn.base.ClassifierMixin.score": "accuracy",
    "sklearn.dummy.DummyClassifier.score": "accuracy",
    "sklearn.neighbors._classification.KNeighborsClassifier.score": "accuracy",
}
_named_scorer = cache(get_scorer)


@dataclass(frozen=True)
class Measure:
    """A scorer that needs only the output of one `method`, and its arguments for all the rows."""

    scorer: _Scorer
    method: str
    arguments: Mapping[str, Any]

    @property
    def sign(self) -> int:
        return int(self.scorer._sign)

    @property
    def row_metric(self) -> Metric | None:
        """The regression metric that it equals, if it has no options and no arguments."""
        metric = ROW_METRICS.get(self.scorer._score_func)
        plain = metric and not (metric.for_classes or self.scorer._kwargs or self.arguments)
        return metric if plain else None

    def equivalent(self, path: Path, y: Array) -> Formula | Score | None:
        """foldpath's own way to compute it, if there is one."""
        if self.arguments.keys() - {"sample_weight"}:
            return None
        classes = getattr(path, "classes_", None)
        return equivalent(self.scorer._score_func, self.scorer._kwargs, self.method, classes, y)

    def weights(self, rows: Array) -> Array | None:
        weights = self.arguments.get("sample_weight")
        return None if weights is None else np.asarray(weights, dtype=float)[rows]

    def call(self, found: PathPredictions, values: Array, y: Any) -> float:
        """The scorer's own result for one candidate's `values`. `y` is the whole target."""
        arguments = _check_method_params(y, self.arguments, found.rows)
        model, y = _Precomputed(found.path, values, self.method), take_rows(y, found.rows)
        try:
            return float(np.asarray(self.scorer(model, found.X, y, **arguments)).item())
        except Exception as error:  # a worker passes it on, and the user's type may not pickle
            raise ValueError(refit_reason(error)) from error


def name_scorers(scorers: Any, arguments: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Each of a search's scorers and the arguments routed to it, by its name in the results."""
    if not isinstance(scorers, _MultimetricScorer):
        return {"score": (scorers, arguments)}
    if get_config()["enable_metadata_routing"]:
        routed = process_routing(scorers, "score", **arguments)
        return {name: (each, routed[name].score) for name, each in scorers._scorers.items()}
    return {
        name: (each, arguments if arguments and each._accept_sample_weight() else {})
        for name, each in scorers._scorers.items()
    }


def measure_for(estimator: BaseEstimator, scorer: Any, arguments: Mapping[str, Any]) -> Measure:
    """Raises `UnsupportedData` for a scorer that may need more than the estimator's predictions."""
    if type(scorer) is _PassthroughScorer:
        own = getattr(estimator, "score", type(estimator))
        scorer = _named_scorer(_OWN_SCORES.get(f"{own.__module__}.{own.__qualname__}"))
    if type(scorer) is not _Scorer:
        raise UnsupportedData("the scorer needs the fitted estimator; see make_scorer")
    try:
        method = _check_response_method(estimator, scorer._response_method).__name__
    except AttributeError as error:
        raise UnsupportedData(str(error)) from error
    return Measure(scorer, method, arguments)


def score_candidates(
    found: PathPredictions, measures: Sequence[Measure], target: Array, given: Any
) -> Array:
    """A row of scores for each measure, and a last row that marks predictions that are not finite.

    `target` is the whole target as an array, and `given` is the same as the user passed it.
    """
    y = target[found.rows]
    scores = np.full((len(measures) + 1, len(found.path.candidates)), np.nan)
    scores[-1] = False
    for method in dict.fromkeys(each.method for each in measures):
        own = {
            at: m.equivalent(found.path, y) for at, m in enumerate(measures) if m.method == method
        }
        weights = {at: measures[at].weights(found.rows) for at in own}
        formulas = {at: each for at, each in own.items() if isinstance(each, Formula)}
        sums: dict[int, Any] = dict.fromkeys(formulas, 0)
        blocks = found.blocks(method) if formulas else ()
        with np.errstate(all="ignore"):
            for block, values in blocks:
                for at, formula in formulas.items():
                    part = None if (whole := weights[at]) is None else whole[block]
                    sums[at] += formula.sums(y[block], values, part)
            for at, formula in formulas.items():
                scores[at] = measures[at].sign * formula.finish(sums[at], y, weights[at])
        pending = np.flatnonzero(~np.isfinite(scores[list(own)]).all(axis=0))
        for candidate, values in found.each(method, pending, len(target) * found.X.shape[1]):
            if values.dtype.kind == "f" and not np.isfinite(values).all():
                scores[-1, candidate] = True
                continue
            for at, score in own.items():
                if callable(score):
                    with np.errstate(all="ignore"):
                        scores[at, candidate] = measures[at].sign * score(y, values, weights[at])
                if not np.isfinite(scores[at, candidate]):
                    scores[at, candidate] = measures[at].call(found, values, given)
    return scores


class _Precomputed:
    """Stands in for one fitted candidate, whose predictions for the scored rows are known."""

    def __init__(self, path: Path, values: Array, method: str) -> None:
        def predict(X: Any) -> Array:
            return values

        predict.__name__ = method  # by which scikit-learn tells probabilities from decision values
        setattr(self, method, predict)
        self.estimator, self.classes_ = path.estimator, getattr(path, "classes_", None)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)
