"""The one routine that turns a `Figure` into pixels."""

import math
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import (
    FixedFormatter,
    FixedLocator,
    Formatter,
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    NullLocator,
)

from foldpath.plots.image import (
    COLUMN_INCHES,
    DPI,
    PHONE_INCHES,
    TWO_COLUMNS_INCHES,
    Image,
    Medium,
    check_formula,
    file_of,
    image_of,
    medium_of,
    texts_of,
)
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.mathtext import for_matplotlib, has_formula, printed_length
from foldpath.plots.style import style
from foldpath.plots.ticks import HIGHEST

if TYPE_CHECKING:  # figure.py imports this module
    from foldpath.plots.figure import Figure, Panel, Scale

_MARGIN = 0.08
_AXIS_INCHES = 0.5
"""What an axis's ticks and label take from a panel."""
_TITLE_LETTERS_PER_INCH = 9.6
_LABEL_LETTERS_PER_INCH = 11.5
_LEAST_PANEL_INCHES = 2.1
_LEAST_PHONE_POINTS = 9
_PAPER_TEXT = 0.8
"""The size of text on paper, about 8 points, against that on a screen."""


@dataclass(frozen=True)
class _Grid:
    """The number of columns, and a panel's size in inches."""

    columns: int
    width: float
    height: float


def draw(figure: Figure, medium: Medium = "screen") -> matplotlib.figure.Figure:
    """Lay the panels out in a grid, under the title and above one shared legend."""
    count, grid, scale = len(figure.panels), _grid(figure, medium), _text_scale(medium)
    rows, width = math.ceil(count / grid.columns), grid.width * grid.columns
    title = _wrap(figure.title, int(width / scale * _TITLE_LETTERS_PER_INCH), most_lines=None)
    with style(_text_scale(medium)):
        canvas = matplotlib.figure.Figure((width, grid.height * rows), dpi=DPI[medium])
        FigureCanvasAgg(canvas)
        heading = canvas.suptitle(title, size=11.5 * scale, weight="bold", in_layout=False)
        cells = canvas.add_gridspec(rows, grid.columns)
        handles: dict[str, Any] = {}
        drawn = [canvas.add_subplot(cells[divmod(index, grid.columns)]) for index in range(count)]
        for axes, panel in zip(drawn, figure.panels, strict=True):
            _draw_panel(panel, axes, grid.width / scale, grid.height / scale)
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
                handles.setdefault(label if has_formula(label) else shorten(label, 70), handle)
        _prepare_texts(canvas, medium)
        _add_legend(canvas, handles, medium)
        # Measuring text is most of the cost of a figure. This layout does it once, where the
        # constrained one, or this one with any `rect`, its default included, does it twice.
        layout = TightLayoutEngine(pad=0.7, h_pad=1.2, w_pad=1.4, rect=None)  # type: ignore[arg-type]
        layout.execute(canvas)
        _make_room(canvas, heading)
        for axes, panel in zip(drawn, figure.panels, strict=True):
            if panel.equal:  # only now, or the layout would measure axes that have already shrunk
                axes.set_aspect("equal")
    return canvas


def render(figure: Figure, file_format: str) -> bytes:
    """The contents of an image file of the figure."""
    medium = medium_of(file_format)
    # Tick labels are made while saving, so the style must hold then too.
    with style(_text_scale(medium)):
        return file_of(draw(figure, medium), file_format, medium)


def image(figure: Figure, medium: Medium) -> Image:
    """The figure as a PNG for the report."""
    with style(_text_scale(medium)):
        return image_of(draw(figure, medium), medium)


