"""A drawn figure as the contents of a file, with what a page must know to show it legibly."""

__lazy_modules__ = ["matplotlib", "matplotlib.figure", "matplotlib.text"]

import io
import struct
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import matplotlib as mpl
import matplotlib.figure
from matplotlib.text import Text

from foldpath.errors import FoldpathError

type Medium = Literal["screen", "phone", "paper"]

DPI: dict[Medium, int] = {"screen": 110, "phone": 150, "paper": 300}
PHONE_INCHES = 4.1
"""The widest figure whose 9-point text is 11 pixels high on a screen of 390."""
COLUMN_INCHES, TWO_COLUMNS_INCHES = 3.25, 6.75


@dataclass(frozen=True)
class Image:
    """A PNG file, with its resolution and the size of its smallest text in points."""

    png: bytes
    dpi: float
    smallest_text: float

    @property
    def inches(self) -> tuple[float, float]:
        """Its width and height."""
        width, height = struct.unpack(">II", self.png[16:24])
        return width / self.dpi, height / self.dpi


def image_of(canvas: matplotlib.figure.Figure, medium: Medium, **options: Any) -> Image:
    """Save a Matplotlib figure as a PNG."""
    png = file_of(canvas, "png", medium, **options)
    sizes = [float(text.get_fontsize()) for text in texts_of(canvas) if text.get_text()]
    return Image(png, DPI[medium], min(sizes, default=10))


def medium_of(file_format: str) -> Medium:
    """What a file of this format is laid out for."""
    return "paper" if file_format == "pdf" else "screen"


def file_of(
    canvas: matplotlib.figure.Figure, file_format: str, medium: Medium, **options: Any
) -> bytes:
    """The contents of an image file. A PDF embeds TrueType fonts, since journals refuse Type 3."""
    buffer = io.BytesIO()
    with mpl.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas.savefig(buffer, format=file_format, dpi=DPI[medium], **options)
    return buffer.getvalue()


def texts_of(canvas: matplotlib.figure.Figure) -> Iterator[Text]:
    """Its text, with one tick label for each axis. `findobj` would work out every tick again."""
    yield from canvas.texts
    for axes in canvas.axes:
        yield from (child for child in axes.get_children() if isinstance(child, Text))
        for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
            yield from (axis.label, axis.majorTicks[0].label1)
    for legend in filter(None, [*canvas.legends, *(axes.get_legend() for axes in canvas.axes)]):
        yield from (legend.get_title(), *legend.get_texts())


def check_formula(text: Text) -> None:
    """Refuse a label that Matplotlib cannot typeset, with the reason on one line."""
    try:
        text.get_window_extent()
    except ValueError as error:
        reason = str(error).strip().rpartition("\n")[2]
        raise FoldpathError(f'cannot typeset the label "{text.get_text()}": {reason}') from None
