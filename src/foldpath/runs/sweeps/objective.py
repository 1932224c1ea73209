"""The metric that a sweep ranks its jobs by, and which way is better."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from foldpath.config.options import Direction
from foldpath.errors import FoldpathError
from foldpath.metrics.measures import METRICS

_LOSSES = ("loss", "error", "sse")
_VALIDATION = re.compile(r"(cv|val|validation)_")


@dataclass(frozen=True)
class Objective:
    """A metric's name, with `min` if lower is better."""

    name: str
    direction: Direction = "min"

    @classmethod
    def named(cls, name: str, direction: Direction | None) -> Self:
        """Without a direction, the name has to show one: a wrong guess would pick the worst job."""
        if not (direction := direction or direction_of(name)):
            raise FoldpathError(
                f'the name "{name}" does not say whether lower is better; '
                "add direction=min or direction=max"
            )
        return cls(name, direction)

    @classmethod
    def among(cls, names: Iterable[str]) -> Self | None:
        """The loss to rank by in a study that declares none: a validation loss, if it has one."""
        losses = [n for n in names if direction_of(n) == "min" and not n.startswith("train")]
        losses.sort(key=lambda n: (not _VALIDATION.match(n), n not in ("cv_loss", "test_loss")))
        return cls(losses[0]) if losses else None

    @property
    def sign(self) -> int:
        """The factor that makes lower better."""
        return 1 if self.direction == "min" else -1

    @property
    def best(self) -> str:
        """The word for its best value."""
        return "lowest" if self.direction == "min" else "highest"


def returned(
    config: Mapping[str, Any], metrics: Mapping[str, float], missing: float | None = None
) -> float | None:
    """What a job returns to Hydra: its objective, if it has one.

    Stored metrics leave out a value that is not finite, so for those `missing` is NaN.
    """
    if not (name := config.get("objective")):
        return None
    return float(metrics[name]) if name in metrics else missing


def direction_of(name: str) -> Direction | None:
    """The direction that the end of a name shows, as in `cv_loss` and `test_r2`."""
    for ending in (*_LOSSES, *METRICS):
        if f"_{name}".endswith(f"_{ending}"):
            return "max" if ending in METRICS and METRICS[ending].higher_is_better else "min"
    return None
