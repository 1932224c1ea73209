"""Measures of error, each scoring all the candidates of a path as one array."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from foldpath.arrays import Array
from foldpath.errors import FoldpathError, unknown_name

_LEAST_PROBABILITY = np.finfo(float).eps


@dataclass(frozen=True)
class Metric:
    """A measure. Searches minimise its *loss*; `value` turns a loss into the familiar number.

    `row_losses(y, predictions)` maps predictions of shape (..., n_rows), or probabilities of shape
    (..., n_rows, n_classes), to losses of shape (..., n_rows). Their weighted mean is the loss.
    """

    name: str
    label: str
    row_losses: Callable[[Array, Array], Array]
    for_classes: bool = False
    needs_probabilities: bool = False
    higher_is_better: bool = False
    largest_loss: float = np.inf
    balanced: bool = False
    """Each class counts equally, whatever its size."""
    ranks: bool = False
    """A row's loss depends on the rest of its fold, so folds are scored whole and averaged."""

    @property
    def loss_label(self) -> str:
        """What to call the loss itself."""
        return {"rmse": "MSE", "r2": "MSE", "accuracy": "error rate", "auc": "1 − AUC"}.get(
            self.name, self.label
        )

    def weights(self, y: Array) -> Array:
        """The weight of each row among the scored rows `y`. They average 1."""
        if not self.balanced:
            return np.ones(len(y))
        counts = np.bincount(y)
        return len(y) / (np.count_nonzero(counts) * counts[y])

    def loss(self, y: Array, predictions: Array) -> Array:
        """The loss of each leading entry of `predictions` on one set of rows."""
        return self.row_losses(y, predictions) @ self.weights(y) / len(y)

    def value(self, loss: Array | float, y: Array) -> Array:
        """The measure as people quote it, given its loss on the rows `y`."""
        loss = np.asarray(loss)
        if self.name == "rmse":
            return np.sqrt(loss)
        if self.name == "r2":
            return 1 - loss / (y.var() or np.nan)
        return 1 - loss if self.higher_is_better else loss


def _squared(y: Array, predictions: Array) -> Array:
    residuals = predictions - y
    return np.square(residuals, out=residuals)


def _absolute(y: Array, predictions: Array) -> Array:
    return np.abs(predictions - y)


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
    return -np.log(np.maximum(_of_true_class(y, probabilities), _LEAST_PROBABILITY))


def outranked(positive: Array, scores: Array) -> Array:
    """For each positive row, the share of the other rows that score higher, a tie counting half."""
    below = rankdata(scores, axis=-1)[..., positive] - rankdata(scores[..., positive], axis=-1)
    return 1 - below / np.count_nonzero(~positive)


def _misranked(y: Array, probabilities: Array) -> Array:
    """Their class-balanced mean is 1 - AUC, one class against the rest. NaN with only one class."""
    losses = np.full(probabilities.shape[:-1], np.nan)
    present = np.unique(y)
    for label in present if len(present) > 1 else ():
        losses[..., y == label] = outranked(y == label, probabilities[..., label])
    return losses


METRICS = {
    metric.name: metric
    for metric in (
        Metric("mse", "MSE", _squared),
        Metric("rmse", "RMSE", _squared),
        Metric("mae", "MAE", _absolute),
        Metric("r2", "R²", _squared, higher_is_better=True),
        Metric("brier", "Brier score", _brier, True, True, largest_loss=2),
        Metric("log_loss", "log loss", _log_loss, True, True),
        Metric("error", "error rate", _wrong, True, largest_loss=1),
        Metric("accuracy", "accuracy", _wrong, True, higher_is_better=True, largest_loss=1),
        Metric("balanced_error", "balanced error", _wrong, True, largest_loss=1, balanced=True),
        Metric("auc", "AUC", _misranked, True, True, True, 1, balanced=True, ranks=True),
    )
}


def metric_for(name: str | None, n_classes: int) -> Metric:
    """The named measure, or by default MSE for regression and the Brier score for classes."""
    name = name or ("brier" if n_classes else "mse")
    key = {"error_rate": "error", "roc_auc": "auc"}.get(name.lower(), name.lower())
    if key not in METRICS:
        raise unknown_name("metric", name, METRICS)
    if METRICS[key].for_classes != bool(n_classes):
        fitting = [k for k, each in METRICS.items() if each.for_classes == bool(n_classes)]
        task = "classes" if n_classes else "regression"
        raise FoldpathError(f"metric {name} is not for {task}; choose from {', '.join(fitting)}")
    return (
        replace(METRICS[key], largest_loss=1) if (key, n_classes) == ("brier", 2) else METRICS[key]
    )
