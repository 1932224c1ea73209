"""The `scatter` trial: the target against each attribute, and what each explains alone."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from foldpath.arrays import Array, at_most
from foldpath.data.dataset import Dataset
from foldpath.estimators.encoding import ColumnEncoder
from foldpath.gallery.boston.columns import column_notes
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import shorten
from foldpath.plots.marks import BLUE, RED, Line, Points
from foldpath.plots.ticks import Ticks
from foldpath.settings import Settings
from foldpath.solvers.least_squares import LinearFit, least_squares
from foldpath.studies.result import Result
from foldpath.words import listing

_JITTER = 0.25
_NAMED = 3
"""How many attributes are named at each end of the ranking."""


class ScatterSettings(Settings):
    """Every attribute is fitted on every row. These limits are on what is drawn."""

    data: Dataset
    most_panels: Annotated[int, Field(ge=1, le=100)]
    most_points: PositiveInt


@dataclass(frozen=True)
class _Alone:
    """Least squares on one attribute."""

    column: int
    encoder: ColumnEncoder
    fit: LinearFit
    r2: float
    adjusted_r2: float

    def predict(self, values: Array) -> Array:
        return self.fit.predict(self.encoder.transform(values[:, None]))[:, 0]


def scatter(settings: ScatterSettings, seed: int) -> Result:
    """Fit the target on each attribute alone, rank the attributes and draw them."""
    data, problem = settings.data, settings.data.problem
    targets = _targets(data)
    fits = [_alone(data, column, targets) for column in range(len(data.features))]
    fits.sort(key=lambda each: -each.adjusted_r2)
    ranking = pd.DataFrame(
        {
            "attribute": [data.features[each.column] for each in fits],
            "r2": [each.r2 for each in fits],
            "adjusted_r2": [each.adjusted_r2 for each in fits],
        }
    )
    if not data.classes:
        ranking["mse"] = (1 - ranking["r2"]) * problem.y.var()
        ranking["slope"] = [
            np.nan if each.column in problem.categorical else each.fit.coef[0, 0] for each in fits
        ]
    rows = at_most(np.arange(len(problem)), settings.most_points, seed)
    drawn, rng = fits[: settings.most_panels], np.random.default_rng(seed)
    notes = (
        [f"The figure shows the first {len(drawn)} attributes."] if len(drawn) < len(fits) else []
    )
    if len(rows) < len(problem):
        notes.append(f"The figure shows {len(rows):,} random rows.")
    first = f"{shorten(ranking['attribute'][0])} explains the most of {shorten(data.target)} alone"
    spread = " Categories are spread a little, so that their points can be told apart."
    figure = Figure(
        f"{first}, with an R² of {fits[0].r2:.2f}",
        [_panel(data, each, rows, rng) for each in drawn],
        "The attributes are in rank order, and every panel has the same vertical range."
        + (spread if data.classes or problem.categorical else ""),
    )
    return Result(
        title=f"How much of {data.target} does each attribute of {data.name} explain alone?",
        findings=_findings(data, fits, first),
        metrics={"best_r2": fits[0].r2, "attributes": len(fits)},
        tables={"ranking": ranking},
        figures={"scatter": figure},
        captions={
            "ranking": "Least squares on each attribute alone, with an intercept, on all rows. "
            "The order is by adjusted R², which charges a category for each of its levels."
            + (" The targets are the indicators of the classes." if data.classes else "")
        },
        notes=[*data.notes, *column_notes(data), *notes],
    )


def _alone(data: Dataset, column: int, targets: Array) -> _Alone:
    problem = data.problem.column(column)
    encoder = ColumnEncoder(problem.categorical, scale=False).fit(problem.X)
    X = encoder.transform(problem.X)
    fit, r2 = _explained(X, targets)
    return _Alone(column, encoder, fit, r2, _adjusted(r2, X))


def _adjusted(r2: float, X: Array) -> float:
    """R², less what this many columns would explain by chance."""
    return 1 - (1 - r2) * (len(X) - 1) / max(1, len(X) - 1 - X.shape[1])


def _targets(data: Dataset) -> Array:
    """The target as one column, or the indicators of its classes."""
    problem = data.problem
    return np.eye(problem.n_classes)[problem.y] if data.classes else problem.y[:, None]


def _explained(X: Array, targets: Array) -> tuple[LinearFit, float]:
    """The least-squares fit, and its R²."""
    fit = least_squares(X, targets)
    variance = targets.var(axis=0).sum()
    left = min(1.0, np.sum((fit.predict(X) - targets) ** 2) / len(X) / variance) if variance else 1
    return fit, 1 - left


def _findings(data: Dataset, fits: list[_Alone], first: str) -> list[str]:
    def named(some: list[_Alone]) -> str:
        return listing(f"{shorten(data.features[each.column])} ({each.r2:.2f})" for each in some)

    target, count = shorten(data.target), min(_NAMED, len(fits) // 2)
    runners, weakest = fits[1 : min(_NAMED, len(fits) - count)], fits[::-1][:count]
    findings = [
        f"{first}, with an R² of {fits[0].r2:.2f}"
        + (f", followed by {named(runners)}." if runners else ".")
        + f" R² is the share of the variance of {target} that a fit on the attribute removes."
    ]
    if weakest:
        findings.append(
            f"The least relevant alone {'is' if count == 1 else 'are'} {named(weakest)}. "
            + " ".join(_weakness(data, each) for each in weakest)
        )
    return [
        *findings,
        "These shares do not add up, since correlated attributes explain the same variation. An "
        f"attribute that is weak here may still bear on {target} through a curve, or together with "
        "others.",
    ]


def _weakness(data: Dataset, alone: _Alone) -> str:
    """The first of some common causes of a low R² that the attribute's values show."""
    problem, name, target = data.problem, shorten(data.features[alone.column]), shorten(data.target)
    x = pd.Series(problem.X[:, alone.column])
    if (share := x.value_counts(dropna=False).max() / len(x)) >= 2 / 3:
        return f"{name} is the same in {share:.0%} of the rows, so it cannot tell those apart."
    if alone.column not in problem.categorical and x.nunique() > 2:
        # A cubic in the ranks follows a bend or a U, however the values are spread.
        curve = np.vander(x.rank(pct=True).fillna(0.5), 4)[:, :-1]
        curved = _adjusted(_explained(curve, _targets(data))[1], curve)
        if curved > max(1.5 * alone.r2, alone.r2 + 0.05):
            return f"A line misses the shape of {name}'s effect: a curve explains {curved:.2f}."
        low, lower, upper, high = x.quantile([0, 0.25, 0.75, 1])
        if (middle := (upper - lower) / (high - low)) < 0.1:
            return (
                f"Half the rows crowd into {middle:.1%} of the range of {name}, and a line gives "
                "them nearly one prediction."
            )
        return (
            f"At any value of {name}, {target} still varies: a line leaves {1 - alone.r2:.0%} of "
            "its variance, and a curve does little better."
        )
    return f"Within the levels of {name}, {target} keeps {1 - alone.r2:.0%} of its variance."


