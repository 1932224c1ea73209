"""Samples in which a column's coefficient and its correlation with y have opposite signs."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.gallery.derivations import derivation_of
from foldpath.gallery.proofs.inputs import Coordinate, list_length, list_of, point_table
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import formula, number_label
from foldpath.plots.marks import BLUE, RED, Line, Points
from foldpath.settings import Number, Settings
from foldpath.solvers.least_squares import least_squares
from foldpath.studies.result import Result
from foldpath.words import counted

Weights = Annotated[tuple[Coordinate, Coordinate], list_of("w1", "w2")]

_ROUNDING = 1e-11
_MOST_DRAWN = 2000
_SIGNS = {1: "positive", 0: "zero", -1: "negative"}


class CoefficientSignSettings(Settings):
    rows: Annotated[int, Field(ge=4, le=100_000)]
    correlation: Annotated[Number, Field(ge=-0.9999, le=0.9999)]
    weights: Annotated[tuple[Weights, ...], list_length(1, 4, "pairs [w1, w2]")]
    noise: Annotated[Coordinate, Field(ge=0)]


def coefficient_sign(settings: CoefficientSignSettings, seed: int) -> Result:
    """Build y from two correlated columns, then measure x₁'s coefficient and its correlation."""
    # Uncorrelated columns with mean 0 and variance 1, in the sample and not only on average.
    draws = np.random.default_rng(seed).normal(size=(settings.rows, 3))
    x1, other, noise = np.linalg.qr(draws - draws.mean(axis=0)).Q.T * settings.rows**0.5
    rho = settings.correlation
    X = np.column_stack([x1, rho * x1 + (1 - rho**2) ** 0.5 * other])
    sample = point_table(X)
    rows, findings, panels = [], [], []
    metrics: dict[str, float] = {}
    for case, weights in enumerate(settings.weights, 1):
        if not any(weights) and not settings.noise:
            raise FoldpathError(
                "study.weights: with [0, 0] and no noise, y is constant and has no correlation; "
                "change a weight or study.noise"
            )
        sample[f"y{case}"] = y = X @ weights + settings.noise * noise
        found = np.append(least_squares(X, y).coef, least_squares(X[:, :1], y).coef)
        first, second, alone = np.where(np.abs(found) > _ROUNDING * y.std(), found, 0)
        correlation = alone * x1.std() / y.std()
        rows.append((case, first, second, correlation, first * correlation < 0))
        metrics |= {f"coefficient_{case}": first, f"correlation_{case}": correlation}
        findings.append(
            f"In case {case} the fit is y = {formula([first, second], ['x₁', 'x₂'])}. The "
            f"coefficient of x₁ is {_SIGNS[np.sign(first)]}, {'but' if rows[-1][-1] else 'and'} "
            f"its correlation with y is {_SIGNS[np.sign(correlation)]}"
            + (f", at {number_label(correlation)}." if correlation else ".")
        )
        rest, label = y - second * X[:, 1], formula([1, -second], ["y", "x₂"])
        panels += [
            _panel(x1, y, alone, "y", f"Case {case}: correlation {number_label(correlation)}"),
            _panel(x1, rest, first, label, f"Case {case}: coefficient {number_label(first)}"),
        ]
    cases = pd.DataFrame(
        rows, columns=["case", "coefficient", "other_coefficient", "correlation", "opposite"]
    )
    opposite = int(cases["opposite"].sum())
    headline = (
        f"The coefficient of x₁ and its correlation have opposite signs in {opposite} of "
        f"{counted(len(cases), 'case')}"
    )
    caption = "On the left, y against x₁ alone. On the right, with the part of x₂ taken out."
    return Result(
        "Must a coefficient have the sign of its column's correlation with y?",
        [
            f"{headline}.",
            *findings,
            "The coefficient w₁ holds x₂ fixed. The correlation lets x₂ move with x₁, and has the "
            f"sign of w₁ + ρw₂, where the columns' correlation ρ is {number_label(rho, 4)}. So the "
            "signs are opposite when ρw₂ opposes w₁ and outweighs it.",
        ],
        metrics=metrics | {"opposite": opposite},
        tables={"cases": cases, "sample": sample},
        figures={"cases": Figure(headline, panels, caption, columns=2, panel_size=(4.2, 3.0))},
        captions={
            "cases": "The least-squares coefficients of x₁ and x₂, and x₁'s correlation with y.",
            "sample": "The two columns, and each case's y.",
        },
        derivation=derivation_of(__name__),
    )


def _panel(x: Array, y: Array, slope: float, ylabel: str, title: str) -> Panel:
    ends = np.array([x.min(), x.max()])
    marks: list[Mark] = [
        Points(x[:_MOST_DRAWN], y[:_MOST_DRAWN], colour=BLUE, alpha=0.7),
        Line(ends, slope * ends, "least-squares line", RED),
    ]
    return Panel(marks, "x₁", ylabel, title)
