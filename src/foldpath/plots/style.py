"""The look of every figure, which matches seaborn's white grid at the size for papers.

It is spelled out because importing seaborn, which loads `scipy.stats`, takes as long as a small
study.
"""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl

_LOOK: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], "0.15"),
    **dict.fromkeys(["figure.facecolor", "axes.facecolor", "patch.edgecolor"], "white"),
    **{f"axes.spines.{side}": True for side in ("left", "right", "bottom", "top")},
    **dict.fromkeys(["xtick.bottom", "xtick.top", "ytick.left", "ytick.right"], False),
    **dict.fromkeys(["xtick.direction", "ytick.direction"], "out"),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 4.8),
    "axes.axisbelow": True,
    "axes.edgecolor": "0.8",
    "axes.grid": True,
    "axes.linewidth": 1.0,
    "font.family": "DejaVu Sans",
    "grid.color": "0.92",
    "grid.linestyle": "-",
    "grid.linewidth": 0.8,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.8,
    "lines.solid_capstyle": "round",
    "patch.force_edgecolor": True,
    "patch.linewidth": 0.8,
    "savefig.bbox": None,
    "text.hinting": "none",  # a fifth of a figure's time, for no gain at these resolutions
    "text.parse_math": False,  # a dollar sign in a column's name is only a dollar sign
    "text.usetex": False,
}
_POINTS: dict[Any, float] = {
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 10.56),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 9.68),
    "legend.title_fontsize": 10.56,
}


def style(text_scale: float) -> AbstractContextManager[None]:
    """Apply the look inside the block, with its text at this multiple of the size for a screen."""
    return mpl.rc_context(_LOOK | {name: size * text_scale for name, size in _POINTS.items()})
