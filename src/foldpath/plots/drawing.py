"""The one routine that turns a `Figure` into pixels, and the project's visual style."""

import io
import math
import re
import textwrap
import warnings
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import matplotlib.figure
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import (
    FixedFormatter,
    Formatter,
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    NullLocator,
)

from foldpath.plots.labels import number_label, shorten
from foldpath.plots.ticks import HIGHEST

if TYPE_CHECKING:  # figure.py imports this module
    from foldpath.plots.figure import Figure, Panel, Scale

_DPI = 110
_MARGIN = 0.08
_AXIS_INCHES = 0.5
"""What an axis's ticks and label take from a panel."""
_TITLE_LETTERS_PER_INCH = 9.6
_LABEL_LETTERS_PER_INCH = 11.5
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""Control characters, and whatever else XML forbids."""


def draw(figure: Figure) -> matplotlib.figure.Figure:
    """Lay the panels out in a grid, under the title and above one shared legend."""
    count = len(figure.panels)
    columns = figure.columns or (2 if count == 4 else min(count, 3 if count <= 9 else 4))
    rows = math.ceil(count / columns)
    width, height = figure.panel_size or {1: (7.2, 4.0), 2: (4.6, 3.6)}.get(columns, (3.1, 2.6))
    title = textwrap.wrap(_printable(figure.title), int(width * columns * _TITLE_LETTERS_PER_INCH))
    with _style():
        size = (width * columns, height * rows + 0.25 * len(title) + 0.35)
        canvas = matplotlib.figure.Figure(size, dpi=_DPI)
        FigureCanvasAgg(canvas)
        top = 1 - _MARGIN / size[1]
        heading = canvas.suptitle(
            "\n".join(title), y=top, size=11.5, weight="bold", in_layout=False
        )
        grid = canvas.add_gridspec(rows, columns)
        legend: dict[str, Any] = {}
        drawn = [canvas.add_subplot(grid[divmod(index, columns)]) for index in range(count)]
        for axes, panel in zip(drawn, figure.panels, strict=True):
            _draw_panel(panel, axes, width, height)
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
                legend.setdefault(_printable(shorten(label, 70)), handle)
        below = _add_legend(canvas, legend) if legend else 0
        above = heading.get_window_extent().y0 / canvas.bbox.height
        # Measuring text is most of the cost of a figure. This layout does it once, where the
        # constrained one does it twice and then again at every save.
        TightLayoutEngine(pad=0.7, h_pad=1.2, w_pad=1.4, rect=(0, below, 1, above)).execute(canvas)
        for axes, panel in zip(drawn, figure.panels, strict=True):
            if panel.equal:  # only now, or the layout would measure axes that have already shrunk
                axes.set_aspect("equal")
    return canvas


def render(figure: Figure, file_format: str) -> bytes:
    """The contents of an image file of the figure."""
    buffer = io.BytesIO()
    # Tick labels are made while saving, so the style must hold then too.
    with _style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        draw(figure).savefig(buffer, format=file_format)
    return buffer.getvalue()


def _add_legend(canvas: matplotlib.figure.Figure, handles: dict[str, Any]) -> float:
    """Add a legend at the foot, in as few rows as fit, and return its share of the height."""
    labels, room = list(handles), canvas.get_figwidth() * _LABEL_LETTERS_PER_INCH * 1.15
    for rows in range(1, len(labels) + 1):
        widths = [max(map(len, labels[at : at + rows])) + 8 for at in range(0, len(labels), rows)]
        if sum(widths) <= room:
            break
    legend = canvas.legend(
        handles.values(), labels, loc="lower center", ncols=len(widths), frameon=False
    )
    return legend.get_window_extent().y1 / canvas.bbox.height


def _style() -> AbstractContextManager[None]:
    style: dict[Any, Any] = {
        **sns.axes_style("whitegrid"),
        **sns.plotting_context("paper", font_scale=1.1),
        "font.family": "DejaVu Sans",
        "grid.color": "0.92",
        "text.parse_math": False,  # a dollar sign in a column's name is only a dollar sign
        "text.usetex": False,
    }
    return mpl.rc_context(style)


def _draw_panel(panel: Panel, axes: Axes, width: float, height: float) -> None:
    axes.set(xscale=panel.xscale, yscale=panel.yscale)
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
    # A fixed height spares Matplotlib from measuring every tick label to place the title.
    axes.set_title(_wrap(panel.title, width), y=1.0)
    axes.set(xlabel=_wrap(panel.xlabel, width), ylabel=_wrap(panel.ylabel, height))
    if panel.xlim:
        axes.set_xlim(panel.xlim)
    if panel.ylim:
        axes.set_ylim(panel.ylim)
    if not panel.frame:
        axes.set_axis_off()
    _clean_texts(axes)


def _clean_texts(axes: Axes) -> None:
    """Make printable whatever any mark wrote, before it is measured."""
    for axis in (axes.xaxis, axes.yaxis):
        # Tick labels are written afresh at each drawing, from a formatter.
        if isinstance(formatter := axis.get_major_formatter(), FuncFormatter | FixedFormatter):
            axis.set_major_formatter(partial(_printable_tick, formatter))
    for text in axes.findobj(Text):
        text.set_text(_printable(text.get_text()))


def _printable_tick(formatter: Formatter, value: float, position: int | None) -> str:
    return _printable(str(formatter(value, position)))


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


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


def _wrap(text: str, inches: float) -> str:
    width = max(12, int((inches - _AXIS_INCHES) * _LABEL_LETTERS_PER_INCH))
    return "\n".join(textwrap.fill(line, width, max_lines=3) for line in text.split("\n"))
