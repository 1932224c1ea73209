"""A linear SVM by subgradient descent: its subgradient, its margin and its support vectors."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.estimators.svm import LinearSVM
from foldpath.gallery.derivations import derivation_of
from foldpath.gallery.proofs.inputs import (
    Coordinate,
    Point,
    SignedPoint,
    list_length,
    point_table,
    sign_panel,
    split_xy,
)
from foldpath.plots.figure import Figure, Mark, Panel, window_around
from foldpath.plots.labels import formula, number_label
from foldpath.plots.marks import BLACK, GREY, RED, Line, Points, Rule
from foldpath.settings import Number, Settings
from foldpath.solvers.svm import hinge_objective, signed_rows
from foldpath.studies.result import Result
from foldpath.words import counted

_MOST_ROWS = 500
_TOLERANCE = 1e-15
"""Near machine precision, since w is accurate only to about the square root of it."""
_FLAT = 1e-5
_LEAST_STRENGTH = 1e-6


class SvmSettings(Settings):
    points: Annotated[tuple[SignedPoint, ...], list_length(2, 2 * _MOST_ROWS)] | None
    rows: Annotated[int, Field(ge=1, le=_MOST_ROWS)]
    centre: Point
    sd: Annotated[Coordinate, Field(ge=0)]
    C: Annotated[Coordinate, Field(gt=0)]
    support: Annotated[Number, Field(ge=1.0001)]


def svm(settings: SvmSettings, seed: int) -> Result:
    """Train, then retrain without each point in turn, and on the support vectors alone."""
    rng = np.random.default_rng(seed)
    if settings.points:
        X, y = split_xy(settings.points)
    else:
        y = np.repeat([1.0, -1.0], settings.rows)
        X = rng.normal(np.outer(y, settings.centre), settings.sd)
    strength = settings.C * np.ptp(X, axis=0).max() ** 2
    if 0 < strength < _LEAST_STRENGTH:
        raise FoldpathError(
            f"study.C: at {settings.C:g}, the effect of w on the objective is lost in rounding; "
            "raise C, or spread the points out"
        )
    model = LinearSVM(settings.C, tol=_TOLERANCE).fit(X, y)
    w, b, margins = model.coef_[0], model.intercept_[0], y * model.decision_function(X)
    support = margins <= settings.support

    def shift(kept: Array) -> float:
        if len(set(y[kept])) < 2:
            return np.nan
        again = LinearSVM(settings.C, tol=_TOLERANCE).fit(X[kept], y[kept])
        return float(np.linalg.norm(again.coef_[0] - w))

    shifts = np.array([shift(np.arange(len(y)) != row) for row in range(len(y))])
    others, together = shifts[~support].max(initial=0), shift(support)
    gradient = check_subgradient(X, y, settings.C, rng)
    slopes = gradient["subgradient"]
    gap = float(np.linalg.norm(slopes - gradient["finite_difference"]) / np.linalg.norm(slopes))
    flat = np.ptp(X @ w) <= _FLAT * min(1, strength)
    width = np.inf if flat else 2 / np.linalg.norm(w)
    headline = (
        "The best w is 0, so there is no boundary and no margin"
        if flat
        else f"The margin is 2/‖w‖ = {number_label(width)} wide, and {support.sum()} of the "
        f"{len(y):,} points are support vectors"
    )
    findings = [
        f"{headline}. Those are the points on the margin's edge, inside it or on the wrong side, "
        "and they alone decide w."
        if not flat
        else f"{headline}.",
        f"In {counted(model.n_iter_, 'step')} the descent reaches the objective "
        f"{number_label(model.objectives_[-1], 6)}, with wᵀx + b = "
        f"{formula([*w * (not flat), b], ['x₁', 'x₂', ''])}.",
        "Every point is a support vector, so there is no other to remove."
        if support.all()
        else f"Removing any other point moves w by at most {number_label(others, 1)}, and removing "
        f"all of them moves it by {number_label(together, 1)}, which is the descent's own error.",
        f"At a random (w, b), the subgradient and finite differences agree to within "
        f"{number_label(gap, 1)} of its length.",
    ]
    if np.isfinite(shifts[support]).any():
        most = number_label(np.nanmax(shifts[support]))
        findings[2] += f" Removing a support vector moves w by up to {most}."
    metrics = {"w1": w[0], "w2": w[1], "b": b, "objective": model.objectives_[-1], "margin": width}
    metrics |= {"support_vectors": int(support.sum()), "removal_shift": max(others, together)}
    points = point_table(X, label=y.astype(int), signed_score=margins, support=support)
    points["shift"] = shifts
    return Result(
        "Where does a linear SVM put its boundary, and which points decide it?",
        findings,
        metrics=metrics | {"gradient_gap": gap},
        tables={
            "support_vectors": points[support].drop(columns="support"),
            "points": points,
            "subgradient": gradient,
        },
        figures={
            "boundary": Figure(
                headline,
                [_boundary(model, X, y, support, flat)],
                "The margin is the strip between the dashed lines. A support vector lies on its "
                f"edge, inside it or on the wrong side: y(wᵀx + b) ≤ {settings.support:g}, which "
                "leaves room for rounding.",
                panel_size=(6.0, 5.4),
            ),
            "removal": Figure(
                "Only the removal of a support vector can move w",
                [_removal(margins, shifts, support)],
                "Each mark is the SVM trained again without one point.",
            ),
            "descent": Figure(
                f"The objective falls from {number_label(model.objectives_[0], 4)} to "
                f"{number_label(model.objectives_[-1], 4)}",
                [_descent(model.objectives_)],
                "A subgradient step need not go downhill, so the best point so far is kept.",
            ),
        },
        captions={
            "support_vectors": "The signed score is y(wᵀx + b). The shift is how far w moves when "
            "the point is removed, and is blank for the only point of a class.",
            "points": "The same for every point.",
            "subgradient": "The objective's slopes at a random (w, b), derived and measured.",
        },
        curves={"objective": pd.Series(model.objectives_)},
        derivation=derivation_of(__name__),
    )


def check_subgradient(X: Array, y: Array, C: float, rng: np.random.Generator) -> pd.DataFrame:
    """The subgradient beside central differences whose steps cross no corner of a hinge."""
    rows = signed_rows(X, y)
    units = np.diag(1 / np.where(rows.any(axis=0), np.abs(rows).max(axis=0), 1))
    plane = units @ rng.normal(size=len(units))
    steps = units * np.abs(1 - rows @ plane).min() / 2
    rises = [
        hinge_objective(plane + s, rows, C)[0] - hinge_objective(plane - s, rows, C)[0]
        for s in steps
    ]
    return pd.DataFrame(
        {
            "unknown": ["w1", "w2", "b"],
            "value": plane,
            "subgradient": hinge_objective(plane, rows, C)[1],
            "finite_difference": rises / (2 * steps.diagonal()),
        }
    )


def _boundary(model: LinearSVM, X: Array, y: Array, support: Array, flat: bool) -> Panel:
    middle = (X.min(axis=0) + X.max(axis=0)) / 2
    reach = 0.56 * np.ptp(X, axis=0).max() or max(1.0, *np.abs(middle))
    marks: list[Mark] = [
        Points(X[support, 0], X[support, 1], "support vector", RED, 150, hollow=True)
    ]
    w, score = model.coef_[0], model.decision_function([middle])[0]
    for level in () if flat else (0, -1, 1):
        along = np.outer([-2, 2], [-w[1], w[0]]) * reach / np.linalg.norm(w)
        x1, x2 = (middle + (level - score) * w / (w @ w) + along).T
        label, style = ("wᵀx + b = ±1", "--") if level else ("wᵀx + b = 0", "-")
        marks.append(Line(x1, x2, label, BLACK, style, width=1.2))
    xlim, ylim = ((each - reach, each + reach) for each in middle)
    slope = np.zeros(2) if flat else w
    panel = sign_panel(lambda at: score + (at - middle) @ slope, X, y, xlim=xlim, ylim=ylim)
    return replace(panel, marks=[*panel.marks, *marks], equal=True)


def _removal(margins: Array, shifts: Array, support: Array) -> Panel:
    marks: list[Mark] = [
        Rule(x=1, label="edge of the margin"),
        Points(margins[~support], shifts[~support], "other point", GREY, 30),
        Points(margins[support], shifts[support], "support vector", RED, 40, "D"),
    ]
    ylim = window_around([np.nan_to_num(shifts), np.zeros(1)], 0.06)
    return Panel(marks, "y(wᵀx + b) of the removed point", "distance that w moves", ylim=ylim)


def _descent(objectives: Array) -> Panel:
    excess = objectives[objectives > objectives[-1]] - objectives[-1]
    line = Line(np.arange(len(excess)), excess, marker="o")
    return Panel([line], "step", "objective above its final value", yscale="log", whole_x=True)
