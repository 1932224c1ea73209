"""Influence values, which let a metric of a whole fold be treated as a mean of row losses.

Their weighted mean is the fold's loss, and their spread gives its standard error. So intervals and
paired tests need nothing more for F1, average precision or any other function of the predictions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from foldpath.arrays import Array
from foldpath.metrics.metric import Metric


def whole_metric(
    name: str, label: str, score: Callable[[Array, Array, Array | None], Any], **traits: Any
) -> Metric:
    """A metric from `score(y, one candidate's predictions, weights)`, averaged over the folds.

    `traits` are fields of `Metric`. The loss, 1 - score if higher is better, must not be negative.
    The score should be NaN where it is undefined.
    """

    def losses(y: Array, predictions: Array, weights: Array | None) -> Array:
        leading = predictions.shape[: -2 if metric.needs_probabilities else -1]
        scores = [score(y, predictions[at], weights) for at in np.ndindex(leading)]
        return metric.as_loss(np.array(scores, dtype=float)).reshape(leading)

    metric = Metric(name, label, losses, ranks=True, whole=True, **traits)
    return metric


def influence_values(
    metric: Metric, y: Array, predictions: Array, weights: Array | None, blocks: Array
) -> Array:
    """One fold's influence values, shape (n_rows,). For most metrics they are the row losses.

    A metric with no row losses is scored again without each of the `blocks` of rows, and all of a
    block's rows get its jackknife pseudo-value.
    """
    values = metric.row_losses(y, predictions, weights)
    if not metric.ranks:
        return values
    shares = metric.weights(y, weights)
    shares = shares / shares.sum()
    loss = values @ shares
    if not metric.whole:  # a mean over pairs of rows, which each row moves twice over
        return 2 * values - loss
    departures = np.zeros(len(y))
    for block in np.unique(blocks):
        kept = blocks != block
        share = shares[~kept].sum()
        if share and shares[kept].any():
            rest = metric.function(
                y[kept], predictions[kept], None if weights is None else weights[kept]
            )
            if np.isfinite(rest):
                departures[~kept] = (loss - rest) * (1 - share) / share
    return loss + departures - departures @ shares
