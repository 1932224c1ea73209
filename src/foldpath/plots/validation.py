"""A family's validation loss over its grid: a curve for one parameter, a heat map for two."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from foldpath.arrays import Array
from foldpath.plots.figure import Figure, Mark, Panel, Scale
from foldpath.plots.heat_map import HeatMap
from foldpath.plots.labels import number_label, raised
from foldpath.plots.marks import GREY, Estimates, Line, chosen
from foldpath.selection.knob import are_numbers
from foldpath.selection.tuning import Tuned
from foldpath.words import listing


def choice_phrase(tuned: Tuned) -> str:
    """The chosen candidate in words, such as "γ = 0.001 and σ = 4"."""
    labels = {name: value_labels(values) for name, values in tuned.axes.items()}
    return listing(
        f"{tuned.family.label(name)} = {labels[name][tuned.axes[name].index(value)]}"
        for name, value in tuned.choice.items()
    )


def value_labels(values: Sequence[Any]) -> list[str]:
    """Labels for a parameter's values: powers of two if that is how the grid was laid out."""
    if len(values) > 2 and are_numbers(values) and min(values) > 0:
        halves = 2 * np.log2(np.array(values, dtype=float))
        if np.allclose(halves, halves.round(), rtol=0, atol=1e-9) and np.abs(halves).max() > 14:
            return [f"2{raised(round(half) / 2)}" for half in halves]
    return [number_label(value) for value in values]


def scale_of(values: Sequence[float]) -> Scale:
    """A linear or log scale, whichever spreads the values more evenly."""
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    geometric = low > 0 and middle < (np.sqrt(low * high) + (low + high) / 2) / 2
    return "log" if geometric else "linear"


def grid_map(
    cells: Array,
    down: Sequence[Any],
    across: Sequence[Any],
    label: str,
    marked: tuple[int, int],
    higher_is_better: bool = False,
) -> HeatMap:
    """A score over two parameters' values, with numbers rising upwards and to the right."""
    rows = np.argsort(down)[::-1] if are_numbers(down) else np.arange(len(down))
    columns = np.argsort(across) if are_numbers(across) else np.arange(len(across))
    return HeatMap(
        cells[np.ix_(rows, columns)],
        value_labels([down[at] for at in rows]),
        value_labels([across[at] for at in columns]),
        label,
        (rows.tolist().index(marked[0]), columns.tolist().index(marked[1])),
        detail="high" if higher_is_better else "low",
    )


def validation_figure(tuned: Tuned, measure: str, value: Callable[[Array], Array]) -> Figure | None:
    """The validation curve or heat map, if any. `value` turns losses into `measure`."""
    shape = [len(values) for values in tuned.axes.values()]
    varying = [axis for axis, size in enumerate(shape) if size > 1]
    if not varying:
        return None
    cell = [int(at) for at in np.unravel_index(tuned.index, shape)]
    drawn = sorted(sorted(varying, key=lambda axis: -shape[axis])[:2])
    section = tuple(slice(None) if axis in drawn else at for axis, at in enumerate(cell))
    names = [list(tuned.axes)[axis] for axis in drawn]
    labels = [tuned.family.label(name) for name in names]
    losses, errors = (each.reshape(shape)[section] for each in (tuned.losses, tuned.errors))
    title = (
        f"{tuned.family.name}: {choice_phrase(tuned)} is chosen, with a validation {measure} of "
        f"{number_label(float(value(tuned.losses[tuned.index])))}"
    )
    caption = "Validation guided this choice, so its figure is a little flattering."
    if len(drawn) < len(varying):
        caption += " The parameters that are not shown are held at their chosen values."
    if len(drawn) == 2:
        down, across = (tuned.axes[name] for name in names)
        marked = (cell[drawn[0]], cell[drawn[1]])
        better, worse = value(np.quantile(losses[np.isfinite(losses)], [0, 1]))
        heat = grid_map(
            value(losses), down, across, f"validation {measure}", marked, better > worse
        )
        caption += " The colours change fastest near the best score."
        return Figure(title, [Panel([heat], labels[1], labels[0])], caption)
    train = None if tuned.train_losses is None else tuned.train_losses.reshape(shape)[section]
    curves = value(np.array([losses, np.maximum(losses - errors, 0), losses + errors]))
    panel = _curve_panel(
        tuned.axes[names[0]],
        curves,
        None if train is None else value(train),
        cell[drawn[0]],
        (labels[0], measure),
    )
    return Figure(title, [panel], caption, panel_size=(7.2, 3.3))


def _curve_panel(
    values: Sequence[Any], curves: Array, train: Array | None, at: int, labels: tuple[str, str]
) -> Panel:
    middle, low, high = curves
    legend = "validation, ± one standard error"
    if not are_numbers(values):
        estimates = Estimates(value_labels(values), middle, low, high, legend)
        return Panel([estimates, chosen(middle[at], at)], labels[1], labels[0])
    x = np.array(values, dtype=float)
    marks: list[Mark] = [Line(x, middle, legend, marker="o", low=low, high=high)]
    if train is not None:
        marks.append(Line(x, train, "training", GREY, style="--"))
    finite = middle[np.isfinite(middle)]
    wide = finite.min() > 0 and finite.max() > 100 * finite.min()
    return Panel(
        [*marks, chosen(x[at], middle[at])],
        *labels,
        xscale=scale_of(values),
        yscale="log" if wide else "linear",
        whole_x=all(isinstance(each, int) for each in values),
    )
