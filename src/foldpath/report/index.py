"""An index page: a card for each of several reports."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image

from foldpath import __version__
from foldpath.report.page import templates

_THUMBNAIL = (640, 400)


@dataclass(frozen=True)
class Card:
    """A study, with the address of its report and a PNG file to show small, if it has them."""

    name: str
    question: str
    answer: str
    address: str = ""
    image: Path | None = None

    @property
    def thumbnail(self) -> str:
        """The image as a data address."""
        assert self.image
        with Image.open(self.image) as image:
            small = image.convert("RGB")
        small.thumbnail(_THUMBNAIL)
        small.quantize(128).save(file := BytesIO(), "png")
        return f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"


def render_index(topics: Mapping[str, Sequence[Card]]) -> str:
    """The page's HTML, with the cards under the name of each topic."""
    return templates().get_template("index.html").render(topics=topics, version=__version__)
