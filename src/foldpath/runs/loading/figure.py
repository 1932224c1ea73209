"""A figure that is known only by its image files."""

__lazy_modules__ = ["matplotlib.figure", "matplotlib.image"]

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from io import BytesIO

import matplotlib.figure
import matplotlib.image

from foldpath.plots.figure import Figure
from foldpath.plots.image import DPI, Image, Medium

_TEXT_POINTS = 9
_INCHES_PER_METRE = 1 / 0.0254


@dataclass(frozen=True)
class StoredFigure(Figure):
    """The contents of its files by format. In any other format it is a picture of its PNG."""

    images: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    @property
    def dpi(self) -> int:
        """The resolution that its PNG records. A figure drawn for a phone has a higher one."""
        _, found, chunk = self.images["png"].partition(b"IDAT")[0].partition(b"pHYs")
        per_metre = struct.unpack_from(">I", chunk)[0] if found else 0
        return round(per_metre / _INCHES_PER_METRE) or DPI["screen"]

    def draw(self) -> matplotlib.figure.Figure:
        """Its PNG, filling a Matplotlib figure."""
        pixels = matplotlib.image.imread(BytesIO(self.images["png"]))
        height, width = pixels.shape[:2]
        figure = matplotlib.figure.Figure((width / self.dpi, height / self.dpi), self.dpi)
        figure.figimage(pixels)
        return figure

    def image(self, medium: Medium) -> Image:
        return Image(self.images["png"], self.dpi, _TEXT_POINTS)

    def render(self, file_format: str = "png") -> bytes:
        if file_format in self.images:
            return self.images[file_format]
        self.draw().savefig(file := BytesIO(), format=file_format, dpi=self.dpi)
        return file.getvalue()
