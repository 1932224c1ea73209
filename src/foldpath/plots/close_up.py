"""Errors that span many orders of magnitude: the whole range, beside the part that matters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldpath.arrays import Array
from foldpath.plots.figure import Panel

_WORTH_A_PANEL = 2.0
"""How many times taller than the close-up the whole range must be to get a panel of its own."""


def rounding_floor(y: Array) -> float:
    """The squared error that rounding leaves on targets like `y`. It stands for 0 on a log axis."""
    return float((np.finfo(float).eps * (np.abs(y).max() or 1)) ** 2)


def with_close_up(panel: Panel, shown: Sequence[Array], near: tuple[float, float]) -> list[Panel]:
    """The panel over the range of all that is `shown` and, if that is much wider, over `near`."""
    into, back = (np.log, np.exp) if panel.yscale == "log" else (np.asarray, np.asarray)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = into(np.concatenate([np.ravel(each) for each in shown]))
    values = values[np.isfinite(values)]
    low, high = values.min(), values.max()
    room = 0.06 * (high - low or 1)
    with np.errstate(over="ignore"):
        bottom, top = np.nan_to_num(back([low - room, high + room]))
    whole = replace(panel, ylim=(bottom, top))
    if high - low <= _WORTH_A_PANEL * np.ptp(into(near)):
        return [whole]
    return [replace(whole, title="whole range"), replace(panel, title="close-up", ylim=near)]
