"""A user's `function(y_true, y_pred)` as a metric. Which way is better is found by calling it."""

__lazy_modules__ = ["scipy.interpolate"]

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import signature
from itertools import product
from typing import Any

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.special import expit

from foldpath.arrays import Array, at_most
from foldpath.errors import FoldpathError, first_line
from foldpath.metrics.influence import whole_metric
from foldpath.metrics.measures import METRICS, metric_for
from foldpath.metrics.metric import Metric

_ROWS = 1_000
"""The most rows with which the function is tried."""
_MADE_UP_ROWS = 10_000
_SHARES = np.array([0, *expit(np.linspace(-7, 7, 29)), 1])
_TAKEN = (*METRICS, "loss", "low", "high", "mean", "sd")
"""These would make the name of another of a run's metrics, such as `test_loss`."""


def function_metric(
    function: Callable[..., Any],
    y: Array,
    classes: Sequence[Any],
    positive: int,
    weights: Array | None,
) -> Metric:
    """The metric of a function, for a table with these targets."""
    for each in METRICS.values():
        if each.sklearn is function:
            return metric_for(each.name, len(classes), positive)
    label = getattr(getattr(function, "func", function), "__name__", "metric").strip("<>")
    parameters = list(signature(function).parameters)
    if len(parameters) < 2 or parameters[1] == "X":
        raise FoldpathError("metric must be a function of (y_true, y_pred), and not a scorer")
    weighs = "sample_weight" in parameters
    if weights is not None and not weighs:
        raise FoldpathError(f"the rows have weights, so give {label} a parameter sample_weight")
    soft = bool(classes) and bool(re.search("prob|score", parameters[1]))
    score = _Score(function, label, np.array(classes), positive, soft, weighs)
    higher = _is_a_score(score, y)
    name = re.sub(r"[^a-z0-9]+", "_", label.lower()).strip("_") or "metric"
    of_counts, largest = None, np.inf
    if len(classes) == 2 and not soft:
        prevalence = float(np.average(y == positive, weights=weights))
        surface = _surface(score, higher, prevalence)
        of_counts = partial(_interpolated, surface)
        largest = max(1, float(np.nanmax(surface.values))) if higher else np.inf
    return whole_metric(
        f"own_{name}" if name in _TAKEN else name,
        label,
        score,
        for_classes=bool(classes),
        needs_probabilities=soft,
        higher_is_better=higher,
        loss_name=f"1 − {label}" if higher else "",
        of_counts=of_counts,
        largest_loss=largest,
    )


@dataclass(frozen=True)
class _Score:
    """Calls the function with the user's labels in place of class codes."""

    function: Callable[..., Any]
    label: str
    classes: Array
    positive: int
    soft: bool
    weighs: bool

    def __call__(self, y: Array, outputs: Array, weights: Array | None) -> float:
        if not np.isfinite(outputs).all():  # a candidate that failed
            return np.nan
        if self.soft and len(self.classes) == 2:
            y, outputs = (y == self.positive).astype(int), outputs[:, self.positive]
        elif len(self.classes):
            y = self.classes[y]
            outputs = outputs if self.soft else self.classes[outputs.astype(np.intp)]
        extra = {} if weights is None else {"sample_weight": weights}
        try:
            # Most candidates are poor, and a warning about each would bury the result.
            with warnings.catch_warnings(action="ignore"):
                return float(self.function(y.copy(), outputs.copy(), **extra))
        except ZeroDivisionError:  # such as a precision when nothing is flagged
            return np.nan
        except (TypeError, ValueError) as error:
            raise FoldpathError(f"metric {self.label} failed: {first_line(error)}") from error


def _surface(score: _Score, higher: bool, prevalence: float) -> RegularGridInterpolator:
    """The loss by the share of each class that is flagged, from made-up rows on a lattice.

    Calling the function for every candidate at every threshold would take minutes.
    """
    sizes = np.maximum(np.round(_MADE_UP_ROWS * np.array([1 - prevalence, prevalence])), 1)
    nodes = [np.unique(np.round(_SHARES * size)) for size in sizes]
    codes = np.array([1 - score.positive, score.positive])
    pairs, values = np.array([np.repeat(codes, 2), np.tile(codes, 2)]), []
    for alarms, hits in product(*nodes):
        cells = np.array([sizes[0] - alarms, alarms, sizes[1] - hits, hits])
        if score.weighs:
            (y, labels), weights = pairs[:, cells > 0], cells[cells > 0]
        else:
            (y, labels), weights = np.repeat(pairs, cells.astype(int), axis=1), None
        values.append(score(y, labels, weights))
    table = np.reshape(values, [len(each) for each in nodes])
    shares = [each / each[-1] for each in nodes]
    return RegularGridInterpolator(shares, 1 - table if higher else table, bounds_error=False)


def _interpolated(surface: RegularGridInterpolator, counts: Array) -> Array:
    sizes = counts.sum(axis=-1)
    shares = counts[..., 1] / np.where(sizes, sizes, 1)
    return np.reshape(surface(shares), counts.shape[:-2])


def _is_a_score(score: _Score, y: Array) -> bool:
    """Whether higher is better. Refuse a function whose values cannot be turned into losses."""
    count = len(score.classes)
    some = at_most(np.arange(len(y)), _ROWS, 0)
    y = y[np.union1d(some, np.unique(y, return_index=True)[1]) if count else some]
    right, wrong = y, (y + 1) % count if count else np.random.default_rng(0).permutation(y)
    if score.soft:
        right, wrong = np.eye(count)[right], 0.5 * np.eye(count)[wrong] + 0.5 / count
    best, poor = score(y, right, None), score(y, wrong, None)
    higher = best > poor
    if not (np.isclose(best, 1) if higher else -1e-9 <= best < poor):
        raise FoldpathError(
            f"metric {score.label} gives {best:.3g} for perfect predictions and {poor:.3g} for "
            "poor ones; return a loss that is never negative, or a score whose best is 1"
        )
    twice = score(np.tile(y, 2), np.concatenate([wrong, wrong]), None)
    if poor and abs(twice / poor) > 1.4:
        raise FoldpathError(
            f"metric {score.label} grows with the number of rows, so folds of different sizes "
            "cannot be compared; return a mean in place of a sum"
        )
    return higher
