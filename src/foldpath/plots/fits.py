"""Curves that stay readable when they leave their panel."""

__lazy_modules__ = ["matplotlib.axes"]

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes

from foldpath.arrays import Array
from foldpath.plots.figure import Window
from foldpath.plots.labels import number_label
from foldpath.plots.marks import BLUE, Line


@dataclass(frozen=True)
class Fitted:
    """A curve clipped to a vertical `window`, labelled with its peak where it leaves it."""

    x: Array
    y: Array
    window: Window
    label: str = ""
    colour: str = BLUE

    def draw(self, axes: Axes) -> None:
        low, high = self.window
        span = high - low
        # The renderer drops segments whose ends are astronomically far away.
        near = np.clip(self.y, low - 1e3 * span, high + 1e3 * span)
        Line(self.x, near, self.label, self.colour).draw(axes)
        for sign, edge, arrow in ((1, high, "▲"), (-1, low, "▼")):
            peak = int(np.argmax(sign * self.y))
            if sign * (self.y[peak] - edge) <= 0:
                continue
            position = (self.x[peak] - self.x[0]) / (self.x[-1] - self.x[0])
            axes.text(
                float(np.clip(position, 0.03, 0.97)),
                0.5 + sign * 0.48,
                f"{arrow} to {number_label(self.y[peak], 2)}",
                transform=axes.transAxes,
                ha=("left", "center", "right")[min(int(3 * position), 2)],
                va="top" if sign > 0 else "bottom",
                color=self.colour,
                fontsize=8.5,
                bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.9, "pad": 1},
                zorder=4,
            )


@dataclass(frozen=True)
class Capped:
    """A line in a panel that ends at `top`, with an arrow at the edge for each point above it."""

    line: Line
    top: float
    row: int = 0
    """How many rows of arrows other lines have above this one's."""

    def draw(self, axes: Axes) -> None:
        x, y = np.asarray(self.line.x), np.asarray(self.line.y)
        replace(self.line, y=np.minimum(y, 1e3 * self.top)).draw(axes)
        if (above := y > self.top).any():
            axes.plot(
                x[above],
                np.full(above.sum(), 0.975 - 0.045 * self.row),
                "^",
                transform=axes.get_xaxis_transform(),
                color=self.line.colour,
                markersize=6,
                label=f"higher, up to {number_label(y[above].max(), 2)}",
            )
