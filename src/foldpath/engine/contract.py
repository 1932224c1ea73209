"""The contract that every path is held to: it predicts as refitting each candidate would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, is_classifier
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from foldpath.arrays import Array
from foldpath.engine.guarantee import BrokenGuarantee, Comparison
from foldpath.engine.plan import Group, plan_groups

type Grid = Mapping[str, Any] | Sequence[Mapping[str, Any]]

_FOLDS = 3


def check_path(
    estimator: BaseEstimator, param_grid: Grid, X: Any = None, y: Array | None = None
) -> None:
    """Check an estimator's path against its guarantee, or raise `AssertionError`.

    Predictions, probabilities and decision values from `fit` and from `fit_folds` are compared
    with refitting each candidate. So are those for each kind of input that the path `accepts`.
    A path may refuse some candidates and some data, but not all.

    Parameters
    ----------
    estimator : estimator
        Bare, or the last step of a pipeline.
    param_grid : dict or list of dicts
        As for `GridSearchCV`.
    X : array of shape (n_rows, n_columns), optional
    y : array of shape (n_rows,), optional
        By default, four small tables: tall, wide, with duplicated columns, and badly scaled.
        Their smallest training set has 24 rows.
    """
    candidates = list(ParameterGrid(param_grid))
    # Out of order and with a repeat, as a search may present them.
    order = np.random.default_rng(0).permutation([0, *range(len(candidates))])
    planned = plan_groups(estimator, [candidates[each] for each in order], allow_ties=True)
    groups = [group for group in planned if group.path_type]
    if not groups:
        raise BrokenGuarantee(f"no candidate is on a path: {planned[0].reason}")
    compared = 0
    for group in groups:
        tables = _tables(group.estimator) if X is None else [("the given", X, np.asarray(y))]
        for rank, (name, matrix, target) in enumerate(tables):
            for variant, each, data in _variants(group, matrix, target, every_input=rank == 0):
                given = _digest(data)
                try:
                    compared += data.check(each)
                    if _digest(data) != given:
                        raise BrokenGuarantee("the path changed its input")
                except BrokenGuarantee as error:
                    error.add_note(f"On {name} data, {variant}, for {group.estimator!r}.")
                    raise
    if not compared:
        raise BrokenGuarantee("the path refused all the data, so nothing was compared")


def _digest(data: Comparison) -> list[str]:
    return [
        joblib.hash(each) for each in (data.X, data.y, data.weights) if type(each) is np.ndarray
    ]


def _variants(
    group: Group, X: Any, y: Array, every_input: bool
) -> Iterator[tuple[str, Group, Comparison]]:
    assert group.path_type is not None
    accepts = group.path_type.accepts
    random = np.random.default_rng(0)
    rows = np.arange(len(y))
    parts = [np.sort(part) for part in np.array_split(random.permutation(rows), _FOLDS)]
    # The test rows include the training rows, where distances are zero and leaves are pure.
    folds = Comparison(X, y, [(np.setdiff1d(rows, part), rows) for part in parts])
    yield "through fit_folds", group, folds
    first = folds.folds[:1]
    alone = replace(group, head=group.head or [FunctionTransformer()])
    yield "through fit", alone, replace(folds, folds=first)
    if not every_input:
        return
    drawn = [random.permutation(rows)[: len(y) * 3 // 4], random.choice(rows, len(y))]
    yield "on shuffled and repeated rows", group, Comparison(X, y, [(d, rows) for d in drawn])
    if "weights" in accepts:
        weights = random.uniform(0.2, 3, len(y))
        yield "with weights", group, replace(folds, weights=weights)
        yield "with some weights zero", group, replace(folds, weights=weights * (rows % 7 > 0))
    if "targets" in accepts and y.ndim == 1 and not is_classifier(group.estimator):
        yield "with two targets", group, replace(folds, y=np.c_[y, 5 - 3 * np.roll(y, 1)])
        yield "with a column for a target", group, replace(folds, y=y[:, None], folds=first)
    if "missing" in accepts and isinstance(X, np.ndarray):
        gaps = np.where(random.random(X.shape) < 0.1, np.nan, X)
        yield "with missing values", group, replace(folds, X=gaps)
    if "sparse" in accepts and isinstance(X, np.ndarray):
        yield "as a sparse matrix", group, replace(folds, X=csr_array(X))
    if "unconverted" in accepts and isinstance(X, np.ndarray):
        frame = pd.DataFrame(X.astype(np.float32), rows[::-1]).add_prefix("x")
        yield "as a data frame", group, replace(folds, X=frame)


def _tables(estimator: BaseEstimator) -> Iterator[tuple[str, Array, Array]]:
    tags = get_tags(estimator)
    random = np.random.default_rng(0)
    shapes = {"tall": (90, 6), "wide": (36, 40), "duplicated": (60, 6), "badly scaled": (60, 6)}
    for rank, (name, shape) in enumerate(shapes.items()):
        X = random.normal(size=shape)
        y = 3 + X[:, :3] @ [2, -1, 0.5] + np.sin(2 * X[:, 0]) + random.normal(size=len(X))
        if name == "duplicated":
            X[:, 4:] = X[:, :2]
        if name == "badly scaled":
            X = (X + 5) * np.geomspace(1e3, 1e-3, X.shape[1])
        if tags.input_tags.one_d_array or not tags.input_tags.two_d_array:
            X = X[:, :1]
        if tags.input_tags.positive_only:
            X = X - X.min(axis=0)
        if is_classifier(estimator):
            n_classes = 3 if rank % 2 == 0 and tags.classifier_tags.multi_class else 2
            # Labels that are neither positions nor in the order of the signal.
            y = np.array([7, -2, 4])[y.argsort().argsort() * n_classes // len(y)]
        elif tags.target_tags.positive_only:
            y = y - y.min() + 1
        yield name, X, y
