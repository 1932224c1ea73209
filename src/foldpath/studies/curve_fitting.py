"""What the studies of one attribute share: their truth, its sample and polynomial fits to it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, field_validator

from foldpath.arrays import Array
from foldpath.data import functions
from foldpath.data.truth import Truth
from foldpath.estimators.basis import MAX_DEGREE, BasisRegressor
from foldpath.plots.figure import Mark, Panel
from foldpath.plots.fits import Fitted, window_around
from foldpath.plots.labels import listing, number_label, raised
from foldpath.plots.marks import GREEN, Line, Points, Shade
from foldpath.selection.criteria import aic, bic, least_mse, mallows_cp
from foldpath.selection.problem import Problem
from foldpath.selection.rules import choose
from foldpath.selection.validation import Candidates
from foldpath.settings import Counts, Degrees, Settings, import_named
from foldpath.solvers.basis import fit_basis

SURPLUS = "more terms than points"

_DRAWN_POINTS = 800
_MOST_PANELS = 24


def _rising(values: tuple[int, ...]) -> tuple[int, ...]:
    if max(values) > MAX_DEGREE:
        raise ValueError(f"goes up to {max(values):,}; the limit is {MAX_DEGREE:,}")
    return tuple(sorted(values))


def _few(values: tuple[int, ...]) -> tuple[int, ...]:
    if len(values) > _MOST_PANELS:
        raise ValueError(f"has {len(values)} values to draw; the limit is {_MOST_PANELS}")
    return values


RisingDegrees = Annotated[Degrees, AfterValidator(_rising)]
RisingDimensions = Annotated[Counts, AfterValidator(_rising)]
DrawnDegrees = Annotated[RisingDegrees, AfterValidator(_few)]
DrawnDimensions = Annotated[RisingDimensions, AfterValidator(_few)]


class CurveSettings(Settings):
    """The settings of a study whose truth is a curve."""

    data: Truth

    @field_validator("data")
    @classmethod
    def _check_curve(cls, truth: Truth) -> Truth:
        if truth.dimensions > 1:
            raise ValueError(
                f"{truth.name} has {truth.dimensions} dimensions and this study needs one; "
                "use study=simulate"
            )
        if truth.n_classes:
            raise ValueError(f"{truth.name} gives classes, not a curve; use study=simulate")
        return truth


def sample_of(truth: Truth, rows: int, seed: int, which: int = 0) -> Problem:
    """One of the seed's samples, the same in every study, and independent of the seed's splits."""
    return truth.draw(rows, np.random.default_rng(seed).spawn(which + 1)[which])


def polynomials(degrees: Sequence[int]) -> Candidates:
    """Least-squares polynomials of these degrees."""
    return Candidates(BasisRegressor(), [{"degree": degree} for degree in degrees])


def powers_of(sample: Problem, degrees: Sequence[int]) -> list[Array]:
    """The coefficients of each degree's fit, by rising power of x."""
    found = fit_basis("polynomial", degrees, sample.X, sample.y).coefficients()
    return [padded(each, degree + 1) for each, degree in zip(found, degrees, strict=True)]


def padded(coefficients: Array, count: int) -> Array:
    """The first `count` coefficients, those of missing powers being 0."""
    return np.pad(coefficients[:count], (0, max(0, count - len(coefficients))))


def defining_points(truth: Truth) -> Problem | None:
    """The points that the truth passes through, if that is how it is defined."""
    if import_named(truth.function) is not functions.through_points:
        return None
    return as_problem(truth.arguments["points"])


def as_problem(points: Sequence[tuple[float, float]]) -> Problem:
    """(x, y) pairs as rows to learn from."""
    pairs = np.array(points, dtype=np.float64)
    return Problem(pairs[:, :1], pairs[:, 1])


def true_powers(truth: Truth) -> Array | None:
    """The truth's coefficients up to its last that is not 0, if it is defined as a polynomial."""
    if (points := defining_points(truth)) is not None:
        found = without_rounding(powers_of(points, [len(points) - 1])[0], points.X)
    elif import_named(truth.function) is functions.polynomial:
        found = np.array(truth.arguments["coefficients"], dtype=np.float64)
    else:
        return None
    return np.polynomial.polynomial.polytrim(found)


