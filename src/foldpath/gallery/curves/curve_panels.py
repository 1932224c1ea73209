"""A truth, its sample and a fit to it, as marks and panels."""

from collections.abc import Sequence

import numpy as np

from foldpath.arrays import Array
from foldpath.data.truth import Truth
from foldpath.gallery.curves.curve_fitting import count_distinct
from foldpath.plots.figure import Mark, Panel, window_around
from foldpath.plots.fits import Fitted
from foldpath.plots.marks import GREEN, Line, Points, Shade
from foldpath.selection.problem import Problem

UNDERDETERMINED = "more terms than points"

_DRAWN_POINTS = 800


def shade_underdetermined(last: int, values: Sequence[int]) -> list[Mark]:
    """Shade the degrees or dimensions above `last`, whose fits are underdetermined."""
    if values[-1] <= last:
        return []
    return [Shade(max(last, values[0] - 1) + 0.5, values[-1] + 0.5, UNDERDETERMINED)]


def drawing_grid(truth: Truth, sample: Problem) -> Array:
    """Inputs to draw curves at. They include the sample's, so a steep fit meets its points."""
    own = sample.X[:_DRAWN_POINTS, 0]
    return np.union1d(np.linspace(truth.low, truth.high, _DRAWN_POINTS), own)[:, None]


def sample_panel(
    truth: Truth, sample: Problem, title: str = "", fit: Array | None = None, terms: int = 0
) -> Panel:
    """The truth, its sample and an optional `fit` on `drawing_grid`, shaded if underdetermined."""
    X = drawing_grid(truth, sample)
    x, means = X[:, 0], truth.mean(X)
    window = window_around([means, sample.y], 0.1 if fit is None else 0.25)
    marks: list[Mark] = (
        [Shade(x[0], x[-1], UNDERDETERMINED)] if terms > count_distinct(sample) else []
    )
    marks.append(Line(x, means, "truth", GREEN, "-" if fit is None else "--"))
    marks += [] if fit is None else [Fitted(x, fit, window, "fit")]
    marks.append(Points(sample.X[:, 0], sample.y, "sample", size=14 if len(sample) < 300 else 3))
    return Panel(marks, "x", "y", title, ylim=window)
