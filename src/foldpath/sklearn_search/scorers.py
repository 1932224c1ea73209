"""scikit-learn's scorers, served from a path's answers in place of fitted estimators."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer
from sklearn.metrics._scorer import _MultimetricScorer, _PassthroughScorer, _Scorer
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import _routing_enabled, process_routing
from sklearn.utils.validation import _check_method_params, _check_response_method

from foldpath.arrays import BLOCK_CELLS, Array, row_blocks
from foldpath.engine.path import Path, UnsupportedData, refit_reason, take_rows
from foldpath.sklearn_search.tallies import ROW_MEANS, Tally, class_tally, regression_tally
from foldpath.sklearn_search.whole_scores import whole_score

type Blocks = Callable[[], Iterable[tuple[slice, Array]]]

_OWN_SCORES = {
    "sklearn.base.RegressorMixin.score": "r2",
    "sklearn.dummy.DummyRegressor.score": "r2",
    "sklearn.base.ClassifierMixin.score": "accuracy",
    "sklearn.dummy.DummyClassifier.score": "accuracy",
    "sklearn.neighbors._classification.KNeighborsClassifier.score": "accuracy",
}
_WORKING_COPIES = 4
"""Answering and scoring a block of rows take about this many arrays of the answers' size."""
_named_scorer = cache(get_scorer)


@dataclass(frozen=True)
class Measure:
    """A scorer that needs only the answers of one `method`, with its arguments for all the rows."""

    scorer: _Scorer
    method: str
    arguments: Mapping[str, Any]


