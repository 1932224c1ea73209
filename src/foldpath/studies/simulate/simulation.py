"""Monte Carlo estimates of each candidate's error, bias and variance on a known truth."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from pydantic import model_validator

from foldpath.arrays import Array
from foldpath.data.truth import Truth
from foldpath.metrics.measures import METRICS
from foldpath.plots.labels import number_label
from foldpath.selection.criteria import least_mse
from foldpath.selection.family import Family
from foldpath.selection.problem import Problem
from foldpath.selection.validation import Candidates
from foldpath.settings import Settings
from foldpath.studies.repetition import MAX_CELLS, Rows, Runs, check_size, mean_interval, repeat

MSE = METRICS["mse"]

type _Totals = tuple[list[Array], Array, Array]
"""Some runs' training and test MSE, and the sums of their errors and squared errors by input."""

_MOST_BATCHES = 50
_BIAS_THRESHOLD = 3
"""In units of variance / runs. With no bias, the estimated bias² has a deviation of √2 or less."""


class SimulationSettings(Settings):
    """`runs` times over, train on `rows` rows of the truth and test on `test_rows` more."""

    data: Truth
    model: Family
    rows: Rows
    test_rows: Rows
    runs: Runs

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        check_size(rows=self.rows + self.test_rows, dimensions=self.data.dimensions)
        return self


@dataclass(frozen=True)
class EvaluationSet:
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
        """The MSE to expect on new rows, from predictions of shape (..., n_points)."""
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
        """For each candidate, whether its estimated bias is significantly above 0."""
        return self.bias_squared > _BIAS_THRESHOLD * self.variance / len(self.test)


def fit_and_predict(candidates: Candidates, sample: Problem, X: Array) -> tuple[Array, Array]:
    """Each candidate's training MSE on `sample`, and its predictions for `X`.

    A classifier predicts the probability of class 1, or the class if it has no `predict_proba`.
    """
    soft = bool(sample.n_classes) and hasattr(candidates.groups[0].estimator, "predict_proba")
    rows = np.vstack([sample.X, X])
    output = candidates.predict(sample.X, sample.y, rows, sample.n_classes, soft)
    predictions = output[..., 1] if soft else output.astype(float, copy=False)
    return MSE.loss(sample.y, predictions[:, : len(sample)]), predictions[:, len(sample) :]


def run_simulation(settings: SimulationSettings, candidates: Candidates, seed: int) -> Simulation:
    """Fit and test every candidate in every run, and decompose its test error.

    The runs share their test inputs, since bias and variance describe the predictions at a fixed
    input. The noise in the test targets is drawn afresh each time.
    """
    truth, rows, test_rows, runs = settings.data, settings.rows, settings.test_rows, settings.runs
    check_size(candidates=candidates.count, rows=rows + test_rows)
    check_size(candidates=candidates.count, runs=runs)
    for_points, for_runs = np.random.SeedSequence(seed).spawn(2)
    points = EvaluationSet.of(truth, test_rows, for_points)
    seeds = for_runs.spawn(runs)
    batches = min(_MOST_BATCHES, MAX_CELLS // (candidates.count * test_rows))
    run = partial(_run, truth, candidates, rows, points)
    [(errors, gaps, squares)] = repeat(run, seeds, "runs", _merge, batches)
    train, test = np.stack(errors, axis=1)
    with np.errstate(all="ignore"):
        gaps, squares = gaps / runs, squares / runs
        total, of_mean = squares.mean(axis=1), np.mean(gaps**2, axis=1)
        # The mean of finitely many fits is itself noisy, which would pass for bias.
        variance = np.clip((total - of_mean) * runs / (runs - 1 or np.nan), 0, total)
        variance[np.isinf(total)] = np.inf
        bias_squared = total - variance
        # Each input has a slice of the range to itself, so neighbours show the spread within one.
        expected = squares + points.variances
        steps = np.diff(expected / expected.sum(axis=1, keepdims=True))
        input_error = np.nan_to_num(np.sqrt(np.sum(steps**2, axis=1) / 2))
    first = truth.draw(rows, np.random.default_rng(seeds[0]))
    noise = float(points.variances.mean())
    return Simulation(train, test, bias_squared, variance, noise, input_error, first)


def error_columns(sim: Simulation) -> dict[str, Array]:
    """A simulation as the columns of a table with a row for each candidate."""
    low, high = mean_interval(sim.test, sim.input_error)
    return {
        "train_mse": sim.train.mean(axis=0),
        "test_mse": sim.test.mean(axis=0),
        "test_low": low,
        "test_high": high,
        "test_median": np.median(sim.test, axis=0),
        "bias_squared": sim.bias_squared,
        "variance": sim.variance,
        "noise": np.full(len(low), sim.noise),
        "bias_resolved": sim.bias_resolved,
    }


def outlier_finding(sim: Simulation, index: int, where: str) -> list[str]:
    """A warning if most of a candidate's mean test error comes from one run among many."""
    errors = sim.test[:, index]
    if len(errors) < 10 or not errors.max() > errors.sum() / 2 or np.isinf(errors.max()):
        return []
    return [
        f"At {where}, one wild fit makes up {errors.max() / errors.sum():.0%} of the mean test "
        f"MSE, so that mean changes greatly with the seed. The median is "
        f"{number_label(np.median(errors))}."
    ]


@np.errstate(over="ignore", invalid="ignore")
def _run(
    truth: Truth,
    candidates: Candidates,
    rows: int,
    points: EvaluationSet,
    seed: np.random.SeedSequence,
) -> _Totals:
    rng = np.random.default_rng(seed)
    train, predictions = fit_and_predict(candidates, truth.draw(rows, rng), points.X)
    test = MSE.loss(truth.targets(points.means, rng), predictions)
    predictions -= points.means
    return [np.array([train, test])], predictions, predictions**2


@np.errstate(over="ignore", invalid="ignore")
def _merge(runs: Iterable[_Totals]) -> list[_Totals]:
    errors, gaps, squares = next(runs := iter(runs))
    for run in runs:
        errors += run[0]
        gaps += run[1]
        squares += run[2]
    return [(errors, gaps, squares)]
