"""What a row of the benchmark is: foldpath and its peers, set the same work."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from benchmarks import rows


@dataclass(frozen=True)
class Answer:
    """What one run found: the candidate it chose and that candidate's error (or an array of them).

    Whichever is None is not compared. Work done in another process reports its own `peak_bytes`,
    and its own `seconds` if its start-up should not count, with the `cpu_seconds` in them.
    """

    choice: Any = None
    error: Any = None
    seconds: float | None = None
    peak_bytes: int | None = None
    cpu_seconds: float | None = None


Run = Callable[[], Answer]


@dataclass(frozen=True)
class Peer:
    """Another way to do a row's work. Its `run` imports any library that may be absent.

    Attributes
    ----------
    target : float, optional
        How many times faster foldpath should be.
    tolerance : float or None
        The relative difference allowed in the error. None if the peer answers another question.
    share : float
        The part of the work that `run` does, where all of it would take minutes. Its time is
        scaled up, and the table says so.
    """

    name: str
    run: Run
    target: float | None = None
    tolerance: float | None = 1e-6
    share: float = 1.0


@dataclass(frozen=True)
class Race:
    """foldpath's run and its peers'."""

    ours: Run
    peers: Sequence[Peer]


@dataclass(frozen=True)
class Row:
    """A race that is not yet set up, so that only the chosen rows build their data."""

    work: str
    prepare: Callable[[], Race]


_rows: dict[str, Row] = {}


def row(work: str) -> Callable[[Callable[[], Race]], Callable[[], Race]]:
    """Add the decorated function to the table, under its own name. `work` describes it."""

    def add(prepare: Callable[[], Race]) -> Callable[[], Race]:
        if prepare.__name__ in _rows:
            raise ValueError(f"two rows are named {prepare.__name__}; rename one")
        _rows[prepare.__name__] = Row(work, prepare)
        return prepare

    return add


@cache
def all_rows() -> dict[str, Row]:
    """Every row in benchmarks/rows, by name. A file that cannot load is one row, which fails."""
    for module in iter_modules(rows.__path__):
        try:
            import_module(f"{rows.__name__}.{module.name}")
        except Exception as error:
            print(f"{module.name}.py does not load: {error!r}", file=sys.stderr)
            _rows[f"{module.name}.py"] = Row("its rows", partial(_fail, error))
    return _rows


def _fail(error: Exception) -> Race:
    raise error
