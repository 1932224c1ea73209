"""The polynomial through a few points, and a noisy sample of it."""

import numpy as np
import pandas as pd
from pydantic import field_validator

from foldpath.data.truth import Truth
from foldpath.gallery.curves.coefficients import defining_points, drop_negligible, fit_coefficients
from foldpath.gallery.curves.curve_fitting import Curve, draw_sample
from foldpath.plots.figure import Figure, Panel, window_around
from foldpath.plots.labels import equation, number_label
from foldpath.plots.marks import Line, Points
from foldpath.settings import Number, Settings
from foldpath.studies.repetition import Rows
from foldpath.studies.result import Result
from foldpath.studies.simulate.simulation import MSE

_DRAWN_POINTS = 500
_RED = "#D62728"


class CubicSettings(Settings):
    data: Curve
    rows: Rows
    axes: tuple[Number, Number]

    @field_validator("data")
    @classmethod
    def _check_points(cls, truth: Truth) -> Truth:
        if defining_points(truth) is None:
            raise ValueError(f"{truth.name} is not defined by points; use data=cubic")
        return truth

    @field_validator("axes")
    @classmethod
    def _check_axes(cls, axes: tuple[float, float]) -> tuple[float, float]:
        if axes[0] >= axes[1]:
            raise ValueError("give the lower end and then the higher")
        return axes


def cubic(settings: CubicSettings, seed: int) -> Result:
    """Interpolate the truth's points, and draw the sample that later studies use."""
    truth, points = settings.data, defining_points(settings.data)
    assert points is not None
    degree = len(points) - 1
    powers = drop_negligible(fit_coefficients(points, [degree])[0], points.X)
    sample = draw_sample(truth, settings.rows, seed)
    sample_mse = float(MSE.loss(sample.y, truth.mean(sample.X)))

    def curve(ends: tuple[float, float]) -> Line:
        x = np.linspace(*ends, _DRAWN_POINTS)
        return Line(x, truth.mean(x[:, None]), equation(powers), _RED)

    given = Points(points.X[:, 0], points.y, "given points", size=130)
    axes = settings.axes
    through = Panel([curve(axes), given], "x", "y", xlim=axes, ylim=axes, equal=True)
    drawn = Points(sample.X[:, 0], sample.y, "sample", size=20)
    wide = window_around([np.array([truth.low, truth.high]), points.X], 0.04)
    over = Panel([curve(wide), given, drawn], "x", "y", xlim=wide)
    variance = number_label(truth.noise**2)
    unique = f"Just one polynomial of degree {degree} or less passes through the points"
    noisy = f"A sample of {len(sample):,} points, with noise of variance {variance}"
    return Result(
        "Which polynomial passes through the points, and what does its sample look like?",
        [
            f"The polynomial of lowest degree through the {len(points)} points is "
            f"{equation(powers, 6)}.",
            f"At degree {degree}, every loss gives this same fit. A loss is 0 when every residual "
            f"is 0 and positive otherwise, and only one polynomial of degree {degree} or less "
            f"passes through {len(points)} points with different x.",
            f"On the sample of {len(sample):,} points, this truth has an MSE of "
            f"{number_label(sample_mse)}. The noise's variance is {variance}.",
        ],
        metrics={f"a{power}": float(each) for power, each in enumerate(powers)}
        | {"sample_mse": sample_mse},
        tables={
            "coefficients": pd.DataFrame({"power": range(degree + 1), "coefficient": powers}),
            "sample": pd.DataFrame({"x": sample.X[:, 0], "y": sample.y}),
        },
        figures={
            "curve": Figure(
                unique,
                [through],
                "Its residual at every point is 0, so every loss chooses it.",
                panel_size=(5.8, 5.2),
            ),
            "sample": Figure(
                noisy, [over], "Each small point is the curve's value at a random x, plus noise."
            ),
        },
        captions={
            "coefficients": "The coefficient of each power of x.",
            "sample": "The studies losses and polynomial_order draw this sample for this seed.",
        },
    )
