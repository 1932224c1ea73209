"""From a raw table to a dataset: which rows and columns are used, and how they may be split."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.data.columns.cells import Vocabulary
from foldpath.data.columns.dates import last_year_around, useful_parts
from foldpath.data.columns.inference import ParsedColumn, as_category, parse_columns
from foldpath.data.columns.names import names_an_identifier
from foldpath.data.columns.schema import Column, Schema
from foldpath.data.columns.text import is_prose, text_cells, words_to_keep
from foldpath.data.dataset import Dataset
from foldpath.data.holdout import HoldoutReader
from foldpath.data.options import DataSettings
from foldpath.data.roles.assignment import Roles
from foldpath.data.roles.identifiers import COUNTER, FEWEST_GROUPS, KEYS, ROW_NUMBER, why_identifier
from foldpath.data.roles.structure import find_dependence
from foldpath.data.roles.target import check_strays, positive_class, read_target
from foldpath.data.roles.totals import total_row, without_footer, without_row
from foldpath.data.roles.trends import is_swept
from foldpath.data.roles.weights import scaled_weights, weight_note, weighted_rows
from foldpath.data.table import Table, check_size, listed, quote
from foldpath.errors import FoldpathError
from foldpath.selection.problem import Problem
from foldpath.words import counted

_MOST_REMARKS = 8
_MOST_PHRASES = 64
"""So few texts, if they recur, are the levels of a category."""


def prepare(table: Table, settings: DataSettings, test: Table | None = None) -> Dataset:
    """Read a table's columns, leave out those that cannot help, and infer how to split its rows.

    The rows of `test` are read in the same way, and have no say in any of that.
    """
    check_size(table.name, len(table.index), len(table.names))
    if not table.names or table.index.empty:
        raise FoldpathError(f"{table.name} has no {'rows' if table.names else 'columns'}")
    table = without_footer(table)
    roles = Roles.of(table, settings)
    parsed = parse_columns(table, roles.needed, roles.kinds, settings, roles.target)
    if (total := total_row(parsed[roles.target])) is not None:
        table = without_row(table, total, "it holds the total of the others")
        return prepare(table, settings, test)
    if roles.target not in roles.kinds:
        check_strays(parsed[roles.target])
    rows, row_notes = _usable_rows(parsed, roles)
    weights = None
    if roles.weight:
        given, usable = parsed[roles.weight].values, len(rows)
        rows = weighted_rows(given, table.series(roles.weight), rows, table.name)
        weights = scaled_weights(given[rows])
        if len(rows) < usable:
            row_notes.append(f"Left out {counted(usable - len(rows), 'row')} of weight 0.")
        row_notes.append(weight_note(roles.weight, weights))
    texts = [name for name in roles.attributes if _is_text(parsed[name], roles, table.headed)]
    reasons = _left_out(
        table, parsed, replace(roles, insisted={*roles.insisted, *texts}), rows, settings
    )
    used = [name for name in roles.attributes if name not in reasons]
    attributes = [parsed[name] for name in used]
    target = read_target(
        parsed[roles.target], table.cells(roles.target), attributes, rows, settings
    )
    if not used:
        why = "".join(f"; {quote(name)}: {reasons[name]}" for name in roles.attributes[:3])
        raise FoldpathError(
            f"{table.name} has no column to predict {quote(roles.target)} from{why}"
        )
    found = find_dependence(parsed, roles, reasons, rows, target)
    parsed |= {name: _as_text(parsed[name]) for name in texts if name in used}
    if (group := found.group_column) and group not in texts:
        used.remove(group)
        reasons[group], parsed[group] = (
            "it names groups",
            parsed[group].with_parser(kind="identifier"),
        )
    schema = Schema(
        columns=tuple(_final(parsed[name], rows) for name in used),
        target=roles.target,
        missing=settings.missing,
        encoding=table.encoding,
        version=2,
        separator=table.separator,
        positions=() if table.headed else tuple(table.names),
    )
    X = schema.matrix([_values(parsed[name], rows) for name in used])
    features = [(*each, column.name) for column in schema.columns for each in column.features]
    categories = {at: labels for at, (_, labels, _) in enumerate(features) if labels is not None}
    positive, class_notes = positive_class(target, weights, settings)
    problem = Problem(
        X,
        target.y,
        len(target.classes),
        tuple(categories),
        found.groups,
        found.times,
        weights,
        texts=schema.texts,
        positive=positive,
    )
    if settings.shuffle is not None:
        order = np.random.RandomState(settings.shuffle).permutation(len(rows))
        problem, rows = problem.take(order), rows[order]
    default = f"The target is {quote(roles.target)}, the last column; name another with --target."
    notes = [*table.notes, *([default] if settings.target is None else []), target.note]
    notes += [*class_notes, *row_notes]
    # Stored sweeps are checked against digests in which `data.positive` names its classes so.
    classes = target.classes if settings.positive is None else ("-1", "+1")
    digest, holdout = _digest(problem, repr((features, roles.target, classes))), None
    if test is not None:
        own, weight = parsed[roles.target], roles.weight
        holdout = HoldoutReader(
            settings,
            schema,
            problem,
            _final(own, rows),
            own.values[rows],
            parsed[weight].parser if weight else None,
            found.group_name,
        ).read(test)
        digest = _digest(holdout.problem, digest)
    return Dataset(
        name=table.name,
        problem=problem,
        target=roles.target,
        classes=target.classes,
        features=tuple(name for name, _, _ in features),
        sources=tuple(source for _, _, source in features),
        categories=categories,
        row_numbers=pd.Index(table.index.to_numpy()[rows] + 1),
        columns=_column_table(table, parsed, roles, reasons, settings),
        notes=(*notes, *_column_notes(parsed, reasons), *found.notes),
        schema=schema,
        digest=digest,
        holdout=holdout,
    )


def _usable_rows(parsed: Mapping[str, ParsedColumn], roles: Roles) -> tuple[Array, list[str]]:
    usable, notes = np.ones(len(parsed[roles.target].values), dtype=bool), []
    for name, role in ((roles.target, "target"), (roles.time, "time")):
        if not name:
            continue
        if role == "time" and (labels := parsed[name].labels) is not None:
            raise FoldpathError(
                f"the time column {quote(name)} needs dates or numbers, not {listed(labels[:3])}"
            )
        lacking = usable & np.isnan(parsed[name].values)
        usable &= ~lacking
        if not usable.any():
            raise FoldpathError(f"the {role} column {quote(name)} has no values; choose another")
        if lacking.any():
            notes.append(f"Left out {counted(int(lacking.sum()), 'row')} without a {role}.")
    return np.flatnonzero(usable), notes


def _left_out(
    table: Table, parsed: dict[str, ParsedColumn], roles: Roles, rows: Array, settings: DataSettings
) -> dict[str, str]:
    """The reason for each attribute that is left out. Identifiers are marked in `parsed`."""
    reasons = {}
    for name in roles.attributes:
        column = parsed[name]
        usable = column.subset(rows)
        if usable.n_gaps == len(rows):
            reasons[name] = "it is empty"
        elif not usable.n_gaps and usable.span[0] == usable.span[1]:  # a gap is a value too
            reasons[name] = "it is constant"
        elif name in roles.insisted:
            continue
        elif reason := why_identifier(column, headed=table.headed):
            reasons[name], parsed[name] = reason, column.with_parser(kind="identifier")
        elif names_an_identifier(name) and column.labels is None and _few(column.values):
            parsed[name] = as_category(name, Vocabulary.of(table.cells(name), settings.missing))
    others = [parsed[name] for name in roles.attributes if name not in reasons]
    for name in [name for name, reason in reasons.items() if reason in (ROW_NUMBER, COUNTER)]:
        counter, target = parsed[name].values, parsed[roles.target]
        # With no other column, x = 1, 2, 3, … is all there is to learn from.
        if not others or (reasons[name] == COUNTER and is_swept(counter, target, others, rows)):
            del reasons[name]
            parsed[name] = parsed[name].with_parser(kind="number")
    return reasons


def _is_text(column: ParsedColumn, roles: Roles, headed: bool) -> bool:
    """Whether a column of labels is free text, whose words are learned from."""
    name, labels = column.parser.name, column.labels
    if labels is None or len(labels) <= min(_MOST_PHRASES, max(20, len(column.values) / 2)):
        return False
    declared = name in roles.kinds and name in roles.insisted
    return (
        not declared
        and is_prose(name, labels)
        and why_identifier(column, headed=headed) not in KEYS
    )


def _as_text(column: ParsedColumn) -> ParsedColumn:
    words = words_to_keep(column.labels, len(column.values))
    remark = f"the words are learned from as free text, up to {words:,} of each row"
    return replace(column, remark=remark).with_parser(kind="text", words=words)


def _values(column: ParsedColumn, rows: Array) -> Array:
    """What `Schema.matrix` takes for some rows of a column."""
    values, words = column.subset(rows).values, column.parser.words
    return text_cells(column.labels, values, words) if words else values


def _few(values: Array) -> bool:
    return len(pd.unique(values)) <= FEWEST_GROUPS


def _final(column: ParsedColumn, rows: Array) -> Column:
    """The column's parser, with what the training rows add to it."""
    if column.parser.kind == "text":
        return column.parser
    column = column.subset(rows)
    values = column.values
    facts: dict[str, Any] = {"complete": not column.n_gaps}
    if column.parser.kind == "date":
        facts |= {"parts": useful_parts(values), "last_year": last_year_around(values)}
    elif column.labels is not None:
        facts["labels"] = tuple(column.labels.tolist())
    else:
        facts["span"] = column.span
    return column.parser.model_copy(update=facts)


