"""The settings that an adaptive sweep chooses among, written in Hydra's syntax for sweeps."""

__lazy_modules__ = ["optuna.distributions"]

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.types import IntervalSweep, Sweep
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from foldpath.config.overrides import override_key, parse_override
from foldpath.errors import FoldpathError
from foldpath.runs.sweeps.grid import lines_by_key, override_value, values_of
from foldpath.runs.sweeps.rows import SEED

type Point = tuple[float, ...]
"""A coordinate for each axis of a space."""

_DIGITS = 4


class Axis(Protocol):
    """One searched setting."""

    @property
    def distribution(self) -> BaseDistribution: ...

    def rounded(self, coordinate: float) -> float:
        """The coordinate that is tried when Optuna suggests this one."""

    def at(self, share: float) -> float:
        """The coordinate that lies this share of the way along."""

    def line(self, coordinate: float) -> str:
        """Its override."""

    def coordinate(self, value: Any) -> float | None:
        """That of a value in a sweep's summary, if it is on this axis."""


@dataclass(frozen=True)
class Interval:
    """`interval(low,high)`, with both ends included. It is of whole numbers if they are."""

    key: str
    low: float
    high: float
    log: bool

    @property
    def distribution(self) -> BaseDistribution:
        if isinstance(self.low, int):
            return IntDistribution(self.low, int(self.high), self.log)
        return FloatDistribution(self.low, self.high, self.log)

    def rounded(self, coordinate: float) -> float:
        """To a ten-thousandth of the interval, so that a job's name can be read and typed."""
        if isinstance(self.low, int):
            return round(coordinate)
        width = min(self.high - self.low, coordinate) if self.log else self.high - self.low
        places = _DIGITS - math.ceil(math.log10(width))
        return min(max(round(float(coordinate), places), self.low), self.high)

    def at(self, share: float) -> float:
        if self.log:
            return self.rounded(self.low * (self.high / self.low) ** share)
        return self.rounded(self.low + share * (self.high - self.low))

    def line(self, coordinate: float) -> str:
        return f"{self.key}={coordinate!r}"

    def coordinate(self, value: Any) -> float | None:
        is_inside = isinstance(value, int | float) and self.low <= value <= self.high
        return type(self.low)(value) if is_inside else None


@dataclass(frozen=True)
class Listed:
    """Choices, or the ordered values of a `range`. A coordinate counts them from 1."""

    lines: Sequence[str]
    ordered: bool
    log: bool

    @property
    def distribution(self) -> BaseDistribution:
        if self.ordered:
            return IntDistribution(1, len(self.lines), self.log)
        return CategoricalDistribution(range(1, len(self.lines) + 1))

    def rounded(self, coordinate: float) -> float:
        return coordinate

    def at(self, share: float) -> float:
        return 1 + round(share * (len(self.lines) - 1))

    def line(self, coordinate: float) -> str:
        return self.lines[int(coordinate) - 1]

    def coordinate(self, value: Any) -> float | None:
        values = enumerate(map(override_value, self.lines), 1)
        return next((n for n, own in values if own == value or str(own) == str(value)), None)


class Space:
    """The searched axes, and the jobs of each point: one for each seed.

    The seed is never searched, since the search would only find a lucky one.
    """

    def __init__(
        self, loader: ConfigLoader, params: Mapping[str, Any] | None, overrides: Sequence[str]
    ) -> None:
        self._lines = lines_by_key(params, overrides)
        self._seeds = values_of(loader, self._lines.pop(SEED)) if SEED in self._lines else []
        self.axes = {
            key: _axis(loader, line)
            for key, line in self._lines.items()
            if parse_override(line).is_sweep_override()
        }
        if not self.axes:
            raise FoldpathError(
                "the optuna sweeper has nothing to search; give a setting a range, "
                "as in 'model.grid.penalty=tag(log,interval(1e-6,1))'"
            )

    def jobs(self, point: Point) -> list[list[str]]:
        """The overrides of each job that evaluates a point."""
        chosen = {
            key: axis.line(x) for (key, axis), x in zip(self.axes.items(), point, strict=True)
        }
        lines = list((self._lines | chosen).values())
        return [[*lines, seed] for seed in self._seeds] or [lines]

    def at(self, share: float) -> Point:
        """The point that lies this share of the way along every axis."""
        return tuple(axis.at(share) for axis in self.axes.values())

    def point(self, swept: Mapping[str, Any]) -> Point | None:
        """That of an earlier job, if it is in this space."""
        found = [axis.coordinate(swept.get(key)) for key, axis in self.axes.items()]
        return None if None in found else tuple(x for x in found if x is not None)


def _axis(loader: ConfigLoader, line: str) -> Axis:
    override = parse_override(line)
    sweep = override.value()
    log = isinstance(sweep, Sweep) and "log" in sweep.tags
    if not isinstance(sweep, IntervalSweep):
        return Listed(list(dict.fromkeys(values_of(loader, line))), override.is_range_sweep(), log)
    low, high = sweep.start, sweep.end
    if low is None or high is None or not (low < high and math.isfinite(high - low)):
        raise FoldpathError(f"{line} is empty or endless; write it as interval(low,high)")
    if log and low <= 0:
        raise FoldpathError(f"{override_key(line)} is on a log scale, so it must start above 0")
    return Interval(override.get_key_element(), low, high, log)