def without_rounding(coefficients: Array, x: Array) -> Array:
    """The coefficients, with 0 for terms that are only the rounding error of the others at `x`."""
    with np.errstate(over="ignore", invalid="ignore"):
        sizes = np.abs(coefficients) * (np.abs(x).max() or 1) ** np.arange(len(coefficients))
        rounding = 1e-13 * sizes[np.isfinite(sizes)].max(initial=0)
    return np.where(sizes < rounding, 0, coefficients)


def equation(coefficients: Array, digits: int = 4) -> str:
    """A polynomial as people write it: y = 9 − 7.1x + 1.5x²."""
    text = ""
    for power in np.flatnonzero(coefficients).tolist():
        size = number_label(abs(coefficients[power]), digits)
        x = "x" * int(power > 0) + raised(power) * int(power > 1)
        term = x if x and size == "1" else size + " " * bool(x and not size[-1].isdecimal()) + x
        negative = bool(coefficients[power] < 0)
        text += (f" {'−' if negative else '+'} " if text else "−" * negative) + term
    return f"y = {text or 0}"


def count_distinct(sample: Problem) -> int:
    """The number of different x, which is the most terms that the sample can determine."""
    return len(np.unique(sample.X))


def shade_beyond(last: int, values: Sequence[int]) -> list[Mark]:
    """Shading for the `values` after the `last` that the points determine, if there are any."""
    if values[-1] <= last:
        return []
    return [Shade(max(last, values[0] - 1) + 0.5, values[-1] + 0.5, SURPLUS)]


def criteria_of(mse: Array, degrees: Sequence[int], sample: Problem) -> dict[str, Array]:
    """Cp, AIC and BIC of polynomials with these training errors, by the keys of `CRITERIA`.

    The noise for Cp comes from the highest degree that leaves half the rows to measure it by.
    """
    rows = len(sample)
    terms = np.minimum(np.add(degrees, 1), count_distinct(sample))
    largest = max(0, int(np.sum(terms <= rows / 2)) - 1)
    variance = mse[largest] * rows / (rows - terms[largest] or np.nan)
    return {
        "cp": mallows_cp(mse, terms, rows, variance),
        "aic": aic(mse, terms, rows),
        "bic": bic(mse, terms, rows),
    }


def choices_of(scores: Mapping[str, Array], degrees: Sequence[int], y: Array) -> dict[str, int]:
    """The degree with the least value of each score that has any, for the targets `y`."""
    return {
        name: degrees[choose(values) if name in ("aic", "bic") else least_mse(values, y)]
        for name, values in scores.items()
        if np.isfinite(values).any()
    }


def values_at(values: Any, places: Sequence[int], name: str, digits: int = 3) -> str:
    """Such as "3 at degree 1 and 2 at degree 5", from `values` that are indexed by those places."""
    return listing(
        f"{number_label(values[at], digits)} at {name} {at:,}" for at in dict.fromkeys(places)
    )


def drawing_grid(truth: Truth, sample: Problem) -> Array:
    """Inputs to draw curves at. They include the sample's, so a steep fit meets its points."""
    own = sample.X[:_DRAWN_POINTS, 0]
    return np.union1d(np.linspace(truth.low, truth.high, _DRAWN_POINTS), own)[:, None]


def sample_panel(
    truth: Truth, sample: Problem, title: str = "", fit: Array | None = None, terms: int = 0
) -> Panel:
    """The truth and its sample, under a `fit` of so many `terms`, given on the `drawing_grid`."""
    X = drawing_grid(truth, sample)
    x, means = X[:, 0], truth.mean(X)
    window = window_around([means, sample.y], 0.1 if fit is None else 0.25)
    marks: list[Mark] = [Shade(x[0], x[-1], SURPLUS)] if terms > count_distinct(sample) else []
    marks.append(Line(x, means, "truth", GREEN, "-" if fit is None else "--"))
    marks += [] if fit is None else [Fitted(x, fit, window, "fit")]
    marks.append(Points(sample.X[:, 0], sample.y, "sample", size=14 if len(sample) < 300 else 3))
    return Panel(marks, "x", "y", title, ylim=window)