def name_scorers(scorers: Any, arguments: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Each of a search's scorers and the arguments routed to it, by its name in the results."""
    if not isinstance(scorers, _MultimetricScorer):
        return {"score": (scorers, arguments)}
    if _routing_enabled():
        routed = process_routing(scorers, "score", **arguments)
        return {name: (each, routed[name].score) for name, each in scorers._scorers.items()}
    return {
        name: (each, arguments if arguments and each._accept_sample_weight() else {})
        for name, each in scorers._scorers.items()
    }


def measure_for(estimator: BaseEstimator, scorer: Any, arguments: Mapping[str, Any]) -> Measure:
    """Raises `UnsupportedData` for a scorer that may need more than the estimator's answers."""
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


def row_scorers(measures: Sequence[Measure]) -> list[Callable[[Array, Array], Array]] | None:
    """Functions that score each row's predictions alone, if there is one for every measure."""

    def alone(measure: Measure, y: Array, predictions: Array) -> Array:
        losses = ROW_MEANS[measure.scorer._score_func](y, predictions)
        return measure.scorer._sign * losses.reshape(len(losses), len(y), -1).mean(axis=2)

    for each in measures:
        if each.scorer._score_func not in ROW_MEANS or each.scorer._kwargs or each.arguments:
            return None
    return [partial(alone, each) for each in measures]


@dataclass(frozen=True)
class Scored:
    """Some `rows` of the data, with `X` ready for a path. `given` is the whole target as passed."""

    X: Any
    y: Array
    rows: Array
    given: Any

    def scores(self, path: Path, measures: Sequence[Measure]) -> tuple[Array, Array]:
        """Scores of shape (n_measures, n_candidates), and whose answers are not finite."""
        scores = np.full((len(measures), len(path.candidates)), np.nan)
        failed = np.zeros(len(path.candidates), dtype=bool)
        for method in dict.fromkeys(each.method for each in measures):
            using = {at: each for at, each in enumerate(measures) if each.method == method}
            blocks = self._blocks(path, method)
            for at, tallied in self._tallied(path, blocks, using).items():
                scores[at] = tallied
            pending = np.flatnonzero(~np.isfinite(scores[list(using)]).all(axis=0))
            callers = {at: self._caller(path, each) for at, each in using.items() if len(pending)}
            for candidate, answers in self._each(path, blocks, pending):
                failed[candidate] |= answers.dtype.kind == "f" and not np.isfinite(answers).all()
                for at, caller in callers.items():
                    if not (failed[candidate] or np.isfinite(scores[at, candidate])):
                        scores[at, candidate] = caller(answers)
        return scores, failed

    def _tallied(
        self, path: Path, blocks: Blocks, measures: Mapping[int, Measure]
    ) -> dict[int, Array]:
        tallies = {at: t for at, each in measures.items() if (t := self._tally(path, each))}
        weights = {at: self._weights(measures[at]) for at in tallies}
        sums: dict[int, Any] = dict.fromkeys(tallies, 0)
        for block, answers in blocks() if tallies else ():
            with np.errstate(all="ignore"):
                for at, tally in tallies.items():
                    part = None if (whole := weights[at]) is None else whole[block]
                    sums[at] += tally.add(self.y[block], answers, part)
        with np.errstate(all="ignore"):
            return {
                at: measures[at].scorer._sign * tally.finish(sums[at], self.y, weights[at])
                for at, tally in tallies.items()
            }

    def _tally(self, path: Path, measure: Measure) -> Tally | None:
        if measure.arguments.keys() - {"sample_weight"}:
            return None
        metric = (measure.scorer._score_func, measure.scorer._kwargs, measure.method)
        if hasattr(path, "classes_"):
            return class_tally(*metric, path.classes_, self._has_just(path.classes_))
        return regression_tally(*metric)

    def _caller(self, path: Path, measure: Measure) -> Callable[[Array], float]:
        """The function that scores one candidate's answers."""
        scorer, classes = measure.scorer, getattr(path, "classes_", None)
        whole = None
        if not measure.arguments and (classes is None or self._has_just(classes)):
            whole = whole_score(scorer._score_func, scorer._kwargs, measure.method, classes, self.y)
        arguments = _check_method_params(self.given, measure.arguments, self.rows)

        def score(answers: Array) -> float:
            if whole and np.isfinite(found := whole(answers)):
                return scorer._sign * found
            answering = _Answering(path, answers, measure.method)
            y = take_rows(self.given, self.rows)
            try:
                return np.asarray(scorer(answering, self.X, y, **arguments)).item()
            except Exception as error:  # a worker passes it on, and the user's type may not pickle
                raise ValueError(refit_reason(error)) from error

        return score

    def _each(self, path: Path, blocks: Blocks, candidates: Array) -> Iterator[tuple[int, Array]]:
        """Each candidate's answers for all the rows, with few enough held at once."""
        room = max(2 * BLOCK_CELLS, len(self.given) * self.X.shape[1])
        size = max(1, room // (len(self.y) * self._width(path)))
        for start in range(0, len(candidates), size):
            some = candidates[start : start + size]
            parts = [answers[some] for _, answers in blocks()]
            for at, candidate in enumerate(some):
                yield candidate, np.concatenate([part[at] for part in parts])

    def _blocks(self, path: Path, method: str) -> Blocks:
        """Passes over all the candidates' answers. A single block of rows is computed only once."""
        path.n_queries = len(self.y)
        cells = _WORKING_COPIES * len(path.candidates) * self._width(path)
        blocks = list(row_blocks(len(self.y), cells + (0 if issparse(self.X) else self.X.shape[1])))
        if len(blocks) == 1:
            answered = [(blocks[0], getattr(path, method)(self.X))]
            return lambda: answered
        return lambda: ((each, getattr(path, method)(take_rows(self.X, each))) for each in blocks)

    def _width(self, path: Path) -> int:
        return len(path.classes_) if hasattr(path, "classes_") else self.y[:1].size

    def _weights(self, measure: Measure) -> Array | None:
        weights = measure.arguments.get("sample_weight")
        return None if weights is None else np.asarray(weights, dtype=float)[self.rows]

    def _has_just(self, classes: Array) -> bool:
        return len(classes) > 1 and np.array_equal(self._classes, classes)

    @cached_property
    def _classes(self) -> Array:
        return np.unique(self.y)


class _Answering:
    """Stands in for one fitted candidate, whose answers for the scored rows are known."""

    def __init__(self, path: Path, answers: Array, method: str) -> None:
        def answer(X: Any) -> Array:
            return answers

        answer.__name__ = method  # by which scikit-learn tells probabilities from decision values
        setattr(self, method, answer)
        self.estimator, self.classes_ = path.estimator, getattr(path, "classes_", None)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)
