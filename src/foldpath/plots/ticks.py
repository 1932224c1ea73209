"""Categorical tick labels, and a symmetric log scale."""

__lazy_modules__ = ["matplotlib.axes", "matplotlib.ticker"]

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from foldpath.plots.labels import number_label, shorten

_MOST_NAMED = 12
_LETTERS_ACROSS = 22
_TICKS_A_SIDE = 4

HIGHEST = 1e150
"""Values above this run off a logarithmic axis, because its ticks and margins would overflow."""


@dataclass(frozen=True)
class Ticks:
    """`names` at 0, 1, 2, … on one axis. Too many to read leave the axis bare."""

    axis: Literal["x", "y"]
    names: Sequence[str]

    def draw(self, axes: Axes) -> None:
        names = [shorten(name, 12) for name in self.names] if len(self.names) <= _MOST_NAMED else []
        getattr(axes, f"{self.axis}axis").set_ticks(range(len(names)), names)
        if self.axis == "x" and len(names) * max(map(len, names), default=0) > _LETTERS_ACROSS:
            axes.tick_params(axis="x", labelrotation=45, labelrotation_mode="xtick")


@dataclass(frozen=True)
class SignedLog:
    """A symmetric log scale for vertical values up to `largest` in size. It is a panel's last mark.

    It is linear between the ticks on either side of 0, which are as far apart as the others.
    """

    largest: float
    decades: int | None = None
    """The powers of ten from one tick to the next. By default, enough for the ticks to near 1."""

    def draw(self, axes: Axes) -> None:
        top = math.ceil(math.log10(self.largest or 1))
        step = self.decades or max(1, math.ceil(top / _TICKS_A_SIDE))
        sizes = [10.0 ** (top - step * index) for index in range(_TICKS_A_SIDE)]
        axes.set_yscale("symlog", linthresh=sizes[-1], linscale=0.9 * step)
        axes.autoscale(axis="y")
        # A locator leaves the limits alone, where set_yticks would widen them to show every tick.
        axes.yaxis.set_major_locator(FixedLocator(sorted([0, *sizes, *(-size for size in sizes)])))
        axes.yaxis.set_major_formatter(lambda value, _: number_label(value))
        axes.minorticks_off()
