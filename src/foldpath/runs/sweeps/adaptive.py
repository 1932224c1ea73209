"""`hydra/sweeper=optuna`: each batch of settings is chosen from the results of those before it."""

__lazy_modules__ = ["optuna"]

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from statistics import fmean
from typing import Annotated, Any, Literal

import numpy as np
import optuna
from pydantic import Field, NonNegativeInt, PositiveInt

from foldpath.config.overrides import MOST_VALUES
from foldpath.errors import unknown_name
from foldpath.runs.sweeps.objective import Objective
from foldpath.runs.sweeps.rows import read_rows
from foldpath.runs.sweeps.space import Point, Space
from foldpath.runs.sweeps.sweeper import RetryingSweeper
from foldpath.settings import Settings

_GUIDED_TRIES, _RANDOM_TRIES = 5, 200


class SearchSettings(Settings):
    """`hydra.sweeper`, as conf/hydra/sweeper/optuna.yaml describes it."""

    n_trials: Annotated[int, Field(ge=1, le=MOST_VALUES)]
    n_jobs: PositiveInt
    sampler: Literal["tpe", "random"]
    n_startup_trials: NonNegativeInt
    seed: NonNegativeInt


class Search:
    """Optuna's ask-and-tell over a space, with no point proposed twice.

    A proposal depends only on the seed and the points before it, and not on a generator's state.
    So a search that is resumed goes on as it would have without the stop.
    """

    def __init__(self, space: Space, settings: SearchSettings) -> None:
        self._axes, self._settings = space.axes, settings
        self._distributions = {key: axis.distribution for key, axis in space.axes.items()}
        self._study = optuna.create_study(direction="minimize")
        self._trials: dict[Point, optuna.Trial] = {}

    def ask(self, earlier: Sequence[Point]) -> Iterator[Point]:
        """The earlier points, and then new ones for as long as any can be found."""
        for point in earlier:
            yield self._begin(point)
        while new := self._propose():
            yield self._begin(new)

    def tell(self, point: Point, loss: float) -> None:
        """A point with no finite loss counts as the worst, so that the search moves away."""
        self._study.tell(self._trials[point], loss if math.isfinite(loss) else math.inf)

    def _begin(self, point: Point) -> Point:
        self._study.enqueue_trial(dict(zip(self._axes, point, strict=True)))
        self._trials[point] = self._study.ask(self._distributions)
        return point

    def _propose(self) -> Point | None:
        for attempt in range(_GUIDED_TRIES + _RANDOM_TRIES):
            self._study.sampler = self._sampler(attempt)
            trial = self._study.ask(self._distributions)
            # The rounded point gets a trial of its own, and samplers ignore one that has failed.
            self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
            point = tuple(axis.rounded(trial.params[key]) for key, axis in self._axes.items())
            if point not in self._trials:
                return point
        return None

    def _sampler(self, attempt: int) -> optuna.samplers.BaseSampler:
        settings = self._settings
        entropy = np.random.SeedSequence([settings.seed, len(self._trials), attempt])
        seed = int(entropy.generate_state(1)[0])
        if settings.sampler == "random" or attempt >= _GUIDED_TRIES:
            return optuna.samplers.RandomSampler(seed)
        return optuna.samplers.TPESampler(seed=seed, n_startup_trials=settings.n_startup_trials)


class OptunaSweeper(RetryingSweeper):
    """Launches `n_jobs` settings at a time, each with every seed, and tells Optuna their means."""

    def __init__(self, params: Mapping[str, Any] | None, **settings: Any) -> None:
        self.params, self.settings = params, SearchSettings.parse(settings, "hydra.sweeper")

    def sweep(self, arguments: list[str]) -> None:
        assert self.hydra_context
        assert self.task.objective
        space = Space(self.hydra_context.config_loader, self.params, arguments)
        rows = read_rows(self.task.directory) if self.task.continued else []
        earlier = [point for point in dict.fromkeys(space.point(r.swept) for r in rows) if point]
        with _quiet():
            search, launched = Search(space, self.settings), 0
            points = islice(search.ask(earlier), self.settings.n_trials)
            while batch := list(islice(points, self.settings.n_jobs)):
                jobs = [(point, lines) for point in batch for lines in space.jobs(point)]
                self.run_batch({n: lines for n, (_, lines) in enumerate(jobs, launched)})
                losses: dict[Point, list[float]] = {point: [] for point in batch}
                for number, (point, _) in enumerate(jobs, launched):
                    losses[point].append(self._loss(number, self.task.objective))
                for point in batch:
                    search.tell(point, fmean(losses[point]))
                launched += len(jobs)

    def _loss(self, number: int, objective: Objective) -> float:
        metrics = self.entries[number].metrics()
        if number in self.without_objective:
            raise unknown_name("metric", objective.name, metrics, "the study's results")
        return objective.sign * metrics.get(objective.name, math.nan)


@contextmanager
def _quiet() -> Iterator[None]:
    """foldpath reports a sweep's progress itself."""
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)
