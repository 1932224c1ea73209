"""The best constant model under squared, absolute and weighted quantile loss."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from foldpath.arrays import Array
from foldpath.gallery.curves.coefficients import truth_note
from foldpath.gallery.curves.curve_fitting import Curve, draw_sample, polynomials
from foldpath.gallery.derivations import derivation_of
from foldpath.metrics.measures import METRICS
from foldpath.plots.close_up import error_panel
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import number_label
from foldpath.plots.marks import GREEN, ORANGE, PURPLE, RED, Line, Points, Rule, chosen
from foldpath.selection.problem import Problem
from foldpath.settings import Number, Positive, Settings
from foldpath.studies.repetition import Rows, check_size
from foldpath.studies.result import Result


class LossesSettings(Settings):
    data: Curve
    rows: Rows
    low: Number
    high: Number
    count: Annotated[int, Field(ge=2, le=10_000)]
    too_high: Positive
    too_low: Positive
    focus: Number
    softening: Positive

    @model_validator(mode="after")
    def _check_constants(self) -> Self:
        if self.low >= self.high:
            raise ValueError("study.low must be less than study.high")
        check_size(rows=self.rows, constants=self.count)
        return self


@dataclass(frozen=True)
class _Loss:
    label: str
    of: Callable[[Array], Array]
    """The loss of each constant in an array."""
    minimiser: float


def losses(settings: LossesSettings, seed: int) -> Result:
    """Score constants under each loss, and find each loss's exact minimiser."""
    sample = draw_sample(settings.data, settings.rows, seed)
    x, y = sample.X[:, 0], sample.y
    weights = 1 / (np.abs(x - settings.focus) + settings.softening)
    level = settings.too_low / (settings.too_low + settings.too_high)

    def weighted(constants: Array) -> Array:
        residuals = y - constants[:, None]
        return np.maximum(settings.too_low * residuals, -settings.too_high * residuals) @ weights

    def mean_loss(name: str) -> Callable[[Array], Array]:
        return lambda constants: METRICS[name].loss(y, constants[:, None])

    least_squares = float(polynomials([0]).predict(sample.X, y, sample.X[:1])[0, 0])
    middle = float(np.quantile(y, 0.5, method="averaged_inverted_cdf"))
    quantile = float(np.quantile(y, level, method="inverted_cdf", weights=weights))
    three = {
        "mse": _Loss("mean squared error", mean_loss("mse"), least_squares),
        "mae": _Loss("mean absolute error", mean_loss("mae"), middle),
        "weighted": _Loss("weighted loss", weighted, quantile),
    }
    constants = np.linspace(settings.low, settings.high, settings.count)
    curve = pd.DataFrame({"a": constants} | {k: loss.of(constants) for k, loss in three.items()})
    minimisers = pd.DataFrame(
        [(k, loss.minimiser, loss.of(np.array([loss.minimiser]))[0]) for k, loss in three.items()],
        columns=["loss", "minimiser", "least_loss"],
    )
    mean, median = float(y.mean()), float(np.median(y))
    centres = [Rule(x=mean, label="mean", colour=GREEN), Rule(median, None, "median", PURPLE, ":")]
    best = [number_label(loss.minimiser) for loss in three.values()]
    return Result(
        "Which constant does each loss prefer?",
        _findings(settings, sample, weights, quantile),
        metrics={"mean": mean, "median": median}
        | {f"{name}_minimiser": loss.minimiser for name, loss in three.items()},
        tables={"minimisers": minimisers, "curve": curve},
        figures={
            "losses": Figure(
                f"Squared error is least at the mean, {best[0]}, absolute error at the median, "
                f"{best[1]}, and the weighted loss at {best[2]}",
                [_loss_panel(loss, constants, centres) for loss in three.values()],
                "Each curve scores the model y = a. It goes on in dashes if its minimiser lies "
                "beyond the constants that were scored.",
                panel_size=(3.4, 3.2),
            ),
            "weights": _weights_figure(settings, sample, weights, quantile),
        },
        captions={
            "minimisers": "Each is exact, not the best of the constants that were scored.",
            "curve": "Each loss of the model y = a.",
        },
        notes=[truth_note(settings.data)],
        curves={name: curve[name] for name in three},
        derivation=derivation_of(__name__),
    )


