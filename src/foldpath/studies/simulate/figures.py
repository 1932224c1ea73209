"""The figures of a simulation, for a family with any number of swept parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.plots.close_up import with_close_up
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.marks import BLUE, GREEN, ORANGE, PURPLE, Estimates, Line, Rule, chosen
from foldpath.plots.validation import grid_map, scale_of
from foldpath.selection.criteria import rounding_floor
from foldpath.selection.family import Family
from foldpath.selection.knob import Facts, are_numbers
from foldpath.studies.repetition import margin, mean_interval
from foldpath.studies.simulate.simulation import Simulation
from foldpath.words import listing

_NAMES = {
    "test_mse": "test MSE",
    "train_mse": "training MSE",
    "bias_squared": "bias²",
    "variance": "variance",
    "noise": "noise",
}
_STYLES = {"train_mse": ("--", "s"), "bias_squared": (":", "s"), "variance": ("--", "")}
"""Broken lines, since one part is often nearly the whole test error and would hide it."""
_CLOSE_UP = 30
"""The close-up reaches from the least test error divided by this to that error times this."""
_NEGLIGIBLE = 1e-12
_LEAST_RELATIVE_GAIN = 0.002
_UNRESOLVED = "Bias² is left out where the variance is too large for the runs to tell it from 0."


@dataclass(frozen=True)
class Grid:
    """The swept hyperparameters' values, simplest first, and the best candidate's index."""

    family: Family
    axes: dict[str, list[Any]]
    best: int

    @property
    def cell(self) -> dict[str, int]:
        """The best candidate's position along each axis."""
        return dict(zip(self.axes, map(int, np.argwhere(self._all == self.best)[0]), strict=True))

    def through_best(self, *names: str) -> Array:
        """Indices of the grid's slice through the best candidate, with an axis for each name."""
        return self._all[tuple(slice(None) if k in names else at for k, at in self.cell.items())]

    def phrase(self, index: int) -> str:
        """A candidate's values, such as "γ = 0.001 and σ = 4"."""
        cell = np.unravel_index(index, self._all.shape)
        return listing(
            f"{self.family.label(name)} = {number_label(values[at])}"
            for (name, values), at in zip(self.axes.items(), cell, strict=True)
        )

    def falling_at_edge(self, sim: Simulation, facts: Facts) -> list[str]:
        """The parameters whose best value is on the grid's edge and clearly beats its neighbour."""
        names = []
        for name, values in self.axes.items():
            at, knob = self.cell[name], self.family.knobs.get(name)
            if knob and are_numbers(values) and at in (0, len(values) - 1):
                inner = self.through_best(name)[1 if at == 0 else -2]
                gains = sim.test[:, inner] - sim.test[:, self.best]
                threshold = max(margin(gains), _LEAST_RELATIVE_GAIN * sim.test[:, self.best].mean())
                upper = values[at] == max(values)
                if gains.mean() > threshold and knob.goes_beyond(values, upper, facts):
                    names.append(name)
        return names

    @property
    def _all(self) -> Array:
        shape = [len(values) for values in self.axes.values()]
        return np.arange(np.prod(shape, dtype=int)).reshape(shape)


def simulation_figures(grid: Grid, curve: pd.DataFrame, sim: Simulation) -> dict[str, Figure]:
    """Curves along each parameter through the best candidate, and maps over the first two."""
    row = curve.iloc[grid.best]
    part = _NAMES[max(("noise", "variance", "bias_squared"), key=lambda name: row[name])]
    if not grid.axes:
        marks = [Estimates(list(_NAMES.values()), [row[name] for name in _NAMES])]
        title = f"The largest part of the test MSE, {number_label(row.test_mse)}, is {part}"
        return {"decomposition": Figure(title, [Panel([Rule(x=0), *marks], "mean squared error")])}

    floor = rounding_floor(sim.first.y)
    low, high = mean_interval(sim.train)
    shown = curve.select_dtypes(float).assign(train_low=low, train_high=high).clip(lower=floor)
    shown["bias_squared"] = shown.bias_squared.where(curve.bias_resolved)
    where = grid.phrase(grid.best)
    held = " Each panel holds the other parameters at their best." if len(grid.axes) > 1 else ""
    figures = {
        "decomposition": _along_each(
            f"At the best candidate, {where}, the largest part of the test error is {part}",
            "Test MSE = bias² + variance + noise. Bias is the gap between the average fit and the "
            "truth, and variance is how far one run's fit strays from that average. The band is a "
            f"95% interval. {_UNRESOLVED}{held}",
            grid,
            shown,
            {"test_mse": ORANGE, "bias_squared": PURPLE, "variance": GREEN},
        ),
        "errors": _along_each(
            f"The mean test error is least at {where}",
            f"Means over {len(sim.test):,} runs, with 95% intervals.{held}",
            grid,
            shown,
            {"train_mse": BLUE, "test_mse": ORANGE},
        ),
    }
    if len(grid.axes) > 1:
        figures["maps"] = _maps(f"The mean test error is least at {where}", grid, shown)
    return figures


def _along_each(
    title: str, caption: str, grid: Grid, curve: pd.DataFrame, colours: dict[str, str]
) -> Figure:
    least, noise = curve.test_mse[grid.best], curve.noise[0]
    panels = []
    for name, values in grid.axes.items():
        rows = curve.iloc[grid.through_best(name)]
        numeric = are_numbers(values)
        x: list[Any] = values if numeric else [shorten(number_label(each), 14) for each in values]
        marks: list[Mark] = []
        for column, colour in colours.items():
            low, high = (rows.get(column.replace("mse", end)) for end in ("low", "high"))
            style, marker = _STYLES.get(column, ("-", "o"))
            line = Line(x, rows[column], _NAMES[column], colour, style, marker, low=low, high=high)
            marks.append(line)
        marks.append(Rule(y=noise, label="noise"))
        marks.append(chosen(x[grid.cell[name]], least, "least test error"))
        panel = Panel(
            marks,
            grid.family.label(name),
            "mean squared error",
            xscale=scale_of(values) if numeric else "linear",
            yscale="log",
            whole_x=all(isinstance(each, int) for each in values),
        )
        # An error of 0, such as that of one neighbour in training, simply runs off the panel.
        shown = np.append(rows[[*colours, "test_high"]], noise)
        panels += with_close_up(
            panel, [shown[shown >= least * _NEGLIGIBLE]], (least / _CLOSE_UP, least * _CLOSE_UP)
        )
    return Figure(title, panels, caption, columns=min(len(panels), 3 if len(panels) == 3 else 2))


def _maps(title: str, grid: Grid, curve: pd.DataFrame) -> Figure:
    down, across = list(grid.axes)[:2]
    cells = grid.through_best(down, across)
    rows, columns = grid.axes[down], grid.axes[across]
    marked = (grid.cell[down], grid.cell[across])
    panels = [
        Panel(
            [grid_map(curve[name].to_numpy()[cells], rows, columns, label, marked)],
            grid.family.label(across),
            grid.family.label(down),
            label,
        )
        for name, label in _NAMES.items()
        if name != "noise"
    ]
    caption = (
        f"Each map has its own colours, which change fastest near its least value. {_UNRESOLVED}"
    )
    return Figure(title, panels, caption, panel_size=(2.8 + 0.8 * min(len(columns), 6), 4.0))
