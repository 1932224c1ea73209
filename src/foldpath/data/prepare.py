"""From a raw table to a dataset: which rows and columns are used, and how they may be split."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.data.columns.cells import as_cells
from foldpath.data.columns.dates import useful_parts
from foldpath.data.columns.kinds import Reading, as_category, read_columns
from foldpath.data.columns.names import names_an_identifier
from foldpath.data.columns.schema import Column, Schema
from foldpath.data.dataset import Dataset
from foldpath.data.options import DataSettings
from foldpath.data.roles import structure
from foldpath.data.roles.assignment import Roles
from foldpath.data.roles.identifiers import FEWEST_GROUPS, ROW_NUMBER, why_identifier
from foldpath.data.roles.structure import Structure
from foldpath.data.roles.target import check_strays, read_target
from foldpath.data.roles.totals import total_row, without_footer, without_row
from foldpath.data.table import Table, check_size, listed, quote
from foldpath.errors import FoldpathError
from foldpath.selection.problem import Problem
from foldpath.words import counted

_MOST_REMARKS = 8


def prepare(table: Table, settings: DataSettings) -> Dataset:
    """Read a table's columns, leave out those that cannot help, and infer how to split its rows."""
    check_size(table.name, *table.frame.shape)
    if table.frame.empty:
        raise FoldpathError(f"{table.name} has no {'rows' if table.frame.shape[1] else 'columns'}")
    table = without_footer(table)
    roles = Roles.of(table, settings)
    readings = read_columns(table, roles.needed, roles.kinds, settings)
    if (total := total_row(readings[roles.target])) is not None:
        return prepare(without_row(table, total, "it holds the total of the others"), settings)
    if roles.target not in roles.kinds:
        check_strays(readings[roles.target])
    rows, row_notes = _usable_rows(readings, roles)
    target = read_target(readings[roles.target], rows, settings)
    reasons = _left_out(table, readings, roles, rows, settings)
    used = [name for name in roles.attributes if name not in reasons]
    if not used:
        why = "".join(f"; {quote(name)}: {reasons[name]}" for name in roles.attributes[:3])
        raise FoldpathError(
            f"{table.name} has no column to predict {quote(roles.target)} from{why}"
        )
    schema = Schema(
        columns=tuple(_final(readings[name], rows) for name in used),
        target=roles.target,
        missing=settings.missing,
        encoding=None if (settings.encoding or "utf").startswith("utf") else settings.encoding,
        separator=table.separator,
        positions=() if table.headed else tuple(table.frame.columns),
    )
    everything = len(rows) == len(table.frame)
    X = schema.matrix([readings[name].values[slice(None) if everything else rows] for name in used])
    features = [(*each, column.name) for column in schema.columns for each in column.features]
    categories = {at: labels for at, (_, labels, _) in enumerate(features) if labels is not None}
    problem = Problem(X, target.y, len(target.classes), tuple(categories))
    problem, split_notes = _structured(problem, readings, roles, rows)
    if settings.shuffle is not None:
        order = np.random.RandomState(settings.shuffle).permutation(len(rows))
        problem, rows = problem.take(order), rows[order]
    default = f"The target is {quote(roles.target)}, the last column; name another with --target."
    notes = [*table.notes, *[default] * (settings.target is None), target.note, *row_notes]
    return Dataset(
        name=table.name,
        problem=problem,
        target=roles.target,
        classes=target.classes,
        features=tuple(name for name, _, _ in features),
        sources=tuple(source for _, _, source in features),
        categories=categories,
        row_numbers=pd.Index(table.frame.index.to_numpy()[rows] + 1),
        columns=_account(table, readings, roles, reasons, settings),
        notes=(*notes, *_column_notes(readings, reasons), *split_notes),
        schema=schema,
        digest=_digest(problem, repr((features, roles.target, target.classes))),
    )


def _usable_rows(readings: Mapping[str, Reading], roles: Roles) -> tuple[Array, list[str]]:
    usable, notes = np.ones(len(readings[roles.target].values), dtype=bool), []
    for name, role in ((roles.target, "target"), (roles.time, "time")):
        if not name:
            continue
        if role == "time" and (labels := readings[name].labels) is not None:
            raise FoldpathError(
                f"the time column {quote(name)} needs dates or numbers, not {listed(labels[:3])}"
            )
        lacking = usable & np.isnan(readings[name].values)
        usable &= ~lacking
        if not usable.any():
            raise FoldpathError(f"the {role} column {quote(name)} has no values; choose another")
        if lacking.any():
            notes.append(f"Left out {counted(int(lacking.sum()), 'row')} without a {role}.")
    return np.flatnonzero(usable), notes


def _left_out(
    table: Table, readings: dict[str, Reading], roles: Roles, rows: Array, settings: DataSettings
) -> dict[str, str]:
    """Why each useless attribute is so. The readings of identifiers are marked as such."""
    reasons = {}
    first = rows[:64]
    for name in roles.attributes:
        reading = readings[name]
        if not _varies(reading.values[first]) and not _varies(values := reading.values[rows]):
            reasons[name] = "it is empty" if np.isnan(values[0]) else "it is constant"
        elif name in roles.insisted:
            continue
        elif reason := why_identifier(reading, headed=table.headed):
            reasons[name], readings[name] = reason, reading.but(kind="identifier")
        elif names_an_identifier(name) and reading.labels is None and _few(reading.values):
            readings[name] = as_category(name, as_cells(table.frame[name]), settings.missing)
    if len(reasons) == len(roles.attributes):  # x = 1, 2, 3, … is all there is to learn from
        for name in [name for name, reason in reasons.items() if reason == ROW_NUMBER]:
            del reasons[name]
            readings[name] = readings[name].but(kind="number")
    return reasons


