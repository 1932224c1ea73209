"""The learning curve and the coefficients of a polynomial of needlessly high degree."""

from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from foldpath.arrays import Array
from foldpath.estimators.basis import BasisRegressor
from foldpath.gallery.curves.coefficients import padded, true_coefficients, truth_note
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
from foldpath.plots.labels import number_label, raised
from foldpath.plots.marks import BLUE, GREEN, GREY, Line, Points, Rule, Shade
from foldpath.plots.ticks import HIGHEST, SignedLog
from foldpath.selection.criteria import rounding_floor
from foldpath.selection.problem import Problem
from foldpath.settings import Counts, Settings
from foldpath.studies.repetition import Rows, check_size
from foldpath.studies.result import Result
from foldpath.studies.simulate.simulation import MSE

_MOST_WORK = 1_000_000_000
"""The terms times the rows of all the fits together."""
_DRAWABLE = 1e300
_ROWS = "rows fitted, n (log scale)"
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
    absorbed = truth.noise**2 * (settings.degree + 1)
    figures = {"truth_mse": _gap_figure(table, shade, rounding_floor(sample.y), absorbed)}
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
        notes=[truth_note(truth)],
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
    n, values, symbol = table.n.to_numpy(), table[f"a{power}"].to_numpy(), _symbol(power)
    # Points without a line, which would cross the whole axis at every change of sign.
    marks = [*shade, Points(n, values, f"fitted {symbol}", BLUE, 14)]
    title = f"At n = {n[-1]:,}, {symbol} is {number_label(values[-1])}"
    caption = (
        f"{symbol} multiplies x{raised(power)}. Its axis is linear between the ticks on either "
        "side of 0, and logarithmic in both directions beyond."
    )
    distances = []
    if true is not None:
        marks.append(Rule(y=true, label="true value", colour=GREEN, style="-"))
        title += f" and its true value is {number_label(true)}"
        gaps = np.abs(values - true)
        if (drawable := (gaps > 0) & (gaps < HIGHEST)).any():
            at, gaps = n[drawable], gaps[drawable]
            trend = np.median(gaps * np.sqrt(at)) / np.sqrt(at)
            guide = Line(at, trend, "falling as 1/√n", GREY, "--")
            drawn = [*shade, guide, Points(at, gaps, colour=BLUE, size=14)]
            label = f"|{symbol} − true value|"
            distances = [
                Panel(
                    drawn, _ROWS, label, "its distance from the truth", xscale="log", yscale="log"
                )
            ]
            caption += " At a rate of 1/√n, a tenth of the distance takes 100 times the rows."
    sizes = np.abs(np.append(values, true or 0))
    marks.append(SignedLog(sizes[sizes < _DRAWABLE].max()))
    value = Panel(marks, _ROWS, f"{symbol} (symmetric log scale)", "the coefficient", xscale="log")
    return Figure(title, [value, *distances], caption)


def _gap_figure(table: pd.DataFrame, shade: list[Mark], floor: float, absorbed: float) -> Figure:
    """`absorbed` is the noise's variance times the number of terms."""
    gaps = table.truth_mse.clip(lower=floor).to_numpy()
    marks = [*shade, Line(table.n, gaps, "gap", marker="o", width=1)]
    caption = "The gap is to the noise-free truth, on an even grid over its whole range."
    if absorbed:
        marks.append(Line(table.n, absorbed / table.n, "noise variance × terms / n", GREY, "--"))
        caption += " The dashed line is the gap that noise causes on average at the fitted points."
    panel = Panel(marks, _ROWS, "mean squared gap to the truth", xscale="log", yscale="log")
    return Figure(
        f"The gap to the truth goes from {number_label(table.truth_mse.iloc[0])} to "
        f"{number_label(table.truth_mse.iloc[-1])} as the sample grows",
        with_close_up(panel, [gaps], (gaps[-1] / 4, gaps[-1] * 200)),
        caption,
    )
