"""A figure as data: panels of marks. Matplotlib is loaded when one is drawn."""

__lazy_modules__ = ["foldpath.plots.drawing", "matplotlib.axes", "matplotlib.figure"]

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes

from foldpath.arrays import Array
from foldpath.plots.drawing import draw, image, render
from foldpath.plots.image import Image, Medium
from foldpath.plots.mathtext import as_typed
from foldpath.words import listing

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
    """Panels under a title that states the finding, with one legend below them all.

    Its text is plain, but for what `foldpath.plots.mathtext.mathtext` has marked.
    """

    title: str
    panels: Sequence[Panel]
    caption: str = ""
    """How to read it. Shown under the figure in the report."""
    columns: int | None = None
    panel_size: tuple[float, float] | None = None
    """Width and height of each panel in inches, where the default does not suit."""

    @property
    def description(self) -> str:
        """Its text alternative: the finding, and what each panel sets against what."""
        panels = [
            axes_description(
                panel.title,
                panel.xlabel,
                panel.ylabel,
                [getattr(mark, "label", "") for mark in panel.marks],
            )
            for panel in self.panels
        ]
        return as_typed(". ".join(dict.fromkeys(filter(None, [self.title, *panels]))))

    @property
    def can_narrow(self) -> bool:
        """Whether it can be drawn narrower. A lone diagram, such as a tree, cannot."""
        return len(self.panels) > 1 or any(panel.frame for panel in self.panels)

    def draw(self) -> matplotlib.figure.Figure:
        """Draw it, leaving Matplotlib's global state as it was."""
        return draw(self)

    def render(self, file_format: str = "png") -> bytes:
        """Draw it as the contents of a PNG, SVG or PDF file.

        A PDF is as wide as a paper's column, or as two for panels that stand side by side.
        """
        return render(self, file_format)

    def image(self, medium: Medium) -> Image:
        """Draw it as a PNG for the report."""
        return image(self, medium)


def axes_description(title: str, xlabel: str, ylabel: str, series: Sequence[str]) -> str:
    """One panel in words, such as "k = 3: error against rows, showing training and test"."""
    named = listing(dict.fromkeys(filter(None, series)))
    plotted = " against ".join(filter(None, [ylabel, xlabel]))
    content = ", ".join(filter(None, [plotted, named and f"showing {named}"]))
    return ": ".join(filter(None, [title, content]))


def window_around(values: Sequence[Array], margin: float = 0.3) -> Window:
    """Limits that hold all the finite values, with a `margin` of their range on either side."""
    pooled = np.concatenate([np.ravel(each) for each in values])
    finite = pooled[np.isfinite(pooled)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    room = margin * (high - low) or max(0.5, margin * abs(low))
    return low - room, high + room
