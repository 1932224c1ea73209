"""Repeated draws from a known truth, and the errors of every candidate on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Annotated, Self, TypeVar

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from foldpath.arrays import Array
from foldpath.data.truth import Truth
from foldpath.errors import FoldpathError
from foldpath.parallel import map_tasks
from foldpath.selection.criteria import least_mse
from foldpath.selection.metrics import METRICS
from foldpath.selection.problem import Problem
from foldpath.selection.validation import Candidates

Outcome = TypeVar("Outcome")

Rows = Annotated[int, Field(ge=1, le=1_000_000)]
Runs = Annotated[int, Field(ge=1, le=100_000)]

MSE = METRICS["mse"]

_MOST_CELLS = 20_000_000
_MOST_BATCHES = 50
_CLEAR_OF_NOISE = 3
"""With no bias, the estimate of its square has a deviation of at most √2 · variance / runs."""


@dataclass(frozen=True)
class Queries:
    """Test inputs that cover the truth's range, with the mean and variance of y at each."""

    X: Array
    means: Array
    variances: Array

    @classmethod
    def of(cls, truth: Truth, n_rows: int, seed: np.random.SeedSequence) -> Self:
        X = truth.covering(n_rows, np.random.default_rng(seed))
        means = truth.mean(X)
        return cls(X, means, truth.variances(means))

    def true_errors(self, predictions: Array) -> Array:
        """The MSE to expect on new rows, from predictions of shape (..., n_queries)."""
        return MSE.loss(self.means, predictions) + self.variances.mean()


@dataclass(frozen=True)
class Simulation:
    """The errors of each candidate over the runs.

    Attributes
    ----------
    train, test : arrays of shape (n_runs, n_candidates)
    bias_squared, variance : arrays of shape (n_candidates,)
        With `noise` they add up to the expected test MSE. NaN after a single run.
    noise : float
        The variance of y about the truth.
    input_error : array of shape (n_candidates,)
        The relative standard error that the mean test MSE owes to the choice of test inputs. The
        runs share those, so more runs do not lower it.
    first : Problem
        The training sample of the first run.
    """

    train: Array
    test: Array
    bias_squared: Array
    variance: Array
    noise: float
    input_error: Array
    first: Problem

    @property
    def best(self) -> int:
        """The candidate with the least mean test MSE."""
        return least_mse(self.test.mean(axis=0), self.first.y)

    @property
    def bias_resolved(self) -> Array:
        """Where the runs are enough to tell the bias from 0, given the variance."""
        return self.bias_squared > _CLEAR_OF_NOISE * self.variance / len(self.test)


def check_size(**factors: int) -> None:
    """Refuse a study that would hold an array with the product of these counts, if too many."""
    if (cells := int(np.prod(list(factors.values()), dtype=object))) > _MOST_CELLS:
        counts = " × ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in factors.items())
        raise FoldpathError(
            f"{counts} is {cells:,} numbers and the limit is {_MOST_CELLS:,}; lower one of them"
        )


def repeat(
    run: Callable[[np.random.Generator], Outcome],
    runs: int,
    seed: np.random.SeedSequence,
    label: str,
) -> list[Outcome]:
    """The outcomes of independent runs, each with a generator of its own."""
    batches = map_tasks(partial(_run_each, run), _batches(seed, runs, _MOST_BATCHES), label)
    return [outcome for batch in batches for outcome in batch]


def fit_and_predict(candidates: Candidates, sample: Problem, X: Array) -> tuple[Array, Array]:
    """Each candidate's training MSE on `sample`, and its predictions for `X`.

    Of two classes it predicts the probability of 1 or, if it has none, the class.
    """
    soft = bool(sample.n_classes) and hasattr(candidates.groups[0].estimator, "predict_proba")
    rows = np.vstack([sample.X, X])
    answers = candidates.predict(sample.X, sample.y, rows, sample.n_classes, soft)
    predictions = answers[..., 1] if soft else answers.astype(float, copy=False)
    return MSE.loss(sample.y, predictions[:, : len(sample)]), predictions[:, len(sample) :]


def run_simulation(
    truth: Truth, candidates: Candidates, rows: int, test_rows: int, runs: int, seed: int
) -> Simulation:
    """Fit every candidate to `runs` samples of `rows` rows, and test it on `test_rows` more.

    The runs share their test inputs, since bias and variance describe the predictions at a fixed
    input. The noise in the test targets is drawn afresh each time.
    """
    check_size(candidates=candidates.count, rows=rows + test_rows)
    check_size(candidates=candidates.count, runs=runs)
    check_size(rows=rows + test_rows, dimensions=truth.dimensions)
    for_queries, for_runs = np.random.SeedSequence(seed).spawn(2)
    queries = Queries.of(truth, test_rows, for_queries)
    affordable = _MOST_CELLS // (candidates.count * test_rows)
    batches = _batches(for_runs, runs, min(_MOST_BATCHES, affordable))
    outcomes = map_tasks(partial(_run_batch, truth, candidates, rows, queries), batches, "runs")
    train, test = np.concatenate([errors for errors, _ in outcomes], axis=1)
    with np.errstate(all="ignore"):
        gaps, squares = reduce(np.add, (sums for _, sums in outcomes)) / runs
        total, of_mean = squares.mean(axis=1), np.mean(gaps**2, axis=1)
        # The mean of finitely many fits is itself noisy, which would pass for bias.
        variance = np.clip((total - of_mean) * runs / (runs - 1 or np.nan), 0, total)
        variance[np.isinf(total)] = np.inf
        bias_squared = total - variance
        # Each input has a slice of the range to itself, so neighbours show the spread within one.
        expected = squares + queries.variances
        steps = np.diff(expected / expected.sum(axis=1, keepdims=True))
        input_error = np.nan_to_num(np.sqrt(np.sum(steps**2, axis=1) / 2))
    first = truth.draw(rows, np.random.default_rng(batches[0][0]))
    noise = float(queries.variances.mean())
    return Simulation(train, test, bias_squared, variance, noise, input_error, first)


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


def _batches(
    seed: np.random.SeedSequence, runs: int, most: int
) -> list[list[np.random.SeedSequence]]:
    seeds, size = seed.spawn(runs), -(-runs // most)
    return [seeds[start : start + size] for start in range(0, runs, size)]


def _run_each(
    run: Callable[[np.random.Generator], Outcome], seeds: Sequence[np.random.SeedSequence]
) -> list[Outcome]:
    return [run(np.random.default_rng(seed)) for seed in seeds]


def _run_batch(
    truth: Truth,
    candidates: Candidates,
    rows: int,
    queries: Queries,
    seeds: Sequence[np.random.SeedSequence],
) -> tuple[Array, Array]:
    """Each run's training and test MSE, and each query's sum of gaps and of their squares."""
    errors = np.empty((2, len(seeds), candidates.count))
    sums = np.zeros((2, candidates.count, len(queries.X)))
    for index, rng in enumerate(map(np.random.default_rng, seeds)):
        with np.errstate(over="ignore", invalid="ignore"):
            train, predictions = fit_and_predict(candidates, truth.draw(rows, rng), queries.X)
            errors[:, index] = train, MSE.loss(truth.targets(queries.means, rng), predictions)
            gaps = predictions - queries.means
            sums[0] += gaps
            sums[1] += gaps**2
    return errors, sums
