"""Which metric equals a function of `sklearn.metrics`, without that function's costly checks.

Where one gives NaN or infinity, the caller should ask scikit-learn, which warns and substitutes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn import metrics

from foldpath.arrays import Array
from foldpath.metrics.confusion import RATIOS, class_ratio, matthews
from foldpath.metrics.measures import MAPE, METRICS, explained, variance
from foldpath.metrics.metric import Formula, Metric, Score
from foldpath.metrics.ranking import average_precision, roc_auc

ROW_METRICS = {each.sklearn: each for each in (*METRICS.values(), MAPE) if each.sklearn}
_RATIOS = {getattr(metrics, f"{name}_score"): name for name in RATIOS}
_OF_RESIDUALS: dict[Any, Any] = {
    metrics.max_error: lambda y, left, w: np.abs(left).max() if w is None else np.nan,
    metrics.median_absolute_error: lambda y, left, w: np.median(abs(left)) if w is None else np.nan,
    metrics.explained_variance_score: lambda y, left, w: explained(variance(left, w), y, w),
}
_AGAINST_REST = ({"multi_class": "ovr"}, {"multi_class": "ovr", "average": "weighted"})


def equivalent(
    function: Any, options: Mapping[str, Any], method: str, classes: Array | None, y: Array
) -> Formula | Score | None:
    """A formula for all candidates, or else a score of one candidate's whole output, or None.

    `method` gives the predictions, `classes` are the fit's or None, and `y` is to be scored.
    """
    metric = None if options else ROW_METRICS.get(function)
    if metric and (metric.method, metric.for_classes) != (method, classes is not None):
        return None
    if metric and method == "predict":
        return metric.formula()
    if classes is None:
        if options or function not in _OF_RESIDUALS or y.ndim > 1:
            return None
        return lambda y, found, w: _OF_RESIDUALS[function](y, y - found.reshape(y.shape), w)
    if len(classes) < 2 or not np.array_equal(np.unique(y), classes):
        return None
    if metric:
        needs_label = function is metrics.brier_score_loss and classes.dtype.kind not in "biuf"
        return None if needs_label else _of_probabilities(metric, classes)
    if method == "predict":
        return _of_counts(function, options, classes)
    return _of_ranks(function, options, method, classes)


def _of_probabilities(metric: Metric, classes: Array) -> Formula:
    of_codes = metric.formula()

    def sums(y: Array, probabilities: Array, weights: Array | None) -> Array:
        if len(classes) == 2:  # scikit-learn's scorers keep only the second column
            probabilities = np.stack([1 - probabilities[..., 1], probabilities[..., 1]], axis=-1)
        return of_codes.sums(np.searchsorted(classes, y), probabilities, weights)

    return Formula(sums, of_codes.finish)


def _of_counts(function: Any, options: Mapping[str, Any], classes: Array) -> Formula | None:
    if function is metrics.balanced_accuracy_score and not options:
        return class_ratio("recall", classes, "macro")
    if function is metrics.matthews_corrcoef and not options:
        return matthews(classes)
    if function not in _RATIOS or options.keys() - {"average", "pos_label"}:
        return None
    average, positive = options.get("average", "binary"), options.get("pos_label", 1)
    known = len(classes) == 2 and positive in classes.tolist()
    if average == "binary" and known:
        return class_ratio(_RATIOS[function], classes, classes.tolist().index(positive))
    if average in ("micro", "macro", "weighted") and (known or positive is None):
        return class_ratio(_RATIOS[function], classes, average)
    return None


def _of_ranks(
    function: Any, options: Mapping[str, Any], method: str, classes: Array
) -> Score | None:
    def against_rest(y: Array, scores: Array, weights: Array | None) -> Array:
        members = y == classes[:, None]
        areas = [roc_auc(*each, weights) for each in zip(members, scores.T, strict=True)]
        sizes = members.sum(axis=1) if weights is None else members @ weights
        return np.asarray(np.average(areas, weights=sizes if "average" in options else None))

    is_auc = function is metrics.roc_auc_score
    if len(classes) > 2:
        suits = is_auc and method == "predict_proba" and options in _AGAINST_REST
        return against_rest if suits else None
    if options or not (is_auc or (function is metrics.average_precision_score and classes[1] == 1)):
        return None
    area = roc_auc if is_auc else average_precision
    return lambda y, scores, w: area(y == classes[1], scores.reshape(len(y), -1)[:, -1], w)
