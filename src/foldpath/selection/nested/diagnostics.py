"""Permutation importance, partial dependence and learning curves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from foldpath.arrays import Array, at_most, row_blocks
from foldpath.parallel import map_tasks
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.nested import Nested
from foldpath.selection.nested.blending import Blend
from foldpath.selection.problem import Problem
from foldpath.selection.validation import held_out_weights, respond

_MOST_SHUFFLED_CELLS = 200_000
"""Rows times column sets that are predicted for the importances, over all the folds."""
_MOST_COPIED_CELLS = 2**24
"""Of the changed copies of rows that one question to a model takes, unless the rows get too few."""
_FEWEST_COPIED_ROWS, _MOST_COPIED_ROWS = 12, 200
_BRANCHES = 4
_PLENTY_OF_ROWS = 4_000
_PARTS, _ROWS_TO_PART = 5, 1_000

type Swap = tuple[Sequence[int], Array | float]
"""Some columns, and the values to put in them."""


@dataclass(frozen=True)
class Diagnostics:
    """One family's permutation importances and learning curve, on the outer splits.

    Attributes
    ----------
    rises : array of shape (n_parts, n_column_sets)
        How much the held-out loss rose when each set of columns was taken from random rows. A part
        is a fold, or a fifth of a large one that stands alone.
    smaller : dict of float to HeldOut
        The held-out predictions when each share of the training rows is used. A share that is too
        small for the chosen candidate is absent.
    model : estimator
        The fit to all the rows.
    """

    rises: Array
    smaller: dict[float, HeldOut]
    model: Any


def diagnose(
    nested: Nested,
    family: str,
    column_sets: Sequence[Sequence[int]],
    shares: Sequence[float],
    model: Any = None,
) -> Diagnostics:
    """Refit each outer split's choice for `family`, on its training rows and on shares of them.

    Splits that share a choice share its refits, on the training rows that they have in common.
    Unless it is given, the `model` on all the rows is fitted beside them, so that no core waits.
    """
    sharing: dict[int, list[int]] = {}
    for fold, outcome in enumerate(nested.models[family]):
        sharing.setdefault(id(outcome.tuned), []).append(fold)
    # A large table's importances come from the fits to its largest share, which saves the longest.
    spare = shares[-1] * rows_used(nested, family, 0) >= _PLENTY_OF_ROWS
    shuffled = shares[-1] if spare else 1
    tasks: dict[Any, Callable[[], Any]] = {}
    if model is None:
        tasks["model"] = partial(nested.fit, family)
    for share, some in product(sorted({*shares, shuffled}, reverse=True), sharing.values()):
        sets = column_sets if share == shuffled else None
        tasks[share, *some] = partial(_diagnose, nested, family, share, some, sets)
    # The longest fits come first, but for one that is timed before the workers start.
    keys, long = list(tasks), nested.problem.is_large
    keys = keys if long else [keys[-1], *keys[:-1]]
    results = map_tasks(lambda key: tasks[key](), keys, "importance and learning curve", long=long)
    done = dict(zip(keys, results, strict=True))
    model = done.pop("model", model)
    found = {
        (share, fold): each
        for (share, *some), own in done.items()
        for fold, each in zip(some, own, strict=True)
    }
    folds = range(len(nested.folds))
    smaller = {
        share: HeldOut(nested.problem, nested.folds, outputs)
        for share in shares
        if all(outputs := [found[share, fold][0] for fold in folds])
    }
    weights = held_out_weights(nested.problem, nested.folds, nested.procedure.metric)
    rises = [found[shuffled, fold][1] for fold in folds if weights[fold].any()]
    return Diagnostics(np.concatenate(rises), smaller, model)


def most_used(
    model: Any, problem: Problem, column_sets: Sequence[Sequence[int]], count: int, seed: int
) -> list[int]:
    """The positions of at most `count` column sets that move a fitted model's predictions most.

    Shuffling each of p columns in turn costs p² cells a row. Here whole groups are shuffled, and
    only those that move the predictions most are divided again, which costs p log p.
    """
    shown = _rows_to_copy(problem, _BRANCHES**2 * count, seed)
    donors = problem.X[np.random.default_rng(seed).choice(len(problem), len(shown))]
    predict = partial(_response, model, problem.n_classes)
    usual = predict(shown.X)
    groups = [range(len(column_sets))[at::count] for at in range(count)]
    while any(len(group) > 1 for group in groups):
        groups = [
            part for group in groups for at in range(_BRANCHES) if (part := group[at::_BRANCHES])
        ]
        members = ([column for at in group for column in column_sets[at]] for group in groups)
        swaps = [(columns, donors[:, columns]) for columns in members]
        changes = np.abs(np.concatenate([*_swapped(predict, shown.X, swaps)]) - usual).mean((1, 2))
        moving = np.count_nonzero(changes > 1e-9 * np.ptp(usual))
        order = np.argsort(-changes, kind="stable")
        groups = [groups[at] for at in order[: np.clip(moving, 1, count)]]
    return sorted(group[0] for group in groups if group)


def mean_responses(model: Any, problem: Problem, swaps: Sequence[Swap], seed: int) -> Array:
    """The partial dependence: the mean over the rows of a fitted model's response to each swap.

    It has shape (n_swaps, n_classes or 1). A large table is represented by a sample of its rows.
    """
    shown = _rows_to_copy(problem, len(swaps), seed)
    blocks = _swapped(partial(_response, model, problem.n_classes), shown.X, swaps)
    return np.concatenate([np.average(each, 1, shown.weights) for each in blocks])


def rows_used(nested: Nested, family: str, fold: int) -> int:
    """How many of an outer split's training rows its model, or its largest member, learns from."""
    model, count = nested.models[family][fold].tuned, len(nested.folds[fold][0])
    members = [each for each, _ in model.members] if isinstance(model, Blend) else [model]
    return max(min(count, each.family.sample or count) for each in members)


