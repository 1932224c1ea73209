"""Predictions and cross-validated losses of all of an estimator's candidates."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.dummy import DummyClassifier

from foldpath.arrays import Array, row_blocks
from foldpath.engine.fitting import Fit, as_matrix, fit_groups
from foldpath.engine.path import Candidate, Path, UnsupportedData, is_fault
from foldpath.engine.plan import Group, plan_groups
from foldpath.engine.refit import RefitPath
from foldpath.errors import FoldpathError, first_line
from foldpath.metrics.measures import Metric
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Fold

type Question = Callable[[Fit], Array]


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
    """

    losses: Array
    errors: Array
    fold_losses: Array
    train_losses: Array | None = None
    failure: str = ""


class Candidates:
    """An estimator or pipeline with its candidates, planned once for any number of fits."""

    def __init__(self, estimator: BaseEstimator, candidates: Sequence[Candidate]) -> None:
        self.count = len(candidates)
        self.groups = [
            part
            for group in plan_groups(estimator, candidates)
            for part in ([group] if group.path_type else _refitted(group))
        ]

    def predict(
        self, X: Array, y: Array, queries: Array, n_classes: int = 0, probabilities: bool = False
    ) -> Array:
        """Fit on `X` and `y` and answer `queries`: (n_candidates, n_queries[, n_classes])."""
        return self.predict_each(X, y, [np.arange(len(y))], queries, n_classes, probabilities)[0]

    def predict_each(
        self,
        X: Array,
        y: Array,
        trains: Sequence[Array],
        queries: Array,
        n_classes: int = 0,
        probabilities: bool = False,
    ) -> list[Array]:
        """`predict`, for each set of training rows."""

        def answer(fit: Fit) -> Array:
            assert fit.path is not None
            return respond(fit.path, fit.transform(queries), n_classes, probabilities)

        indices: list[list[int]] = [[] for _ in trains]
        parts: list[list[Array]] = [[] for _ in trains]
        for fit, found in self._ask(answer, X, y, trains):
            if isinstance(found, Exception):
                raise FoldpathError(first_line(found)) from found
            indices[fit.fold] += fit.group.indices
            parts[fit.fold].append(found)
        return [
            np.concatenate(own)[np.argsort(order)]
            for own, order in zip(parts, indices, strict=True)
        ]

    def validate(
        self, problem: Problem, folds: Sequence[Fold], metric: Metric, *, train: bool = False
    ) -> Validation:
        """Score every candidate on each fold's held-out rows and, if asked, its training rows."""
        weights = held_out_weights(problem.y, folds, metric)
        sizes = np.array([each.sum() for each in weights])
        used = sizes > 0
        alone = np.count_nonzero(used) == 1
        sums = np.full((len(folds), self.count, 1 + alone), np.nan)
        train_losses = np.full((self.count, len(folds)), np.nan) if train else None

        def score(fit: Fit) -> Array:
            own, held = folds[fit.fold]
            if train_losses is not None:
                total = _sums(fit, problem, own, metric.weights(problem.y[own]), metric)[:, 0]
                train_losses[fit.group.indices, fit.fold] = total / len(own)
            return _sums(fit, problem, held, weights[fit.fold], metric, alone)

        failure = ""
        for fit, found in self._ask(score, problem.X, problem.y, [rows for rows, _ in folds]):
            if isinstance(found, Exception):
                failure = failure or first_line(found)
            else:
                sums[fit.fold][fit.group.indices] = found
        with np.errstate(all="ignore"):
            sums = sums.T
            fold_losses = sums[0] / sizes
            losses = sums[0][:, used].sum(axis=1) / sizes.sum()
            if not alone:
                errors = fold_losses[:, used].std(axis=1, ddof=1) / np.sqrt(used.sum())
            else:
                count = len(weights[used.argmax()])
                mean_square = sums[1][:, used][:, 0] * count / sizes.sum() ** 2
                errors = np.sqrt(np.maximum(mean_square - losses**2, 0) / (count - 1))
        return Validation(losses, errors, fold_losses, train_losses, failure)

    def _ask(
        self, question: Question, X: Array, y: Array, trains: Sequence[Array]
    ) -> Iterator[tuple[Fit, Array | Exception]]:
        """Each fit with its answer or its error. Where a path has no answer, refits stand in."""
        for fit in fit_groups(self.groups, X, y, trains):
            rows, found = trains[fit.fold], _answer(question, fit)
            if not isinstance(found, Exception):
                yield fit, found
            elif is_classifier(fit.group.estimator) and np.ptp(y[rows]) == 0:
                # Many classifiers refuse a single class, where the only answer is that class.
                constant = RefitPath(DummyClassifier(), [{}] * len(fit.group.indices))
                fit = replace(fit, head=(), path=constant.fit(X[rows], y[rows]), error=None)
                yield fit, _answer(question, fit)
            elif fit.group.path_type is RefitPath:
                yield fit, found
            else:
                fault = is_fault(fit.group.path_type, found)
                for refit in fit_groups(_refitted(fit.group), X, y, [rows]):
                    refit = replace(refit, fold=fit.fold)
                    answer = _answer(question, refit)
                    fault = fault and not isinstance(answer, Exception)
                    yield refit, answer
                if fault:
                    raise found


