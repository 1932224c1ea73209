"""The learning curve and the coefficients of a polynomial of needlessly high degree."""

from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from foldpath.arrays import Array
from foldpath.estimators.basis import BasisRegressor
from foldpath.gallery.curves.coefficients import padded, true_coefficients
from foldpath.gallery.curves.curve_fitting import (
    Curve,
    Degree,
    DrawnDegrees,
    draw_sample,
    values_at,
)
from foldpath.gallery.curves.curve_panels import UNDERDETERMINED
from foldpath.parallel import map_tasks
from foldpath.plots.close_up import with_close_up
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import number_label
from foldpath.plots.marks import GREEN, Line, Rule, Shade
from foldpath.plots.ticks import SignedLog
from foldpath.selection.criteria import rounding_floor
from foldpath.selection.problem import Problem
from foldpath.settings import Counts, Settings
from foldpath.studies.repetition import Rows, check_size
from foldpath.studies.result import Result
from foldpath.studies.simulate.simulation import MSE

_MOST_WORK = 1_000_000_000
"""The terms times the rows of all the fits together."""
_DRAWABLE = 1e300
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class SampleSizeSettings(Settings):
    data: Curve
    rows: Rows
    sizes: Counts
    degree: Degree
    powers: DrawnDegrees
    grid_points: Rows

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if max(self.sizes) > self.rows:
            raise ValueError(
                f"study.sizes goes up to {max(self.sizes):,}; raise study.rows to that"
            )
        if self.powers[-1] > self.degree:
            raise ValueError(
                f"degree {self.degree} has no power {self.powers[-1]}; change study.powers"
            )
        check_size(rows=self.rows, terms=self.degree + 1)
        if sum(self.sizes) > (most := _MOST_WORK // (self.degree + 1)):
            raise ValueError(
                f"study.sizes add up to {sum(self.sizes):,} rows and the limit is {most:,}; "
                "give fewer of them, as study.sizes=first..last:step"
            )
        return self


def sample_size(settings: SampleSizeSettings, seed: int) -> Result:
    """Fit one degree to the first n rows of one sample, for each size n."""
    truth, sizes, powers = settings.data, sorted(settings.sizes), list(settings.powers)
    sample = draw_sample(truth, settings.rows, seed)
    X = np.linspace(truth.low, truth.high, settings.grid_points)[:, None]
    fits = map_tasks(partial(_fit, settings, sample, Problem(X, truth.mean(X))), sizes, "sizes")
    names = [f"a{power}" for power in powers]
    table = pd.DataFrame(fits, columns=[*names, "truth_mse", "train_mse"])
    table.insert(0, "n", sizes)
    table["underdetermined"] = table.n <= settings.degree

    known = true_coefficients(truth)
    true = dict.fromkeys(powers) if known is None else padded(known, settings.degree + 1)
    shade: list[Mark] = []
    if sizes[0] <= settings.degree:
        shade.append(Shade(sizes[0], min(settings.degree, sizes[-1]), UNDERDETERMINED))
    last, by_size, ends = table.iloc[-1], table.set_index("n"), [sizes[0], sizes[-1]]
    findings = [
        f"The mean squared gap between the fit of degree {settings.degree} and the truth is "
        f"{values_at(by_size.truth_mse, ends, 'n =')}.",
        "More rows leave less room to overfit, which shows as a training MSE below the noise's "
        f"variance, {number_label(truth.noise**2)}. It is "
        f"{values_at(by_size.train_mse, ends, 'n =')}.",
    ]
    if known is not None:
        worst = max(powers, key=lambda power: abs(last[f"a{power}"] - true[power]))
        findings.append(
            f"Of the coefficients shown, {_symbol(worst)} ends furthest from its true value: "
            f"{number_label(last[f'a{worst}'])} against {number_label(true[worst])}. "
            + (
                "The degree is below the truth's, so no number of rows will recover the truth."
                if len(known) > settings.degree + 1
                else "The curve can settle long before its coefficients do, because high powers "
                "of x are nearly dependent, and large errors in their coefficients cancel."
            )
        )
    figures = {"truth_mse": _gap_figure(table, shade, rounding_floor(sample.y))}
    for name, power in zip(names, powers, strict=True):
        figures[name] = _coefficient_figure(table, power, true[power], shade)
    summarised = np.unique(np.geomspace(1, len(table), 8).round().astype(int)) - 1
    return Result(
        f"What do more rows do to a polynomial of degree {settings.degree}?",
        findings,
        metrics={name: float(last[name]) for name in (*names, "truth_mse", "train_mse")},
        tables={"coefficients": table},
        figures=figures,
        captions={
            "coefficients": "The fit to the first n rows: some of its coefficients, and its mean "
            "squared gap to the noise-free truth on an even grid."
        },
        summary=table.iloc[summarised, :-2],
        curves={name: by_size[name] for name in (*names, "truth_mse")},
    )


def _fit(settings: SampleSizeSettings, sample: Problem, grid: Problem, size: int) -> Array:
    X, y = sample.X[:size], sample.y[:size]
    model = BasisRegressor(degree=settings.degree).fit(X, y)
    with np.errstate(over="ignore"):
        errors = MSE.loss(grid.y, model.predict(grid.X)), MSE.loss(y, model.predict(X))
    return np.append(model.coef_[list(settings.powers)], errors)


def _symbol(power: int) -> str:
    return "a" + str(power).translate(_LOWERED)


def _coefficient_figure(
    table: pd.DataFrame, power: int, true: float | None, shade: list[Mark]
) -> Figure:
    values, symbol = table[f"a{power}"], _symbol(power)
    marks = [*shade, Line(table.n, values, f"fitted {symbol}", marker="o", width=1)]
    title = f"At n = {table.n.iloc[-1]:,}, {symbol} is {number_label(values.iloc[-1])}"
    if true is not None:
        marks.append(Rule(y=true, label="true value", colour=GREEN, style="-"))
        title += f" and its true value is {number_label(true)}"
    sizes = np.abs(np.append(values, true or 0))
    marks.append(SignedLog(sizes[sizes < _DRAWABLE].max()))
    return Figure(
        title,
        [Panel(marks, "rows fitted, n", f"{symbol} (symmetric log scale)")],
        "The axis is linear near 0 and logarithmic in both directions beyond.",
    )


def _gap_figure(table: pd.DataFrame, shade: list[Mark], floor: float) -> Figure:
    gaps = table.truth_mse.clip(lower=floor).to_numpy()
    marks = [*shade, Line(table.n, gaps, marker="o", width=1)]
    panel = Panel(marks, "rows fitted, n", "mean squared gap to the truth", yscale="log")
    return Figure(
        f"The gap to the truth goes from {number_label(table.truth_mse.iloc[0])} to "
        f"{number_label(table.truth_mse.iloc[-1])} as the sample grows",
        with_close_up(panel, [gaps], (gaps[-1] / 4, gaps[-1] * 200)),
        "The gap is to the noise-free truth, on an even grid over its whole range.",
    )
