"""Lines, points, reference lines, shading, text and interval plots, and the colour palette."""

__lazy_modules__ = ["matplotlib.axes"]

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from foldpath.plots.labels import shorten

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, BLACK, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#000000", "#8C8C8C"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK, YELLOW, GREY)


def nth_colour(index: int) -> str:
    """The colour of the series at this position."""
    return PALETTE[index % len(PALETTE)]


def legend_label(label: str) -> str:
    """Protect a label that starts with an underscore, which Matplotlib would leave out."""
    return f"\u200b{label}" if label.startswith("_") else label


@dataclass(frozen=True)
class Line:
    """A curve, with a band from `low` to `high` for its uncertainty."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: str = BLUE
    style: str = "-"
    marker: str = ""
    width: float = 1.7
    low: ArrayLike | None = None
    high: ArrayLike | None = None

    def draw(self, axes: Axes) -> None:
        if self.low is not None and self.high is not None:
            axes.fill_between(self.x, self.low, self.high, color=self.colour, alpha=0.18, lw=0)
        axes.plot(
            self.x,
            self.y,
            label=legend_label(self.label),
            color=self.colour,
            linestyle=self.style,
            marker=self.marker,
            markersize=4,
            linewidth=self.width,
        )


@dataclass(frozen=True)
class Points:
    """A scatter of points. `size` is each one's area in square points."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: str = BLACK
    size: float = 18
    marker: str = "o"
    alpha: float = 1.0
    hollow: bool = False
    clipped: bool = True
    outlined: bool = False
    """Give each a thin dark edge, to stand out from a background of its own hue."""

    def draw(self, axes: Axes) -> None:
        edge = "0.2" if self.outlined else "none"
        axes.scatter(
            self.x,
            self.y,
            s=self.size,
            label=legend_label(self.label),
            marker=self.marker,
            alpha=self.alpha,
            facecolors="none" if self.hollow else self.colour,
            edgecolors=self.colour if self.hollow else edge,
            linewidths=1.6 if self.hollow else 0.6,
            zorder=3,
            clip_on=self.clipped,
        )


def chosen(x: float, y: float, label: str = "chosen", colour: str = RED) -> Points:
    """A ring around the point that was chosen."""
    return Points([x], [y], label, colour, size=150, hollow=True, clipped=False)


@dataclass(frozen=True)
class Rule:
    """A reference line across the whole panel, vertical at `x` or horizontal at `y`."""

    x: float | None = None
    y: float | None = None
    label: str = ""
    colour: str = GREY
    style: str = "--"

    def draw(self, axes: Axes) -> None:
        for line, position in ((axes.axvline, self.x), (axes.axhline, self.y)):
            if position is not None:
                line(position, label=legend_label(self.label), color=self.colour, ls=self.style)


@dataclass(frozen=True)
class Shade:
    """A shaded stretch of the horizontal axis."""

    start: float
    end: float
    label: str = ""
    colour: str = GREY

    def draw(self, axes: Axes) -> None:
        label = legend_label(self.label)
        axes.axvspan(self.start, self.end, label=label, color=self.colour, alpha=0.16, lw=0)


@dataclass(frozen=True)
class Text:
    """A word beside a point, moved from it by `offset` in points."""

    x: float
    y: float
    text: str
    offset: tuple[float, float] = (0, 0)
    colour: str = BLACK
    size: float = 9
    backed: bool = False
    """Put it on a white patch, to be read over lines."""

    def draw(self, axes: Axes) -> None:
        axes.annotate(
            self.text,
            (self.x, self.y),
            self.offset,
            textcoords="offset points",
            color=self.colour,
            fontsize=self.size,
            ha="center",
            va="center",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.6} if self.backed else None,
        )


@dataclass(frozen=True)
class Estimates:
    """Named values, one to a row from the top, each with its interval if it has one."""

    names: Sequence[str]
    values: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    label: str = ""
    colour: str = BLUE

    def draw(self, axes: Axes) -> None:
        rows = np.arange(len(self.names))
        if self.low is not None and self.high is not None:
            axes.hlines(rows, self.low, self.high, color=self.colour, linewidth=2)
        axes.plot(self.values, rows, "o", color=self.colour, label=legend_label(self.label))
        axes.set_yticks(rows, [shorten(name, 32) for name in self.names])
        axes.set_ylim(len(rows) - 0.5, -0.5)