def _grid(figure: Figure, medium: Medium) -> _Grid:
    """As the figure asks on a screen. Elsewhere, as many of its columns as fit."""
    count = len(figure.panels)
    columns = figure.columns or (2 if count == 4 else min(count, 3 if count <= 9 else 4))
    width, height = figure.panel_size or {1: (7.2, 4.0), 2: (4.6, 3.6)}.get(columns, (3.1, 2.6))
    scale = _text_scale(medium)
    if medium == "screen" or not figure.can_narrow:
        return _Grid(columns, width * scale, height * scale)
    paper = COLUMN_INCHES if columns == 1 else TWO_COLUMNS_INCHES
    room = PHONE_INCHES if medium == "phone" else paper
    columns = max(1, min(columns, int(room / (_LEAST_PANEL_INCHES * scale))))
    narrow = room / columns
    if any(panel.equal for panel in figure.panels):
        return _Grid(columns, narrow, height * narrow / width + 0.2)
    # A chosen height may be what the rows of labels need.
    most = math.inf if figure.panel_size else max(0.8 * narrow, _LEAST_PANEL_INCHES)
    return _Grid(columns, narrow, min(height * scale, most))


def _make_room(canvas: matplotlib.figure.Figure, heading: Text) -> None:
    """Add the height of the title and the legend, so that long ones do not squeeze the panels."""
    above = heading.get_window_extent().height / canvas.dpi + _MARGIN
    below = sum(legend.get_window_extent().y1 / canvas.dpi for legend in canvas.legends)
    panels, edges = canvas.get_figheight(), canvas.subplotpars
    height = panels + above + below
    canvas.set_figheight(height)
    canvas.subplots_adjust(
        bottom=(below + edges.bottom * panels) / height, top=(below + edges.top * panels) / height
    )
    heading.set_y(1 - _MARGIN / height)


def _text_scale(medium: Medium) -> float:
    return _PAPER_TEXT if medium == "paper" else 1


def _add_legend(canvas: matplotlib.figure.Figure, handles: dict[str, Any], medium: Medium) -> None:
    """Add a legend at the foot, in as few rows as fit."""
    if not handles:
        return
    room = int(canvas.get_figwidth() / _text_scale(medium) * _LABEL_LETTERS_PER_INCH * 1.15)
    labels = [_wrap(label, room - 8) for label in handles]
    # Letters give a first guess. Matplotlib shares the entries evenly among the columns.
    lengths = np.array([max(map(printed_length, label.split("\n"))) + 8 for label in labels])
    counts = {math.ceil(len(labels) / rows) for rows in range(1, len(labels) + 1)}
    likely = {n for n in counts if sum(map(max, np.array_split(lengths, n))) <= room}
    for columns in sorted({1, *likely}, reverse=True):
        legend = canvas.legend(
            handles.values(), labels, loc="lower center", ncols=columns, frameon=False
        )
        _prepare(legend.get_texts(), medium)
        if columns == 1 or legend.get_window_extent().width <= canvas.bbox.width:
            return
        legend.remove()


def _draw_panel(panel: Panel, axes: Axes, width: float, height: float) -> None:
    if (panel.xscale, panel.yscale) != ("linear", "linear"):
        axes.set(xscale=panel.xscale, yscale=panel.yscale)
    for spine in axes.spines.values():  # measuring one works out all its axis's ticks again
        spine.set_in_layout(False)
    _set_ticks(axes.xaxis, panel.xscale, width * 1.25, panel.whole_x)
    _set_ticks(axes.yaxis, panel.yscale, height * 2)
    logarithmic = panel.yscale == "log"
    axes.set_autoscaley_on(not logarithmic)  # until the size of the values is known
    for mark in panel.marks:
        mark.draw(axes)
    if logarithmic and axes.dataLim.y1 > HIGHEST:
        axes.set_ylim(min(axes.dataLim.minposy, HIGHEST) / 10, HIGHEST)
    elif logarithmic:
        axes.autoscale(axis="y")
    if isinstance(axes.yaxis.get_major_locator(), FixedLocator):  # rows with names take more room
        letters = max(
            (printed_length(each.get_text()) for each in axes.get_yticklabels()), default=0
        )
        width -= letters / _LABEL_LETTERS_PER_INCH
    # A fixed height spares Matplotlib from measuring every tick label to place the title.
    axes.set_title(_label(panel.title, width), y=1.0)
    axes.set(xlabel=_label(panel.xlabel, width), ylabel=_label(panel.ylabel, height))
    if panel.xlim:
        axes.set_xlim(panel.xlim)
    if panel.ylim:
        axes.set_ylim(panel.ylim)
    if not panel.frame:
        axes.set_axis_off()


