"""Fitted and true polynomials as coefficients of the powers of x."""

from collections.abc import Sequence

import numpy as np

from foldpath.arrays import Array
from foldpath.data import functions
from foldpath.data.truth import Truth
from foldpath.plots.labels import equation, number_label
from foldpath.selection.problem import Problem
from foldpath.settings import import_named
from foldpath.solvers.basis import fit_basis


def fit_coefficients(sample: Problem, degrees: Sequence[int]) -> list[Array]:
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
    """A regression problem from (x, y) pairs."""
    pairs = np.array(points, dtype=np.float64)
    return Problem(pairs[:, :1], pairs[:, 1])


def true_coefficients(truth: Truth) -> Array | None:
    """The truth's coefficients without trailing zeros, or None if it is not a polynomial."""
    if (points := defining_points(truth)) is not None:
        found = drop_negligible(fit_coefficients(points, [len(points) - 1])[0], points.X)
    elif import_named(truth.function) is functions.polynomial:
        found = np.array(truth.arguments["coefficients"], dtype=np.float64)
    else:
        return None
    return np.polynomial.polynomial.polytrim(found)


def truth_note(truth: Truth) -> str:
    """Where a study's points come from, in a sentence."""
    known = true_coefficients(truth)
    named = f"{truth.name} ({truth.description})" if truth.description else truth.name
    return (
        f"The truth is {named if known is None else equation(known)}. Each point has x "
        f"uniform from {number_label(truth.low)} to {number_label(truth.high)}, and normal noise "
        f"of variance {number_label(truth.noise**2)} is added to its y."
    )


def drop_negligible(coefficients: Array, x: Array) -> Array:
    """Set to 0 the coefficients whose terms, at `x`, are within rounding error of the largest."""
    with np.errstate(over="ignore", invalid="ignore"):
        sizes = np.abs(coefficients) * (np.abs(x).max() or 1) ** np.arange(len(coefficients))
        rounding = 1e-13 * sizes[np.isfinite(sizes)].max(initial=0)
    return np.where(sizes < rounding, 0, coefficients)
