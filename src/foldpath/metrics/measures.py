"""The metrics that a study may name. A new one is a function and an entry in `METRICS`."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn import metrics

from foldpath.arrays import Array
from foldpath.errors import FoldpathError, unknown_name
from foldpath.metrics.decisions import balanced_error, binary_metrics, mean_cost
from foldpath.metrics.metric import Metric
from foldpath.metrics.ranking import misranked

_EPSILON = np.finfo(float).eps


def _squared(y: Array, predictions: Array) -> Array:
    residuals = predictions - y
    return np.square(residuals, out=residuals)


def _absolute(y: Array, predictions: Array) -> Array:
    return np.abs(predictions - y)


def _squared_log(y: Array, predictions: Array) -> Array:
    """A negative prediction counts as 0."""
    return _squared(np.log1p(y), np.log1p(np.maximum(predictions, 0)))


def _wrong(y: Array, labels: Array) -> Array:
    return (labels != y).astype(float)


def _of_true_class(y: Array, probabilities: Array) -> Array:
    return probabilities[..., np.arange(len(y)), y]


def _brier(y: Array, probabilities: Array) -> Array:
    """Summed over the classes, and halved for two, as scikit-learn does."""
    if probabilities.shape[-1] == 2:
        return _squared(y, probabilities[..., 1])
    squares = np.einsum("...k,...k->...", probabilities, probabilities)
    return np.maximum(squares - 2 * _of_true_class(y, probabilities) + 1, 0)


def _log_loss(y: Array, probabilities: Array) -> Array:
    return -np.log(np.maximum(_of_true_class(y, probabilities), _EPSILON))


def _relative(y: Array, predictions: Array) -> Array:
    return _absolute(y, predictions) / np.maximum(np.abs(y), _EPSILON)


def _root(mse: Array, y: Array, weights: Array | None) -> Array:
    return np.sqrt(mse)


def variance(values: Array, weights: Array | None) -> Array:
    """The weighted variance along the first axis."""
    if weights is None or len(values) < 2:
        return values.var(axis=0, dtype=float)
    return np.average(np.square(values - np.average(values, 0, weights)), 0, weights)


def explained(mse: Array, y: Array, weights: Array | None) -> Array:
    """The share of the targets' variance that this error leaves out. NaN if they are constant."""
    spread = variance(y, weights)
    return 1 - mse / np.where(spread, spread, np.nan)


_of_mse = partial(Metric, function=_squared, loss_name="MSE")
_of_errors = partial(Metric, function=_wrong, for_classes=True, largest_loss=1, of_counts=mean_cost)
_of_probabilities = partial(Metric, for_classes=True, needs_probabilities=True)

METRICS = {
    metric.name: metric
    for metric in (
        _of_mse("mse", "MSE", sklearn=metrics.mean_squared_error),
        _of_mse("rmse", "RMSE", sklearn=metrics.root_mean_squared_error, from_loss=_root),
        Metric("mae", "MAE", _absolute, metrics.mean_absolute_error, seeks_mean=False),
        Metric(
            "rmsle",
            "RMSLE",
            _squared_log,
            from_loss=_root,
            loss_name="MSLE",
            logarithmic=True,
            seeks_mean=False,
        ),
        _of_mse("r2", "R²", sklearn=metrics.r2_score, from_loss=explained, higher_is_better=True),
        _of_probabilities("brier", "Brier score", _brier, metrics.brier_score_loss, largest_loss=2),
        _of_probabilities("log_loss", "log loss", _log_loss, metrics.log_loss),
        _of_errors("error", "error rate"),
        _of_errors(
            "accuracy",
            "accuracy",
            sklearn=metrics.accuracy_score,
            higher_is_better=True,
            loss_name="error rate",
        ),
        _of_errors("balanced_error", "balanced error", balanced=True, of_counts=balanced_error),
        _of_probabilities(
            "auc",
            "AUC",
            misranked,
            higher_is_better=True,
            largest_loss=1,
            balanced=True,
            ranks=True,
            loss_name="1 − AUC",
        ),
        *binary_metrics().values(),
    )
}
MAPE = Metric("mape", "MAPE", _relative, metrics.mean_absolute_percentage_error)
"""For searches alone: a study reports all of `METRICS`, and a target near 0 would swamp it."""


def named_metric(name: str) -> Metric:
    """The metric that a user means by `name`."""
    key = {"error_rate": "error", "roc_auc": "auc"}.get(name.lower(), name.lower())
    if key not in METRICS:
        raise unknown_name("metric", name, METRICS)
    return METRICS[key]


def suitable_metrics(n_classes: int, positive: int = 1) -> dict[str, Metric]:
    """The metrics for a task. With two classes, `positive` is the code of the one sought."""
    own = {
        name: each
        for name, each in METRICS.items()
        if each.for_classes == bool(n_classes) and not each.binary
    }
    if n_classes != 2:
        return own
    return own | {"brier": replace(own["brier"], largest_loss=1)} | binary_metrics(positive)


def metric_for(name: str | None, n_classes: int, positive: int = 1) -> Metric:
    """The named metric, or by default MSE for regression and the Brier score for classes."""
    metric = named_metric(name or ("brier" if n_classes else "mse"))
    fitting = suitable_metrics(n_classes, positive)
    if metric.binary and n_classes > 2:
        raise FoldpathError(
            f"metric {name} is for two classes, and there are {n_classes}; set one against the "
            "rest with --positive LABEL"
        )
    if metric.name not in fitting:
        task = "classes" if n_classes else "regression"
        raise FoldpathError(f"metric {name} is not for {task}; choose from {', '.join(fitting)}")
    return fitting[metric.name]
