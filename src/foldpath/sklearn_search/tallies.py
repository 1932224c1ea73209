"""scikit-learn's common scores, for all candidates at once and a block of rows at a time.

Each is a function of sums over rows. Those made of counts repeat scikit-learn's arithmetic, so
that candidates which tie there tie here, to the last bit. A score that comes out as NaN or
infinite is left for scikit-learn's own function, which knows what to warn of and return.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics

from foldpath.arrays import Array
from foldpath.metrics.measures import METRICS

type Sums = Callable[[Array, Array, Array | None], Array]


@dataclass(frozen=True)
class Tally:
    """`add(y, answers, weights)` sums over some rows; `finish(sums, y, weights)` scores them all.

    The sums have a leading axis of candidates.
    """

    add: Sums
    finish: Sums


def regression_tally(function: Any, options: Mapping[str, Any], method: str) -> Tally | None:
    """The tally that equals a metric of scikit-learn's, if there is one."""
    return None if options or method != "predict" else _REGRESSION.get(function)


def class_tally(
    function: Any, options: Mapping[str, Any], method: str, classes: Array, complete: bool
) -> Tally | None:
    """Likewise for classes. `complete` says that the scored rows have just the fitted `classes`."""
    if function is metrics.accuracy_score and method == "predict" and not options:
        return Tally(lambda y, labels, weights: _total(labels == y, weights), _mean)
    if not complete:
        return None
    if method == "predict":
        return _count_tally(function, options, classes)
    if method != "predict_proba" or options:
        return None
    if function is metrics.log_loss:
        return Tally(_probability_losses("log_loss", classes), _mean)
    if function is metrics.brier_score_loss and classes.dtype.kind in "biuf":
        return Tally(_probability_losses("brier", classes), _mean)
    return None


def _total(losses: Array, weights: Array | None) -> Array:
    """Not a matrix product, which may round two equal rows differently."""
    if weights is not None:
        losses = losses * weights.reshape(-1, *[1] * (losses.ndim - 2))
    return losses.sum(axis=1).reshape(len(losses), -1)


def _means(sums: Array, y: Array, weights: Array | None) -> Array:
    return sums / (len(y) if weights is None else weights.sum())


def _mean(sums: Array, y: Array, weights: Array | None) -> Array:
    return _means(sums, y, weights).mean(axis=1)


def _root_mean(sums: Array, y: Array, weights: Array | None) -> Array:
    return np.sqrt(_means(sums, y, weights)).mean(axis=1)


def _explained(sums: Array, y: Array, weights: Array | None) -> Array:
    if len(y) < 2:
        return np.full(len(sums), np.nan)
    spread = _total(np.square(y - np.average(y, axis=0, weights=weights))[None], weights)
    return (1 - sums / spread).mean(axis=1)


def _losses(row_losses: Callable[[Array, Array], Array]) -> Sums:
    def add(y: Array, predictions: Array, weights: Array | None) -> Array:
        shaped = predictions.reshape(-1, *y.shape)
        return _total(row_losses(np.asarray(y, dtype=float), shaped), weights)

    return add


def _relative(y: Array, predictions: Array) -> Array:
    return np.abs(predictions - y) / np.maximum(np.abs(y), np.finfo(float).eps)


def _probability_losses(name: str, classes: Array) -> Sums:
    def add(y: Array, probabilities: Array, weights: Array | None) -> Array:
        if len(classes) == 2:  # scikit-learn's scorers keep only the second column
            probabilities = np.stack([1 - probabilities[..., 1], probabilities[..., 1]], axis=-1)
        return _total(METRICS[name].row_losses(np.searchsorted(classes, y), probabilities), weights)

    return add


def _count_tally(function: Any, options: Mapping[str, Any], classes: Array) -> Tally | None:
    """Scores made of each class's counts of right, predicted and actual rows."""
    if function is metrics.balanced_accuracy_score and not options:
        function, options = metrics.recall_score, {"average": "macro", "pos_label": None}
    if function is metrics.matthews_corrcoef and not options:
        return Tally(_counts(classes), _correlation)
    if function not in _RATIOS or options.keys() - {"average", "pos_label"}:
        return None
    average, positive = options.get("average", "binary"), options.get("pos_label", 1)
    known = len(classes) == 2 and positive in classes.tolist()
    if average not in ("binary", "micro", "macro", "weighted"):
        return None
    if not known and (average == "binary" or positive is not None):
        return None

    def finish(counts: Array, y: Array, weights: Array | None) -> Array:
        if average == "micro":
            counts = counts.sum(axis=2, keepdims=True)
        ratios = _RATIOS[function](*counts.swapaxes(0, 1))
        if average == "binary":
            return ratios[:, classes.tolist().index(positive)]
        return np.average(ratios, axis=1, weights=counts[0, 2] if average == "weighted" else None)

    return Tally(_counts(classes), finish)


def _counts(classes: Array) -> Sums:
    def add(y: Array, labels: Array, weights: Array | None) -> Array:
        actual, predicted = np.searchsorted(classes, y), np.searchsorted(classes, labels)
        weights = np.ones(len(y)) if weights is None else weights
        counts = np.empty((len(labels), 3, len(classes)))
        counts[:, 2] = np.bincount(actual, weights, len(classes))
        for each, codes in zip(counts, predicted, strict=True):
            each[0] = np.bincount(codes, weights * (codes == actual), len(classes))
            each[1] = np.bincount(codes, weights, len(classes))
        return counts

    return add


def _correlation(counts: Array, y: Array, weights: Array | None) -> Array:
    right, predicted, actual = counts.swapaxes(0, 1)
    total = predicted.sum(axis=1)
    covariance = right.sum(axis=1) * total - (actual * predicted).sum(axis=1)
    spreads = [total**2 - (each**2).sum(axis=1) for each in (predicted, actual)]
    return covariance / np.sqrt(spreads[0] * spreads[1])


_SQUARED, _ABSOLUTE = METRICS["mse"].row_losses, METRICS["mae"].row_losses

ROW_MEANS = {
    metrics.mean_squared_error: _SQUARED,
    metrics.root_mean_squared_error: _ABSOLUTE,
    metrics.mean_absolute_error: _ABSOLUTE,
    metrics.mean_absolute_percentage_error: _relative,
}
"""On a single row, each of these scores is the mean of these losses over the targets."""

_REGRESSION = {
    **{function: Tally(_losses(losses), _mean) for function, losses in ROW_MEANS.items()},
    metrics.root_mean_squared_error: Tally(_losses(_SQUARED), _root_mean),
    metrics.r2_score: Tally(_losses(_SQUARED), _explained),
}

_RATIOS: dict[Any, Callable[[Array, Array, Array], Array]] = {
    metrics.precision_score: lambda right, predicted, actual: right / predicted,
    metrics.recall_score: lambda right, predicted, actual: right / actual,
    metrics.f1_score: lambda right, predicted, actual: 2 * right / (predicted + actual),
    metrics.jaccard_score: lambda right, predicted, actual: right / (predicted + actual - right),
}
