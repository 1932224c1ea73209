"""The figures of the study `polynomial_order`."""

from dataclasses import dataclass

import pandas as pd

from foldpath.gallery.curves.curve_fitting import count_distinct
from foldpath.gallery.curves.curve_panels import shade_underdetermined
from foldpath.plots.close_up import with_close_up
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import number_label
from foldpath.plots.marks import BLUE, GREEN, GREY, ORANGE, PURPLE, Line, Rule, chosen
from foldpath.selection.criteria import rounding_floor
from foldpath.selection.problem import Problem

PENALTIES = {"p": "p", "l1": "L1", "l2": "L2"}
_CHARGED = {"p": "degree", "l1": "Σ|aᵢ|", "l2": "Σaᵢ²"}


@dataclass(frozen=True)
class DegreeScores:
    """The study's scores by degree. `choices`, `true_mse` and `parts` are keyed by its columns."""

    curve: pd.DataFrame
    choices: dict[str, int]
    """The degree that minimises each column."""
    true_mse: dict[str, float]
    """The true function's own MSE on each of the `parts`."""
    lambdas: dict[str, float]
    """The weight λ of each penalty."""
    sample: Problem
    parts: dict[str, Problem]
    """The training, validation and test points."""


def order_figures(order: DegreeScores) -> dict[str, Figure]:
    """Three losses on one set of axes, then the three totals on another."""
    curve = order.curve.select_dtypes(float).clip(lower=rounding_floor(order.sample.y))
    degrees, train = curve.index.tolist(), order.parts["train_mse"]
    level = curve.truth_mse.min()
    near = (level / 20, max(level * 50, 2 * curve.train_mse.iloc[0]))

    def line(column: str, label: str, colour: str, style: str = "-") -> Line:
        return Line(degrees, curve[column], label, colour, style, "o" if style == "-" else "")

    def figure(name: str, column: str, marks: list[Mark], shown: list[str], note: str) -> Figure:
        best = order.choices[column]
        marks.append(chosen(best, curve[column][best], "least"))
        panel = Panel(marks, "degree", "mean squared error", yscale="log", whole_x=True)
        panels = with_close_up(panel, [curve[shown].to_numpy()], near)
        return Figure(f"{name}: least at degree {best}", panels, note)

    figures, test_rows = {}, len(order.parts["truth_mse"])
    losses = {
        "train_mse": ("training_loss", "Training Loss"),
        "validation_mse": ("validation_loss", "Validation Testing Loss"),
        "truth_mse": ("truth_loss", f"Ground-Truth Testing Loss n = {test_rows}"),
    }
    for column, (key, name) in losses.items():
        marks = shade_underdetermined(count_distinct(train) - 1, degrees)
        marks.append(line(column, f"fitted to {len(train):,} points", BLUE))
        if column == "truth_mse":
            marks.append(line("truth_mse_all", f"fitted to all {len(order.sample):,}", ORANGE))
        marks.append(Rule(None, order.true_mse[column], "the truth on the same points", GREEN, "-"))
        note = f"The MSE on {len(order.parts[column]):,} points. The three losses share their axes."
        figures[key] = figure(name, column, marks, [*losses, "truth_mse_all"], note)

    totals = [f"total_{key}" for key in PENALTIES]
    for key, label in PENALTIES.items():
        column = f"total_{key}"
        if column not in order.choices:
            continue
        marks = shade_underdetermined(count_distinct(order.sample) - 1, degrees)
        marks += [
            line("train_mse_all", "training MSE", GREY, ":"),
            line("truth_mse_all", "MSE on the fresh points", ORANGE, "--"),
            line(column, f"MSE + {number_label(order.lambdas[key])} × {_CHARGED[key]}", PURPLE),
        ]
        note = "Fits to the whole sample. λ makes the first and the last total equal."
        figures[column] = figure(f"Total Complexity {label}", column, marks, totals, note)
    return figures
