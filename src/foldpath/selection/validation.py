"""Predictions and cross-validated losses of all of an estimator's candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from sklearn.base import BaseEstimator

from foldpath.arrays import Array
from foldpath.engine.evaluation import evaluate
from foldpath.engine.path import Candidate, Path
from foldpath.engine.plan import Group, plan_groups
from foldpath.engine.predictions import PathPredictions, for_all_classes
from foldpath.engine.refit import refitted
from foldpath.errors import FoldpathError, first_line
from foldpath.estimators.target_scale import TargetScale
from foldpath.metrics.metric import Metric
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Fold
from foldpath.selection.thresholds import N_SUMS, choose_cuts, flagged_sums, losses_at

NO_ROWS = np.empty(0, dtype=np.intp)
_QUIET = np.errstate(over="ignore", invalid="ignore")


@dataclass(frozen=True)
class Validation:
    """Each candidate's loss on held-out rows. It is NaN for a candidate that failed on any fold.

    Attributes
    ----------
    losses : array of shape (n_candidates,)
        Pooled over the rows, or averaged over the folds for a metric of ranks.
    errors : array of shape (n_candidates,)
        The standard error of that loss: between folds, or between rows if there is one fold.
    fold_losses : array of shape (n_candidates, n_folds)
    train_losses : array of shape (n_candidates, n_folds), if asked for
        The loss on each fold's own training rows.
    failure : str
        Why the first candidate that failed did so, or "".
    predictions : array of shape (n_candidates, n_held_out[, n_classes]), if asked for
        What the metric scored, fold after fold.
    thresholds : array of shape (n_candidates,), for a metric that is validated by counts
        The tuned threshold that the losses are for, or NaN for a candidate that has none.
    """

    losses: Array
    errors: Array
    fold_losses: Array
    train_losses: Array | None = None
    failure: str = ""
    predictions: Array | None = None
    thresholds: Array | None = None


class Candidates:
    """An estimator or pipeline with its candidates, planned once for any number of fits.

    A `path_type` is used for them all, in place of the path registered for the estimator. With a
    `scale`, they learn the target on that.
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        candidates: Sequence[Candidate],
        path_type: type[Path] | None = None,
        scale: TargetScale | None = None,
    ) -> None:
        self.count, self.scale = len(candidates), scale
        if path_type:
            groups = [Group((), estimator, path_type, "", [*range(self.count)], [*candidates])]
        else:
            groups = plan_groups(estimator, candidates)
        self.groups = [
            part for each in groups for part in ([each] if each.path_type else refitted(each))
        ]

    def predict(
        self, X: Array, y: Array, X_test: Array, n_classes: int = 0, probabilities: bool = False
    ) -> Array:
        """Fit on `X` and `y`, and predict: shape (n_candidates, n_test_rows[, n_classes])."""

        def predict(found: PathPredictions) -> Array:
            outputs = respond(found.path, found.fit.transform(X_test), n_classes, probabilities)
            return found.inverse(outputs) if found.inverse else outputs

        parts, order = [], []
        trains = [np.arange(len(y))]
        for each in evaluate(self.groups, X, y, trains, [NO_ROWS], predict, scale=self.scale):
            if each.error is not None:
                raise FoldpathError(first_line(each.error)) from each.error
            parts.append(each.sums[0])
            order += each.group.indices
        return parts[0] if len(parts) == 1 else np.concatenate(parts)[np.argsort(order)]

    def validate(
        self,
        problem: Problem,
        folds: Sequence[Fold],
        metric: Metric,
        *,
        train: bool = False,
        keep: bool = False,
    ) -> Validation:
        """Score the held-out rows and, with `train`, the training rows. May `keep` predictions."""
        weights = held_out_weights(problem, folds, metric)
        alone = sum(each.any() for each in weights) == 1

        def score(found: PathPredictions) -> Array:
            shares = weights[found.fit.fold]
            if found.train:
                shares = metric.weights(problem.y[found.rows], problem.weights_of(found.rows))
                shares = shares / shares.sum()
            method = scored_method(found.fit.group.estimator, metric)
            if metric.ranks:
                found.whole(method)  # which makes the rows one block
            sums = np.zeros((sum_count(metric, spread=alone), len(found.path.candidates)))
            for at, outputs in found.blocks(method):
                sums += loss_sums(
                    outputs, found.rows[at], shares[at], problem, metric, spread=alone
                )
            return sums

        trains, tests = zip(*folds, strict=True)
        sums = np.full((1 + train, sum_count(metric, spread=alone), len(folds), self.count), np.nan)
        starts, failure, kept = [0, *accumulate(map(len, tests))], "", None
        if keep:
            classes = [problem.n_classes] if metric.needs_probabilities else []
            kept = np.full((self.count, starts[-1], *classes), np.nan)
        for each in evaluate(
            self.groups,
            problem.X,
            problem.y,
            trains,
            tests,
            score,
            weights=problem.weights,
            row_data=problem.row_data,
            train=train,
            keep=metric.method if keep else None,
            n_classes=problem.n_classes,
            scale=self.scale,
        ):
            if each.error is not None:
                failure = failure or first_line(each.error)
                continue
            sums[:, :, each.fold, each.group.indices] = each.sums
            if kept is not None:
                kept[each.group.indices, starts[each.fold] : starts[each.fold + 1]] = (
                    each.predictions
                )
        found = pool(sums[0], weights, problem, folds, metric)
        own = mean_losses(sums[1], metric, found.thresholds).T if train else None
        return replace(found, train_losses=own, failure=failure, predictions=kept)


