"""Metrics that a trial logs while it runs.

A job appends them to a file in its run directory, and the recorder follows that file. So they work
under any launcher, and the job needs no connection to MLflow.
"""

import json
import math
import operator
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import SupportsFloat, SupportsIndex

from foldpath.errors import FoldpathError

type Point = tuple[str, int, float, float]
"""A metric's name, the step, its value, and the time in seconds since 1970."""

# Not a context variable, which a thread that the trial starts would not inherit.
_file: Path | None = None


def log_metrics(values: Mapping[str, SupportsFloat], step: SupportsIndex) -> None:
    """Add a point to each named curve, which MLflow draws while the trial is still running.

    Where no run is being recorded, as when a test calls the trial, nothing is written.

    Parameters
    ----------
    values : mapping of str to float
        Such as `{"train_loss": 0.31}`. A value that is not finite is recorded as NaN.
    step : int
        Such as the epoch.
    """
    try:
        whole = operator.index(step)
        numbers = {str(name): float(value) for name, value in values.items()}
        if abs(whole) >= 2**63:
            raise ValueError("the step is too large")
    except (TypeError, ValueError, AttributeError) as error:
        raise FoldpathError(
            f"log_metrics takes numbers by name and a whole step ({error}); "
            'call it as log_metrics({"loss": 0.3}, step=epoch)'
        ) from None
    if _file is not None:
        finite = {name: value if math.isfinite(value) else None for name, value in numbers.items()}
        line = json.dumps({"step": whole, "time": time.time(), "values": finite}) + "\n"
        # One write to a file opened for appending keeps the lines of forked workers apart.
        with _file.open("ab", buffering=0) as file:
            file.write(line.encode())


@contextmanager
def logging_metrics_to(file: Path) -> Iterator[None]:
    """Send the points that are logged inside the block to `file`."""
    global _file
    before, _file = _file, file
    try:
        yield
    finally:
        _file = before


def read_points(file: Path, offset: int = 0) -> tuple[list[Point], int]:
    """The points in the whole lines after `offset` bytes, and the offset to go on from."""
    try:
        with file.open("rb") as stream:
            stream.seek(offset)
            whole, end, _ = stream.read().rpartition(b"\n")
    except FileNotFoundError:
        return [], offset
    points = []
    for line in whole.splitlines():
        try:
            record = json.loads(line)
        except ValueError:  # a full disk cut it short
            continue
        for name, value in record["values"].items():
            points.append(
                (name, record["step"], math.nan if value is None else value, record["time"])
            )
    return points, offset + len(whole + end)
