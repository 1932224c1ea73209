"""The time order of a table: dates or counters along which the errors run together."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

import numpy as np
import pandas as pd
import pyarrow as pa

from foldpath.arrays import Array, at_most
from foldpath.data.columns.dates import DAY, YEAR, date_part, numbers_as_dates, parse_dates
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.columns.months import in_english, month_language
from foldpath.data.columns.names import names_a_time
from foldpath.data.roles.partitions import Structure, group_codes, row_codes
from foldpath.data.roles.probe import MATERIAL, PROBED_ROWS, Probe, without_trend
from foldpath.data.roles.trends import is_sorted
from foldpath.data.table import listed

_FEWEST_TIMES, _FEWEST_COUNTS = 5, 24
_MOST_CANDIDATES = 8
_SCREENED_ROWS = 10_000
type _Cycles = Sequence[tuple[int, float]]
_YEARLY = (12, YEAR / 12), (53, YEAR / 53), (366, YEAR / 366)
_MONTHLY = ((31, YEAR / 372),)
"""How many months, weeks or days make up a year or a month, and the length of each."""
_FORWARD = "so each model is validated only on later rows."
_CURE = "Name another column with --time, or set data.time=false."


def find_times(
    probe: Probe, columns: Sequence[ParsedColumn], identifiers: Sequence[ParsedColumn]
) -> Structure | None:
    """The time along which a forward split is materially harder, or else that the rows follow."""
    some = at_most(np.arange(len(probe.y)), 2_000, 0)
    numbers = [c for c in columns if c.labels is None and np.isnan(c.values[some]).mean() <= 0.05]
    calendars = list(islice(_calendars(numbers, columns, some), _MOST_CANDIDATES))
    counters = islice(_counters(numbers, probe, some), _MOST_CANDIDATES)
    labelled = sorted([*identifiers, *columns], key=lambda each: each.labels is None)
    keys = list(islice((c.values for c in labelled if _may_name_series(c, some)), _MOST_CANDIDATES))
    used, found = {c.parser.name for c in probe.columns}, []
    for dated, candidates in ((True, calendars), (False, counters)):
        for names, times in candidates:
            # A counter that is an attribute may be a swept setting, unless its name says not.
            hinted = names_a_time(names[0]) or names[0] not in used
            likely = not _like_births(times) if dated else hinted
            z, correlation, *sample = _dependence(probe, times, keys, dated=dated, likely=likely)
            # The quick model's ratio rests on a few periods, so it cannot overrule plain evidence.
            plain = dated and likely and z > 3 and correlation > MATERIAL - 1
            found += [(likely, z, plain, names, times, sample)] if z else []
    found.sort(key=lambda each: each[:2], reverse=True)
    for likely, _, plain, names, times, sample in found[:2]:
        flattery = probe.by_time(times, *sample)
        if plain or flattery.ratio >= (MATERIAL if likely and names[0] in used else MATERIAL**2):
            note = f"Errors run together along {listed(names)}, {_FORWARD}"
            return Structure(times, names[0], f"{note} {flattery.sentence('on those')} {_CURE}")
    dates = {c.parser.name for c in numbers if c.parser.kind == "date"}
    for names, times in calendars:
        enough = len(np.unique(times[some])) >= (_FEWEST_TIMES if names[0] in dates else 12)
        if enough and _in_row_order(times[some]) and not _like_births(times):
            note = f"The rows are in order of {listed(names)}, {_FORWARD} {_CURE}"
            return Structure(times, names[0], note, assumed=True)
    return None


def _like_births(times: Array) -> bool:
    """Whether dates are scattered over decades, as those of people and buildings are."""
    return bool(np.ptp(times) > 15 * YEAR and not _is_schedule(times))


def _calendars(
    numbers: Sequence[ParsedColumn], columns: Sequence[ParsedColumn], some: Array
) -> Iterator[tuple[list[str], Array]]:
    """Instants, with the columns that spell them: a date, or a year with its finer parts."""
    for at, column in enumerate(each for each in numbers if not each.parser.unit):
        name, seen = column.parser.name, column.values[some]
        low, high, whole = np.nanmin(seen), np.nanmax(seen), not (seen % 1 > 0).any()
        if column.parser.kind == "date":
            times = _filled(column.values)
            steps = np.diff(times, prepend=times[0])
            way = np.sign(np.sign(steps).sum())
            if np.abs(times).max() < DAY and (steps * way < 0).mean() <= 0.1:
                times = times + way * DAY * np.cumsum(steps * way < 0)  # a clock passes midnight
            yield [name], times
        elif 1800 <= low <= high <= 2100:
            years = (_filled(column.values) - 1970) * YEAR
            yield _refined([name], years, _around(column, columns) if whole else [], _YEARLY, some)
        elif whole and 1 <= low < high <= 99 and at < 20:
            # Two-digit years, or months without one, must fill a calendar with the next column.
            unit, cycles = (YEAR / 12, _MONTHLY) if high <= 12 else (YEAR, _YEARLY[:1])
            beside = [each for each in _around(column, columns)[:2] if each.labels is None]
            names, times = _refined([name], _filled(column.values) * unit, beside, cycles, some)
            if names[1:] and (high <= 12 or low > 12) and _is_schedule(times):
                yield names, times
        elif 180_001 <= low < high <= 210_012 and np.isin(seen % 100, np.arange(1, 13)).all():
            years, months = np.divmod(_filled(column.values), 100)
            yield [name], (years - 1970 + (months - 1) / 12) * YEAR
        elif (
            (whole or low > 1e8)
            and 0 < high < 1.25 * low
            and np.isfinite(numbers_as_dates(np.array([low, high]))).all()
        ):
            yield [name], _filled(numbers_as_dates(column.values))


def _refined(
    names: list[str], times: Array, near: list[ParsedColumn], cycles: _Cycles, some: Array
) -> tuple[list[str], Array]:
    """Add to the times the first of the cycles that a nearby column runs through."""
    for (count, unit), column in product(cycles, near):
        if (part := _cycle(column, count, some)) is not None:
            names, times = [*names, column.parser.name], times + (part - 1) * unit
            return _refined(names, times, near, _MONTHLY if count == 12 else (), some)
    return names, times


def _around(column: ParsedColumn, columns: Sequence[ParsedColumn]) -> list[ParsedColumn]:
    """The nearest other columns, nearest first."""
    place = next(at for at, each in enumerate(columns) if each is column)
    return [columns[at] for at in np.argsort(abs(np.arange(len(columns)) - place - 0.1))[1:20]]


def _cycle(column: ParsedColumn, count: int, some: Array) -> Array | None:
    """The column as numbers from 1, if it runs through most of `count` months, weeks or days."""
    values = column.values
    if column.labels is not None:
        if count != 12 or not 4 <= len(column.labels) <= 12:
            return None
        texts = pa.array([f"15 {label} 2001" for label in column.labels.tolist()])
        readings = parse_dates(in_english(texts, month_language(texts)))
        if not readings or np.isnan(instants := next(iter(readings.values()))).any():
            return None
        return date_part(instants, "month")[_filled(values).astype(np.intp)] + 1
    seen = np.unique(values[some][~np.isnan(values[some])])
    fits = len(seen) > 0.6 * count and np.isin(seen, np.arange(1, count + 1)).all()
    return _filled(values) if fits else None


def _counters(
    numbers: Sequence[ParsedColumn], probe: Probe, some: Array
) -> Iterator[tuple[list[str], Array]]:
    """Numbers that tick evenly or rise down the table, unless they only rank the target."""
    for column in numbers:
        seen = _filled(column.values[some])
        if column.parser.kind == "date" or len(distinct := np.unique(seen)) < _FEWEST_COUNTS:
            continue
        gaps = np.diff(distinct)
        steps = gaps / gaps.min()
        on_grid = np.ptp(distinct) < 2 * len(probe.y) * gaps.min()
        on_grid = on_grid and (np.abs(steps - steps.round()) <= 0.01).all()
        ticks = _in_row_order(seen) or (on_grid and _is_schedule(_filled(column.values)))
        if ticks and not is_sorted(probe.y[some][np.argsort(seen, kind="stable")].astype(float)):
            yield [column.parser.name], _filled(column.values)


def _may_name_series(column: ParsedColumn, some: Array) -> bool:
    seen = column.values[some]
    whole = column.parser.kind != "date" and not (seen % 1 > 0).any()
    return bool(whole and 2 <= len(pd.unique(seen)) <= len(seen) / 6)


def _dependence(
    probe: Probe, times: Array, keys: list[Array], *, dated: bool, likely: bool
) -> tuple[float, float, Array, Array]:
    """The greatest z-score of serial correlation, in all rows or within series, or 0.

    The correlation, rows to probe and their series come with it. A smooth trend is taken out first,
    since a date of birth or a dose has one too.
    """
    rows = _rows_in_time_order(times, _windows(np.arange(len(times)), _SCREENED_ROWS))
    if (n_times := len(np.unique(times[rows]))) < _FEWEST_TIMES:
        return 0, 0, rows, rows
    residuals, scheduled = probe.residuals(rows), dated and _is_schedule(times)
    choices = [np.zeros(len(rows), dtype=np.intp), *(group_codes(key[rows]) for key in keys)]
    choices += [row_codes(choices[1:3])] if len(keys) > 1 else []
    best = 0.0, 0.0, rows, rows
    for codes in choices:
        order = np.argsort(codes, kind="stable")
        when, errors, series = times[rows][order], residuals[order], codes[order]
        if not dated or (not scheduled and n_times >= _FEWEST_COUNTS):
            # Rows that merely share a value are a group, so they count as one.
            starts = np.flatnonzero(np.r_[True, (np.diff(when) != 0) | (np.diff(series) != 0)])
            errors = np.add.reduceat(errors, starts) / np.diff([*starts, len(when)])[:, None]
            when, series = when[starts], series[starts]
        if (length := len(when) / (series.max() + 1)) < 6:
            continue
        degree = 1 if scheduled else np.clip(min(n_times, length) // 6, 1, 4 if likely else 12)
        left = without_trend(errors, when, int(degree), series)
        # Nothing may be left, and a jump in a level response is no wandering.
        steady = not (likely or probe.classes or _wanders(errors))
        if steady or left.var() < 0.002 * errors.var():
            continue
        correlation, z = _serial_correlation(left, series, (degree + 1) / length)
        # A weak correlation needs firmer evidence, and so does the best of many series.
        needed = (2 if likely and correlation > 0.1 else 3.2) + 0.3 * np.log(len(choices))
        if z > max(best[0], needed) and correlation > (0.06 if likely else 0.2):
            probed = _windows(order, PROBED_ROWS)
            best = z, correlation, rows[probed], codes[probed]
    return best


def _rows_in_time_order(times: Array, places: Array) -> Array:
    """The rows at these places once all are sorted by time, with ties in a random order.

    Sorting values is far quicker than sorting rows, so only the rows of those times are sorted.
    """
    ordered = np.sort(times)
    wanted = ordered[places]
    rows = np.random.default_rng(0).permutation(len(times))
    rows = rows[pd.Series(times, copy=False).isin(wanted).to_numpy()[rows]]
    rows = rows[np.argsort(times[rows], kind="stable")]
    return rows[np.searchsorted(times[rows], wanted) + places - np.searchsorted(ordered, wanted)]


def _serial_correlation(errors: Array, series: Array, bias: float) -> tuple[float, float]:
    """The mean autocorrelation over the first 1, 4 or 16 lags, whichever has the larger z-score."""
    lags = range(1, min(17, len(errors)))
    same = [series[lag:] == series[:-lag] for lag in lags]
    sums = np.cumsum([(errors[lag:] * errors[:-lag])[same[lag - 1]].sum() for lag in lags])
    pairs = np.cumsum([each.sum() for each in same])
    means = sums / pairs / ((errors**2).sum(axis=1).mean() or 1) + bias / 2
    scores = ((float(means[at]), float(means[at] * np.sqrt(pairs[at]))) for at in (0, 3, -1))
    return max(scores, key=lambda each: each[1])


def _wanders(errors: Array) -> bool:
    near, far = (np.median(np.abs(errors[lag:] - errors[:-lag])) for lag in (1, 5))
    return bool(far > 1.1 * near)


def _windows(rows: Array, count: int) -> Array:
    """At most `count` rows, as ten runs of neighbours, which show slow and fast drift alike."""
    if len(rows) <= count:
        return rows
    starts = np.linspace(0, len(rows) - count // 10, 10).astype(np.intp)
    return rows[np.add.outer(starts, np.arange(count // 10)).ravel()]


def _is_schedule(times: Array) -> bool:
    """Whether most steps are equal, and the times have more equal shares than chance gives.

    If they are many, that must first hold of a stretch around one of the quartiles.
    """
    if len(times) > 10 * _SCREENED_ROWS:
        half = _SCREENED_ROWS / len(times) / 4
        ends = np.add.outer([0.25, 0.5, 0.75], [-half, half])
        bounds = np.quantile(at_most(times, _SCREENED_ROWS, 0), ends)
        stretches = (times[(low <= times) & (times <= high)] for low, high in bounds)
        if not any(_ticks_evenly(each) or len(np.unique(each)) < 100 for each in stretches):
            return False
    return _ticks_evenly(times)


def _ticks_evenly(times: Array) -> bool:
    distinct, counts = np.unique(times, return_counts=True)
    steps = np.diff(distinct)
    even = len(steps) and (np.abs(steps / np.median(steps) - 1) < 0.15).mean() > 0.75
    return bool(even and counts.var() < 0.5 * counts.mean())


def _in_row_order(times: Array) -> bool:
    ranks = np.unique(times, return_inverse=True)[1]
    steps = np.sign(np.diff(ranks))
    if not steps.any():
        return False
    monotone = abs(steps.sum()) == np.abs(steps).sum()
    x, y = ranks - ranks.mean(), np.arange(len(ranks)) - (len(ranks) - 1) / 2
    return bool(monotone or (x @ y) ** 2 > 0.98**2 * (x @ x) * (y @ y))


def _filled(values: Array) -> Array:
    return pd.Series(values).ffill().bfill().to_numpy() if np.isnan(values).any() else values
