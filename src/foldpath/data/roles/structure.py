"""The groups and the time order that a split must respect if it is not to flatter a model."""

__lazy_modules__ = ["scipy.sparse"]

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from foldpath.arrays import Array
from foldpath.data.columns.dates import DAY, RECENT_DAY_COUNTS
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.columns.names import names_a_time, names_an_identifier
from foldpath.data.roles.identifiers import FEWEST_GROUPS, FEWEST_OWNERS
from foldpath.data.table import listed, quote
from foldpath.errors import FoldpathError
from foldpath.words import counted

FEWEST_TIMES = 12
_FEWEST_WAVES = 5
"""Fewer dates will do if no row is out of place."""
_RECENT = (RECENT_DAY_COUNTS, *((6.3e8 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)))
"""The years 1990 to 2040, as a spreadsheet's day counts and as Unix times."""
_OTHER_GROUPS = "Name another column with --group, or set data.group=false."
_MOST_CHANGES = 0.7
"""From row to row, in a column that is constant within groups."""
_MOST_LINKED = 0.15
"""The share of the rows that duplicates may join into one group."""
_BY_CHANCE = 0.25
"""Repeats are natural if shuffling each column apart leaves this share of them."""


@dataclass(frozen=True)
class Structure:
    """Codes of groups, or times, with the column that they came from and a sentence on them."""

    values: Array
    column: str
    note: str


def given_groups(name: str, values: Array) -> Structure:
    codes = _group_codes(values)
    if codes.max() == 0:
        raise FoldpathError(f"the group column {quote(name)} has one value; choose another")
    note = f"Rows with the same {quote(name)} stay together in every split"
    alone = ", and a row without one is a group of its own" if np.isnan(values).any() else ""
    return Structure(codes, name, f"{note} ({codes.max() + 1:,} groups){alone}.")


def given_times(name: str, values: Array) -> Structure:
    if np.ptp(values) == 0:
        raise FoldpathError(f"the time column {quote(name)} has one value; choose another")
    return Structure(values, name, f"Each model is validated on rows with a later {quote(name)}.")


def repeated_identifier(identifiers: Mapping[str, Array]) -> Structure | None:
    """Groups that keep whole the rows of every identifier that repeats, as far as any can."""
    found = {name: _group_codes(values) for name, values in identifiers.items()}
    repeating = [name for name, codes in found.items() if codes.max() + 1 < len(codes)]
    # Those that repeat as a rule come first, and among them the finest.
    repeating.sort(key=lambda n: (1.5 * found[n].max() >= len(found[n]), -found[n].max()))
    groups: Array | None = None
    names: list[str] = []
    for name in repeating:
        joined = found[name] if groups is None else _joined(groups, found[name])
        if _can_be_split(joined):
            groups, names = joined, [*names, name]
    if groups is None:
        return None
    repeat = "identifier {} repeats" if len(names) == 1 else "identifiers {} repeat"
    note = (
        f"The {repeat.format(listed(names))}, so rows that share one stay together in every split "
        f"({groups.max() + 1:,} groups). {_OTHER_GROUPS}"
    )
    return Structure(groups, names[0], note)


def blocks(parsed: Mapping[str, ParsedColumn], rows: Array) -> Structure | None:
    """Groups of neighbouring rows that share numbers which other rows seldom have.

    Such numbers are an identifier under an unknown name, or stand for one, as a patient's age,
    height and weight do in a table of visits.
    """
    steady = {n: each.values[rows] for n, each in parsed.items() if _is_steady(each, rows)}
    if not steady:
        return None
    codes = _row_codes(list(steady.values()))
    n_blocks, n_groups = 1 + np.count_nonzero(np.diff(codes)), codes.max() + 1
    apart = n_groups >= (0.9 if len(steady) > 1 else 1) * n_blocks
    if not apart or n_groups > _MOST_CHANGES * len(rows):
        return None
    note = (
        f"The rows come in blocks with the same {listed(list(steady))}, so each block stays "
        f"together in every split ({n_groups:,} groups). {_OTHER_GROUPS}"
    )
    return Structure(codes, next(iter(steady)), note)