def _findings(settings: LossesSettings, sample: Problem, weights: Array, best: float) -> list[str]:
    y, ratio = sample.y, settings.too_low / settings.too_high
    low, high = np.sort(y)[[(len(y) - 1) // 2, len(y) // 2]]
    ties = f" Anything from {number_label(low, 4)} to {number_label(high, 4)} ties with it."
    side = "charges the same for being too low as for being too high"
    if ratio != 1:
        dear, cheap = ("low", "high") if ratio > 1 else ("high", "low")
        side = (
            f"charges {number_label(max(ratio, 1 / ratio))} times as much for being too {dear} as "
            f"for being too {cheap}, so it errs on the {cheap} side"
        )
    heaviest = weights.argmax()
    return [
        f"The mean, {number_label(y.mean(), 4)}, minimises the squared error: any other constant "
        "adds the square of its distance from the mean.",
        f"The median, {number_label(np.median(y), 4)}, minimises the absolute error: a step away "
        "from it moves away from at least as many points as it approaches."
        + (ties if low < high else ""),
        f"The third loss {side}. Its minimiser, {number_label(best, 4)}, is the least y at which "
        f"the cumulative weight reaches {ratio / (1 + ratio):.1%}; {np.count_nonzero(y > best):,} "
        f"of the {len(y):,} points lie above it.",
        f"It weighs a point more the nearer it is to x = {number_label(settings.focus)}. The "
        f"nearest, at x = {number_label(sample.X[heaviest, 0])}, carries "
        f"{weights[heaviest] / weights.sum():.0%} of the total.",
    ]


def _loss_panel(loss: _Loss, constants: Array, centres: list[Rule]) -> Panel:
    marks: list[Mark] = [*centres, Line(constants, loss.of(constants))]
    edge = np.clip(loss.minimiser, constants[0], constants[-1])
    if edge != loss.minimiser:
        beyond = np.linspace(edge, loss.minimiser, len(constants))
        marks.append(Line(beyond, loss.of(beyond), style="--"))
    marks.append(chosen(loss.minimiser, loss.of(np.array([loss.minimiser]))[0], "exact minimiser"))
    least, most = loss.of(np.array([loss.minimiser]))[0], loss.of(constants).max()
    panel = error_panel(Panel(marks, "constant a", loss.label), least, most)
    return replace(panel, ylabel=f"{loss.label} (log scale)") if panel.yscale == "log" else panel


def _weights_figure(
    settings: LossesSettings, sample: Problem, weights: Array, best: float
) -> Figure:
    x, y, order = sample.X[:, 0], sample.y, np.argsort(sample.X[:, 0])
    focus = Rule(x=settings.focus, label=f"x = {number_label(settings.focus)}")
    levels = [
        Rule(y=float(y.mean()), label="mean", colour=GREEN),
        Rule(y=float(np.median(y)), label="median", colour=PURPLE, style=":"),
        Rule(y=best, label="minimiser of the weighted loss", colour=RED, style="-"),
    ]
    shares = Line(x[order], weights[order] / weights.sum(), colour=ORANGE, style="", marker="o")
    return Figure(
        f"A point weighs more the nearer it is to x = {number_label(settings.focus)}",
        [
            Panel([focus, *levels, Points(x, y, "sample")], "x", "y"),
            Panel([focus, shares], "x", "share of the weight"),
        ],
        f"The third loss divides each point's charge by |x − {number_label(settings.focus)}| + "
        f"{number_label(settings.softening)}. It charges {number_label(settings.too_low)} for each "
        f"unit by which the constant is too low, and {number_label(settings.too_high)} for each "
        "by which it is too high.",
    )
