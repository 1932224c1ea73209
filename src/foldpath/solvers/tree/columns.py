"""Categories and gaps, as columns of finite numbers that a tree can split at a threshold.

A numeric column with gaps appears twice, with its gaps below all its values and above them. So each
split can send the gaps either way, or part them from the rest.

A category of a few levels becomes their rank by mean target. One of many levels becomes each
level's mean target, its count, and indicators of the commonest. A row's own target would show
through the mean of a rare level. So such a level's rows are shuffled, and each gets the mean of
those before it: ordered target statistics (Prokhorenkova et al. 2018). New rows get the whole mean.
"""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from foldpath.arrays import Array
from foldpath.solvers.encoding.target_statistics import (
    MISSING,
    PRIOR_ROWS,
    centred_targets,
    level_rows,
)

_FEW_LEVELS = 8
_COMMON_ROWS = 16
_SIGNAL_TO_NOISE = 3.0
_RARE_ROWS = 4, 64
"""A level is always rare below the first of these, and never from the second."""


class Columns(TypedDict):
    """The `numeric` columns with `fill` in their gaps, then some for each `categorical` column.

    Those are the rows of its entry in `tables`: one for each of its sorted `levels`, and a last one
    for any other level.
    """

    numeric: Array
    fill: Array
    categorical: Array
    levels: list[Array]
    tables: list[Array]


def learn_columns(
    X: Array,
    y: Array,
    n_classes: int,
    weights: Array,
    categorical: Sequence[int],
    random: np.random.Generator,
) -> tuple[Columns, Array]:
    """How to convert new rows, and the converted training rows. The weights must be positive."""
    named = np.unique(np.array(categorical, dtype=np.intp))
    numeric = np.delete(np.arange(X.shape[1]), named)
    # A gap in a column that had none in training is read as the mean.
    fill = (weights / weights.sum() @ X)[numeric]
    gapped = numeric[np.isnan(fill)]
    low, high = np.fmin.reduce(X[:, gapped]), np.fmax.reduce(X[:, gapped])
    span = np.where(high > low, high - low, np.abs(high) + 1)
    fill[np.isnan(fill)] = low - span
    columns = Columns(
        numeric=np.concatenate([numeric, gapped]),
        fill=np.nan_to_num(np.concatenate([fill, high + span])),
        categorical=named,
        levels=[],
        tables=[],
    )
    parts = [_numbers(columns, X)]
    if len(named):
        targets = weights[:, None] * centred_targets(y, n_classes, weights)
        order = random.permutation(len(y))
        for column in named:
            levels, codes = np.unique(np.fmax(X[:, column], MISSING), return_inverse=True)
            table, part = _describe_levels(codes, targets, weights, order)
            columns["levels"].append(levels)
            columns["tables"].append(table)
            parts.append(part)
    return columns, _joined(parts)


def convert(columns: Columns, X: Array) -> Array:
    """New rows as a finite matrix in C order. That is `X` itself if nothing changes."""
    parts = [_numbers(columns, X)]
    for column, levels, table in zip(
        columns["categorical"], columns["levels"], columns["tables"], strict=True
    ):
        parts.append(table[level_rows(levels, X[:, column])])
    return _joined(parts)


def _numbers(columns: Columns, X: Array) -> Array:
    if len(columns["categorical"]) or len(columns["numeric"]) != X.shape[1]:
        X = X.take(columns["numeric"], axis=1)
    return np.where(np.isnan(X), columns["fill"], X) if np.isnan(X.min(initial=0)) else X


def _joined(parts: list[Array]) -> Array:
    return np.require(parts[0] if len(parts) == 1 else np.hstack(parts), requirements=["C", "W"])


def _describe_levels(
    codes: Array, targets: Array, weights: Array, order: Array
) -> tuple[Array, Array]:
    """One column's table, and its training rows, whose statistics are taken in `order`."""
    counts = np.append(np.bincount(codes, weights), 0)
    # Ties go by first appearance, so that the codes themselves never matter.
    first = np.full(len(counts), len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    first = first.argsort().argsort() / len(first)
    if len(counts) - 1 <= _FEW_LEVELS:
        sums = [np.bincount(codes, each, len(counts)) for each in targets.T]
        means = np.array(sums[: None if len(counts) > 3 else 1]) / (counts + PRIOR_ROWS)
        table = np.column_stack([np.lexsort((first, each)).argsort() for each in means]) * 1.0
        return table, table[codes]
    commonest = np.lexsort((first, -counts))[:_FEW_LEVELS]
    indicators = np.arange(len(counts))[:, None] == commonest[counts[commonest] >= _COMMON_ROWS]
    # Common levels stay apart even where a design gives them all the same count.
    table = np.column_stack([indicators, np.where(counts < _COMMON_ROWS, counts, counts + first)])
    rows = order[np.argsort(codes[order], kind="stable")]
    running = np.zeros((len(rows) + 1, 1 + targets.shape[1]))
    np.cumsum(np.column_stack([weights, targets])[rows], axis=0, out=running[1:])
    starts = np.searchsorted(codes[rows], np.arange(len(counts) + 1))
    before = np.empty((len(rows), running.shape[1]))
    before[rows] = running[:-1] - running[starts[codes[rows]]]
    totals = np.diff(running[starts], axis=0)
    means, ordered = (each[:, 1:] / (each[:, :1] + PRIOR_ROWS) for each in (totals, before))
    own = np.where(_rare_levels(codes, targets, weights)[codes, None], ordered, means[codes])
    return np.hstack([table, means]), np.hstack([table[codes], own])


def _rare_levels(codes: Array, targets: Array, weights: Array) -> Array:
    """Whether the noise in each level's mean is large beside the differences between levels.

    Both variances come from a one-way analysis of variance. A level's effective number of rows is
    (Σw)² / Σw², so one heavy row is still one row.
    """
    totals = np.bincount(codes, weights)
    rows = totals**2 / np.bincount(codes, weights**2)
    between = sum(np.bincount(codes, each) ** 2 @ (1 / totals) for each in targets.T)
    within, lost = (targets**2).sum(axis=1) @ (1 / weights) - between, totals @ (1 / rows)
    noise = within / max(totals.sum() - lost, 1)
    signal = (between - noise * lost) / totals.sum()
    fewest, plenty = _RARE_ROWS
    return (rows < fewest) | ((rows < plenty) & (rows * signal <= _SIGNAL_TO_NOISE * noise))