def _is_steady(column: ParsedColumn, rows: Array) -> bool:
    """Whether many numbers each fill a run of rows, and not just because the rows are sorted."""
    head = column.values[rows[:200]]
    if column.parser.kind != "number" or np.count_nonzero(head[1:] == head[:-1]) < len(head) / 4:
        return False
    values = column.values[rows]
    values = values[~np.isnan(values)]
    steps = np.diff(values)
    steps = steps[steps != 0]
    if not FEWEST_GROUPS - 1 <= len(steps) <= _MOST_CHANGES * len(values):
        return False
    counts = np.bincount(pd.factorize(values)[0])
    counting = values[0] in (0, 1) and len(counts) >= 2 * FEWEST_GROUPS and (steps == 1).all()
    unsorted = 0.2 < (steps > 0).mean() < 0.8
    varied = len(counts) >= FEWEST_GROUPS and 5 * counts.max() <= len(values)
    return bool(varied and (unsorted or (counting and not names_a_time(column.parser.name))))


def date_order(parsed: Mapping[str, ParsedColumn], rows: Array, *, runs: bool) -> Structure | None:
    """The first dates that the rows follow, either way, but for a few that are out of place.

    With `runs`, the dates may start again, as when several series are stacked.
    """
    dated = {n: each.values[rows] for n, each in parsed.items() if each.parser.kind == "date"}
    dated |= _calendar(parsed, rows)
    counters = {n: each.values[rows] for n, each in parsed.items() if _may_count_time(each)}
    for name, times in [*dated.items(), *counters.items()]:
        known = np.flatnonzero(~np.isnan(times))
        if len(known) < 0.95 * len(times):
            continue
        steps = np.diff(times[known])
        rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
        against = min(rises, falls) / max(1, rises + falls)
        waves = name in dated and not against and rises + falls + 1 >= _FEWEST_WAVES
        if not waves and len(pd.unique(times[known])) < FEWEST_TIMES:
            continue
        if name in dated and against <= 0.1 and _are_clock_times(parsed[name]):
            # Times of day alone start again each day.
            way = np.sign(rises - falls)
            times[known[1:]] += way * DAY * np.cumsum(steps * way < 0)
        some = known[:: 1 + len(known) // 10_000]
        ordered = abs(np.corrcoef(pd.Series(times[some]).rank(), some)[0, 1]) > 0.98
        if waves or ordered or (runs and name in dated and against <= 0.1):
            note = (
                f"The rows are in order of {quote(name)}, so each model is validated only on later "
                "rows. Name another column with --time, or set data.time=false."
            )
            return Structure(pd.Series(times).ffill().bfill().to_numpy(), name, note)
    return None


def compatible(groups: Array, times: Array) -> bool:
    """Whether most later rows belong to new groups, so that one split can respect both."""
    order = np.argsort(times, kind="stable")
    period = np.empty(len(times), dtype=np.intp)
    period[order] = np.arange(len(times)) * FEWEST_TIMES // len(times)
    first = np.full(groups.max() + 1, FEWEST_TIMES)
    np.minimum.at(first, groups, period)
    return bool((first[groups] == period)[period > 0].mean() >= 0.5)


def duplicates(X: Array, y: Array, groups: Structure | None) -> tuple[Array | None, str]:
    """Groups that also keep identical rows together, or None, and a sentence on those rows.

    Rows that differ only in the target are replicates, and give each other away as copies do.
    """
    codes = _row_codes(list(X.T))
    if codes.max() + 1 == len(y):
        return None, ""
    copies = _row_codes([codes, y])
    what = "an earlier one" if copies.max() == codes.max() else "an earlier one but for the target"
    rare = codes.max() >= 0.99 * (len(y) - 1)
    if rare or not _can_be_split(codes) or _natural(list(X.T), codes):
        codes, what = copies, "an earlier one"
    if not (repeats := len(y) - codes.max() - 1):
        return None, ""
    found = f"{counted(repeats, 'row')} repeat{'s' if repeats == 1 else ''} {what}"
    if codes is copies and _natural([y, *X.T], codes):
        return (
            None,
            f"{found}, as is natural with so few distinct values, so they are split freely.",
        )
    but = ""
    if groups is not None:
        joined = _joined(groups.values, codes)
        # Common rows can link group after group, into one that no fold has room for.
        most = max(_MOST_LINKED * len(y), float(np.bincount(groups.values).max()))
        linked = np.bincount(joined)[joined] > most
        codes = pd.factorize(np.where(linked, -1 - groups.values, joined))[0]
        if linked.all() or not _can_be_split(codes):
            return None, f"{found}, across so many groups that they cannot also be kept together."
        but = ", except those that would link too many groups" if linked.any() else ""
    return codes, (
        f"{found}, so duplicate rows stay together in every split{but}. Set data.group=false to "
        "split them freely."
    )


def _natural(columns: list[Array], codes: Array) -> bool:
    """Whether the repeats among the rows' `codes` are what so few values would give by chance."""
    by_chance = len(codes) - _row_codes(columns, np.random.default_rng(0)).max() - 1
    repeats = len(codes) - codes.max() - 1
    return bool(by_chance >= _BY_CHANCE * repeats or codes.max() + 1 < FEWEST_GROUPS)


def _are_clock_times(column: ParsedColumn) -> bool:
    return column.parser.kind == "date" and bool(np.nanmax(np.abs(column.values)) < DAY)


def _can_be_split(codes: Array) -> bool:
    sizes = np.bincount(codes)
    return bool(len(sizes) >= FEWEST_OWNERS and 2 * sizes.max() <= len(codes))


def _may_count_time(column: ParsedColumn) -> bool:
    """Whether numbers are named as time is, or are recent dates as programs count them."""
    name, values = column.parser.name, column.values
    if column.labels is not None or column.parser.kind == "date":
        return False
    if names_a_time(name):
        return True
    for low, high in _RECENT:
        if not (values[0] < low or (values < low).any() or (values > high).any()):
            return not names_an_identifier(name)
    return False


def _group_codes(values: Array) -> Array:
    codes, distinct = pd.factorize(values)
    codes[codes < 0] = len(distinct) + np.arange((codes < 0).sum())
    return codes


def _calendar(parsed: Mapping[str, ParsedColumn], rows: Array) -> dict[str, Array]:
    """The dates that columns called year, month and day spell between them."""
    named = {n.lower(): n for n, each in parsed.items() if each.parser.kind == "number"}
    if "year" not in named:
        return {}
    times = np.zeros(len(rows))
    for part in ("year", "month", "day"):
        if part not in named:
            break
        times = 100 * times + parsed[named[part]].values[rows]
    return {named["year"]: times}


def _row_codes(columns: list[Array], rng: np.random.Generator | None = None) -> Array:
    """The same code for identical rows, after shuffling each column apart if `rng` is given.

    Each column refines the classes of those before it, and a row that is alone drops out.
    """
    n_rows = len(columns[0])
    rows, classes = np.arange(n_rows), np.zeros(n_rows, dtype=np.intp)
    for column in columns:
        drawn = rows if rng is None else rng.choice(n_rows, len(rows), replace=False)
        codes, distinct = pd.factorize(column[drawn], use_na_sentinel=False)
        classes = pd.factorize(classes * len(distinct) + codes)[0]
        shared = np.bincount(classes)[classes] > 1
        rows, classes = rows[shared], classes[shared]
        if not len(rows):
            return np.arange(n_rows)
    codes = np.arange(n_rows)
    codes[rows] = n_rows + classes
    return pd.factorize(codes)[0]


def _joined(left: Array, right: Array) -> Array:
    """The finest groups that keep together whatever either grouping does."""
    size = left.max() + right.max() + 2
    links = coo_array((np.ones(len(left)), (left, left.max() + 1 + right)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][left].astype(np.intp)
