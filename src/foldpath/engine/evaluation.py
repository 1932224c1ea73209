"""The evaluation loop: fit each group of candidates on each fold, predict, and score."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier

from foldpath.arrays import Array
from foldpath.engine.fitting import Fit, as_matrix, fit_groups
from foldpath.engine.path import UnsupportedData, is_fault, take_rows
from foldpath.engine.plan import Group
from foldpath.engine.predictions import PathPredictions
from foldpath.engine.refit import RefitPath, refitted
from foldpath.estimators.target_scale import Inverse, TargetScale

_REFUSALS = ValueError | UnsupportedData


@dataclass(slots=True)
class FoldResult[Sums = Array]:
    """One group's sums on one fold, or the `error` that stopped it.

    Attributes
    ----------
    sums : list
        What `score` gave for the held-out rows and, if asked, for the training rows.
    predictions : array of shape (n_candidates, n_held_out, ...), if asked for
    seconds : the time taken to fit, and to score
    """

    group: Group
    fold: int
    sums: Sequence[Sums] = ()
    predictions: Array | None = None
    error: Exception | None = None
    seconds: tuple[float, float] = (0, 0)


def evaluate[Sums](
    groups: Sequence[Group],
    X: Any,
    y: Array,
    trains: Sequence[Array],
    tests: Sequence[Array],
    score: Callable[[PathPredictions], Sums],
    *,
    weights: Array | None = None,
    row_data: Mapping[str, Array] | None = None,
    train: bool = False,
    keep: str | None = None,
    n_classes: int = 0,
    scale: TargetScale | None = None,
    fall_back: bool = True,
) -> Iterator[FoldResult[Sums]]:
    """Yield a result for each group on each fold, holding one fit at a time.

    Parameters
    ----------
    trains, tests : each fold's training rows, and its held-out rows
    score : callable
        Reduces predictions to the sums of some metrics.
    weights : array of shape (n_rows,), optional
        For the fits. `score` finds its own by the predictions' `rows`.
    row_data : mapping of arrays of shape (n_rows,), optional
        Keyword arguments for fitting the steps before the last.
    train : bool
        Score the training rows too.
    keep : str, optional
        The method, such as "predict", whose output for the held-out rows is returned.
    n_classes : int
        If not 0, `y` holds class codes below this.
    scale : TargetScale, optional
        The scale on which every step learns `y`. Predictions come back on `y`'s own.
    fall_back : bool
        Refit the candidates of a path that fails. `X` must then be a float64 array, and earlier
        steps must transform each row by itself. Otherwise the error is the caller's to handle.
    """
    n_targets, learned = y[:1].size, scale.forward(y) if scale else y
    shared: dict[bool, Any] = {}  # the inputs of groups with the same fitted steps

    def predictions(fit: Fit, rows: Array, is_train: bool) -> PathPredictions:
        assert fit.path is not None
        X_rows = (
            np.ascontiguousarray(X[rows]) if fall_back else _ready(fit, X, rows, shared, is_train)
        )
        raw = fall_back and bool(fit.head)
        return PathPredictions(fit, fit.path, rows, X_rows, n_targets, n_classes, raw, is_train)

    def scored(fit: Fit) -> FoldResult[Sums]:
        if fit.error is not None:
            return FoldResult(fit.group, fit.fold, error=fit.error)
        try:
            held = predictions(fit, tests[fit.fold], False)
            held.inverse = _inverse(scale, partial(predictions, fit), trains[fit.fold], y, weights)
            kept = held.whole(keep) if keep else None
            sums = [score(held)]
            if train:
                own = predictions(fit, trains[fit.fold], True)
                sums.append(score(replace(own, inverse=held.inverse)))
        except Exception as error:
            # A path's error is judged by refitting. A refit's is final, unless it refuses the data.
            if fit.group.path_type is RefitPath and not isinstance(error, _REFUSALS):
                raise
            return FoldResult(fit.group, fit.fold, error=error)
        return FoldResult(fit.group, fit.fold, sums, kept)

    head: object = None
    began = time.perf_counter()
    for fit in fit_groups(groups, X, learned, trains, weights, row_data):
        if fit.head is not head:
            head = fit.head
            shared.clear()
        fitted = time.perf_counter()
        result = scored(fit)
        result.seconds = (fitted - began, time.perf_counter() - fitted)
        del fit  # or it would be held while the next is fitted
        if result.error is None or not fall_back:
            yield result
        else:
            yield from _refit(result, scored, X, learned, trains[result.fold], weights, row_data)
        began = time.perf_counter()


def _inverse(
    scale: TargetScale | None,
    predictions: Callable[[Array, bool], PathPredictions],
    rows: Array,
    y: Array,
    weights: Array | None,
) -> Inverse | None:
    """The way back to the target's own scale, for a fit to these `rows`."""
    if scale is None:
        return None
    own = None if weights is None else weights[rows]
    return scale.inverse(lambda some: predictions(rows[some], True).whole("predict"), y[rows], own)


def _ready(fit: Fit, X: Any, rows: Array, shared: dict[bool, Any], is_train: bool) -> Any:
    """Some rows, preprocessed all at once and only once a fold, and checked for the path."""
    assert fit.path is not None
    if not fit.head:
        return as_matrix(take_rows(X, rows), fit.path.accepts)
    if is_train not in shared:
        shared[is_train] = fit.preprocess(take_rows(X, rows))
    return as_matrix(shared[is_train], fit.path.accepts)


def _refit[Sums](
    failed: FoldResult[Sums],
    scored: Callable[[Fit], FoldResult[Sums]],
    X: Array,
    y: Array,
    rows: Array,
    weights: Array | None,
    row_data: Mapping[str, Array] | None,
) -> Iterator[FoldResult[Sums]]:
    """Ordinary fits in place of a path. If they all succeed, a built-in path's bug is raised."""
    group, error = failed.group, failed.error
    assert error is not None
    if is_classifier(group.estimator) and np.ptp(y[rows]) == 0:
        # Many classifiers refuse a single class, which is then the only possible prediction.
        constant = RefitPath(DummyClassifier(), [{}] * len(group.indices))
        yield scored(Fit(failed.fold, group, (), constant.fit(X[rows], y[rows])))
    elif group.path_type is RefitPath:
        yield failed
    else:
        fault = is_fault(group.path_type, error)
        for fit in fit_groups(refitted(group), X, y, [rows], weights, row_data):
            result = scored(replace(fit, fold=failed.fold))
            fault = fault and result.error is None
            yield result
        if fault:
            raise error
