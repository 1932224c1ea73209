"""The groups and the time order that a split must respect if it is not to flatter a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldpath.arrays import Array
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.roles.assignment import Roles
from foldpath.data.roles.duplicates import duplicates, near_duplicates
from foldpath.data.roles.groups import OTHER_GROUPS, find_groups
from foldpath.data.roles.identifiers import COUNTER, KEYS, ROW_NUMBER
from foldpath.data.roles.partitions import Structure, can_be_split, group_codes, joined, repeated
from foldpath.data.roles.probe import Probe
from foldpath.data.roles.target import Target
from foldpath.data.roles.times import find_times
from foldpath.data.roles.wide import worth_examining
from foldpath.data.table import listed, quote
from foldpath.errors import FoldpathError
from foldpath.parallel import single_threaded

_FEWEST_ROWS = 20
_PERIODS = 12


@dataclass(frozen=True)
class Dependence:
    """The groups and times of the usable rows, notes, and any attribute that became the group."""

    groups: Array | None
    times: Array | None
    notes: list[str]
    group_column: str | None
    group_name: str | None = None
    """The column that the groups follow, whether or not it was an attribute."""


@single_threaded()
def find_dependence(
    parsed: Mapping[str, ParsedColumn],
    roles: Roles,
    reasons: Mapping[str, str],
    rows: Array,
    target: Target,
) -> Dependence:
    """Take groups and times as given, or measure them. `reasons` are why columns are left out."""
    columns = {name: each.subset(rows) for name, each in parsed.items()}
    used = [columns[name] for name in roles.attributes if name not in reasons]
    probe = Probe(used, target.y, bool(target.classes))
    groups = _given_groups(roles.group, columns[roles.group].values) if roles.group else None
    times = _given_times(roles.time, columns[roles.time].values) if roles.time else None
    keys = [n for n in reasons if columns[n].parser.kind == "identifier"]
    keys = [n for n in keys if reasons[n] != ROW_NUMBER]
    repeating = [columns[n] for n in keys if reasons[n] != COUNTER]
    examined, notes = worth_examining(used), []
    if roles.time is None:
        counters = [columns[n] for n in keys if reasons[n] == COUNTER]
        series = [*([columns[roles.group]] if roles.group else []), *repeating]
        times = find_times(probe, [*examined, *counters], series)
    if roles.group is None:
        if len(rows) >= _FEWEST_ROWS:
            # Under a measured time order, a category that recurs is a series, and is learned from.
            timed = bool(times and not times.assumed)
            free = [] if timed else [c for c in examined if c.parser.name not in roles.insisted]
            groups, doubt = find_groups(probe, [*repeating, *free])
            groups = groups or (None if timed else near_duplicates(probe))
            notes.append(doubt)
        if groups and times and times.assumed and not _compatible(groups.values, times.values):
            times = None
        groups = _with_named(groups, [columns[n] for n in keys if reasons[n] in KEYS])
    both_given = roles.group and roles.time
    if groups and times and not both_given and not _compatible(groups.values, times.values):
        cause = f"The same values of {quote(groups.column)} recur as {quote(times.column)} goes on"
        if roles.group:
            times, cure = None, "the time order is not used"
        else:
            groups, cure = None, "the error is for later rows of those, and --group is for new ones"
        notes.append(f"{cause}, so {cure}.")
    codes = groups.values if groups else None
    taken = groups.column if groups and groups.takes_column else None
    if roles.group is None and times is None:
        both, note = duplicates([c.values for c in used if c.parser.name != taken], target.y, codes)
        codes = codes if both is None else both
        notes.append(note)
    notes = [*(each.note for each in (groups, times) if each), *filter(None, notes)]
    name = groups.column if groups else None
    return Dependence(codes, times.values if times else None, notes, taken, name)


def _given_groups(name: str, values: Array) -> Structure:
    codes = group_codes(values)
    if codes.max() == 0:
        raise FoldpathError(f"the group column {quote(name)} has one value; choose another")
    note = f"Rows with the same {quote(name)} stay together in every split"
    alone = ", and a row without one is a group of its own" if np.isnan(values).any() else ""
    return Structure(codes, name, f"{note} ({codes.max() + 1:,} groups){alone}.")


def _given_times(name: str, values: Array) -> Structure:
    if np.ptp(values) == 0:
        raise FoldpathError(f"the time column {quote(name)} has one value; choose another")
    return Structure(values, name, f"Each model is validated on rows with a later {quote(name)}.")


def _compatible(groups: Array, times: Array) -> bool:
    """Whether most later rows belong to new groups, so that one split can respect both."""
    order = np.argsort(times, kind="stable")
    period = np.empty(len(times), dtype=np.intp)
    period[order] = np.arange(len(times)) * _PERIODS // len(times)
    first = np.full(groups.max() + 1, _PERIODS)
    np.minimum.at(first, groups, period)
    return bool((first[groups] == period)[period > 0].mean() >= 0.5)


def _with_named(found: Structure | None, named: Sequence[ParsedColumn]) -> Structure | None:
    """Also keep together the rows of columns that are plainly keys, as far as any split can.

    They are not learned from, so that costs nothing even where their rows are unrelated.
    """
    codes = {c.parser.name: group_codes(c.values) for c in named if len(repeated(c.values))}
    # Those that repeat as a rule come first, and among them the finest.
    repeating = sorted(
        codes, key=lambda n: (1.5 * codes[n].max() >= len(codes[n]), -codes[n].max())
    )
    groups = found.values if found else None
    names: list[str] = []
    for name in repeating:
        both = codes[name] if groups is None else joined(groups, codes[name])
        if can_be_split(both) and (groups is None or both.max() < groups.max()):
            groups, names = both, [*names, name]
    if groups is None or not names:
        return found
    repeat = "identifier {} repeats" if len(names) == 1 else "identifiers {} repeat"
    note = (
        f"The {repeat.format(listed(names))}, so rows that share one stay together in every split "
        f"({groups.max() + 1:,} groups)."
    )
    if found:
        return replace(found, values=groups, note=f"{found.note} {note}")
    return Structure(groups, names[0], f"{note} {OTHER_GROUPS}")
