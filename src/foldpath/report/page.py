"""The report: one HTML page that needs no other file and runs no script."""

__lazy_modules__ = ["foldpath.report.derivation"]

from base64 import b64encode
from collections.abc import Mapping
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldpath import __version__
from foldpath.report.cells import cell_text, cells_of
from foldpath.report.derivation import derivation_html
from foldpath.studies.result import Result

_MOST_ROWS = 60


def render_page(
    result: Result,
    images: Mapping[str, bytes],
    *,
    config_text: str = "",
    links: Mapping[str, str] | None = None,
    whole_page: bool = True,
) -> str:
    """The report's HTML, given each figure as a PNG and any links by their text.

    Without `whole_page` it is an element to place in another page, such as a notebook.
    """
    tables = {name: cells_of(table, _MOST_ROWS) for name, table in result.tables.items()}
    main = result.main_table
    return (
        _templates()
        .get_template("page.html" if whole_page else "report.html")
        .render(
            result=result,
            main=None if main is None else cells_of(main, _MOST_ROWS),
            main_caption=result.main_caption,
            images={name: b64encode(png).decode() for name, png in images.items()},
            tables=tables,
            derivation=derivation_html(result.derivation) if result.derivation else "",
            metrics={name: cell_text(value) for name, value in result.metrics.items()},
            config_text=config_text,
            links=links or {},
            version=__version__,
        )
    )


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("foldpath.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