def sum_count(metric: Metric, *, spread: bool) -> int:
    """How many `loss_sums` a candidate has."""
    return N_SUMS if metric.by_counts else 3 if spread else 1


def mean_losses(sums: Array, metric: Metric, thresholds: Array | None) -> Array:
    """The losses in `loss_sums` whose shares add up to 1, each candidate's at its threshold."""
    return sums[0] if thresholds is None else losses_at(sums, thresholds, metric)


def scored_method(estimator: BaseEstimator, metric: Metric) -> str:
    """The method whose outputs validate an estimator's candidates."""
    if not metric.by_counts:
        return metric.method
    soft = metric.tunes_threshold and hasattr(estimator, "predict_proba")
    return "predict_proba" if soft else "predict"


@_QUIET
def loss_sums(
    outputs: Array, rows: Array, shares: Array, problem: Problem, metric: Metric, *, spread: bool
) -> Array:
    """Each candidate's sum of losses times `shares` and, with `spread`, two for their variance.

    For a metric that is validated by counts, they are the `flagged_sums` instead. The sums of a
    fold's blocks of rows add up to its own, unless the metric is of `ranks`.
    """
    y, own = problem.y[rows], problem.weights_of(rows)
    if metric.by_counts:
        return flagged_sums(outputs, y, own, problem.positive)
    losses = metric.row_losses(y, outputs, own) * shares
    total = losses.sum(axis=1)
    if not spread:
        return total[None]
    squares = np.einsum("cr,cr->c", losses, losses)
    return np.array([total, squares, total if own is None else losses @ own])


@np.errstate(all="ignore")
def pool(
    sums: Array, weights: Sequence[Array], problem: Problem, folds: Sequence[Fold], metric: Metric
) -> Validation:
    """The validation losses, from `loss_sums` of shape (n_sums, n_folds, n_candidates)."""
    if metric.by_counts:
        cuts = choose_cuts(sums.sum(axis=1), metric, problem)
        by_fold = losses_at(sums, cuts.thresholds, metric).T
        return Validation(cuts.losses, cuts.errors, by_fold, thresholds=cuts.thresholds)
    sizes = np.array([each.sum() for each in weights])
    used, fold_losses = sizes > 0, sums[0].T / sizes
    if np.count_nonzero(used) == 1:
        fold = int(used.argmax())
        held = folds[fold][1]
        errors = _row_errors(sums[:, fold], float(sizes[fold]), len(held), problem.weights_of(held))
        return Validation(fold_losses[:, fold], errors, fold_losses)
    errors = fold_losses[:, used].std(axis=1, ddof=1) / np.sqrt(used.sum())
    return Validation(sums[0].T[:, used].sum(axis=1) / sizes.sum(), errors, fold_losses)


def _row_errors(sums: Array, size: float, n_rows: int, weights: Array | None) -> Array:
    """The standard error of a weighted mean loss, from the sums of one fold of weight `size`."""
    loss, squares, products = sums
    total, spread = (n_rows, n_rows) if weights is None else (weights.sum(), weights @ weights)
    scatter = squares - loss * (products * (2 / total) - loss * (spread / total**2))
    return np.sqrt(np.maximum(scatter, 0) * n_rows / (n_rows - 1)) / size


def held_out_weights(problem: Problem, folds: Sequence[Fold], metric: Metric) -> list[Array]:
    """For each fold, the weight of its held-out rows in the overall loss."""
    tests = [held for _, held in folds]
    if not metric.ranks:
        rows = np.concatenate(tests)
        pooled = metric.weights(problem.y[rows], problem.weights_of(rows))
        return [pooled[start:end] for start, end in pairwise([0, *accumulate(map(len, tests))])]
    weights = []
    for rows in tests:
        own = metric.weights(problem.y[rows], problem.weights_of(rows))
        defined = len(np.unique(problem.y[rows][own > 0])) > 1
        weights.append(own / own.sum() if defined else np.zeros(len(rows)))
    if not any(each.any() for each in weights):
        two = "classes" if problem.n_classes else "different targets"
        raise FoldpathError(
            f"{metric.label} is undefined because no fold holds out two {two}; "
            "use fewer folds or another metric"
        )
    return weights


def respond(model: Path | BaseEstimator, X: Array, n_classes: int, probabilities: bool) -> Array:
    """Predictions, or probabilities with a column for every class, even one unseen in training."""
    if probabilities:
        return for_all_classes(model.predict_proba(X), model.classes_, n_classes)
    return model.predict(X)
