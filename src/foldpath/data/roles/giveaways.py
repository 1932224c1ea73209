"""Columns that restate the target, as opposed to strong predictors of it."""

import numpy as np

from foldpath.arrays import Array, mean_ranks
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.columns.schema import Column
from foldpath.data.dataset import Dataset
from foldpath.data.roles.probe import PROBED_ROWS, Probe
from foldpath.selection.problem import Problem

_FEWEST_ROWS, _MOST_ROWS = 20, 5_000
_EXACT_AMOUNT, _EXACT_CLASS = 0.001, 0.02
"""The share of the target's variation that rounding or a few mistakes leave unexplained."""


def giveaways(data: Dataset) -> list[str]:
    """The columns that fix the target all but exactly, and far better than the others together.

    A strong predictor leaves some noise. Where the other columns do nearly as well, as with the
    petals and sepals of two irises, the target is merely easy.
    """
    problem, rows = data.problem, np.arange(len(data.problem))
    if problem.groups is not None:  # rows of one group resemble each other for other reasons
        rows = np.unique(problem.groups, return_index=True)[1]
    problem = problem.take(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
    if len(problem) < _FEWEST_ROWS or np.ptp(problem.y) == 0:
        return []
    left = _unexplained(problem)
    left[list(problem.clocks)] = 1
    exact = left <= (_EXACT_CLASS + 2 / len(problem) if problem.n_classes else _EXACT_AMOUNT)
    names = list(dict.fromkeys(data.sources[at] for at in np.flatnonzero(exact)))
    others = [
        ParsedColumn(Column(name=name, kind="number"), problem.X[:, at])
        for at, name in enumerate(data.sources)
        if names and name not in names
    ]
    if not others:
        return []
    probe = Probe(others, problem.y, bool(problem.n_classes))
    rest = probe.shuffled_loss(np.arange(min(len(problem), PROBED_ROWS)))
    return names if rest > (0.2 if problem.n_classes else 2 * left.min() + 1e-4) else []


def _unexplained(problem: Problem) -> Array:
    """For each column, the share of the target's variation that it leaves, whatever the relation.

    That is how much neighbours in the column's order differ, beyond what they must, over how much
    any two rows do.
    """
    y = problem.y if problem.n_classes else mean_ranks(problem.y)
    steps, least = (
        np.diff(y[np.argsort(problem.X, axis=0, kind="stable")], axis=0),
        np.diff(np.sort(y)),
    )
    if problem.n_classes:
        changes = np.count_nonzero(steps, axis=0) - np.count_nonzero(least)
        return changes / len(y) / (1 - np.sum((np.bincount(y) / len(y)) ** 2))
    return ((steps**2).sum(axis=0) - least @ least) / len(y) / (2 * y.var())
