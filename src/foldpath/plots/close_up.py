"""Vertical limits and zoomed panels for errors that span many orders of magnitude."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldpath.arrays import Array
from foldpath.plots.figure import Panel
from foldpath.plots.ticks import HIGHEST

_WORTH_A_PANEL = 2.0
"""How many times taller than the close-up the whole range must be to get a panel of its own."""
_WORTH_A_LOG = 30
_EXACT = 1e-12


def error_panel(panel: Panel, least: float, most: float) -> Panel:
    """The panel with a vertical axis from 0, or a logarithmic one if that would hide `least`."""
    if _EXACT * most < least < most / _WORTH_A_LOG:
        return replace(panel, ylim=(least / 1.5, most * 1.5), yscale="log")
    return replace(panel, ylim=(0, 1.05 * most or 1))


def with_close_up(panel: Panel, shown: Sequence[Array], near: tuple[float, float]) -> list[Panel]:
    """The panel scaled to the values `shown`, and a zoom on `near` if that is much narrower."""
    into, back = (np.log, np.exp) if panel.yscale == "log" else (np.asarray, np.asarray)
    values = np.concatenate([np.ravel(each) for each in shown])
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.array([HIGHEST])
    near = min(near[0], HIGHEST / 10), min(near[1], HIGHEST)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = into(np.minimum(values, HIGHEST) if panel.yscale == "log" else values)
    values = values[np.isfinite(values)]
    low, high = values.min(), values.max()
    room = 0.06 * (high - low or 1)
    bottom, top = back([low - room, high + room])
    whole = replace(panel, ylim=(bottom, top))
    if high - low <= _WORTH_A_PANEL * np.ptp(into(near)):
        return [whole]
    return [replace(whole, title="whole range"), replace(panel, title="close-up", ylim=near)]
