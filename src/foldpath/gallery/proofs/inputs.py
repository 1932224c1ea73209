"""The points, labels and signs that the proofs are stated in."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from foldpath.arrays import Array
from foldpath.settings import Number

SIGN_NAMES = ("−1", "+1")

_LEAST, _MOST = 1e-30, 1e30
_MOST_DENOMINATOR = 10**6


def _moderate(value: float) -> float:
    if value and not _LEAST <= abs(value) <= _MOST:
        raise ValueError(f"{value:g} is out of range; use 0 or a size from {_LEAST} to {_MOST}")
    return value


def written_as(*parts: str) -> BeforeValidator:
    """Require a list with one value for each of the `parts`, and name them if it is not one."""

    def check(value: Any) -> Any:
        if not isinstance(value, list | tuple) or len(value) != len(parts):
            raise ValueError(f"{value} is not of the form [{', '.join(parts)}]")
        return value

    return BeforeValidator(check)


def between(least: int, most: int, things: str = "points") -> BeforeValidator:
    """Require a list of `least` to `most` items, before any of them is looked at."""

    def check(value: Any) -> Any:
        if not isinstance(value, list | tuple) or not least <= len(value) <= most:
            raise ValueError(f"give a list of {least} to {most:,} {things}")
        return value

    return BeforeValidator(check)


def _sign(label: Any) -> Any:
    if label not in (-1, 1):
        raise ValueError(f"the labels must be two-valued, -1 or 1, and one is {label!r}")
    return label


Coordinate = Annotated[Number, AfterValidator(_moderate)]
"""A number whose powers and their reciprocals stay far from overflow."""
Sign = Annotated[Literal[-1, 1], BeforeValidator(_sign)]
Point = Annotated[tuple[Coordinate, Coordinate], written_as("x1", "x2")]
SignedPoint = Annotated[tuple[Coordinate, Coordinate, Sign], written_as("x1", "x2", "label")]


def columns_of(points: Sequence[Sequence[float]]) -> tuple[Array, Array]:
    """Rows that end with their target, as `X` and `y`."""
    rows = np.array(points, dtype=float)
    return rows[:, :-1], rows[:, -1]


def exactly(values: Any) -> Array:
    """The fractions that were typed: 0.1 is one tenth, and 1/3 is one third."""

    def fraction(value: float) -> Fraction:
        candidates = Fraction(f"{value:.15g}"), Fraction(value).limit_denominator(_MOST_DENOMINATOR)
        return next((each for each in candidates if float(each) == value), Fraction(value))

    return np.asarray(np.frompyfunc(fraction, 1, 1)(np.asarray(values, dtype=float)))


def sign(values: Array) -> Array:
    """+1 or −1 for each value, and +1 for 0."""
    return np.where(values >= 0, 1, -1)
