"""A parameter that controls complexity, and the grid it gets when the user gives none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from foldpath.arrays import Array
from foldpath.settings import MAX_GRID, Number, Settings

type Fact = Literal["rows", "columns", "root_columns", "target_sd"]


@dataclass(frozen=True)
class Facts:
    """The size and scale of a training set, which default grids adapt to.

    `rows` is the size of its smallest training fold, and `columns` is counted after encoding.
    """

    rows: int
    columns: int
    target_sd: float

    def __getitem__(self, value: Fact | float) -> float:
        if value == "root_columns":
            return math.sqrt(self.columns)
        return getattr(self, value) if isinstance(value, str) else value


class Knob(Settings):
    """Which way a parameter is simpler and, for a grid of `auto`, where its values lie.

    Attributes
    ----------
    simpler : {"lower", "higher"}
    label : str
        What to call it on an axis.
    low, high : float
        The ends of the default grid, in multiples of `unit`.
    points : int, optional
        The number of values, evenly spaced in their logarithm. Without it, every whole number.
    integer : bool
        Round the values.
    unit : float or a fact of the data
    least, most : float or a fact of the data
        Bounds on the default grid, which is extended towards them while its best value lies on
        its edge. Without a bound it is not extended on that side.
    """

    simpler: Literal["lower", "higher"]
    label: str = ""
    low: Number | None = None
    high: Number | None = None
    points: Annotated[int, Field(ge=2, le=MAX_GRID)] | None = None
    integer: bool = False
    unit: Fact | Number = 1
    least: Fact | Number | None = None
    most: Fact | Number | None = None

    @model_validator(mode="after")
    def _check_ends(self) -> Self:
        if (self.low is None) != (self.high is None) or (self.low or 0) > (self.high or 0):
            raise ValueError("give both low and high, with low no greater than high")
        if self.points and (self.low or 0) <= 0:
            raise ValueError("a logarithmic grid needs a positive low")
        if not self.points and (self.high or 0) - (self.low or 0) >= MAX_GRID:
            raise ValueError(f"low..high has over {MAX_GRID:,} values, the limit; give points")
        return self

    def values(self, facts: Facts, below: int = 0, above: int = 0) -> list[Any]:
        """The default grid, rising, extended `below` and `above` times by a third of its span."""
        assert self.low is not None
        assert self.high is not None
        steps = self.points - 1 if self.points else round(self.high - self.low)
        stride = max(2, steps // 3)
        first = -below * stride if self.least is not None else 0
        last = steps + (above * stride if self.most is not None else 0)
        positions = np.arange(first, last + 1)
        grid: Array
        if self.points:
            grid = self.low * (self.high / self.low) ** (positions / steps)
        else:
            grid = self.low + positions
        least = -np.inf if self.least is None else facts[self.least]
        most = np.inf if self.most is None else facts[self.most]
        grid = np.clip(grid * facts[self.unit], least, most)
        if self.integer or not self.points:
            return sorted({round(value) for value in grid.tolist()})
        return sorted({float(f"{value:.4g}") for value in grid})

    def goes_beyond(self, values: Sequence[float], upper: bool, facts: Facts) -> bool:
        """Whether the parameter has any use past the upper or the lower end of these values."""
        if upper:
            return not isinstance(self.most, str) or max(values) < facts[self.most]
        return min(values) > (1 if self.integer or not self.points else 0)


def are_numbers(values: Sequence[Any]) -> bool:
    """Whether a parameter's values lie on a number line. True and False do not."""
    return all(isinstance(each, Real) and not isinstance(each, bool) for each in values)
