"""A trial's own Matplotlib or seaborn figure, with the interface of a `Figure`."""

__lazy_modules__ = ["matplotlib", "matplotlib.figure", "matplotlib.pyplot", "seaborn.objects"]

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import matplotlib as mpl
import matplotlib.figure
import matplotlib.pyplot as plt
from seaborn.objects import Plot

from foldpath.errors import FoldpathError
from foldpath.plots.figure import axes_description
from foldpath.plots.image import (
    COLUMN_INCHES,
    PHONE_INCHES,
    Image,
    Medium,
    file_of,
    image_of,
    medium_of,
)

_TRIMMED: dict[str, Any] = {"bbox_inches": "tight", "pad_inches": 0.04}
"""Which also takes in a legend that stands outside the figure."""


@dataclass(frozen=True)
class UserFigure:
    """It keeps the size that its author chose. One left at the default is fitted to the medium."""

    canvas: matplotlib.figure.Figure
    caption: str = ""

    @classmethod
    def of(cls, drawing: Any, name: str) -> Self:
        """From a figure, axes, one of seaborn's grids or a `seaborn.objects.Plot`."""
        canvas = getattr(drawing, "figure", None)
        if canvas is None and isinstance(drawing, Plot):
            drawing.on(canvas := matplotlib.figure.Figure()).plot()
        if not isinstance(canvas, matplotlib.figure.Figure):
            raise FoldpathError(
                f'figures["{name}"] is a {type(drawing).__name__}; give a Matplotlib figure or '
                "axes, a seaborn grid or foldpath's Figure"
            )
        if canvas.canvas.manager:  # or pyplot would hold the figures of every job of a sweep
            plt.close(canvas)
        return cls(canvas)

    @property
    def description(self) -> str:
        """Its text alternative."""
        panels = [
            axes_description(
                axes.get_title(),
                axes.get_xlabel(),
                axes.get_ylabel(),
                axes.get_legend_handles_labels()[1],
            )
            for axes in self.canvas.axes
        ]
        return ". ".join(dict.fromkeys(filter(None, [self.canvas.get_suptitle(), *panels])))

    @property
    def can_narrow(self) -> bool:
        """Whether a phone gets a drawing of its own."""
        default = list(self.canvas.get_size_inches()) == list(mpl.rcParamsDefault["figure.figsize"])
        panels = [axes for axes in self.canvas.axes if axes.get_label() != "<colorbar>"]
        return default and len(panels) == 1 and not self.canvas.legends

    def image(self, medium: Medium) -> Image:
        """Save it as a PNG for the report."""
        return image_of(self._fitted(medium), medium, **_TRIMMED)

    def render(self, file_format: str = "png") -> bytes:
        """Save it as the contents of a PNG, SVG or PDF file."""
        medium = medium_of(file_format)
        return file_of(self._fitted(medium), file_format, medium, **_TRIMMED)

    def _fitted(self, medium: Medium) -> matplotlib.figure.Figure:
        if medium == "screen" or not self.can_narrow:
            return self.canvas
        canvas = deepcopy(self.canvas)
        width = COLUMN_INCHES if medium == "paper" else PHONE_INCHES
        canvas.set_size_inches(width, 0.8 * width)
        if canvas.get_layout_engine() is None:
            canvas.tight_layout(pad=0.3)
        return canvas
