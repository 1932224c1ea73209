"""The figures of the study `polynomial_order`."""

import math
from dataclasses import dataclass

import pandas as pd

from foldpath.gallery.curves.curve_fitting import count_distinct
from foldpath.gallery.curves.curve_panels import shade_underdetermined
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.fits import Capped
from foldpath.plots.labels import number_label
from foldpath.plots.marks import BLUE, GREEN, GREY, ORANGE, PURPLE, Line, Rule, chosen
from foldpath.plots.ticks import HIGHEST, SignedLog
from foldpath.selection.criteria import rounding_floor
from foldpath.selection.problem import Problem

PENALTIES = {"p": "p", "l1": "L1", "l2": "L2"}
_CHARGED = {"p": "degree", "l1": "Σ|aᵢ|", "l2": "Σaᵢ²"}
_POINTS = {
    "train_mse": "the {:,} points that were fitted",
    "validation_mse": "the {:,} points that were held out",
    "truth_mse": "{:,} fresh points",
}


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
    losses = {
        "training_loss": ("train_mse", "Training Loss"),
        "validation_loss": ("validation_mse", "Validation Testing Loss"),
        "truth_loss": (
            "truth_mse",
            f"Ground-Truth Testing Loss n = {len(order.parts['truth_mse'])}",
        ),
    }
    return {key: _loss_figure(order, *each) for key, each in losses.items()} | {
        f"total_{key}": _total_figure(order, key)
        for key in PENALTIES
        if f"total_{key}" in order.choices
    }


def _loss_figure(order: DegreeScores, column: str, name: str) -> Figure:
    curve, degrees, train = order.curve, order.curve.index.tolist(), order.parts["train_mse"]
    reach = max(20 * curve.truth_mse.min(), 2 * curve.train_mse.iloc[0], rounding_floor(train.y))
    top = 10.0 ** math.ceil(math.log10(min(reach, HIGHEST)))
    lines = [Line(degrees, curve[column], f"fitted to {len(train):,} points", BLUE, marker="o")]
    if column == "truth_mse":
        label = f"fitted to all {len(order.sample):,}"
        lines.append(Line(degrees, curve.truth_mse_all, label, ORANGE, "--", "s"))
    best = order.choices[column]
    marks: list[Mark] = [
        *shade_underdetermined(count_distinct(train) - 1, degrees),
        Rule(None, order.true_mse[column], "the truth on the same points", GREEN, "-"),
        *(Capped(line, top, row) for row, line in enumerate(lines)),
        chosen(best, min(curve[column][best], top), "least"),
        SignedLog(top, decades=1),
    ]
    return Figure(
        f"{name}: least at degree {best}",
        [Panel(marks, "degree", "mean squared error", ylim=(-top / 5000, top), whole_x=True)],
        f"The MSE on {_POINTS[column].format(len(order.parts[column]))}. The three losses share "
        f"one axis, which is linear from 0 to {number_label(top / 1000)} and logarithmic above.",
    )


def _total_figure(order: DegreeScores, key: str) -> Figure:
    curve, degrees, column = order.curve, order.curve.index.tolist(), f"total_{key}"
    best = order.choices[column]
    top = 1.6 * max(
        curve.train_mse_all.iloc[0], curve[column][best], rounding_floor(order.sample.y)
    )
    total = f"total: MSE + {number_label(order.lambdas[key])} × {_CHARGED[key]}"
    lines = [
        Line(degrees, curve.truth_mse_all, "MSE on the fresh points", ORANGE, "--"),
        Line(degrees, curve.validation_mse, "validation MSE", BLUE, "-.", width=1.2),
        Line(degrees, curve[column], total, PURPLE, marker="o", width=2.2),
    ]
    marks: list[Mark] = [
        *shade_underdetermined(count_distinct(order.sample) - 1, degrees),
        Line(degrees, curve.train_mse_all, "training MSE", GREY, ":"),
        *(Capped(line, top, row) for row, line in enumerate(lines)),
        chosen(best, curve[column][best], "least total"),
    ]
    return Figure(
        f"Total Complexity {PENALTIES[key]}: least at degree {best}",
        [Panel(marks, "degree", "mean squared error", ylim=(-top / 30, top), whole_x=True)],
        "The total's height above the training MSE is the penalty, whose λ makes the first and the "
        f"last total equal. The fits are to all {len(order.sample):,} points, except that "
        f"validation scores those to the first {len(order.parts['train_mse']):,}.",
    )
