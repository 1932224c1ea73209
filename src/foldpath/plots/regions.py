"""The regions in which a classifier of two attributes predicts each class."""

__lazy_modules__ = ["matplotlib.axes"]

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldpath.arrays import Array
from foldpath.plots.figure import Mark, Panel, Window, window_around
from foldpath.plots.marks import PALETTE, Points, nth_colour

_TINT = 0.24
_MARGIN = 0.06
_MARKERS = "o^sDvP<X"
_HATCH = "////"


@dataclass(frozen=True)
class Regions:
    """Class codes on a grid, each in a light tint of its colour.

    `codes[row, column]` fills one cell of the rectangle `xlim` by `ylim`, the first row lowest.
    """

    codes: Array
    xlim: Window
    ylim: Window

    def draw(self, axes: Axes) -> None:
        tints = np.array([tint(colour) for colour in PALETTE])
        axes.imshow(
            tints[self.codes % len(PALETTE)],
            extent=(*self.xlim, *self.ylim),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
            zorder=0,
        )
        axes.grid(False)


@dataclass(frozen=True)
class Hatched:
    """The cells of a grid like that of `Regions` where `inside` is true, under diagonal lines."""

    inside: Array
    xlim: Window
    ylim: Window
    label: str

    def draw(self, axes: Axes) -> None:
        style: dict[str, Any] = {"facecolor": "none", "hatchcolor": "0.45", "linewidth": 0}
        extent = (*self.xlim, *self.ylim)
        axes.contourf(self.inside, [0.5, 2], origin="lower", extent=extent, hatches=[_HATCH]).set(
            **style
        )
        axes.fill([], [], hatch=_HATCH, label=self.label, **style)  # contours have no legend entry


def cell_centres(xlim: Window, ylim: Window, resolution: int) -> Array:
    """The centres of a square grid's cells, of shape (resolution², 2), by rows from the bottom."""
    steps = (np.arange(resolution) + 0.5) / resolution
    across, up = np.meshgrid(*(low + (high - low) * steps for low, high in (xlim, ylim)))
    return np.column_stack([across.ravel(), up.ravel()])


def tint(colour: str) -> tuple[float, ...]:
    """The red, green and blue of a colour such as "#0072B2", lightened to go behind other marks."""
    return tuple(1 - _TINT * (1 - level / 255) for level in bytes.fromhex(colour[1:]))


def decision_panel(
    predict: Callable[[Array], Array],
    X: Array,
    y: Array,
    class_names: Sequence[object],
    xlabel: str = "x₁",
    ylabel: str = "x₂",
    title: str = "",
    *,
    xlim: Window | None = None,
    ylim: Window | None = None,
    resolution: int = 240,
    marks: Sequence[Mark] = (),
    equal: bool = False,
) -> Panel:
    """A classifier's decision regions under labelled points.

    Parameters
    ----------
    predict : callable
        Maps an array of shape (n_points, 2) to class codes, which index `class_names`.
    X, y : arrays of shape (n_rows, 2) and (n_rows,)
        The points to show, and their class codes.
    xlim, ylim : pair of float, optional
        By default the range of the points, with a margin.
    resolution : int
        The number of cells along each axis.
    marks : sequence of marks
        Drawn over the points.
    """
    X = np.asarray(X, dtype=float)
    xlim = xlim or window_around([X[:, 0]], _MARGIN)
    ylim = ylim or window_around([X[:, 1]], _MARGIN)
    codes = np.asarray(predict(cell_centres(xlim, ylim, resolution)), dtype=np.intp)
    regions = Regions(codes.reshape(resolution, resolution), xlim, ylim)
    drawn: list[Mark] = [regions, *class_points(X, y, class_names), *marks]
    return Panel(drawn, xlabel, ylabel, title, xlim, ylim, equal=equal)


def class_points(X: Array, y: Array, class_names: Sequence[object]) -> list[Points]:
    """The rows of each class in its own colour and shape, the smaller the more there are."""
    size = float(np.clip(300 / np.sqrt(max(len(X), 1)), 3, 48))
    y = np.asarray(y)
    return [
        Points(
            X[y == code, 0],
            X[y == code, 1],
            str(name),
            nth_colour(code),
            size,
            _MARKERS[code % len(_MARKERS)],
            outlined=size > 12,
        )
        for code, name in enumerate(class_names)
    ]
