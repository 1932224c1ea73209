"""The baseline of a study that fits only one family."""

import numpy as np

from foldpath.metrics.metric import Metric
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.paired import compare_losses
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Fold
from foldpath.studies.answer import Guess


def constant_guess(held_out: HeldOut, metric: Metric) -> Guess:
    """The training rows' mean or class frequencies, set against `held_out` on the same rows."""
    problem, folds = held_out.problem, held_out.folds
    # Under F1 or costs, flagging every row can be a better guess than the commonest class.
    labels = range(2) if problem.n_classes == 2 and metric.of_counts else [None]
    guesses = [
        HeldOut(problem, folds, [_constant(problem, fold, label) for fold in folds])
        for label in labels
    ]
    best = min(guesses, key=lambda each: each.losses(metric).mean)
    ratio = compare_losses(best.losses(metric), held_out.losses(metric), metric).ratio
    return Guess(best, beaten=ratio.low > 1)


def _constant(problem: Problem, fold: Fold, label: int | None) -> Predictions:
    train, held = fold
    y, weights = problem.y[train], problem.weights_of(train)
    if not problem.n_classes:
        return Predictions(np.full(len(held), np.average(y, weights=weights)))
    totals = np.bincount(y, weights, problem.n_classes)
    labels = np.full(len(held), totals.argmax() if label is None else label)
    return Predictions(labels, np.tile(totals / totals.sum(), (len(held), 1)))
