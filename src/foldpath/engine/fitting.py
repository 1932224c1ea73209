"""Fitting groups of candidates on each fold, with preprocessing fitted on its training rows."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone, is_classifier

from foldpath.arrays import Array
from foldpath.engine.path import (
    Input,
    Path,
    UnsupportedData,
    UnsupportedKind,
    as_bad_input,
    take_rows,
)
from foldpath.engine.plan import Group
from foldpath.engine.routing import fit_parameters
from foldpath.errors import FoldpathError

_PLAIN: Any = ("C_CONTIGUOUS", "WRITEABLE")
"""Numba would compile a solver again for any other layout, such as a data frame's."""


@dataclass(frozen=True)
class Fit:
    """One group fitted on one fold: its fitted `path`, or the `error` that stopped it."""

    fold: int
    group: Group
    head: Sequence[BaseEstimator]
    path: Path | None
    error: Exception | None = None

    def transform(self, X: Any) -> Any:
        """Other rows, preprocessed as this fold's training rows were, ready for the path."""
        X = self.preprocess(deepcopy(X) if self.head else X)
        return as_matrix(X, self.path.accepts) if self.path else X

    def preprocess(self, X: Any) -> Any:
        """Other rows, passed through the steps before the last, which may overwrite them."""
        for step in self.head:
            with as_bad_input():
                X = step.transform(X)
        return X


def fit_groups(
    groups: Sequence[Group],
    X: Any,
    y: Array,
    trains: Sequence[Array],
    weights: Array | None = None,
    row_data: Mapping[str, Array] | None = None,
) -> Iterator[Fit]:
    """Fit each group's path on each set of training rows, holding one fit at a time.

    Every group must have a `path_type`. `weights` go to the last step, and each array of `row_data`
    to the earlier steps whose `fit` takes that name. An error is handed to the caller, who must
    raise it if it `is_fault` and ordinary fits succeed.
    """
    by_head: dict[int, list[Group]] = {}
    for group in groups:
        by_head.setdefault(id(group.head), []).append(group)
    for sharing in by_head.values():
        if not sharing[0].head:
            for group in sharing:
                yield from _fit_bare(group, X, y, trains, weights)
            continue
        refused: dict[int, Fit] = {}
        for fold, rows in enumerate(trains):
            if len(refused) == len(sharing):  # so the steps need not be fitted again
                yield from (replace(each, fold=fold) for each in refused.values())
                continue
            fold_weights = None if weights is None else weights[rows]
            known = {name: values[rows] for name, values in (row_data or {}).items()}
            for fit in _fit_piped(sharing, fold, take_rows(X, rows), y[rows], fold_weights, known):
                if isinstance(fit.error, UnsupportedKind):
                    refused[id(fit.group)] = replace(fit, error=fit.error.with_traceback(None))
                yield fit
                del fit


def _fit_bare(
    group: Group, X: Any, y: Array, trains: Sequence[Array], weights: Array | None
) -> Iterator[Fit]:
    """With no preprocessing, the path sees all the folds and may share work between them."""
    done = 0
    while done < len(trains):
        try:
            path, matrix, target = prepare(group, X, y, weights)
            for fitted in path.fit_folds(matrix, target, weights, trains[done:]):
                yield Fit(done, group, (), fitted)
                del fitted  # or it would be held while the next fold is fitted
                done += 1
        except Exception as error:
            yield Fit(done, group, (), None, error)
            done += 1
        else:
            assert done == len(trains), "fit_folds must yield one path for each training set"


def _fit_piped(
    groups: Sequence[Group],
    fold: int,
    X: Any,
    y: Array,
    weights: Array | None,
    row_data: Mapping[str, Array],
) -> Iterator[Fit]:
    head = [clone(step) for step in groups[0].head]
    try:
        with as_bad_input():
            for step in head:
                own = fit_parameters(step, row_data)
                if hasattr(step, "fit_transform"):
                    X = step.fit_transform(X, y, **own)
                else:
                    X = step.fit(X, y, **own).transform(X)
    except FoldpathError as error:
        yield from (Fit(fold, group, head, None, error) for group in groups)
        return
    for group in groups:
        try:
            path, matrix, target = prepare(group, X, y, weights)
            yield Fit(fold, group, head, path.fit(matrix, target, weights))
        except Exception as error:
            yield Fit(fold, group, head, None, error)


def prepare(group: Group, X: Any, y: Array, weights: Array | None) -> tuple[Path, Any, Array]:
    """The group's unfitted path, and the data checked once against what that path accepts."""
    assert group.path_type is not None
    accepts = group.path_type.accepts
    if weights is not None and "weights" not in accepts:
        raise UnsupportedKind("the path takes no sample weights")
    classifies = is_classifier(group.estimator)
    if y.ndim > 1 and ("targets" not in accepts or classifies):
        raise UnsupportedKind("the path takes one target")
    if not classifies:
        y = np.require(y, np.float64, _PLAIN)
        if not np.isfinite(y).all():
            raise UnsupportedData("the target has missing or infinite values")
    return group.path_type(group.estimator, group.candidates), as_matrix(X, accepts), y


def as_matrix(X: Any, accepts: frozenset[Input]) -> Any:
    """`X` as the float64 matrix that a path takes, or else raise `UnsupportedData`."""
    if issparse(X) and "sparse" not in accepts:
        raise UnsupportedKind("the path takes no sparse input")
    if not hasattr(X, "dtype") and not hasattr(X, "dtypes"):
        X = _as_array(X)
    if "unconverted" in accepts:
        return X.tocsr() if issparse(X) else X
    if not all(map(_is_number, [X.dtype] if hasattr(X, "dtype") else set(X.dtypes))):
        raise UnsupportedKind("the input has columns that are not plain numbers")
    if issparse(X):
        X = X.tocsr().astype(np.float64, copy=False)
    else:
        X = np.require(_as_array(X, np.float64), requirements=_PLAIN)
    if X.ndim != 2 or 0 in X.shape:
        raise UnsupportedData("the input is not a matrix with rows and columns")
    values = X.data if issparse(X) else X
    if not np.isfinite(values).all() and ("missing" not in accepts or np.isinf(values).any()):
        raise UnsupportedData("the input has missing or infinite values")
    return X


def _as_array(X: Any, dtype: type | None = None) -> Array:
    try:
        return np.asarray(X, dtype)
    except (TypeError, ValueError) as error:
        raise UnsupportedData("the input is not a matrix of plain numbers") from error


def _is_number(dtype: Any) -> bool:
    """Categories may convert to floats, but some estimators treat them differently."""
    if isinstance(dtype, np.dtype):
        return dtype.kind in "biufO"
    return str(dtype).lower().startswith(("bool", "int", "uint", "float", "double"))
