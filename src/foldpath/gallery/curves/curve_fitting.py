"""Settings, samples and polynomial fits shared by the curve-fitting studies."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from foldpath.arrays import Array
from foldpath.data.truth import Truth
from foldpath.estimators.basis import MAX_DEGREE, BasisRegressor
from foldpath.plots.labels import number_label
from foldpath.selection.criteria import aic, bic, least_mse, mallows_cp
from foldpath.selection.problem import Problem
from foldpath.selection.rules import choose
from foldpath.selection.validation import Candidates
from foldpath.settings import Counts, Degrees
from foldpath.words import listing

_MOST_PANELS = 24


def _one_dimensional(truth: Truth) -> Truth:
    if truth.dimensions > 1:
        raise ValueError(
            f"{truth.name} has {truth.dimensions} dimensions and this study needs one; "
            "use study=simulate"
        )
    if truth.n_classes:
        raise ValueError(f"{truth.name} gives classes, not a curve; use study=simulate")
    return truth


def _sorted_degrees(values: tuple[int, ...]) -> tuple[int, ...]:
    if max(values) > MAX_DEGREE:
        raise ValueError(f"goes up to {max(values):,}; the limit is {MAX_DEGREE:,}")
    return tuple(sorted(values))


def _drawable(values: tuple[int, ...]) -> tuple[int, ...]:
    if len(values) > _MOST_PANELS:
        raise ValueError(f"has {len(values)} values to draw; the limit is {_MOST_PANELS}")
    return values


Curve = Annotated[Truth, AfterValidator(_one_dimensional)]
Degree = Annotated[int, Field(ge=0, le=MAX_DEGREE)]
SortedDegrees = Annotated[Degrees, AfterValidator(_sorted_degrees)]
SortedDimensions = Annotated[Counts, AfterValidator(_sorted_degrees)]
DrawnDegrees = Annotated[SortedDegrees, AfterValidator(_drawable)]
DrawnDimensions = Annotated[SortedDimensions, AfterValidator(_drawable)]


def draw_sample(truth: Truth, rows: int, seed: int, which: int = 0) -> Problem:
    """The seed's sample number `which`: the same in every study, and independent of the splits."""
    return truth.draw(rows, np.random.default_rng(seed).spawn(which + 1)[which])


def polynomials(degrees: Sequence[int]) -> Candidates:
    """Least-squares polynomials of these degrees."""
    return Candidates(BasisRegressor(), [{"degree": degree} for degree in degrees])


def count_distinct(sample: Problem) -> int:
    """The number of different x, which is the most terms that the sample can determine."""
    return len(np.unique(sample.X))


def score_criteria(mse: Array, degrees: Sequence[int], sample: Problem) -> dict[str, Array]:
    """Cp, AIC and BIC of polynomials with these training errors, by the keys of `CRITERIA`.

    Cp's noise variance is estimated from the highest degree with at most n/2 terms.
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


def best_degrees(scores: Mapping[str, Array], degrees: Sequence[int], y: Array) -> dict[str, int]:
    """The degree that minimises each score. A score with no finite value is left out."""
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