def _diagnose(
    nested: Nested,
    family: str,
    share: float,
    folds: list[int],
    column_sets: Sequence[Sequence[int]] | None,
) -> list[tuple[Any, Any]]:
    """For each fold, the predictions of a fit to a share, and its rises for any `column_sets`."""
    problem, metric, seed = nested.problem, nested.procedure.metric, nested.procedure.seed
    tuned = nested.models[family][folds[0]].tuned
    tests = [nested.folds[fold][1] for fold in folds]
    rows = np.setdiff1d(nested.folds[folds[0]][0], np.concatenate(tests), assume_unique=True)
    if share == 1 and column_sets:
        model = tuned.fit(problem.take(rows), seed)
        return [(None, _rises(nested, model, column_sets, fold)) for fold in folds]
    units = rows if problem.groups is None else problem.groups[rows]
    place = np.random.default_rng([seed, folds[0]]).permutation(units.max() + 1)[units]
    count = max(1, round(share * rows_used(nested, family, folds[0])))
    part = np.sort(rows[np.argsort(place, kind="stable")[:count]])
    try:
        model = tuned.fit(problem.take(part), seed)
        found = [
            Predictions.of(model, problem.X[held], problem.n_classes, metric) for held in tests
        ]
    except ValueError:  # such as more neighbours than rows
        if column_sets:
            return _diagnose(nested, family, 1, folds, column_sets)
        return [(None, None)] * len(folds)
    rises = [_rises(nested, model, column_sets, at) if column_sets else None for at in folds]
    return list(zip(found, rises, strict=True))


def _rises(
    nested: Nested, model: BaseEstimator, column_sets: Sequence[Sequence[int]], fold: int
) -> Array:
    problem, metric, seed = nested.problem, nested.procedure.metric, nested.procedure.seed
    rows, held = nested.folds[fold]
    copies = len(nested.folds) * len(column_sets)
    affordable = _MOST_SHUFFLED_CELLS // copies
    affordable = min(affordable, 8 * _MOST_COPIED_CELLS // (copies * problem.X.shape[1]))
    held = at_most(held, max(20, affordable), seed)
    shown, parts = problem.take(held), np.zeros(len(held), dtype=np.intp)
    if len(nested.folds) == 1 and problem.evidence(held) >= _ROWS_TO_PART:
        units = held if shown.groups is None else shown.groups
        parts = np.unique(units, return_inverse=True)[1] % _PARTS
    donors = problem.X[np.random.default_rng([seed, fold]).choice(rows, len(shown))]
    swaps = [(columns, donors[:, list(columns)]) for columns in [(), *column_sets]]

    def scored(X: Array) -> Array:
        return Predictions.of(model, X, problem.n_classes, metric).scored_by(metric)

    def by_part(outputs: Array) -> list[Array]:
        masks = (parts == at for at in range(parts.max() + 1))
        return [metric.loss(shown.y[own], outputs[:, own], shown.weights_of(own)) for own in masks]

    losses = np.hstack([by_part(each) for each in _swapped(scored, shown.X, swaps)])
    return losses[:, 1:] - losses[:, :1]


def _swapped(predict: Callable[[Array], Array], X: Array, swaps: Sequence[Swap]) -> Iterator[Array]:
    """The outputs for `X` under each swap in turn, in blocks of shape (n_swaps, n_rows, ...)."""
    for block in row_blocks(len(swaps), X.size):
        copies = np.repeat(X[None], block.stop - block.start, axis=0)
        for copy, (columns, values) in zip(copies, swaps[block], strict=True):
            copy[:, list(columns)] = values
        outputs = predict(copies.reshape(-1, X.shape[1]))
        yield outputs.reshape(*copies.shape[:2], *outputs.shape[1:])


def _response(model: Any, n_classes: int, X: Array) -> Array:
    """Of shape (n_rows, n_classes or 1): a number, probabilities, or 1 for the chosen class."""
    if not n_classes:
        return model.predict(X)[:, None]
    if hasattr(model, "predict_proba"):
        return respond(model, X, n_classes, probabilities=True)
    return np.eye(n_classes)[model.predict(X)]


def _rows_to_copy(problem: Problem, n_copies: int, seed: int) -> Problem:
    affordable = _MOST_COPIED_CELLS // (n_copies * problem.X.shape[1])
    count = min(max(affordable, _FEWEST_COPIED_ROWS), _MOST_COPIED_ROWS)
    rows = np.arange(len(problem)) if problem.weights is None else np.flatnonzero(problem.weights)
    return problem.take(at_most(rows, count, seed))
