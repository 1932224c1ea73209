"""The kernel c + xᵀz: when it is positive semidefinite, and what c does in least squares."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator

from foldpath.arrays import Array
from foldpath.estimators.penalised import Ridge
from foldpath.gallery.derivations import derivation_of
from foldpath.gallery.proofs.inputs import Coordinate, list_length, split_xy
from foldpath.plots.figure import Figure, Mark, Panel, Scale, window_around
from foldpath.plots.labels import number_label
from foldpath.plots.marks import BLUE, GREY, ORANGE, Line, Points, Rule, nth_colour
from foldpath.settings import Settings, read_values
from foldpath.solvers.kernel_ridge import rounding_of
from foldpath.solvers.least_squares import least_squares
from foldpath.studies.result import Result
from foldpath.words import counted

_VANISHING = 1e-150
"""As its penalty vanishes, ridge regression becomes the shortest least-squares fit."""
_LINES = 4


def _same_length(rows: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    if len({len(row) for row in rows}) > 1:
        raise ValueError("the points differ in length; write each as [x1, ..., y]")
    return rows


Row = Annotated[tuple[Coordinate, ...], list_length(2, 21, "numbers for each point: [x1, ..., y]")]
Sample = Annotated[tuple[Row, ...], list_length(1, 200), AfterValidator(_same_length)]


class KernelOffsetSettings(Settings):
    points: Sample
    few_points: Sample
    offsets: Annotated[
        tuple[Coordinate, ...], list_length(1, 500, "values"), BeforeValidator(read_values)
    ]


def kernel_offset(settings: KernelOffsetSettings, seed: int) -> Result:
    """Find the least eigenvalue for each c, and fit both samples with each c ≥ 0."""
    offsets = np.unique(settings.offsets)
    samples = {"points": split_xy(settings.points), "few_points": split_xy(settings.few_points)}
    X = samples["points"][0]
    least = np.array([least_eigenvalue(np.vstack([X, 0 * X[0]]), c) for c in offsets])
    headline = (
        f"The least eigenvalue is negative for {(least < 0).sum()} of "
        f"{counted(len(offsets), 'offset')}, which are exactly those below 0"
    )
    findings = [
        f"{headline}. The point x = 0 is the witness, since K(0, 0) = c. For c ≥ 0, K is the inner "
        "product of the features (√c, x), of which the first is an intercept's."
    ]
    marks: list[Mark] = [Rule(x=0), Line(offsets, least, marker="o")]
    figures = {
        "eigenvalue": Figure(
            headline,
            [Panel(marks, "offset c", "least eigenvalue", xscale="symlog")],
            "A kernel's matrix can have no negative eigenvalue. This is the matrix of "
            "study.points with x = 0 added.",
        )
    }
    eigenvalues = pd.DataFrame(
        {"c": offsets, "least_eigenvalue": least, "semidefinite": least >= 0}
    )
    tables, metrics = {"eigenvalues": eigenvalues}, {"least_eigenvalue": float(least.min())}

    valid, frames, lines, curves = offsets[offsets >= 0], [], [], []
    for name, (X, y) in samples.items() if len(valid) else ():
        fits = np.array([kernel_fit(X, y, c) for c in valid])
        columns = ["intercept", *(f"w{column + 1}" for column in range(X.shape[1]))]
        frames.append(
            pd.DataFrame({"sample": name, "c": valid} | dict(zip(columns, fits.T, strict=True)))
        )
        points = counted(len(X), "point")
        state = "fixed by the data" if _determines_intercept(X) else "left open"
        curves.append(_against_offset(f"{points}: the intercept is {state}", valid, fits))
        lines += (
            [_fitted_lines(f"the fits to {points}", X, y, valid, fits)] if X.shape[1] == 1 else []
        )
        if valid[-1] > 0:
            metrics[f"{name}_intercept_range"] = float(np.ptp(fits[valid > 0, 0]))
            findings.append(_finding(name, X, y, valid[valid > 0], fits[valid > 0, 0]))
    if frames:
        tables["fits"] = pd.concat(frames, ignore_index=True)
        figures["fits"] = Figure(
            "c > 0 adds an intercept. Its size matters only if the data leave that open",
            curves + lines,
            "Each fit is the least-squares one of least norm. With c = 0 it passes through the "
            "origin. Where the data fix the intercept, the fits for all c > 0 lie on top of each "
            "other.",
            columns=2,
            panel_size=(4.4, 3.1),
        )
    return Result(
        "When is c + xᵀz a kernel, and what does c do to a least-squares fit?",
        findings,
        metrics=metrics,
        tables=tables,
        figures=figures,
        captions={
            "eigenvalues": "For the points with x = 0 added. An eigenvalue lost in rounding "
            "is given as 0, or as its upper bound c if that is negative.",
            "fits": "The fit is intercept + wᵀx. A negative c has none, since it gives no kernel.",
        },
        derivation=derivation_of(__name__),
    )


def least_eigenvalue(X: Array, offset: float) -> float:
    """The least eigenvalue of c + XXᵀ, capped by the least diagonal entry against rounding."""
    K = offset + X @ X.T
    least = np.linalg.eigvalsh(K)[0]
    rounding = rounding_of(np.abs(K).max(axis=1), None)
    return float(min(least if abs(least) > rounding else 0, K.diagonal().min()))


def kernel_fit(X: Array, y: Array, offset: float) -> Array:
    """The intercept and slopes of the fit α = K⁺y, solved in the primal: forming K loses digits."""
    features = np.column_stack([np.full(len(X), offset**0.5), X])
    coef = Ridge(_VANISHING, fit_intercept=False).fit(features, y).coef_
    return np.append(offset**0.5 * coef[0], coef[1:]) + 0.0


def _determines_intercept(X: Array) -> bool:
    """Whether no combination of the columns is constant at 1."""
    fit = least_squares(X, np.ones(len(X)), fit_intercept=False)
    return bool(np.abs(fit.predict(X) - 1).max() > 1e-12)


def _finding(name: str, X: Array, y: Array, offsets: Array, intercepts: Array) -> str:
    where = f"With {counted(len(X), 'point')} (study.{name})"
    if _determines_intercept(X):
        return (
            f"{where} the data determine the intercept, so the size of c is irrelevant. "
            f"With c > 0 it is {number_label(intercepts[-1], 4)}, to within "
            f"{number_label(np.ptp(intercepts), 1)} over the offsets, and ordinary least squares "
            f"gives {number_label(float(least_squares(X, y).intercept), 4)}."
        )
    ends = dict.fromkeys(
        f"{number_label(intercepts[i], 4)} at c = {number_label(offsets[i])}" for i in (0, -1)
    )
    return (
        f"{where} the slopes can stand in for an intercept, so c sets how much of the fit "
        f"the intercept takes: it is {' and '.join(ends)}."
    )


def _against_offset(title: str, offsets: Array, fits: Array) -> Panel:
    positive = offsets > 0
    shown = positive if positive.any() else ~positive
    marks = [Line(offsets[shown], fits[shown, 0], "intercept", BLUE, marker="o")]
    marks += [
        Line(offsets[shown], slope, "slope", ORANGE, marker="s") for slope in fits[shown, 1:].T
    ]
    ylim = window_around([fits[shown], np.zeros(1)], 0.08)
    scale: Scale = "log" if positive.any() else "linear"
    return Panel(marks, "offset c", "coefficient", title, ylim=ylim, xscale=scale)


def _fitted_lines(title: str, X: Array, y: Array, offsets: Array, fits: Array) -> Panel:
    x = np.array(window_around([X, np.zeros(1)], 0.15))
    shown = np.unique(np.linspace(0, len(offsets) - 1, _LINES).round().astype(int))
    marks: list[Mark] = [
        Line(
            x,
            fits[i, 0] + fits[i, 1] * x,
            f"c = {number_label(offsets[i])}",
            nth_colour(rank + 1) if rank else GREY,
            ("-", "-", "--", ":")[rank],
            width=2.2,
        )
        for rank, i in enumerate(shown)
    ]
    return Panel([*marks, Points(X[:, 0], y, size=40)], "x", "y", title)
