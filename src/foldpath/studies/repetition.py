"""Monte Carlo repetition: the loop over random draws, its size limits and confidence intervals."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import batched, chain
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.parallel import map_tasks

Rows = Annotated[int, Field(ge=1, le=1_000_000)]
Runs = Annotated[int, Field(ge=1, le=100_000)]

MAX_CELLS = 20_000_000


def check_size(**factors: int) -> None:
    """Refuse an array with these dimensions if it would have more than `MAX_CELLS` elements."""
    if (cells := math.prod(factors.values())) > MAX_CELLS:
        counts = " × ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in factors.items())
        raise FoldpathError(
            f"{counts} is {cells:,} numbers and the limit is {MAX_CELLS:,}; lower one of them"
        )


def repeat[Seed, Outcome](
    run: Callable[[Seed], Outcome],
    seeds: Sequence[Seed],
    label: str,
    collect: Callable[[Iterable[Outcome]], list[Outcome]] = list,
    batches: int = 200,
) -> list[Outcome]:
    """Return `collect(map(run, seeds))`, computed in parallel with progress shown as `label`.

    To save memory, `collect` may merge outcomes, as by summing them. It is applied within each of
    at most `batches` batches and then across them. Batches do not depend on the number of workers,
    so neither does rounding.
    """
    tasks = batched(seeds, math.ceil(len(seeds) / batches), strict=False)
    return collect(chain.from_iterable(map_tasks(partial(_run_batch, run, collect), tasks, label)))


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


def _run_batch(run: Callable[..., Any], collect: Callable[..., Any], seeds: Iterable[Any]) -> Any:
    return collect(map(run, seeds))
