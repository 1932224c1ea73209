"""The `last_value` baseline of a problem with a time order: its series, and any lagged target."""

from collections.abc import Sequence

import numpy as np
from sklearn.pipeline import Pipeline

from foldpath.arrays import Array
from foldpath.engine.path import Candidate
from foldpath.estimators.last_value import LastValues, series_codes
from foldpath.selection.family import Family
from foldpath.selection.problem import Problem

LAST_VALUE = "last_value"

_LATEST_ROWS = 30_000
_MOST_TRIED, _MOST_KEYS = 16, 4
_WORTHWHILE = 0.9
"""A column names series if it brings the naive forecast's error down to this share."""
_CLOSE = 0.25
"""A column holds the previous target if it is within this share of a typical step of it."""


class LastValue(Family):
    """The naive forecast, which knows what the other families know and no more.

    They learn nothing from a held-out period, so it repeats the last value before that period. A
    column of lagged targets does show them the period, so it then reads that column too.
    """

    series: tuple[int, ...] = ()
    lag: int | None = None

    def pipeline(self, problem: Problem, seed: int, candidate: Candidate | None = None) -> Pipeline:
        return Pipeline(
            [("encoder", LastValues(self.series, self.lag)), ("model", self.estimator())]
        )


def last_value(problem: Problem) -> LastValue:
    """The baseline, with whichever series and lag make it hardest to beat."""
    assert problem.times is not None
    recent = problem.take(np.argsort(problem.times, kind="stable")[-_LATEST_ROWS:])
    series = _series(recent)
    return LastValue(
        name=LAST_VALUE,
        description="the latest known value of the target",
        regressor={"_target_": "foldpath.estimators.last_value.FirstColumn"},
        series=series,
        lag=_lag(recent, series),
    )


def _series(problem: Problem) -> tuple[int, ...]:
    """The columns within whose values the previous target is the best forecast.

    Shop and item may each be of little use without the other, so columns are first added whatever
    they gain, and then taken out again if they are not missed.
    """

    def error(columns: Sequence[int]) -> float:
        cells, earlier = _cells(problem, columns)
        if (earlier[cells] < 0).mean() > 0.5:
            return np.inf
        forecasts = _means(cells, problem.y)[earlier[cells]]
        return float(np.abs(problem.y - forecasts)[earlier[cells] >= 0].mean())

    tried = _keys(problem)
    series: list[int] = []
    while tried and len(series) < _MOST_KEYS:
        errors = [error([*series, at]) for at in tried]
        if np.isinf(min(errors)):
            break
        series.append(tried.pop(int(np.argmin(errors))))
    for at in series[::-1]:
        rest = [each for each in series if each != at]
        if _WORTHWHILE * error(rest) <= error(series):
            series = rest
    return tuple(sorted(series))


def _keys(problem: Problem) -> list[int]:
    """The categories, and then the whole numbers that tell the rows of one time apart."""
    assert problem.times is not None
    words = set(problem.text_columns)
    labels = [at for at in problem.categorical if at not in words]
    X, together = problem.X[-2_000:], np.diff(problem.times[-2_000:]) == 0
    whole = ~(X % 1 > 0).any(axis=0) & (np.abs(np.diff(X, axis=0)[together]) > 0).any(axis=0)
    numbers = [at for at in np.flatnonzero(whole).tolist() if at not in problem.categorical]
    return [*labels, *numbers][:_MOST_TRIED]


def _lag(problem: Problem, series: Sequence[int]) -> int | None:
    """The column that follows the previous target of each series, if one does."""
    cells, earlier = _cells(problem, series)
    later, targets = earlier >= 0, _means(cells, problem.y)
    if not later.any():
        return None
    previous = targets[earlier[later]]
    best, least = None, _CLOSE * np.abs(targets[later] - previous).mean()
    for at in sorted(set(range(problem.X.shape[1])) - set(problem.categorical)):
        gaps = np.abs(_means(cells, problem.X[:, at])[later] - previous)
        if np.isnan(gaps).mean() < 0.5 and (gap := np.nanmean(gaps)) < least:
            best, least = at, gap
    return best


def _cells(problem: Problem, series: Sequence[int]) -> tuple[Array, Array]:
    """A code for each row's series and time, and for each code the series' one before, or -1."""
    assert problem.times is not None
    times, steps = np.unique(problem.times, return_inverse=True)
    places = series_codes(problem.X, series) * len(times) + steps
    places, cells = np.unique(places, return_inverse=True)
    continues = np.diff(places // len(times), prepend=-1) == 0
    return cells, np.where(continues, np.arange(len(places)) - 1, -1)


def _means(cells: Array, values: Array) -> Array:
    return np.bincount(cells, values) / np.bincount(cells)
