"""Partial dependence: how a model's mean prediction moves as one column is varied."""

__lazy_modules__ = ["matplotlib.axes"]

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from foldpath.arrays import Array, at_most
from foldpath.data.columns.dates import DAY
from foldpath.data.columns.schema import Column
from foldpath.data.dataset import Dataset
from foldpath.plots.figure import Figure, Mark, Panel, Window, window_around
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.marks import Line, nth_colour
from foldpath.selection.nested.diagnostics import mean_responses

_POINTS, _MOST_LABELS, _MOST_CLASSES = 20, 10, 6
_MOST_ROWS = 20_000
"""That the values to try are taken from."""
_CAPTION = (
    "The mean prediction when one column is set to each value in a sample of rows, and the others "
    "stay as they are. A number's points are spread as its rows are, and a category shows its "
    "commonest labels. This is the model's behaviour, not a cause; where columns go together, it "
    "includes combinations that never occur."
)


@dataclass(frozen=True)
class _Curve:
    """The mean `responses`, of shape (n_values, n_classes or 1), to the `values` of a feature.

    `labels` spell the values of a category or, if it is `dated`, the days of a date.
    """

    name: str
    unit: str
    values: Array
    responses: Array
    labels: Sequence[str] | None
    dated: bool

    @property
    def spread(self) -> Array:
        return np.ptp(self.responses, axis=0)


@dataclass(frozen=True)
class _Ticks:
    """Labels in place of numbers under the horizontal axis, slanted so that long ones fit."""

    x: Array
    labels: Sequence[str]

    def draw(self, axes: Axes) -> None:
        labels = [shorten(label, 19) for label in self.labels]
        axes.set_xticks(self.x, labels, rotation=40, ha="right", rotation_mode="anchor")


def dependence_of(
    data: Dataset, model: Any, family: str, columns: Mapping[str, Sequence[int]], seed: int
) -> tuple[pd.DataFrame, Figure] | None:
    """The table and the figure for some columns, each given with its positions in `problem.X`.

    A date is shown by whichever of its parts moves the prediction most. There is nothing to show if
    no column moves it.
    """
    parsers = {each.name: each for each in data.schema.columns if each.name in columns}
    rows = at_most(np.arange(len(data.problem)), _MOST_ROWS, seed)
    grids = {
        at: _grid(data.problem.X[rows, at], categorical=at in data.categories)
        for positions in columns.values()
        for at in positions
    }
    if not (swaps := [([at], value) for at, grid in grids.items() for value in grid]):
        return None
    ends = np.cumsum([len(grid) for grid in grids.values()])
    parts = np.split(mean_responses(model, data.problem, swaps, seed), ends[:-1])
    responses = dict(zip(grids, parts, strict=True))
    curves = []
    for name, positions in columns.items():
        own = [
            _curve(data, parsers[name], at, grids[at], responses[at])
            for at in positions
            if len(grids[at]) > 1 and np.ptp(responses[at], axis=0).any()
        ]
        curves += sorted(own, key=lambda each: -each.spread.max())[:1]
    return (_table(data, curves), _figure(data, model, family, curves)) if curves else None


def _grid(values: Array, *, categorical: bool) -> Array:
    """The values to try, rising. All of them occur in the rows."""
    values = values[~np.isnan(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if categorical:
        return distinct[np.sort(np.argsort(-counts, kind="stable")[:_MOST_LABELS])]
    if len(distinct) <= _POINTS:
        return distinct
    shares = (np.arange(_POINTS) + 0.5) / _POINTS
    grid = np.unique(np.quantile(values, shares, method="inverted_cdf"))
    if len(grid) < _POINTS / 4:  # nearly all the rows share a value, such as 0
        grid = np.union1d(grid, np.quantile(distinct, shares, method="inverted_cdf"))
    return grid


def _curve(data: Dataset, parser: Column, at: int, values: Array, responses: Array) -> _Curve:
    name, labels = data.features[at], None
    dated = parser.kind == "date" and name.endswith("(days)")
    if at in data.categories:
        labels = [data.categories[at][int(code)] for code in values]
    elif dated:
        instants = np.round(values * DAY).astype("datetime64[s]")
        stamps = np.datetime_as_string(instants, "D" if np.diff(values).min() >= 1 else "s")
        name, labels = parser.name, [each.replace("T", " ") for each in stamps.tolist()]
    unit = "seconds" if parser.duration else parser.unit
    return _Curve(name, unit, values, responses, labels, dated)


def _outputs(data: Dataset) -> Sequence[int]:
    """The responses to report. Of two classes, the other only mirrors the positive one."""
    return [data.problem.positive] if len(data.classes) == 2 else range(len(data.classes) or 1)


def _table(data: Dataset, curves: Sequence[_Curve]) -> pd.DataFrame:
    """A number stands under `value`, and a category's label or a date under `label`."""
    names = [f"probability_{label}" for label in data.classes] or ["prediction"]
    parts = [
        pd.DataFrame(
            {
                "column": each.name,
                "value": np.nan if each.labels else each.values,
                "label": each.labels or "",
                **{names[at]: each.responses[:, at] for at in _outputs(data)},
            }
        )
        for each in curves
    ]
    return pd.concat(parts, ignore_index=True)


def _figure(data: Dataset, model: Any, family: str, curves: Sequence[_Curve]) -> Figure:
    spreads = np.array([each.spread for each in curves])
    by_spread = sorted(_outputs(data), key=lambda at: -spreads[:, at].max())
    shown, top = sorted(by_spread[:_MOST_CLASSES]), by_spread[0]
    measure = "probability" if hasattr(model, "predict_proba") else "predicted share"
    subject = f"predicted {shorten(data.target)}"
    if data.classes:
        subject = f'{measure} of "{shorten(data.classes[top])}"'
    widest = curves[int(spreads[:, top].argmax())]
    low, high = (number_label(end(widest.responses[:, top])) for end in (np.min, np.max))
    title = f'In {family}, "{shorten(widest.name)}" moves the {subject} between {low} and {high}'
    window = window_around([each.responses[:, shown] for each in curves], 0.08)
    names = {at: str(data.classes[at]) if len(shown) > 1 else "" for at in shown}
    axis = measure if len(shown) > 1 else subject
    panels = [_panel(each, names, axis, window) for each in curves]
    size = {1: (7.2, 3.3), 2: (4.4, 3.3), 4: (4.4, 3.0)}.get(len(panels), (3.1, 3.0))
    return Figure(title, panels, _CAPTION, panel_size=size)


def _panel(curve: _Curve, names: Mapping[int, str], axis: str, window: Window) -> Panel:
    categorical = bool(curve.labels) and not curve.dated
    x = np.arange(len(curve.values)) if categorical else curve.values
    marks: list[Mark] = [
        Line(x, curve.responses[:, at], name, nth_colour(place), "" if categorical else "-", "o")
        for place, (at, name) in enumerate(names.items())
    ]
    if curve.labels:
        ticks = list(range(len(x))) if categorical else [0, -1]
        marks.append(_Ticks(x[ticks], [curve.labels[at] for at in ticks]))
    label = shorten(curve.name) + (f" ({curve.unit})" if curve.unit else "")
    xlim = (-0.5, len(x) - 0.5) if categorical else None
    return Panel(marks, label, axis, xlim=xlim, ylim=window, whole_x=not (x % 1).any())
