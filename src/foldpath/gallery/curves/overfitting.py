"""Overfitting: `simulate` along the dimension of a basis, with figures of its first run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pydantic import field_validator

from foldpath.arrays import Array
from foldpath.estimators.basis import BasisRegressor
from foldpath.gallery.curves.coefficients import truth_note
from foldpath.gallery.curves.curve_fitting import (
    Curve,
    DrawnDimensions,
    SortedDimensions,
    values_at,
)
from foldpath.gallery.curves.curve_panels import drawing_grid, sample_panel, shade_underdetermined
from foldpath.plots.close_up import with_close_up
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.labels import number_label
from foldpath.plots.marks import BLUE, ORANGE, Line, Rule, chosen
from foldpath.selection.criteria import is_exact, least_mse, rounding_floor
from foldpath.selection.family import Family
from foldpath.selection.validation import Candidates
from foldpath.studies.repetition import mean_interval
from foldpath.studies.result import Result
from foldpath.studies.simulate.simulation import (
    Simulation,
    SimulationSettings,
    error_columns,
    fit_and_predict,
    outlier_finding,
    run_simulation,
)

_CLOSE_UP = (-3.5, 3.0)
"""What the close-up shows, in natural logarithms from the least test error."""


class OverfittingSettings(SimulationSettings):
    data: Curve
    dimensions: SortedDimensions
    drawn: DrawnDimensions

    @field_validator("model")
    @classmethod
    def _check_basis(cls, family: Family) -> Family:
        estimator = family.estimator()
        if not isinstance(estimator, BasisRegressor) or callable(estimator.basis):
            raise ValueError(
                f"{family.name} is not polynomial or sine; for other models use study=simulate"
            )
        if family.adaptive != list(family.grid):
            raise ValueError("this study sets the grid itself; change study.dimensions instead")
        return family

    def candidates(self, dimensions: Sequence[int]) -> Candidates:
        """The bases with these numbers of terms, counting a polynomial's constant."""
        estimator = self.model.estimator()
        constant = estimator.basis == "polynomial"
        return Candidates(estimator, [{"degree": each - constant} for each in dimensions])


def overfitting(settings: OverfittingSettings, seed: int) -> Result:
    """Simulate every dimension, and draw the first run's sample, fits and errors."""
    dimensions = settings.dimensions
    sim = run_simulation(settings, settings.candidates(dimensions), seed)
    curve = pd.DataFrame({"dimension": dimensions, **error_columns(sim)})
    curve["underdetermined"] = curve.dimension > settings.rows
    best, first_best = dimensions[sim.best], dimensions[least_mse(sim.test[0], sim.first.y)]
    errors = curve.set_index("dimension")[["train_mse", "test_mse"]]
    first_run = {"dimension": dimensions, "train_mse": sim.train[0], "test_mse": sim.test[0]}
    return Result(
        f"At what dimension does the {settings.model.name} basis start to overfit?",
        _findings(settings, sim, errors, best),
        metrics={
            "best_dimension": best,
            **errors.loc[best].to_dict(),
            "sample_best_dimension": first_best,
        },
        tables={"curve": curve, "sample_curve": pd.DataFrame(first_run)},
        figures=_figures(settings, sim, best, first_best),
        captions={
            "curve": "Means over the runs, unless named otherwise. The dimension is the number of "
            "terms, and a fit with more terms than points is underdetermined.",
            "sample_curve": "The first run alone.",
        },
        summary=curve[["dimension", "train_mse", "test_mse", "test_median"]],
        notes=[truth_note(settings.data)],
        curves={name: errors[name] for name in errors},
    )


def _findings(
    settings: OverfittingSettings, sim: Simulation, errors: pd.DataFrame, best: int
) -> list[str]:
    first, last, test = settings.dimensions[0], settings.dimensions[-1], errors.test_mse
    findings = [
        f"Over {settings.runs:,} runs the mean test MSE is least at dimension {best}, where it is "
        f"{number_label(test[best])}. The noise alone costs {number_label(sim.noise)}.",
        "The training MSE never rises, because each basis contains the last: it is "
        f"{values_at(errors.train_mse, [first, last], 'dimension')}.",
    ]
    if best < last and not is_exact(test[last], sim.first.y):
        findings.append(
            f"Terms beyond the best fit the {settings.rows:,} training points at the cost of the "
            f"rest: at dimension {last} the mean test MSE is {number_label(test[last])}."
        )
    return findings + outlier_finding(sim, -1, f"dimension {last}")


def _figures(
    settings: OverfittingSettings, sim: Simulation, best: int, first_best: int
) -> dict[str, Figure]:
    return {
        "mean_errors": Figure(
            f"Over {settings.runs:,} runs, the mean test error is least at dimension {best}",
            _error_panels(settings, sim, slice(None), "ln of the mean MSE"),
            "The dimension is the number of terms. This is the logarithm of the mean, not the "
            "mean of the logarithm, so a single wild fit can lift the curve. The bands are 95% "
            "intervals.",
        ),
        "sample": Figure(
            f"The truth, and one sample of {settings.rows:,} points with noise of deviation "
            f"{number_label(settings.data.noise)}",
            [sample_panel(settings.data, sim.first)],
            "Every run draws a new sample like this one, and the fits see only the sample.",
        ),
        "fits": _fits_figure(settings, sim),
        "sample_errors": Figure(
            f"On one sample, the test error is least at dimension {first_best}",
            _error_panels(settings, sim, slice(1), "ln MSE"),
            "The first run alone, whose sample the other figures show.",
        ),
    }


def _fits_figure(settings: OverfittingSettings, sim: Simulation) -> Figure:
    truth, sample, drawn = settings.data, sim.first, settings.drawn
    X = drawing_grid(truth, sample)
    mse, fits = fit_and_predict(settings.candidates(drawn), sample, X)
    titles = [f"dimension {k}: MSE {number_label(mse[i], 2)}" for i, k in enumerate(drawn)]
    return Figure(
        "More terms bring a fit closer to the sample, which need not be closer to the truth",
        [sample_panel(truth, sample, *each) for each in zip(titles, fits, drawn, strict=True)],
        "The MSE is on the sample. Where a curve leaves its panel, the arrow says how far it goes.",
    )


def _error_panels(
    settings: OverfittingSettings, sim: Simulation, runs: slice, ylabel: str
) -> list[Panel]:
    def ln(errors: Array) -> Array:
        return np.log(np.maximum(errors, rounding_floor(sim.first.y)))

    x, marks, shown = (
        settings.dimensions,
        shade_underdetermined(settings.rows, settings.dimensions),
        [],
    )
    curves = (("training", sim.train, 0.0, BLUE), ("test", sim.test, sim.input_error, ORANGE))
    for name, errors, shared, colour in curves:
        low, high = map(ln, mean_interval(errors[runs], shared))
        shown.append(ln(errors[runs].mean(axis=0)))
        marks.append(Line(x, shown[-1], name, colour, marker="o", low=low, high=high))
    if settings.data.noise:
        marks.append(Rule(y=2 * np.log(settings.data.noise), label="noise alone"))
    best = least_mse(sim.test[runs].mean(axis=0), sim.first.y)
    least = shown[-1][best]
    marks.append(chosen(x[best], least, "least test error"))
    near = (least + _CLOSE_UP[0], least + _CLOSE_UP[1])
    return with_close_up(Panel(marks, "dimension", ylabel, whole_x=True), [*shown, high], near)
