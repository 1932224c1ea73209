"""The report: one HTML page that needs no other file and runs no script."""

__lazy_modules__ = ["foldpath.report.derivation"]

import math
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldpath import __version__
from foldpath.plots.image import DPI, Image
from foldpath.report.cells import cell_text, cells_of
from foldpath.report.derivation import derivation_html
from foldpath.report.figures import Illustration
from foldpath.report.glossary import Glossary
from foldpath.studies.result import Result

LINKS_STYLE_FILE = "links.css"
LINKS_STYLE = ".foldpath .links a { display: inline; }\n.foldpath .links span { display: none; }\n"
"""Turns on the links to other files, and lies beside the page. Where the page is shown without its
folder, as in MLflow or an email, those links would be dead, and it gives their paths instead."""

_MOST_ROWS = 60
_LEAST_TEXT_PIXELS = 11
_POINTS_PER_INCH = 72


def render_page(
    result: Result,
    figures: Mapping[str, Illustration],
    *,
    config_text: str = "",
    links: Mapping[str, str] | None = None,
    commands: Mapping[str, str] | None = None,
    whole_page: bool = True,
) -> str:
    """The report's HTML. Without `whole_page` it is an element to place in a notebook."""
    main = result.main_table
    return (
        templates()
        .get_template("page.html" if whole_page else "report.html")
        .render(
            result=result,
            glossary=Glossary(result.glossary),
            main=None if main is None else cells_of(main, _MOST_ROWS),
            derivation=derivation_html(result.derivation) if result.derivation else "",
            figures=list(figures.values()),
            tables={name: cells_of(table, _MOST_ROWS) for name, table in result.tables.items()},
            metrics={name: cell_text(value) for name, value in result.metrics.items()},
            config_text=config_text,
            links=links or {},
            links_style=LINKS_STYLE_FILE,
            commands=commands or {},
            whole_page=whole_page,
            version=__version__,
        )
    )


def _least_width(image: Image) -> int:
    """The width in CSS pixels below which its smallest text would be too small to read."""
    return math.ceil(image.inches[0] * _POINTS_PER_INCH * _LEAST_TEXT_PIXELS / image.smallest_text)


def _size(image: Image) -> dict[str, int]:
    width, height = image.inches
    shown = max(round(width * DPI["screen"]), _least_width(image))
    return {"width": shown, "height": round(shown * height / width)}


def _data_address(image: Image) -> str:
    return f"data:image/png;base64,{b64encode(image.png).decode()}"


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("foldpath.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "least_width": _least_width,
        "size": _size,
        "data_address": _data_address,
        "unquote": unquote,
    }
    return environment
