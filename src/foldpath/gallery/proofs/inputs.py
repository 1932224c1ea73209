"""Points with labels of ±1: their settings types, arrays, tables and decision regions."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator

from foldpath.arrays import Array
from foldpath.plots.figure import Panel
from foldpath.plots.regions import decision_panel
from foldpath.settings import Number

SIGN_NAMES = ("−1", "+1")

_LEAST, _MOST = 1e-30, 1e30
_MOST_DENOMINATOR = 10**6


def _check_magnitude(value: float) -> float:
    if value and not _LEAST <= abs(value) <= _MOST:
        raise ValueError(f"{value:g} is out of range; use 0 or a size from {_LEAST} to {_MOST}")
    return value


def list_of(*parts: str) -> BeforeValidator:
    """Require a list with one value for each of the `parts`, and name them if it is not one."""

    def check(value: Any) -> Any:
        if not isinstance(value, list | tuple) or len(value) != len(parts):
            raise ValueError(f"{value} is not of the form [{', '.join(parts)}]")
        return value

    return BeforeValidator(check)


def list_length(least: int, most: int, things: str = "points") -> BeforeValidator:
    """Require a list of `least` to `most` items, before its items are validated."""

    def check(value: Any) -> Any:
        if not isinstance(value, list | tuple) or not least <= len(value) <= most:
            raise ValueError(f"give a list of {least} to {most:,} {things}")
        return value

    return BeforeValidator(check)


def _sign(label: Any) -> Any:
    if label not in (-1, 1):
        raise ValueError(f"the labels must be two-valued, -1 or 1, and one is {label!r}")
    return label


Coordinate = Annotated[Number, AfterValidator(_check_magnitude)]
"""A number whose powers and their reciprocals stay far from overflow."""
Sign = Annotated[Literal[-1, 1], BeforeValidator(_sign)]
Point = Annotated[tuple[Coordinate, Coordinate], list_of("x1", "x2")]
SignedPoint = Annotated[tuple[Coordinate, Coordinate, Sign], list_of("x1", "x2", "label")]


def split_xy(points: Sequence[Sequence[float]]) -> tuple[Array, Array]:
    """Split rows whose last value is the target into `X` and `y`."""
    rows = np.array(points, dtype=float)
    return rows[:, :-1], rows[:, -1]


def as_fractions(values: Any) -> Array:
    """Floats as the simple fractions that they round from: 0.1 becomes 1/10."""

    def fraction(value: float) -> Fraction:
        candidates = Fraction(f"{value:.15g}"), Fraction(value).limit_denominator(_MOST_DENOMINATOR)
        return next((each for each in candidates if float(each) == value), Fraction(value))

    return np.asarray(np.frompyfunc(fraction, 1, 1)(np.asarray(values, dtype=float)))


def sign(values: Array) -> Array:
    """+1 or −1 for each value, and +1 for 0."""
    return np.where(values >= 0, 1, -1)


def point_table(X: Array, **columns: Any) -> pd.DataFrame:
    """A table of points in the plane, with further columns."""
    return pd.DataFrame(X, columns=["x1", "x2"]).assign(**columns)


def sign_panel(score: Callable[[Array], Array], X: Array, y: Array, **options: Any) -> Panel:
    """The decision regions of sign(score), with the `options` of `decision_panel`."""
    return decision_panel(lambda grid: score(grid) >= 0, X, y > 0, SIGN_NAMES, **options)