def _column_table(
    table: Table,
    parsed: Mapping[str, ParsedColumn],
    roles: Roles,
    reasons: Mapping[str, str],
    settings: DataSettings,
) -> pd.DataFrame:
    """The result table `columns`, which says how each column was read."""
    attributes, lines = set(roles.attributes), []
    parts = {roles.time: "the time", roles.group: "the group", roles.target: "the target"}
    parts[roles.weight] = "the weight"
    for name in table.names:
        column = parsed.get(name) or _parse_unused(table, name, settings)
        part = parts.get(name, "" if name in attributes else "left out on request")
        reason = "; ".join(filter(None, [part, reasons.get(name), column.remark]))
        kind = "identifier" if name == roles.group else column.parser.kind
        used = name in attributes and name not in reasons
        lines.append((name, kind, column.n_gaps, used, reason))
    return pd.DataFrame(lines, columns=["column", "kind", "missing", "used", "reason"])


def _parse_unused(table: Table, name: str, settings: DataSettings) -> ParsedColumn:
    """Read a column that is not needed, and so must not be able to stop the run."""
    settled = settings.model_copy(update={"decimal": settings.decimal or "point", "dates": "dmy"})
    try:
        return replace(parse_columns(table, [name], {}, settled)[name], remark="")
    except FoldpathError:
        return as_category(name, Vocabulary.of(table.cells(name)))


def _column_notes(parsed: Mapping[str, ParsedColumn], reasons: Mapping[str, str]) -> list[str]:
    remarked = [name for name, each in parsed.items() if each.remark]
    notes = [f"In {quote(name)}, {parsed[name].remark}." for name in remarked[:_MOST_REMARKS]]
    if len(remarked) > _MOST_REMARKS:
        notes.append(f"The table of columns has such remarks on {len(remarked):,} in all.")
    useless = defaultdict(list)
    for name in reasons:
        identifier = parsed[name].parser.kind == "identifier"
        what = "an identifier" if identifier else reasons[name].removeprefix("it is ")
        useless[what].append(name)
    for what, names in useless.items():
        cure = " To use one, list it in data.numeric or data.categorical."
        notes.append(
            f"Left out as {what}: {listed(names)}.{cure if what == 'an identifier' else ''}"
        )
    return notes


def _digest(problem: Problem, names: str) -> str:
    digest = hashlib.sha256(names.encode(errors="replace"))
    for array in (problem.X, problem.y, problem.groups, problem.times, problem.weights):
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]
