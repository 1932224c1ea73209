"""A matrix of values as coloured cells."""

__lazy_modules__ = ["matplotlib.axes", "matplotlib.colors"]

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, Normalize

from foldpath.arrays import Array
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.marks import RED, chosen

_MOST_TICKS = 15
_MOST_WRITTEN = 64


@dataclass(frozen=True)
class HeatMap:
    """`values[row, column]` as colours, the first row at the top. Few values are also written."""

    values: Array
    rows: Sequence[str]
    columns: Sequence[str]
    label: str
    marked: tuple[int, int] | None = None
    """The row and column of the chosen cell."""
    valley: bool = False
    """Set the colour levels at quantiles of the values, so that a shallow minimum shows."""
    colours: str = "viridis"

    def draw(self, axes: Axes) -> None:
        cells = np.ma.masked_invalid(self.values)
        image = axes.imshow(
            cells, cmap=self.colours, norm=self._levels(), aspect="auto", interpolation="nearest"
        )
        bar = axes.figure.colorbar(image, ax=axes, label=self.label)
        bar.minorticks_off()
        bar.ax.yaxis.set_major_formatter(lambda value, _: number_label(value))
        axes.grid(False)
        for axis, names in ((axes.xaxis, self.columns), (axes.yaxis, self.rows)):
            step = -(-len(names) // _MOST_TICKS)
            axis.set_ticks(range(0, len(names), step), [shorten(n, 20) for n in names[::step]])
        if sum(len(label.get_text()) + 1 for label in axes.get_xticklabels()) > 55:
            axes.tick_params(axis="x", labelrotation=45, labelrotation_mode="xtick")
        written = self.values.size <= _MOST_WRITTEN
        for (row, column), value in np.ma.ndenumerate(cells) if written else ():
            light = np.dot(image.to_rgba(np.array([value]))[0, :3], (0.3, 0.59, 0.11)) > 0.5
            colour = "black" if light else "white"
            text = number_label(value)
            axes.text(column, row, text, ha="center", va="center", color=colour, in_layout=False)
        if self.marked is None:
            return
        row, column = self.marked
        if written:
            left, top = column - 0.5, row - 0.5
            corners = [left, left + 1, left + 1, left], [top, top, top + 1, top + 1]
            axes.fill(*corners, fill=False, edgecolor=RED, lw=3, label="chosen", clip_on=False)
        else:
            chosen(column, row).draw(axes)

    def _levels(self) -> Normalize | None:
        finite = self.values[np.isfinite(self.values)]
        if not self.valley or np.unique(finite).size < 12:
            return None
        shares = np.linspace(0, 1, 12) ** 1.5
        return BoundaryNorm(np.unique(np.quantile(finite, shares)), 256)
