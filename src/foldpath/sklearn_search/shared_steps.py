"""Fitting a pipeline's earlier steps once a fold, for candidates that scikit-learn refits."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from foldpath.engine.path import Candidate
from foldpath.engine.plan import settings_key

type Cell = tuple[int, int]
"""The index of a candidate, and of a fold."""
type Steps = tuple[int, ...]
"""A number for each earlier step, equal where that step and all before it have equal settings."""


def earlier_steps(estimator: BaseEstimator, candidates: Sequence[Candidate]) -> list[Steps]:
    """Each candidate's steps before the last, or none if its pipeline cannot share them."""
    if type(estimator) is not Pipeline or estimator.memory is not None:
        return [()] * len(candidates)
    steps = dict(estimator.steps)
    numbers: dict[Hashable, int] = {}
    found = []
    for candidate in candidates:
        settings = defaultdict[str, dict[str, Any]](dict)
        for name, value in candidate.items():
            settings[name.partition("__")[0]][name] = value
        own: Steps = ()
        for name, step in estimator.steps[:-1] if settings.keys() <= steps.keys() else ():
            if candidate.get(name, step) not in (None, "passthrough"):
                own += (
                    numbers.setdefault((own, name, settings_key(settings[name])), len(numbers)),
                )
        found.append(own)
    return found


def can_share(steps: Sequence[Steps]) -> bool:
    """Whether two candidates begin with the same step."""
    firsts = [each[0] for each in steps if each]
    return len(set(firsts)) < len(firsts)


def batches(cells: Sequence[Cell], steps: Sequence[Steps], n_workers: int) -> Iterator[list[Cell]]:
    """Cells of one fold with the same first step, in enough batches to keep every worker busy."""
    sharing = defaultdict[Hashable, list[Cell]](list)
    for index, fold in sorted(cells, key=lambda cell: steps[cell[0]]):
        sharing[steps[index][:1] or index, fold].append((index, fold))
    size = len(cells) if n_workers == 1 else math.ceil(len(cells) / (2 * n_workers))
    for each in sharing.values():
        yield from (each[start : start + size] for start in range(0, len(each), size))


def fit_batch(
    fit: Callable[..., Any],
    estimator: BaseEstimator,
    batch: Sequence[tuple[Steps, Mapping[str, Any]]],
) -> list[Any]:
    """`fit(a clone, **arguments)` for each of a batch, whose steps are fitted when they change."""
    memory, outcomes = _Memory(), []
    for position, (steps, arguments) in enumerate(batch):
        model = clone(estimator)
        if len(batch) > 1:
            memory.expect(steps, batch[position + 1][0] if position + 1 < len(batch) else ())
            model.memory = memory
        outcomes.append(fit(model, **arguments))
    return outcomes


class _Memory:
    """A pipeline's `memory` that knows which steps recur, and so need not hash the data."""

    location = None  # tells the pipeline not to clone its steps again

    def __init__(self) -> None:
        self.kept: dict[int, tuple[Any, BaseEstimator]] = {}

    def expect(self, steps: Steps, following: Steps) -> None:
        self.steps, self.following = iter(steps), following
        self.kept = {number: each for number, each in self.kept.items() if number in steps}

    def cache(self, fit_step: Callable[..., Any], ignore: Any = None) -> Callable[..., Any]:
        def recall(*given: Any, **named: Any) -> tuple[Any, BaseEstimator]:
            number = next(self.steps)
            X, step = self.kept.pop(number, None) or fit_step(*given, **named)
            if number in self.following:
                self.kept[number] = deepcopy(X), step  # a step may be set to overwrite its input
            return X, step

        return recall
