"""A grid search's scores for every candidate on every fold, from paths or from ordinary fits."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from foldpath.arrays import Array
from foldpath.engine.evaluation import FoldResult, evaluate
from foldpath.engine.fitting import as_matrix, prepare
from foldpath.engine.folds import Folds
from foldpath.engine.path import UnsupportedData, is_fault, refit_reason
from foldpath.engine.plan import Group
from foldpath.engine.predictions import PathPredictions
from foldpath.sklearn_search.best_candidate import raised
from foldpath.sklearn_search.dispatch import Task
from foldpath.sklearn_search.eligibility import Eligibility
from foldpath.sklearn_search.scorers import score_candidates

_SIDES = ("test_scores", "train_scores")


class ScoreTable:
    """Scores of shape (n_sides, n_scorers, n_candidates, n_folds); the sides are test and train."""

    def __init__(self, names: Sequence[str], train: bool, n_candidates: int, n_folds: int) -> None:
        self.names, self.sides = names, _SIDES[: 1 + train]
        self.scores = np.full((len(self.sides), len(names), n_candidates, n_folds), np.nan)
        self.seconds = np.zeros((2, n_candidates, n_folds))
        self.refits: dict[tuple[int, int], str] = {}
        """Why each (candidate, fold) that no path scored has to be refitted."""
        self.faults: list[FoldResult] = []

    def enter(self, results: Sequence[FoldResult]) -> None:
        """Record paths' scores. A path's time is shared equally among its candidates."""
        for result in results:
            indices, fold = result.group.indices, result.fold
            if result.error is not None:
                self.refits |= {(index, fold): refit_reason(result.error) for index in indices}
                if is_fault(result.group.path_type, result.error):
                    self.faults.append(result)
                continue
            scores = np.array(result.sums)
            self.scores[..., fold][..., indices] = scores[:, :-1]
            self.seconds[:, indices, fold] = np.array(result.seconds)[:, None] / len(indices)
            for position in np.flatnonzero(scores[:, -1].any(axis=0)):
                self.refits[indices[position], fold] = "the path has no finite prediction"

    def raise_faults(self, outcomes: Mapping[tuple[int, int], Mapping[str, Any]]) -> None:
        """Raise the error of a built-in path that failed where all of its refits succeeded."""
        for result in self.faults:
            refits = [outcomes[index, result.fold] for index in result.group.indices]
            if result.error and not any(map(raised, refits)):
                result.error.add_note("This is a bug in foldpath: GridSearchCV makes these fits.")
                raise result.error

    def enter_left_out(self, group: Group, eligible: Eligibility, X: Any, folds: Folds) -> bool:
        """Record all the folds of leave-one-out at once, if the group has a closed form for it."""
        measures = eligible.measures[group.indices[0]]
        metrics = [metric for each in measures if (metric := each.row_metric)]
        if group.head or len(metrics) < len(measures):
            return False
        began = time.perf_counter()
        try:
            path, matrix, y = prepare(group, X, eligible.y, eligible.weights)
            predictions = path.leave_one_out(matrix, y, eligible.weights)
        except Exception as error:
            if is_fault(group.path_type, error):
                raise
            return False  # fold by fold, the cause is recorded
        rows = np.concatenate(folds.held)
        for scores, measure, metric in zip(self.scores[0], measures, metrics, strict=True):
            losses = metric.row_losses(y, predictions.reshape(-1, *y.shape))
            values = metric.value(losses, y[:1]).reshape(len(losses), len(y), -1)
            scores[group.indices] = measure.sign * values.mean(axis=2)[:, rows]
        self.seconds[0, group.indices] = (time.perf_counter() - began) / (len(predictions) * len(y))
        return bool(np.isfinite(self.scores[0][:, group.indices]).all())

    def enter_refit(self, index: int, fold: int, outcome: Mapping[str, Any]) -> None:
        """Record what scikit-learn's `_fit_and_score` returned."""
        for scores, side in zip(self.scores, self.sides, strict=True):
            found = outcome[side]
            named = isinstance(found, dict)
            scores[:, index, fold] = [found[name] for name in self.names] if named else found
        self.seconds[:, index, fold] = outcome["fit_time"], outcome["score_time"]

    def as_outcome(self) -> dict[str, Any]:
        """The form of one of `_fit_and_score`'s outcomes, with an array in place of each number."""
        named = {
            side: dict(zip(self.names, scores, strict=True))
            for side, scores in zip(self.sides, self.scores, strict=True)
        }
        return {**named, "fit_time": self.seconds[0], "score_time": self.seconds[1]}


def score_paths(
    eligible: Eligibility, X: Any, y: Any, folds: Folds, train: bool, task: Task
) -> list[FoldResult]:
    """Evaluate some groups on some folds. A path's failure is only recorded."""
    groups, numbers = task
    if not groups[0].head and groups[0].path_type:
        with suppress(UnsupportedData):  # once for all folds. Each fold records a refusal itself
            X = as_matrix(X, groups[0].path_type.accepts)

    def score(found: PathPredictions) -> Array:
        return score_candidates(found, eligible.measures[found.fit.group.indices[0]], eligible.y, y)

    some = slice(numbers.start, numbers.stop)
    results = []
    for result in evaluate(
        groups,
        X,
        eligible.y,
        folds.trains[some],
        folds.held[some],
        score,
        weights=eligible.weights,
        train=train,
        fall_back=False,
    ):
        result.fold = numbers[result.fold]
        if result.error is not None and not is_fault(result.group.path_type, result.error):
            # Its traceback would keep the fit alive, and a user's type may not pickle.
            result = replace(result, error=UnsupportedData(refit_reason(result.error)))
        results.append(result)
    return results
