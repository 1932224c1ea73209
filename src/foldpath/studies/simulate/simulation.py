"""Repeated draws from a known truth, and the errors of every candidate on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Self

import numpy as np

from foldpath.arrays import Array
from foldpath.data.truth import Truth
from foldpath.metrics.measures import METRICS
from foldpath.parallel import map_tasks
from foldpath.plots.labels import number_label
from foldpath.selection.criteria import least_mse
from foldpath.selection.problem import Problem
from foldpath.selection.validation import Candidates
from foldpath.studies.repetition import check_size, mean_interval, seed_batches

MSE = METRICS["mse"]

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
    batches = seed_batches(for_runs, runs, cells=candidates.count * test_rows)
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


def error_columns(found: Simulation) -> dict[str, Array]:
    """A simulation as the columns of a table with a row for each candidate."""
    low, high = mean_interval(found.test, found.input_error)
    return {
        "train_mse": found.train.mean(axis=0),
        "test_mse": found.test.mean(axis=0),
        "test_low": low,
        "test_high": high,
        "test_median": np.median(found.test, axis=0),
        "bias_squared": found.bias_squared,
        "variance": found.variance,
        "noise": np.full(len(low), found.noise),
        "bias_resolved": found.bias_resolved,
    }


def wild_run_finding(found: Simulation, index: int, where: str) -> list[str]:
    """A warning if most of a candidate's mean test error comes from one run among many."""
    errors = found.test[:, index]
    if len(errors) < 10 or not errors.max() > errors.sum() / 2 or np.isinf(errors.max()):
        return []
    return [
        f"At {where}, one wild fit makes up {errors.max() / errors.sum():.0%} of the mean test "
        f"MSE, so that mean changes greatly with the seed. The median is "
        f"{number_label(np.median(errors))}."
    ]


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
