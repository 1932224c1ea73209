"""The base of all typed settings, and the spelling of numbers and ranges in them."""

import math
import os
import re
from collections.abc import Mapping
from itertools import islice
from pkgutil import resolve_name
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from foldpath.errors import FoldpathError, unknown_name

TRUST_VARIABLE = "FOLDPATH_TRUST"
MAX_GRID = 100_000
"""The most values in a range, and the most candidates in a grid."""

MAX_REPEATS = 1_000
"""The most times that a table is shuffled and split."""

_DECIMAL = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"({_DECIMAL})(?:(\*\*|/)({_DECIMAL}))?")
_RANGE = re.compile(
    rf"(?P<power>\d+\*\*)?(?P<first>{_DECIMAL})\.\.(?(power)(?P=power))(?P<last>{_DECIMAL})"
    rf"(?::(?P<step>{_DECIMAL}))?"
)


class Settings(BaseModel):
    """Immutable, validated settings that refuse unknown names."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        arbitrary_types_allowed=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any], where: str = "") -> Self:
        """Validate `values`, raising a one-line error that names the setting under `where`."""
        for name in values.keys() - cls.model_fields.keys():
            raise unknown_name("setting", name, cls.model_fields, where)
        try:
            return cls.model_validate(values)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            parts = [where, *(part for part in error["loc"] if isinstance(part, str))]
            name = ".".join(part for part in parts if part.isidentifier() or part == where)
            if error["type"] == "value_error":
                cause = str(error["ctx"]["error"])
            elif error["type"] in ("missing", "extra_forbidden"):
                cause = "needs a value" if error["type"] == "missing" else "no such setting"
            else:
                cause = f"{error['msg'][0].lower()}{error['msg'][1:]}, not {error['input']!r}"
            raise FoldpathError(f"{name.strip('.')}: {cause}".removeprefix(": ")) from None


def read_number(value: Any) -> Any:
    """Read `2**-40`, `2/3` or `1e-3` as a number. Anything else is returned as it is."""
    match = _NUMBER.fullmatch(value.strip()) if isinstance(value, str) else None
    if match is None:
        return value
    left, operator, right = match.groups()
    if operator is None:
        return int(left) if left.lstrip("+-").isdigit() else float(left)
    if operator == "**":
        return _power(read_number(left), read_number(right))
    if float(right) == 0:
        raise FoldpathError(f"{value} divides by zero")
    return float(left) / float(right)


def read_values(value: Any) -> tuple[Any, ...]:
    """Read one value, a range, or a list of either, keeping the order and dropping repeats.

    A range includes both ends: `1..49`, `0..1:0.25` with a step, or `2**7..2**13:0.5`, whose step
    is in the exponent.
    """
    many = hasattr(value, "__iter__") and not isinstance(value, str | Mapping)
    expanded = (each for item in (value if many else [value]) for each in _expand(item))
    values = list(islice(expanded, MAX_GRID + 1))
    if not values:
        raise FoldpathError("is empty; give at least one value")
    if len(values) > MAX_GRID:
        raise FoldpathError(f"has over {MAX_GRID:,} values, which is the limit")
    return tuple({repr(each): each for each in values}.values())


def trusted_by_environment() -> list[str]:
    """The classes and functions that the user has named as safe for a stored run to use."""
    return os.environ.get(TRUST_VARIABLE, "").replace(",", " ").split()


def import_named(name: str) -> Any:
    """Import the class or function that a config names, such as `sklearn.svm.SVR`."""
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise FoldpathError(f'cannot import "{name}": {error}') from None


def _expand(item: Any) -> list[Any]:
    match = _RANGE.fullmatch(item.replace(" ", "")) if isinstance(item, str) else None
    if match is None:
        return [read_number(item.item() if hasattr(item, "item") else item)]
    first, last, step = (read_number(match[part] or "1") for part in ("first", "last", "step"))
    steps = (last - first) / step if step else -1
    if steps < 0:
        raise FoldpathError(f"the range {item} is empty; write it as first..last:step")
    if steps >= MAX_GRID:
        raise FoldpathError(f"the range {item} has over {MAX_GRID:,} values, which is the limit")
    values = [first + index * step for index in range(math.floor(steps + 1e-9) + 1)]
    values = [each if isinstance(each, int) else float(f"{each:.14g}") for each in values]
    if match["power"]:
        return [_power(int(match["power"][:-2]), each) for each in values]
    return values


def _power(base: float, exponent: float) -> float:
    try:
        value = math.pow(base, exponent)
    except OverflowError, ValueError:
        raise FoldpathError(f"{base}**{exponent} is not a finite real number") from None
    whole = isinstance(base, int) and isinstance(exponent, int) and exponent >= 0
    return int(value) if whole and abs(value) < 2**53 else value


Number = Annotated[float, BeforeValidator(read_number)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Repeats = Annotated[int, Field(ge=1, le=MAX_REPEATS)]
Numbers = Annotated[tuple[float, ...], BeforeValidator(read_values)]
Counts = Annotated[tuple[PositiveInt, ...], BeforeValidator(read_values)]
Degrees = Annotated[tuple[NonNegativeInt, ...], BeforeValidator(read_values)]
Values = Annotated[tuple[Any, ...], BeforeValidator(read_values)]
