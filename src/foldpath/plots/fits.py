"""Fitted curves over their sample, readable even when a curve leaves the page."""

__lazy_modules__ = ["matplotlib.axes"]

from dataclasses import dataclass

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
