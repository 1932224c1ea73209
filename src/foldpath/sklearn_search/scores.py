"""A grid search's scores for every candidate on every fold, from paths or from ordinary fits."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldpath.arrays import Array
from foldpath.engine.fitting import Fit, as_matrix, fit_groups, prepare
from foldpath.engine.folds import Folds
from foldpath.engine.path import UnsupportedData, is_fault, refit_reason, take_rows
from foldpath.engine.plan import Group
from foldpath.sklearn_search.best_candidate import raised
from foldpath.sklearn_search.dispatch import Task
from foldpath.sklearn_search.eligibility import Service
from foldpath.sklearn_search.scorers import Scored, row_scorers

_SIDES = ("test_scores", "train_scores")


@dataclass(frozen=True)
class Entry:
    """One group's `scores` on one fold, of shape (n_sides, n_scorers, n_candidates).

    The candidates that are `failed` must be refitted, for the given `reason`. A `fault` is
    the path's error, which is a bug unless one of those refits fails too.
    """

    indices: list[int]
    fold: int
    scores: Array | float
    seconds: tuple[float, float]
    failed: Array
    reason: str
    fault: Exception | None = None


class Scoreboard:
    """Scores of shape (n_sides, n_scorers, n_candidates, n_folds); the sides are test and train."""

    def __init__(self, names: Sequence[str], train: bool, n_candidates: int, n_folds: int) -> None:
        self.names, self.sides = names, _SIDES[: 1 + train]
        self.scores = np.full((len(self.sides), len(names), n_candidates, n_folds), np.nan)
        self.seconds = np.zeros((2, n_candidates, n_folds))
        self.refits: dict[tuple[int, int], str] = {}
        """Why each (candidate, fold) that no path served has to be refitted."""
        self.faults: list[Entry] = []

    def enter(self, entries: Sequence[Entry]) -> None:
        """Record paths' scores. A path's time is shared equally among its candidates."""
        for entry in entries:
            indices, fold = entry.indices, entry.fold
            self.scores[..., fold][..., indices] = entry.scores
            self.seconds[:, indices, fold] = np.array(entry.seconds)[:, None] / len(indices)
            for position in np.flatnonzero(entry.failed):
                self.refits[indices[position], fold] = entry.reason
            if entry.fault:
                self.faults.append(entry)

    def raise_faults(self, outcomes: Mapping[tuple[int, int], Mapping[str, Any]]) -> None:
        """Raise the error of a built-in path that failed where all of its refits succeeded."""
        for entry in self.faults:
            refits = [outcomes[index, entry.fold] for index in entry.indices]
            if entry.fault and not any(map(raised, refits)):
                entry.fault.add_note("This is a bug in foldpath: GridSearchCV makes these fits.")
                raise entry.fault

    def enter_left_out(self, group: Group, service: Service, X: Any, folds: Folds) -> bool:
        """Record all the folds of leave-one-out at once, if the group has a closed form for it."""
        scorers = row_scorers(service.measures[group.indices[0]])
        if group.head or scorers is None:
            return False
        began = time.perf_counter()
        try:
            path, matrix, y = prepare(group, X, service.y, service.weights)
            predictions = path.leave_one_out(matrix, y, service.weights)
        except Exception as error:
            if is_fault(group.path_type, error):
                raise
            return False  # fold by fold, the cause is recorded
        rows = np.concatenate(folds.held)
        for scores, scorer in zip(self.scores[0], scorers, strict=True):
            scores[group.indices] = scorer(y, predictions)[:, rows]
        self.seconds[0, group.indices] = (time.perf_counter() - began) / (len(predictions) * len(y))
        return bool(np.isfinite(predictions).all())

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
    service: Service, X: Any, y: Any, folds: Folds, train: bool, task: Task
) -> list[Entry]:
    """Fit some groups' paths on some folds, and score them. A path's failure is only recorded."""
    groups, numbers = task
    entries = []
    if not groups[0].head and groups[0].path_type:
        with suppress(UnsupportedData):  # once for all folds. Each fold records a refusal itself
            X = as_matrix(X, groups[0].path_type.accepts)
    trains = folds.trains[numbers.start : numbers.stop]
    fits = fit_groups(groups, X, service.y, trains, service.weights)
    head: object = None
    inputs: list[Any] = []
    began = time.perf_counter()
    for fit in fits:
        fitted = time.perf_counter()
        fold, indices = numbers[fit.fold], fit.group.indices
        sides = folds[fold][::-1] if train else [folds.held[fold]]
        try:
            if fit.error is not None:
                raise fit.error
            if not fit.head or fit.head is not head:
                inputs = [fit.preprocess(take_rows(X, rows)) for rows in sides]
                head = fit.head
            scores, failed = _score(fit, service, inputs, y, sides)
            seconds = (fitted - began, time.perf_counter() - fitted)
            entry = Entry(indices, fold, scores, seconds, failed, "the path has no finite answer")
        except Exception as error:
            fault = error if is_fault(fit.group.path_type, error) else None
            failed = np.ones(len(indices), bool)
            entry = Entry(indices, fold, np.nan, (0, 0), failed, refit_reason(error), fault)
        entries.append(entry)
        inputs = inputs if fit.head else []
        del fit  # or it would be held while the next is fitted
        began = time.perf_counter()
    return entries


def _score(
    fit: Fit, service: Service, inputs: Sequence[Any], y: Any, sides: Sequence[Array]
) -> tuple[Array, Array]:
    assert fit.path is not None
    measures = service.measures[fit.group.indices[0]]
    found = [
        Scored(as_matrix(X, fit.path.accepts), service.y[rows], rows, y).scores(fit.path, measures)
        for X, rows in zip(inputs, sides, strict=True)
    ]
    return np.array([scores for scores, _ in found]), np.any([each for _, each in found], axis=0)
