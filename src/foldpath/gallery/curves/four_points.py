"""Polynomials of rising dimension through a handful of points."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from foldpath.gallery.curves.coefficients import as_problem, drop_negligible, fit_coefficients
from foldpath.gallery.curves.curve_fitting import (
    DrawnDimensions,
    count_distinct,
    polynomials,
    values_at,
)
from foldpath.plots.figure import Figure, Mark, Panel, window_around
from foldpath.plots.labels import equation, number_label, shorten
from foldpath.plots.marks import Line, Points, nth_colour
from foldpath.selection.criteria import is_exact
from foldpath.settings import Number, Settings
from foldpath.studies.result import Result
from foldpath.studies.simulate.simulation import fit_and_predict

_DRAWN_POINTS = 400
_STYLES = (":", "-.", "--", "-")


class FourPointsSettings(Settings):
    points: Annotated[tuple[tuple[Number, Number], ...], Field(min_length=1)]
    dimensions: DrawnDimensions


def four_points(settings: FourPointsSettings, seed: int) -> Result:
    """Fit the points with each dimension, and give each fit's equation and MSE."""
    points, dimensions = as_problem(settings.points), settings.dimensions
    degrees = [dimension - 1 for dimension in dimensions]
    x = np.linspace(*window_around([points.X], 0.1), _DRAWN_POINTS)
    mse, curves = fit_and_predict(polynomials(degrees), points, x[:, None])
    powers = [drop_negligible(each, points.X) for each in fit_coefficients(points, degrees)]
    distinct = count_distinct(points)
    equations = [equation(each, 6) for each in powers]
    fits = pd.DataFrame({"dimension": dimensions, "equation": equations, "mse": mse})
    fits["underdetermined"] = fits.dimension > distinct
    coefficients = pd.DataFrame(
        [(len(each), power, value) for each in powers for power, value in enumerate(each)],
        columns=["dimension", "power", "coefficient"],
    )

    exact = is_exact(mse, points.y)
    shown = np.where(exact, 0, mse)
    errors = [number_label(each) for each in shown]
    marks: list[Mark] = []
    for i, dimension in enumerate(dimensions):
        label = f"dimension {dimension}: {shorten(equation(powers[i]), 40)}, MSE {errors[i]}"
        marks.append(Line(x, curves[i], label, nth_colour(i), _STYLES[i % len(_STYLES)]))
    marks.append(Points(points.X[:, 0], points.y, size=55))
    ends = values_at(pd.Series(shown, dimensions), [dimensions[0], dimensions[-1]], "dimension")
    headline = f"The MSE is {ends}"
    findings = [
        f"{headline}. Adding a term cannot raise it, because the larger basis can still make the "
        "smaller one's fit."
    ]
    if exact.any():
        findings.append(
            f"Dimension {dimensions[exact.argmax()]} passes through every point. Some polynomial "
            "passes through any points with different x, so that says nothing about new ones."
        )
    if dimensions[-1] > distinct:
        findings.append(
            f"With {distinct} different x, a dimension above {distinct} leaves the fit "
            "undetermined, and the one of lowest degree is shown."
        )
    panel = Panel(marks, "x", "y", ylim=window_around([points.y], 0.40))
    caption = "The least-squares polynomial of each dimension, which is its number of terms."
    return Result(
        "How closely does a polynomial of each dimension fit the points?",
        findings,
        metrics={
            f"mse_{dimension}": float(each) for dimension, each in zip(dimensions, mse, strict=True)
        },
        tables={"fits": fits, "coefficients": coefficients},
        figures={"fits": Figure(headline, [panel], caption)},
        captions={
            "fits": "A fit is underdetermined if it has more terms than there are different x.",
            "coefficients": "The coefficient of each power of x, to full precision.",
        },
        summary=fits.assign(mse=shown),
        curves={"mse": pd.Series(mse, dimensions)},
    )