def _varies(values: Array) -> bool:
    """Whether the values differ, a gap being a value."""
    if values[0] < values[-1] or values[0] > values[-1]:
        return True
    return bool(values.min() != values.max() and not np.isnan(values).all())


def _few(values: Array) -> bool:
    return len(pd.unique(values)) <= FEWEST_GROUPS


def _final(reading: Reading, rows: Array) -> Column:
    if reading.column.kind == "date":
        return reading.but(parts=useful_parts(reading.values[rows])).column
    if reading.labels is not None:
        return reading.but(labels=tuple(reading.labels.tolist())).column
    values = reading.values if len(rows) == len(reading.values) else reading.values[rows]
    span = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return reading.column.model_copy(update={"span": span})


def _structured(
    problem: Problem, readings: Mapping[str, Reading], roles: Roles, rows: Array
) -> tuple[Problem, list[str]]:
    """The problem with its groups and times, given or inferred."""
    groups: Structure | None = None
    times: Structure | None = None
    if roles.group:
        groups = structure.given_groups(roles.group, readings[roles.group].values[rows])
    elif roles.group is None:
        named = [name for name, each in readings.items() if each.column.kind == "identifier"]
        groups = structure.repeated_identifier({n: readings[n].values[rows] for n in named})
    attributes = {name: readings[name] for name in roles.attributes}
    if roles.time:
        times = structure.given_times(roles.time, readings[roles.time].values[rows])
    elif roles.time is None:
        times = structure.date_order(attributes, rows, runs=groups is None)
    if roles.group is None and times is None:
        groups = groups or structure.blocks(attributes, rows)
    notes = []
    both_given = roles.group and roles.time
    if (
        groups
        and times
        and not both_given
        and not structure.compatible(groups.values, times.values)
    ):
        cause = f"The same values of {quote(groups.column)} recur as {quote(times.column)} goes on"
        if roles.group:
            times, cure = None, "the time order is not used"
        else:
            groups, cure = None, "the error is for later rows of those, and --group is for new ones"
        notes.append(f"{cause}, so {cure}.")
    codes = groups.values if groups else None
    if roles.group is None and times is None:
        joined, note = structure.duplicates(problem.X, problem.y, groups)
        codes = codes if joined is None else joined
        notes += [note] if note else []
    problem = replace(problem, groups=codes, times=times.values if times else None)
    return problem, [each.note for each in (groups, times) if each] + notes


def _account(
    table: Table,
    readings: Mapping[str, Reading],
    roles: Roles,
    reasons: Mapping[str, str],
    settings: DataSettings,
) -> pd.DataFrame:
    """The table `columns`."""
    attributes, lines = set(roles.attributes), []
    parts = {roles.time: "the time", roles.group: "the group", roles.target: "the target"}
    for name in table.frame.columns:
        reading = readings.get(name) or _glance(table, name, settings)
        part = parts.get(name, "" if name in attributes else "left out on request")
        reason = "; ".join(filter(None, [part, reasons.get(name), reading.remark]))
        kind = "identifier" if name == roles.group else reading.column.kind
        used = name in attributes and name not in reasons
        lines.append((name, kind, np.count_nonzero(np.isnan(reading.values)), used, reason))
    return pd.DataFrame(lines, columns=["column", "kind", "missing", "used", "reason"])


def _glance(table: Table, name: str, settings: DataSettings) -> Reading:
    """Read a column that is not needed, and so must not be able to stop the run."""
    settled = settings.model_copy(update={"decimal": settings.decimal or "point", "dates": "dmy"})
    try:
        return replace(read_columns(table, [name], {}, settled)[name], remark="")
    except FoldpathError:
        return as_category(name, as_cells(table.frame[name]))


def _column_notes(readings: Mapping[str, Reading], reasons: Mapping[str, str]) -> list[str]:
    remarked = [name for name, each in readings.items() if each.remark]
    notes = [f"In {quote(name)}, {readings[name].remark}." for name in remarked[:_MOST_REMARKS]]
    if len(remarked) > _MOST_REMARKS:
        notes.append(f"The table of columns has such remarks on {len(remarked):,} in all.")
    useless = defaultdict(list)
    for name in reasons:
        identifier = readings[name].column.kind == "identifier"
        what = "an identifier" if identifier else reasons[name].removeprefix("it is ")
        useless[what].append(name)
    for what, names in useless.items():
        cure = " To use one, list it in data.numeric or data.categorical." * (what[0] == "a")
        notes.append(f"Left out as {what}: {listed(names)}.{cure}")
    return notes


def _digest(problem: Problem, names: str) -> str:
    digest = hashlib.sha256(names.encode(errors="replace"))
    for array in (problem.X, problem.y, problem.groups, problem.times):
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]
