"""A result's figures, drawn for its files and its page."""

__lazy_modules__ = ["foldpath.plots.user_figure"]

from collections.abc import Mapping
from dataclasses import dataclass
from operator import methodcaller

from foldpath.parallel import map_tasks
from foldpath.plots.figure import Figure
from foldpath.plots.image import Image, Medium
from foldpath.plots.mathtext import as_typed
from foldpath.plots.user_figure import UserFigure
from foldpath.studies.result import Result

_MOST_UNFOLDED = 6
_LEADING = 3
"""How many stay unfolded where there are more."""


@dataclass(frozen=True)
class Illustration:
    """A figure as the page shows it. `narrow` takes the place of `image` where that cannot fit."""

    image: Image
    narrow: Image | None
    description: str
    caption: str
    folded: bool


def illustrations(result: Result) -> dict[str, Illustration]:
    """Draw each figure for a screen and for a phone.

    Each drawing adds about 1% to a small comparison, so a folded figure of one panel is drawn
    once, at the phone's size, and a wide screen shows two of those abreast.
    """
    figures = _drawable(result)
    folded = list(figures)[_LEADING:] if len(figures) > _MOST_UNFOLDED else []
    tasks = [(figure, _media(figure, name in folded)) for name, figure in figures.items()]
    drawn = map_tasks(_images, tasks, "figures") if tasks else []
    return {
        name: Illustration(
            image=images[0],
            narrow=images[1] if len(images) > 1 else None,
            description=figure.description or name,
            caption=as_typed(figure.caption or result.captions.get(name, "")),
            folded=name in folded,
        )
        for (name, figure), images in zip(figures.items(), drawn, strict=True)
    }


def figure_files(result: Result, file_format: str) -> dict[str, bytes]:
    """The contents of each figure's file."""
    figures = _drawable(result)
    drawn = map_tasks(methodcaller("render", file_format), figures.values(), "figures")
    return dict(zip(figures, drawn, strict=True))


def _drawable(result: Result) -> Mapping[str, Figure | UserFigure]:
    return {
        name: figure if isinstance(figure, Figure) else UserFigure.of(figure, name)
        for name, figure in result.figures.items()
    }


def _media(figure: Figure | UserFigure, folded: bool) -> list[Medium]:
    if not figure.can_narrow:
        return ["screen"]
    once = folded and isinstance(figure, Figure) and len(figure.panels) == 1
    return ["phone"] if once else ["screen", "phone"]


def _images(task: tuple[Figure | UserFigure, list[Medium]]) -> list[Image]:
    figure, media = task
    return [figure.image(medium) for medium in media]
