"""Held-out predictions against the truth."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldpath.arrays import Array, at_most
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.heat_map import HeatMap
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.marks import BLUE, GREY, ORANGE, RED, Line, Points, Rule, nth_colour

_MOST_POINTS = 3_000
_MOST_CURVES = 8
_LEAST_IN_BIN = 15


def predicted_figure(y: Array, predictions: Array, target: str) -> Figure:
    """Predicted against actual, and the residuals against the prediction."""
    shown = at_most(np.arange(len(y)), _MOST_POINTS, 0)
    residuals = y - predictions
    ends = [min(y.min(), predictions.min()), max(y.max(), predictions.max())]
    alpha = float(np.clip(12 / np.sqrt(len(shown)), 0.2, 0.9))
    name = shorten(target)
    against: list[Mark] = [
        Line(ends, ends, "a perfect prediction", GREY, "--", width=1.2),
        Points(predictions[shown], y[shown], colour=BLUE, alpha=alpha),
    ]
    scatter: list[Mark] = [
        Rule(y=0),
        Points(predictions[shown], residuals[shown], colour=BLUE, alpha=alpha),
    ]
    half, most = (number_label(each) for each in np.quantile(np.abs(residuals), [0.5, 0.9]))
    return Figure(
        f"Half the held-out predictions of {name} are within {half}, and nine in ten within {most}",
        [
            Panel(against, f"predicted {name}", f"actual {name}"),
            Panel(scatter, f"predicted {name}", "residual: actual less predicted"),
        ],
        "Each row is predicted by a model that never saw it. A bend or a funnel in the residuals "
        "is structure that the model misses."
        + (f" A random {len(shown):,} rows are drawn." if len(shown) < len(y) else ""),
    )


def confusion_figure(y: Array, predictions: Array, classes: Sequence[str]) -> Figure:
    """The confusion matrix."""
    size = len(classes)
    counts = np.bincount(y * size + predictions, minlength=size**2).reshape(size, size)
    heat = HeatMap(counts, classes, classes, "rows", colours="Blues")
    return Figure(
        f"{np.trace(counts):,} of {len(y):,} held-out predictions name the right class",
        [Panel([heat], "predicted class", "actual class")],
        "Each row is predicted by a model that never saw it. The diagonal holds the right answers.",
        panel_size=(6.0, 4.2),
    )


def calibration_figure(
    y: Array, probabilities: Array, classes: Sequence[str], positive: int = 1
) -> Figure:
    """A reliability diagram: each class's observed frequency against its predicted probability."""
    marks: list[Mark] = [Line([0, 1], [0, 1], "perfect calibration", GREY, "--", width=1.2)]
    counts = np.bincount(y, minlength=len(classes))
    drawn = [positive] if len(classes) == 2 else np.sort(np.argsort(-counts)[:_MOST_CURVES])
    gaps = []
    for position, code in enumerate(drawn):
        given = probabilities[:, code]
        frame = pd.DataFrame({"given": given, "seen": y == code}).groupby(_bins(given))
        means, sizes = frame.mean(), frame.size().to_numpy()
        seen = means["seen"].to_numpy()
        smoothed = (seen * sizes + 1) / (sizes + 2)  # or a pure bin would show no uncertainty
        error = np.sqrt(smoothed * (1 - smoothed) / sizes)
        low, high = np.clip([seen - error, seen + error], 0, 1)
        colour = nth_colour(position)
        marks.append(
            Line(means["given"], seen, classes[code], colour, marker="o", low=low, high=high)
        )
        gaps.append(np.average(np.abs(seen - means["given"]), weights=sizes))
    return Figure(
        f"The probabilities are off by {number_label(np.mean(gaps), 2)} on average",
        [Panel(marks, "probability given to the class", "share of rows that have the class")],
        "Held-out rows are binned by probability. The bands are ± one standard error.",
        panel_size=(6.0, 4.2),
    )


def _bins(probabilities: Array) -> Array:
    """Each probability's bin: a tenth of [0, 1], merged with the next while it has too few rows."""
    tenths = np.minimum((probabilities * 10).astype(int), 9)
    joined, filled = [0], 0
    for count in np.bincount(tenths).tolist():
        filled += count
        full = filled >= min(_LEAST_IN_BIN, len(tenths) / 4)
        joined.append(joined[-1] + full)
        filled = 0 if full else filled
    return np.array(joined)[tenths]


def threshold_figure(table: pd.DataFrame, positive: str, tuned: float | None = None) -> Figure:
    """Precision and recall by threshold, from a table with those three columns.

    The threshold in use is marked: `tuned`, or else a half.
    """
    if tuned is None:
        middle = table.iloc[(table["threshold"] - 0.5).abs().argmin()]
        precision, recall = (number_label(middle[name], 2) for name in ("precision", "recall"))
        found = f"precision {precision} and recall {recall}"
        finding = f"a threshold of 0.5 gives {found if middle['flagged'] else 'no row flagged'}"
        rule = Rule(x=0.5)
    else:
        finding = f"the tuned threshold is {tuned:g}; a lower one flags more rows"
        rule = Rule(x=tuned, label="tuned threshold", colour=RED)
    marks: list[Mark] = [
        Line(table["threshold"], table["precision"], "precision: flagged rows that have it", BLUE),
        Line(table["threshold"], table["recall"], "recall: rows with it that are flagged", ORANGE),
        rule,
    ]
    return Figure(
        f'For "{shorten(positive)}", {finding}',
        [Panel(marks, "least probability that is flagged", "share", ylim=(-0.02, 1.02))],
        "From held-out probabilities. foldpath predict takes the threshold that you choose.",
    )
