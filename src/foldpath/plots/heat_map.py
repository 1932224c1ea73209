"""A matrix of values as coloured cells."""

__lazy_modules__ = ["matplotlib.axes", "matplotlib.colors"]

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import FuncNorm, Normalize

from foldpath.arrays import Array
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.marks import RED, chosen

_MOST_TICKS = 15
_MOST_WRITTEN = 64
_LETTER_WIDTH = 0.55
"""Of a number's text, on average, as a share of the font's size."""
_BAR_TICKS = 7
_LETTERS_ACROSS = 54


@dataclass(frozen=True)
class HeatMap:
    """`values[row, column]` as colours, the first row at the top. Few values are also written."""

    values: Array
    rows: Sequence[str]
    columns: Sequence[str]
    label: str
    marked: tuple[int, int] | None = None
    """The row and column of the chosen cell."""
    detail: Literal["low", "high"] | None = None
    """The end of the values near which colours change fastest, so that a shallow optimum shows."""
    colours: str = "viridis"

    def draw(self, axes: Axes) -> None:
        cells = np.ma.masked_invalid(self.values)
        norm = self._norm()
        image = axes.imshow(cells, self.colours, norm, aspect="auto", interpolation="nearest")
        bar = axes.figure.colorbar(image, ax=axes, label=self.label)
        if norm:
            bar.set_ticks(
                np.clip(norm.inverse(np.linspace(0, 1, _BAR_TICKS)), norm.vmin, norm.vmax)
            )
        bar.minorticks_off()
        bar.ax.yaxis.set_major_formatter(lambda value, _: number_label(value))
        axes.grid(False)
        for axis, names in ((axes.xaxis, self.columns), (axes.yaxis, self.rows)):
            step = -(-len(names) // _MOST_TICKS)
            axis.set_ticks(range(0, len(names), step), [shorten(n, 20) for n in names[::step]])
        ticks = " ".join(label.get_text() for label in axes.get_xticklabels())
        superscripts = sum(letter.isdigit() and not letter.isdecimal() for letter in ticks)
        if len(ticks) - superscripts / 3 > _LETTERS_ACROSS:
            axes.tick_params(axis="x", labelrotation=45, labelrotation_mode="xtick")
        written = self.values.size <= _MOST_WRITTEN and self._has_room(axes)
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
            # The white rim sets the ring off from a cell of any colour.
            axes.scatter(column, row, 150, facecolors="none", edgecolors="white", linewidths=4)
            chosen(column, row).draw(axes)

    def _has_room(self, axes: Axes) -> bool:
        """Whether each cell can hold its value without running into the next."""
        size = axes.title.get_fontproperties().get_size_in_points() * axes.figure.dpi / 72
        letters = max(len(number_label(value)) for value in self.values.flat)
        width, height = np.divide(axes.bbox.size, self.values.shape[::-1])
        return bool(height >= size and width >= letters * _LETTER_WIDTH * size)

    def _norm(self) -> Normalize | None:
        """A scale that is linear over the best tenth of the values, and logarithmic beyond."""
        distinct = np.unique(self.values[np.isfinite(self.values)])
        if self.detail is None or distinct.size < 12:
            return None
        best, near = np.quantile(distinct, [0, 0.1] if self.detail == "low" else [1, 0.9])
        unit = abs(near - best)
        functions = (lambda v: np.arcsinh((v - best) / unit), lambda s: best + unit * np.sinh(s))
        return FuncNorm(functions, distinct[0], distinct[-1])
