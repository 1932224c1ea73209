"""A grid search's scores for every candidate on every fold, from paths or from ordinary fits."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldpath.arrays import Array
from foldpath.selection.engine import Fit, as_matrix, fit_groups, take_rows
from foldpath.selection.path import Path, UnsupportedData
from foldpath.selection.plan import Group
from foldpath.selection.scorers import Scored
from foldpath.selection.serving import Service
from foldpath.selection.splitter import Folds

Task = tuple[list[Group], Sequence[int]]

_SIDES = ("test_scores", "train_scores")


@dataclass(frozen=True)
class Entry:
    """One group's `scores` on one fold, of shape (n_sides, n_scorers, n_candidates).

    The candidates that are `failed` must be refitted, for the given `reason`.
    """

    indices: list[int]
    fold: int
    scores: Array | float
    seconds: tuple[float, float]
    failed: Array
    reason: str


class Scoreboard:
    """Scores of shape (n_sides, n_scorers, n_candidates, n_folds); the sides are test and train."""

    def __init__(self, names: Sequence[str], train: bool, n_candidates: int, n_folds: int) -> None:
        self.names, self.sides = names, _SIDES[: 1 + train]
        self.scores = np.full((len(self.sides), len(names), n_candidates, n_folds), np.nan)
        self.seconds = np.zeros((2, n_candidates, n_folds))
        self.refits: dict[tuple[int, int], str] = {}
        """Why each (candidate, fold) that no path served has to be refitted."""
        self.failed = np.zeros(n_candidates, dtype=bool)

    def enter(self, entries: Sequence[Entry]) -> None:
        """Record paths' scores. A path's time is shared equally among its candidates."""
        for entry in entries:
            indices, fold = entry.indices, entry.fold
            self.scores[..., fold][..., indices] = entry.scores
            self.seconds[:, indices, fold] = np.array(entry.seconds)[:, None] / len(indices)
            for position in np.flatnonzero(entry.failed):
                self.refits[indices[position], fold] = entry.reason

    def enter_refit(self, index: int, fold: int, outcome: Mapping[str, Any]) -> None:
        """Record what scikit-learn's `_fit_and_score` returned."""
        for scores, side in zip(self.scores, self.sides, strict=True):
            found = outcome[side]
            named = isinstance(found, dict)
            scores[:, index, fold] = [found[name] for name in self.names] if named else found
        self.seconds[:, index, fold] = outcome["fit_time"], outcome["score_time"]
        self.failed[index] |= outcome["fit_error"] is not None

    def as_outcome(self) -> dict[str, Any]:
        """The form of one of `_fit_and_score`'s outcomes, with an array in place of each number."""
        named = {
            side: dict(zip(self.names, scores, strict=True))
            for side, scores in zip(self.sides, self.scores, strict=True)
        }
        return {**named, "fit_time": self.seconds[0], "score_time": self.seconds[1]}


def divide_work(groups: Sequence[Group], n_folds: int, n_workers: int) -> Iterator[Task]:
    """Tasks that keep shared work together, so that no score depends on the number of workers."""
    parts = [part.tolist() for part in np.array_split(range(n_folds), min(n_workers, n_folds))]
    sharing: dict[int, list[Group]] = {}
    for group in groups:
        sharing.setdefault(id(group.head or group), []).append(group)
    for each in sharing.values():
        assert each[0].path_type is not None
        separable = each[0].head or each[0].path_type.fit_folds is Path.fit_folds
        yield from ((each, part) for part in (parts if separable else [range(n_folds)]))


def score_paths(
    task: Task, service: Service, X: Any, y: Any, folds: Folds, train: bool
) -> list[Entry]:
    """Fit some groups' paths on some folds, and score them. A path's failure is only recorded."""
    groups, numbers = task
    entries = []
    fits = fit_groups(groups, X, service.y, [folds[k][0] for k in numbers], service.weights)
    head: object = None
    began = time.perf_counter()
    for fit in fits:
        fitted = time.perf_counter()
        fold, indices = numbers[fit.fold], fit.group.indices
        sides = folds[fold][::-1][: 1 + train]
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
            entry = Entry(indices, fold, np.nan, (0, 0), np.ones(len(indices), bool), _why(error))
        entries.append(entry)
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


def _why(error: Exception) -> str:
    message = str(error).strip().partition("\n")[0]
    return message if isinstance(error, UnsupportedData) else f"{type(error).__name__}: {message}"
