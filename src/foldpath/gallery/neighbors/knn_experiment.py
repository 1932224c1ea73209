"""The experiment behind `knn_error` and `knn_best_k`: k-NN's test error on random truths."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, model_validator

from foldpath.arrays import Array, row_blocks
from foldpath.data.voted_centres import NoisyCentres, Points, coin_seed
from foldpath.estimators.neighbors import require_rows
from foldpath.plots.marks import Line
from foldpath.settings import read_values
from foldpath.solvers.neighbors import Voters
from foldpath.studies.repetition import Runs, margin, repeat

_MOST_FITS = 10_000_000

SortedCounts = Annotated[
    tuple[Points, ...], BeforeValidator(read_values), AfterValidator(lambda v: tuple(sorted(v)))
]


class KnnSettings(NoisyCentres):
    """For each training size `m`, `runs` times over, score each `k` on `test_rows` points.

    Every k gets a hypothesis and a sample of its own, unless `shared_sample`.
    """

    m: SortedCounts
    k: SortedCounts
    runs: Runs
    test_rows: Points
    shared_sample: bool

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        require_rows(self.k[-1], self.m[0])
        if (fits := len(self.m) * self.runs * len(self.k)) > _MOST_FITS:
            raise ValueError(f"m, runs and k make {fits:,} fits; the limit is {_MOST_FITS:,}")
        return self

    def describe(self) -> str:
        """How the errors were measured, in words."""
        draws = "for all k together" if self.shared_sample else "afresh for every k"
        return (
            f"A hypothesis labels the unit square by the vote of the nearest {self.votes:,} of "
            f"{self.centres:,} random centres, and a point takes its label with probability "
            f"{self.fidelity:g} and otherwise a coin's. Each run draws a hypothesis, the training "
            f"points and {self.test_rows:,} test points {draws}. A tied vote is settled by a fair "
            "coin."
        )


def error_rates(settings: KnnSettings, seed: int) -> Array:
    """The test error of each m, run and k, of shape (n_m, runs, n_k).

    A draw is seeded by its own m, run and k, so a sweep finds the same errors as one long study.
    """
    seeds = list(product([seed], settings.m, range(settings.runs)))
    errors = repeat(partial(_run, settings), seeds, "runs", batches=len(seeds))
    return np.reshape(errors, (len(settings.m), settings.runs, len(settings.k)))


def mean_line(x: Sequence[int], values: Array) -> Line:
    """The mean of `values` over the runs, which are the first axis, with its 95% interval."""
    mean, half = values.mean(axis=0), margin(values)
    label = f"mean of {len(values):,} runs, with its 95% interval" if len(values) > 1 else "one run"
    return Line(x, mean, label, marker="o", low=mean - half, high=mean + half)


def _run(settings: KnnSettings, seed: tuple[int, int, int]) -> Array:
    _, m, _ = seed
    if settings.shared_sample:
        return _one_draw(settings, m, settings.k, [*seed])
    return np.concatenate([_one_draw(settings, m, [k], [*seed, k]) for k in settings.k])


def _one_draw(settings: KnnSettings, m: int, ks: Sequence[int], seeds: list[int]) -> Array:
    rng = np.random.default_rng(seeds)
    X, y = settings.draw(m, settings.test_rows, rng)
    voters, coin = Voters(X[:m], y[:m], 2, ks), coin_seed(rng)
    wrong = np.zeros(len(ks))
    for block in row_blocks(settings.test_rows, len(ks)):
        wrong += (voters.winners(X[m:][block], coin) != y[m:][block]).sum(axis=1)
    return wrong / settings.test_rows
