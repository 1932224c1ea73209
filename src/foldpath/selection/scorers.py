"""scikit-learn's scorers, served from a path's answers in place of fitted estimators."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.metrics._scorer import _MultimetricScorer, _PassthroughScorer, _Scorer
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import _routing_enabled, process_routing
from sklearn.utils.validation import _check_method_params, _check_response_method

from foldpath.arrays import BLOCK_CELLS, Array, row_blocks
from foldpath.selection.engine import take_rows
from foldpath.selection.path import Path, UnsupportedData
from foldpath.selection.tallies import Tally, area_under_roc, class_tally, regression_tally

_OWN_SCORES = {
    RegressorMixin.score: get_scorer("r2"),
    ClassifierMixin.score: get_scorer("accuracy"),
}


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
        scorer = _OWN_SCORES.get(getattr(type(estimator), "score", None))
    if type(scorer) is not _Scorer:
        raise UnsupportedData("the scorer needs the fitted estimator; see make_scorer")
    try:
        method = _check_response_method(estimator, scorer._response_method).__name__
    except AttributeError as error:
        raise UnsupportedData(str(error)) from error
    return Measure(scorer, method, arguments)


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
            for at, tallied in self._tallied(path, method, using).items():
                scores[at] = tallied
            pending = ~np.isfinite(scores[list(using)]).all(axis=0)
            for candidate, answers in self._each(path, method, np.flatnonzero(pending)):
                failed[candidate] |= answers.dtype.kind == "f" and not np.isfinite(answers).all()
                for at, measure in using.items():
                    if not (failed[candidate] or np.isfinite(scores[at, candidate])):
                        scores[at, candidate] = self._called(path, measure, answers)
        return scores, failed

    def _tallied(
        self, path: Path, method: str, measures: Mapping[int, Measure]
    ) -> dict[int, Array]:
        tallies = {at: t for at, each in measures.items() if (t := self._tally(path, each))}
        weights = {at: self._weights(measures[at]) for at in tallies}
        sums: dict[int, Any] = dict.fromkeys(tallies, 0)
        for block, answers in self._blocks(path, method) if tallies else ():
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

    def _called(self, path: Path, measure: Measure, answers: Array) -> float:
        scorer = measure.scorer
        plain = not (scorer._kwargs or measure.arguments) and measure.method != "predict"
        if scorer._score_func is roc_auc_score and plain and self._has_just_two(path):
            second = answers.reshape(len(answers), -1)[:, -1]
            return scorer._sign * area_under_roc(self.y == path.classes_[1], second)
        arguments = _check_method_params(self.given, measure.arguments, self.rows)
        answering = _Answering(path, answers, measure.method)
        y = take_rows(self.given, self.rows)
        return np.asarray(scorer(answering, self.X, y, **arguments)).item()

    def _each(self, path: Path, method: str, candidates: Array) -> Iterator[tuple[int, Array]]:
        """Each candidate's answers for all the rows, with few enough held at once."""
        room = max(8 * BLOCK_CELLS, len(self.given) * self.X.shape[1])
        size = max(1, room // (len(self.y) * self._width(path)))
        for start in range(0, len(candidates), size):
            some = candidates[start : start + size]
            parts = [answers[some] for _, answers in self._blocks(path, method)]
            for at, candidate in enumerate(some):
                yield candidate, np.concatenate([part[at] for part in parts])

    def _blocks(self, path: Path, method: str) -> Iterator[tuple[slice, Array]]:
        for block in row_blocks(len(self.y), len(path.candidates) * self._width(path)):
            yield block, getattr(path, method)(self.X[block])

    def _width(self, path: Path) -> int:
        return len(path.classes_) if hasattr(path, "classes_") else self.y[:1].size

    def _weights(self, measure: Measure) -> Array | None:
        weights = measure.arguments.get("sample_weight")
        return None if weights is None else np.asarray(weights, dtype=float)[self.rows]

    def _has_just(self, classes: Array) -> bool:
        return len(classes) > 1 and np.array_equal(self._classes, classes)

    def _has_just_two(self, path: Path) -> bool:
        return len(getattr(path, "classes_", ())) == 2 and self._has_just(path.classes_)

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
