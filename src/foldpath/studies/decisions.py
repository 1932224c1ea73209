"""Decisions between two classes: the threshold, and what it finds and misses."""

from dataclasses import replace

import numpy as np
import pandas as pd

from foldpath.data.dataset import Dataset
from foldpath.data.table import quote
from foldpath.metrics.metric import Metric
from foldpath.plots.figure import Figure
from foldpath.plots.predictions import threshold_figure
from foldpath.selection.held_out import HeldOut

CAPTIONS = {
    "confusion": "Held-out predictions by their actual class, each at its own split's threshold.",
    "thresholds": "Precision and recall of the positive class, from held-out probabilities.",
}


def decision_tables(data: Dataset, held_out: HeldOut) -> dict[str, pd.DataFrame]:
    """For two classes, the confusion matrix, and precision and recall by threshold."""
    if len(data.classes) != 2:
        return {}
    actual, predicted = held_out.y, held_out.predictions
    confusion = pd.DataFrame(
        {
            "actual": [label for label in data.classes for _ in range(2)],
            "prediction": data.classes * 2,
            "rows": np.bincount(2 * actual + predicted, minlength=4),
        }
    )
    if (weights := held_out.problem.weights_of(held_out.rows)) is not None:
        confusion["weight_share"] = np.bincount(2 * actual + predicted, weights, 4) / weights.sum()
    thresholds = threshold_table(held_out)
    return {"confusion": confusion} | ({} if thresholds is None else {"thresholds": thresholds})


def threshold_table(held_out: HeldOut) -> pd.DataFrame | None:
    """For two classes, the precision and recall of the positive one at each threshold."""
    probabilities, positive = held_out.probabilities, held_out.problem.positive
    sought = held_out.y == positive
    if probabilities is None or probabilities.shape[1] != 2 or not sought.any():
        return None
    thresholds, weights = np.arange(1, 50) / 50, _weights(held_out)
    passed = np.searchsorted(thresholds, probabilities[:, positive], side="right")
    rows, flagged, found = (
        np.bincount(passed, each, 1 + len(thresholds))[::-1].cumsum()[::-1][1:]
        for each in (None, weights, weights * sought)
    )
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "precision": found / np.where(flagged, flagged, np.nan),
            "recall": found / weights[sought].sum(),
            "flagged": rows,
        }
    )


def decision_figures(
    data: Dataset, held_out: HeldOut, confusion: Figure, threshold: float | None
) -> dict[str, Figure]:
    """Precision and recall by threshold. A tuned one is shown there, and on the `confusion`."""
    if (table := threshold_table(held_out)) is None:
        return {}
    figure = threshold_figure(table, str(data.classes[held_out.problem.positive]), threshold)
    if threshold is None:
        return {"thresholds": figure}
    return {
        "confusion": replace(
            confusion,
            title=f"At the tuned threshold, the model {outcome_phrase(data, held_out)}",
            caption=f"{confusion.caption} Its threshold was tuned without that row too.",
        ),
        "thresholds": figure,
    }


def decision_findings(data: Dataset, metric: Metric, threshold: float | None) -> list[str]:
    """How the delivered model decides, where the metric is one of decisions."""
    if not metric.tunes_threshold:
        return []
    label = quote(data.classes[metric.positive])
    how = "The model gives no probabilities, so it has no threshold to tune."
    if threshold is not None:
        how = (
            f"The model predicts {label} from a probability of {threshold:g} up, a threshold "
            f"tuned for the {metric.label}."
        )
    return [how]


def outcome_phrase(data: Dataset, held_out: HeldOut) -> str:
    """The recall and the precision of the positive class, in words that follow "it"."""
    positive, weights = held_out.problem.positive, _weights(held_out)
    sought, flagged = held_out.y == positive, held_out.predictions == positive
    label, hits = quote(data.classes[positive]), weights[sought & flagged].sum()
    if not hits:
        return f"finds no {label} row"
    recall, precision = hits / weights[sought].sum(), hits / weights[flagged].sum()
    return f"finds {recall:.0%} of the {label} rows, and {precision:.0%} of its flags are right"


def _weights(held_out: HeldOut) -> np.ndarray:
    weights = held_out.problem.weights_of(held_out.rows)
    return np.ones(len(held_out.rows)) if weights is None else weights
