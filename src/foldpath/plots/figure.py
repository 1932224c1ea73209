"""A figure as data: panels of marks. Matplotlib is loaded when one is drawn."""

__lazy_modules__ = ["foldpath.plots.drawing", "matplotlib.axes", "matplotlib.figure"]

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes

from foldpath.arrays import Array
from foldpath.plots.drawing import draw, render

type Scale = Literal["linear", "log", "symlog"]
type Window = tuple[float, float]


class Mark(Protocol):
    """Anything that can draw itself on a pair of axes."""

    def draw(self, axes: Axes) -> None: ...


@dataclass(frozen=True)
class Panel:
    """One pair of axes. Marks are drawn in order, and those with a label enter the legend."""

    marks: Sequence[Mark]
    xlabel: str = ""
    ylabel: str = ""
    title: str = ""
    xlim: Window | None = None
    ylim: Window | None = None
    xscale: Scale = "linear"
    yscale: Scale = "linear"
    whole_x: bool = False
    """Put the horizontal ticks on whole numbers only."""
    equal: bool = False
    """Give a unit the same length on both axes."""
    frame: bool = True


@dataclass(frozen=True)
class Figure:
    """Panels under a title that states the finding, with one legend below them all."""

    title: str
    panels: Sequence[Panel]
    caption: str = ""
    """How to read it. Shown under the figure in the report."""
    columns: int | None = None
    panel_size: tuple[float, float] | None = None
    """Width and height of each panel in inches, where the default does not suit."""

    def draw(self) -> matplotlib.figure.Figure:
        """Draw it, leaving Matplotlib's global state as it was."""
        return draw(self)

    def render(self, file_format: str = "png") -> bytes:
        """Draw it as the contents of a PNG, SVG or PDF file."""
        return render(self, file_format)


def window_around(values: Sequence[Array], margin: float = 0.3) -> Window:
    """Limits that hold all the finite values, with a `margin` of their range on either side."""
    pooled = np.concatenate([np.ravel(each) for each in values])
    finite = pooled[np.isfinite(pooled)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    room = margin * (high - low) or max(0.5, margin * abs(low))
    return low - room, high + room
