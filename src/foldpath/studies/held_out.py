"""Held-out predictions as tables and figures, for any trial that tests a model on a table."""

import numpy as np
import pandas as pd

from foldpath.data.dataset import Dataset
from foldpath.metrics.metric import Metric
from foldpath.plots.figure import Figure
from foldpath.plots.predictions import (
    calibration_figure,
    confusion_figure,
    predicted_figure,
)
from foldpath.selection.held_out import HeldOut
from foldpath.selection.intervals import Interval, loss_interval
from foldpath.studies.decisions import decision_figures


def size_metrics(data: Dataset) -> dict[str, int]:
    """How much of the table was used."""
    return {
        "rows": len(data.problem),
        "features": len(set(data.sources)),
        "classes": len(data.classes),
    }


def quoted_interval(held_out: HeldOut, metric: Metric) -> Interval:
    """The metric on the held-out rows as it is usually quoted, with its confidence interval."""
    loss = loss_interval(held_out.losses(metric), metric)
    value, *ends = held_out.quote(metric, np.array([loss.value, loss.low, loss.high])).tolist()
    return Interval(value, min(ends), max(ends))


def loss_metrics(test: Interval, metric: Metric, prefix: str = "test") -> dict[str, float]:
    """A quoted interval as metrics: the measure by its own name, and its loss with the bounds."""
    low, high = sorted(metric.as_loss(end) for end in (test.low, test.high))
    return {
        f"{prefix}_loss": metric.as_loss(test.value),
        f"{prefix}_low": low,
        f"{prefix}_high": high,
        f"{prefix}_{metric.name}": test.value,
    }


def prediction_table(data: Dataset, held_out: HeldOut) -> pd.DataFrame:
    """A row for each held-out prediction, in the table's own order."""
    actual, predicted = held_out.y, held_out.predictions
    if data.classes:
        labels = np.array(data.classes, dtype=object)
        actual, predicted = labels[actual], labels[predicted]
    table = pd.DataFrame(
        {
            "row": data.row_numbers[held_out.rows],
            "split": held_out.fold_numbers + 1,
            "actual": actual,
            "prediction": predicted,
        }
    )
    if (probabilities := held_out.probabilities) is not None:
        names = [f"probability_{label}" for label in data.classes]
        table = table.join(pd.DataFrame(probabilities, columns=names))
    return table.sort_values(["row", "split"], ignore_index=True)


def prediction_figures(
    data: Dataset, held_out: HeldOut, threshold: float | None = None
) -> dict[str, Figure]:
    """Predictions and residuals, or the confusion matrix, thresholds and calibration."""
    if not data.classes:
        return {"predictions": predicted_figure(held_out.y, held_out.predictions, data.target)}
    classes = [str(label) for label in data.classes]
    figures = {"confusion": confusion_figure(held_out.y, held_out.predictions, classes)}
    figures |= decision_figures(data, held_out, figures["confusion"], threshold)
    if (probabilities := held_out.probabilities) is not None:
        figures["calibration"] = calibration_figure(
            held_out.y, probabilities, classes, held_out.problem.positive
        )
    return figures
