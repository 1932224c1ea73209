"""Independent runs of an experiment: their limits, their seeds, and how sure their mean is."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.parallel import map_tasks

Rows = Annotated[int, Field(ge=1, le=1_000_000)]
Runs = Annotated[int, Field(ge=1, le=100_000)]

_MOST_CELLS = 20_000_000
_MOST_BATCHES = 50


def check_size(**factors: int) -> None:
    """Refuse a study that would hold an array with the product of these counts, if too many."""
    if (cells := math.prod(factors.values())) > _MOST_CELLS:
        counts = " × ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in factors.items())
        raise FoldpathError(
            f"{counts} is {cells:,} numbers and the limit is {_MOST_CELLS:,}; lower one of them"
        )


def repeat[Outcome](
    run: Callable[[np.random.Generator], Outcome],
    runs: int,
    seed: np.random.SeedSequence,
    label: str,
) -> list[Outcome]:
    """The outcomes of independent runs, each with a generator of its own."""
    batches = map_tasks(partial(_run_each, run), seed_batches(seed, runs), label)
    return [outcome for batch in batches for outcome in batch]


def seed_batches(
    seed: np.random.SeedSequence, runs: int, cells: int = 1
) -> list[list[np.random.SeedSequence]]:
    """A seed for each run, in few enough batches that each may return `cells` numbers."""
    seeds, size = seed.spawn(runs), math.ceil(runs / min(_MOST_BATCHES, _MOST_CELLS // cells))
    return [seeds[start : start + size] for start in range(0, runs, size)]


def margin(values: Array, shared_error: Array | float = 0) -> Array:
    """Half the width of a 95% interval for the mean over the runs, which are the first axis.

    `shared_error` is a further standard error that the runs have in common. NaN for a single run.
    """
    freedom = len(values) - 1 or np.nan
    with np.errstate(over="ignore", invalid="ignore"):
        return stdtrit(freedom, 0.975) * np.hypot(values.std(axis=0) / freedom**0.5, shared_error)


def mean_interval(errors: Array, shared_error: Array | float = 0) -> tuple[Array, Array]:
    """A 95% interval for the mean of positive errors, symmetric in its logarithm."""
    means = errors.mean(axis=0)
    with np.errstate(all="ignore"):
        factor = np.exp(margin(errors / np.where(means > 0, means, 1), shared_error))
        return means / factor, means * factor


def _run_each[Outcome](
    run: Callable[[np.random.Generator], Outcome], seeds: Sequence[np.random.SeedSequence]
) -> list[Outcome]:
    return [run(np.random.default_rng(seed)) for seed in seeds]