def held_out_weights(y: Array, folds: Sequence[Fold], metric: Metric) -> list[Array]:
    """For each fold, the weight of its held-out rows in the overall loss."""
    targets = [y[held] for _, held in folds]
    if not metric.ranks:
        pooled = metric.weights(np.concatenate(targets))
        return [pooled[start:end] for start, end in pairwise([0, *accumulate(map(len, targets))])]
    weights = [metric.weights(each) / len(each) * (each.min() < each.max()) for each in targets]
    if not any(each.any() for each in weights):
        raise FoldpathError(
            f"{metric.label} is undefined because no fold holds out two classes; "
            "use fewer folds or another metric"
        )
    return weights


def respond(model: Path | BaseEstimator, X: Array, n_classes: int, probabilities: bool) -> Array:
    """Predictions, or probabilities with a column for every class, even one unseen in training."""
    if not probabilities:
        return model.predict(X)
    seen = model.predict_proba(X)
    if len(model.classes_) == n_classes:
        return seen
    full = np.zeros((*seen.shape[:-1], n_classes))
    full[..., model.classes_] = seen[..., : len(model.classes_)]
    return full


def _answer(question: Question, fit: Fit) -> Array | Exception:
    if fit.error is not None:
        return fit.error
    try:
        return question(fit)
    except (ValueError, UnsupportedData) as error:  # some estimators only fail to predict
        return error
    except Exception as error:
        path_type = fit.group.path_type
        if path_type is RefitPath or is_fault(path_type, error):
            raise
        return error


@np.errstate(over="ignore", invalid="ignore")
def _sums(
    fit: Fit, problem: Problem, rows: Array, weights: Array, metric: Metric, squares: bool = False
) -> Array:
    """Each candidate's sum of weighted row losses and, if asked, of their `squares`, in columns."""
    assert fit.path is not None
    count = len(fit.group.indices)
    sums = np.zeros((count, 1 + squares))
    cells = count * max(1, problem.n_classes) + problem.X.shape[1]
    for block in [slice(None)] if metric.ranks else row_blocks(len(rows), cells):
        some = rows[block]
        X = np.ascontiguousarray(problem.X[some])
        if fit.head:  # without one, these rows were checked along with the training rows
            X = as_matrix(fit.preprocess(X), fit.path.accepts)
        answers = respond(fit.path, X, problem.n_classes, metric.needs_probabilities)
        losses = metric.row_losses(problem.y[some], answers) * weights[block]
        sums[:, 0] += losses.sum(axis=1)
        if squares:
            sums[:, 1] += np.einsum("cr,cr->c", losses, losses)
    return sums


def _refitted(group: Group) -> list[Group]:
    """One group for each candidate, so that each fails alone and only one is held at a time."""
    return [
        replace(group, path_type=RefitPath, indices=[index], candidates=[candidate])
        for index, candidate in zip(group.indices, group.candidates, strict=True)
    ]
