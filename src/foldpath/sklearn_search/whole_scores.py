"""scikit-learn's common scores that need all of a candidate's answers at once.

They leave out its checks of the input, which cost many times the arithmetic. Those made of ranks
round as its own do, so that candidates which tie there tie here. As with tallies, a score that is
not finite is left for scikit-learn's own function.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn import metrics

from foldpath.arrays import Array


def whole_score(
    function: Any, options: Mapping[str, Any], method: str, classes: Array | None, y: Array
) -> Callable[[Array], float] | None:
    """The function of one candidate's answers that equals an unweighted metric, if there is one.

    `classes` is None for regression, and otherwise those of both the fit and `y`.
    """
    if classes is None:
        if options or function not in _OF_RESIDUALS or y.ndim > 1:
            return None
        return lambda predictions: _OF_RESIDUALS[function](y, y - predictions.reshape(y.shape))
    if method == "predict":
        return None
    if len(classes) == 2 and not options:
        positive = y == classes[1]
        if function is metrics.roc_auc_score:
            return lambda scores: _area_under_roc(positive, scores.reshape(len(y), -1)[:, -1])
        if function is metrics.average_precision_score and classes[1] == 1:
            return lambda scores: _average_precision(positive, scores.reshape(len(y), -1)[:, -1])
    against_rest = function is metrics.roc_auc_score and method == "predict_proba"
    if len(classes) > 2 and against_rest and options in (_REST, _REST | {"average": "weighted"}):
        members = y == classes[:, None]
        sizes = members.sum(axis=1) if "average" in options else None
        return lambda scores: np.average(
            [*map(_area_under_roc, members, scores.T, strict=True)], weights=sizes
        )
    return None


def _curve(positive: Array, scores: Array) -> Array:
    """The counts of false and of true positives at each distinct score, from the highest down."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    hits = np.cumsum(positive[order])[ends]
    return np.array([ends + 1 - hits, hits])


def _area_under_roc(positive: Array, scores: Array) -> float:
    curve = _curve(positive, scores)
    corners = np.ones(curve.shape[1], dtype=bool)
    corners[1:-1] = np.diff(curve, 2).any(axis=0)
    false_rate, true_rate = np.hstack([[[0], [0]], curve[:, corners]]) / curve[:, -1:]
    return float(np.trapezoid(true_rate, false_rate))


def _average_precision(positive: Array, scores: Array) -> float:
    misses, hits = _curve(positive, scores)[:, ::-1]
    return float(-np.sum(np.diff(hits / hits[0], append=0) * (hits / (hits + misses))))


_REST = {"multi_class": "ovr"}

_OF_RESIDUALS: dict[Any, Callable[[Array, Array], float]] = {
    metrics.max_error: lambda y, residuals: np.abs(residuals).max(),
    metrics.median_absolute_error: lambda y, residuals: np.median(np.abs(residuals)),
    metrics.explained_variance_score: lambda y, residuals: (
        1 - residuals.var() / (y.var(dtype=float) or np.nan)
    ),
}