def _prepare(texts: Iterable[Text], medium: Medium) -> None:
    """Make texts printable and legible, before they are measured."""
    for text in texts:
        formula = has_formula(text.get_text())
        text.set_text(for_matplotlib(text.get_text(), parse_math=formula))
        if formula:
            text.set_parse_math(True)
            check_formula(text)
        if medium == "phone":
            text.set_fontsize(max(float(text.get_fontsize()), _LEAST_PHONE_POINTS))


def _prepare_texts(canvas: matplotlib.figure.Figure, medium: Medium) -> None:
    """Prepare whatever any mark wrote, and the tick labels."""
    _prepare(texts_of(canvas), medium)
    if medium == "paper":  # a mark's own size takes no notice of the style
        for text in (text for axes in canvas.axes for text in axes.texts):
            size = float(text.get_fontsize())
            text.set_fontsize(min(size, max(size * _PAPER_TEXT, 6)))
    for axis in (axis for axes in canvas.axes for axis in (axes.xaxis, axes.yaxis)):
        # Tick labels are written afresh at each drawing, from a formatter.
        if isinstance(formatter := axis.get_major_formatter(), FuncFormatter | FixedFormatter):
            labels = formatter.format_ticks(list(axis.get_majorticklocs()))
            formula = any(has_formula(str(label)) for label in labels)
            axis.set_major_formatter(partial(_tick_label, formatter, formula))
            for tick in axis.get_major_ticks() if formula else ():
                tick.label1.set_parse_math(True)


def _tick_label(formatter: Formatter, parse_math: bool, value: float, position: int | None) -> str:
    return for_matplotlib(str(formatter(value, position)), parse_math=parse_math)


def _set_ticks(axis: Axis, scale: Scale, room: float, whole: bool = False) -> None:
    """At most `room` ticks. Matplotlib's own count would change after the layout measured them."""
    most = max(4, int(room))
    if scale == "linear":
        axis.set_major_locator(MaxNLocator(most, integer=whole, steps=[1, 2, 5, 10]))
        return
    if scale == "log":
        axis.set_major_locator(_LogTicks(numticks=most))
    else:
        axis.get_major_locator().set_params(numticks=most)  # type: ignore[call-arg]
    axis.set_major_formatter(FuncFormatter(lambda value, _: number_label(value)))
    axis.set_minor_locator(NullLocator())


class _LogTicks(LogLocator):
    """Powers of ten, with finer ticks when the axis spans too little to show two of them."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        decades = abs(math.log10(vmax / vmin)) if vmin > 0 and vmax > 0 else math.inf
        if decades < 0.8:
            return MaxNLocator(5).tick_values(vmin, vmax)
        if decades < 2.5:
            return LogLocator(subs=(1, 2, 5)).tick_values(vmin, vmax)
        return super().tick_values(vmin, vmax)


def _label(text: str, inches: float) -> str:
    return _wrap(text, max(12, int((inches - _AXIS_INCHES) * _LABEL_LETTERS_PER_INCH)))


def _wrap(text: str, letters: int, most_lines: int | None = 5) -> str:
    """Lines of at most so many letters. A formula is never broken."""
    whole = has_formula(text)
    wrapper = textwrap.TextWrapper(
        letters + len(text) - printed_length(text),
        max_lines=most_lines,
        break_long_words=not whole,
        break_on_hyphens=not whole,
    )
    return "\n".join(map(wrapper.fill, text.split("\n")))
