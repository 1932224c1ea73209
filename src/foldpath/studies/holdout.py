"""The delivered model's one score on a test file, set against the estimate."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldpath.arrays import Array, row_blocks
from foldpath.data.dataset import Dataset
from foldpath.errors import FoldpathError
from foldpath.metrics.metric import Metric
from foldpath.plots.labels import interval_phrase, number_label
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.intervals import Interval
from foldpath.selection.problem import Problem
from foldpath.studies.held_out import loss_metrics, quoted_interval
from foldpath.words import counted

_ENCODED_CELLS = 64
"""About what a row may grow by when its categories are encoded."""


@dataclass(frozen=True)
class HoldoutScore:
    """Parts to add to a `Result`."""

    findings: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    falls_short: bool = False
    """The score is worse than the estimate, by more than chance."""


def check_holdout(data: Dataset, metric: Metric) -> None:
    """Raise, before any work, if the metric has no value on the test file."""
    if data.holdout and not _scorable(data.holdout.problem, metric):
        raise FoldpathError(
            f"every row of {data.holdout.name} has the same target, so its {metric.label} is "
            "undefined; add rows, or choose another metric"
        )


def score_holdout(
    data: Dataset, model: Any, metric: Metric, estimate: Interval | None
) -> HoldoutScore:
    """Score a fitted model on `data.holdout`, if there is one. `estimate` is what was expected."""
    if data.holdout is None:
        return HoldoutScore()
    name, rows = data.holdout.name, data.holdout.problem
    found = _score(model, rows, metric, len(data.problem))
    finding = (
        f"On the {counted(len(rows), 'row')} of {name}, the chosen model has {metric.label} "
        f"{number_label(found.value)} (95% interval {interval_phrase(found.low, found.high)})."
    )
    metrics = {**loss_metrics(found, metric, "holdout"), "holdout_rows": len(rows)}
    falls_short = False
    if estimate is not None:
        agrees = metrics["holdout_agrees"] = int(agree(found, estimate))
        expected = f"the estimate of {number_label(estimate.value)}"
        side = "better" if (found.value > estimate.value) == metric.higher_is_better else "worse"
        falls_short = side == "worse" and not agrees
        finding += (
            f" That agrees with {expected}."
            if agrees
            else f" That is {side} than {expected} by more than chance explains."
        )
    seen = np.isin(_hashes(rows), _hashes(data.problem))
    metrics["holdout_overlap"] = count = int(np.count_nonzero(seen))
    overlap = f"None of them is also in {data.name}."
    if count:
        overlap = (
            f"{count:,} of them {'is' if count == 1 else 'are'} also in {data.name}, with the same "
            "target and the same values in every column used, which may flatter the score."
        )
        if _scorable(rest := rows.take(np.flatnonzero(~seen)), metric):
            value = number_label(_score(model, rest, metric, len(data.problem)).value)
            overlap += f" On the other {len(rest):,} it is {value}."
    return HoldoutScore([f"{finding} {overlap}"], metrics, data.holdout.notes, falls_short)


def agree(first: Interval, second: Interval) -> bool:
    """Whether two independent estimates differ by no more than chance.

    The margins that face each other add as standard errors do, which suits lopsided intervals.
    """
    lower, upper = sorted((first, second), key=lambda each: each.value)
    margin = math.hypot(lower.high - lower.value, upper.value - upper.low)
    return upper.value - lower.value <= margin


def _scorable(rows: Problem, metric: Metric) -> bool:
    needs_variety = metric.ranks or metric.name == "r2"
    return len(np.unique(rows.y)) > 1 if needs_variety else len(rows) > 0


def _score(model: Any, rows: Problem, metric: Metric, n_trained: int) -> Interval:
    parts = [
        Predictions.of(model, rows.X[block], rows.n_classes, metric)
        for block in row_blocks(len(rows), rows.X.shape[1] + _ENCODED_CELLS)
    ]
    fold = np.arange(n_trained), np.arange(len(rows))
    joined = HeldOut(rows, [], parts)
    outputs = Predictions(joined.predictions, joined.probabilities)
    return quoted_interval(HeldOut(rows, [fold], [outputs]), metric)


def _hashes(rows: Problem) -> Array:
    """Equal for rows with the same columns and target, whatever the bits of a zero or a gap."""
    hashes = np.empty(len(rows), dtype=np.int64)
    for block in row_blocks(len(rows), rows.X.shape[1]):
        cells = np.nan_to_num(np.column_stack([rows.X[block], rows.y[block]]) + 0.0, nan=np.inf)
        hashes[block] = [hash(row.tobytes()) for row in cells]
    return hashes