def _panel(data: Dataset, alone: _Alone, rows: Array, rng: np.random.Generator) -> Panel:
    problem, name = data.problem, data.features[alone.column]
    values = problem.X[:, alone.column]
    x, y = values[rows], problem.y[rows]
    low, high = problem.y.min(), problem.y.max()
    margin = 0.5 if data.classes else 0.05 * (high - low) or 1
    marks: list[Mark] = []
    if data.classes:
        y = y + rng.uniform(-_JITTER, _JITTER, len(y))
        marks.append(Ticks("y", [str(label) for label in data.classes]))
    if alone.column in problem.categorical:
        levels = data.categories[alone.column]
        x, codes = x + rng.uniform(-_JITTER, _JITTER, len(x)), np.arange(len(levels), dtype=float)
        marks.append(Ticks("x", levels))
        fitted: Mark = Points(codes, alone.predict(codes), "fitted mean", RED, 30, "D")
    else:
        ends = np.array([np.nanmin(values), np.nanmax(values)])
        fitted = Line(ends, alone.predict(ends), "least-squares line", RED)
    marks.append(Points(x, y, colour=BLUE, size=7, alpha=0.45))
    return Panel(
        marks if data.classes else [*marks, fitted],
        f"{shorten(name, 17)} (R² = {alone.r2:.2f})",
        shorten(data.target, 28),
        shorten(name, 32),
        ylim=(low - margin, high + margin),
        whole_x=alone.column not in problem.categorical and not np.any(values % 1 > 0),
    )
