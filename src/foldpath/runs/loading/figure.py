"""A figure that is known only by its image files."""

__lazy_modules__ = ["matplotlib.figure", "matplotlib.image"]

from collections.abc import Mapping
from dataclasses import dataclass, field
from io import BytesIO

import matplotlib.figure
import matplotlib.image

from foldpath.plots.figure import Figure
from foldpath.plots.image import DPI, Image, Medium

_DPI, _TEXT_POINTS = DPI["screen"], 9


@dataclass(frozen=True)
class StoredFigure(Figure):
    """The contents of its files by format. In any other format it is a picture of its PNG."""

    images: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    def draw(self) -> matplotlib.figure.Figure:
        """Its PNG, filling a Matplotlib figure."""
        pixels = matplotlib.image.imread(BytesIO(self.images["png"]))
        height, width = pixels.shape[:2]
        figure = matplotlib.figure.Figure((width / _DPI, height / _DPI), _DPI)
        figure.figimage(pixels)
        return figure

    def image(self, medium: Medium) -> Image:
        return Image(self.images["png"], _DPI, _TEXT_POINTS)

    def render(self, file_format: str = "png") -> bytes:
        if file_format in self.images:
            return self.images[file_format]
        self.draw().savefig(file := BytesIO(), format=file_format, dpi=_DPI)
        return file.getvalue()
