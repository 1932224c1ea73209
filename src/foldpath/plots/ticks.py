"""Names in place of the numbers on an axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from foldpath.plots.labels import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 12
_LETTERS_ACROSS = 28


@dataclass(frozen=True)
class Ticks:
    """`names` at 0, 1, 2, … on one axis. Too many to read leave the axis bare."""

    axis: Literal["x", "y"]
    names: Sequence[str]

    def draw(self, axes: "Axes") -> None:
        names = [shorten(name, 12) for name in self.names] * (len(self.names) <= _MOST_NAMED)
        getattr(axes, f"{self.axis}axis").set_ticks(range(len(names)), names)
        if self.axis == "x" and len(names) * max(map(len, names), default=0) > _LETTERS_ACROSS:
            axes.tick_params(axis="x", labelrotation=45, labelrotation_mode="xtick")
