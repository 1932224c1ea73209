"""A run's metrics and curves as MLflow's points.

MLflow's table of runs shows each metric's last point. That is a run's own value for a result's
metric, and for nothing else, so a curve goes under a name that says what the table shows of it.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mlflow.entities import Metric

from foldpath.tracking.live import Point

LONGEST_KEY = 250
CURVE = "curve_end/"
_MOST_STEP = 2**53


def key_of(name: str) -> str:
    """A name as a key that MLflow accepts. It groups its charts by what is before a slash."""
    parts = name[:LONGEST_KEY].split("/")
    return "/".join(re.sub(r"[^\w\-. ]|^\.+|^$", "_", part) for part in parts)[:LONGEST_KEY]


def curve_points(curves: Mapping[str, Sequence[Sequence[Any]]], when: int) -> list[Metric]:
    """Each curve as a stepped metric.

    Steps must be whole. A curve over other numbers is stepped by their rank, and they become a
    second curve, `NAME.x`, which a chart can take as its horizontal axis.
    """
    series: dict[str, Iterable[Sequence[Any]]] = {}
    for name, pairs in curves.items():
        whole = {x for x, _ in pairs if isinstance(x, int) and abs(x) < _MOST_STEP}
        if len(whole) == len(pairs):
            series[name] = pairs
        elif any(isinstance(x, str) for x, _ in pairs):
            series[name] = enumerate(value for _, value in pairs)
        else:
            xs, values = zip(*sorted(map(tuple, pairs)), strict=True)
            series |= {name: enumerate(values), f"{name}.x": enumerate(map(float, xs))}
    return [
        Metric(key, value, when, step)
        for name, points in series.items()
        for key in [key_of(CURVE + name)]
        for step, value in points
    ]


def live_points(points: Iterable[Point]) -> list[Metric]:
    """What a trial logged as it ran. As in any MLflow run, the table shows the latest step."""
    return [Metric(key_of(name), v, int(1000 * time), step) for name, step, v, time in points]


def final_points(
    metrics: Mapping[str, float],
    when: int,
    live: Sequence[Metric] = (),
    not_finite: Iterable[str] = (),
    **links: str | None,
) -> list[Metric]:
    """A result's metrics, each after any live points of its name, so that it is the one shown."""
    steps: dict[str, int] = {}
    for point in live:
        steps[point.key] = max(point.step, steps.get(point.key, point.step))
    # MLflow takes the last by step, then by time. The clocks may agree to the millisecond.
    when = max([when, *(point.timestamp + 1 for point in live)])
    values = {key: math.nan for key in map(key_of, not_finite) if key in steps}
    values |= {key_of(name): value for name, value in metrics.items()}
    # A comparison in the UI opens on the metric that was logged first.
    keys = sorted(values, key=lambda key: not key.endswith("_loss"))
    return [Metric(key, values[key], when, steps.get(key, 0), **links) for key in keys]
