"""How a training table was read, so that later rows can be read in the same way."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.arrays import Array
from foldpath.data.columns import dates
from foldpath.data.columns.cells import (
    NO_VALUE,
    Vocabulary,
    as_cells,
    casefold,
    is_in,
    is_text,
    to_floats,
)
from foldpath.data.columns.numerals import decimal_mark, parse_numbers, plain_numbers
from foldpath.data.options import DateOrder, Decimal, Dialect
from foldpath.data.table import Table, listed, match_name, quote
from foldpath.errors import FoldpathError
from foldpath.settings import Settings
from foldpath.words import counted

type Kind = Literal["number", "category", "date", "identifier"]
_ANSWERS = (("true", "yes", "y", "1"), ("false", "no", "n", "0"))


class Column(Settings):
    """A column parser: how to turn one column's cells into numbers.

    Attributes
    ----------
    name : str
    kind : {"number", "category", "date", "identifier"}
    decimal, unit
        Of a number that was written as text.
    span : (float, float)
        A number's least and greatest value.
    order, parts
        Of a date: how day and month were written, and the features made from it.
    labels : tuple of str
        Of a category, in the order of their codes.
    strays : tuple of str
        Texts that stood among numbers or dates, and were taken as missing.
    marker : float, optional
        A number that was taken as missing, such as -999.
    """

    name: str
    kind: Kind
    decimal: Decimal | None = None
    unit: str = ""
    span: tuple[float, float] | None = None
    order: DateOrder | None = None
    parts: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    strays: tuple[str, ...] = ()
    marker: float | None = None

    @property
    def features(self) -> list[tuple[str, tuple[str, ...] | None]]:
        """The name of each feature that it gives, and the labels of one that is a category."""
        if self.kind == "date":
            return [(f"{self.name} ({part})", dates.LEVELS.get(part)) for part in self.parts]
        return [(self.name, self.labels if self.kind == "category" else None)]


class Schema(Settings):
    """The columns that a model learned from.

    Attributes
    ----------
    columns : tuple of Column
    target : str
    missing : tuple of str
        The declared spellings of a missing value.
    separator : str
        Of a text file. One with another separator need not share its decimal mark.
    positions : tuple of str
        All the columns of a file that had no header, since they can only be matched by position.
    encoding : str, optional
        Of a file that was not Unicode. Later files that are not Unicode are taken to share it.
    version : {1, 2}
        Of the rules for reading. A saved model keeps the rules that it was trained under.
    """

    columns: tuple[Column, ...]
    target: str
    missing: tuple[str, ...] = ()
    separator: str = ""
    positions: tuple[str, ...] = ()
    encoding: str | None = None
    version: Literal[1, 2] = 1

    @property
    def legacy_encoding(self) -> str | None:
        """The encoding of a later file that is not Unicode, or None if it is to be detected."""
        return self.encoding or ("cp1252" if self.version == 1 else None)

    def matrix(self, values: Sequence[Array]) -> Array:
        """The matrix of features, from the numbers, instants or codes of each column."""
        features = [
            dates.date_part(each, part) if part else each
            for column, each in zip(self.columns, values, strict=True)
            for part in column.parts or [""]
        ]
        X = np.empty((len(values[0]), len(features)))
        step = max(256, 2**16 // len(features))  # a block of rows stays in the cache
        for start in range(0, len(X), step):
            X[start : start + step] = np.array([each[start : start + step] for each in features]).T
        return X

    def encode(self, table: Table, dialect: Dialect | None = None) -> tuple[Array, list[str]]:
        """The matrix of other rows, and a sentence on each column that was not all understood."""
        dialect = dialect or Dialect()
        cells = {ours: as_cells(table.frame[its]) for ours, its in self._match(table).items()}
        missing = (*self.missing, *dialect.missing)
        numeric = [column for column in self.columns if column.kind == "number"]
        marks = {column.decimal for column in numeric if column.decimal}
        decimal = dialect.decimal or decimal_mark(
            {column.name: cells[column.name] for column in numeric},
            table.separator,
            max(marks, default=None) if table.separator in ("", self.separator) else None,
        )
        values: list[Array] = []
        notes: list[str] = []
        for column in self.columns:
            if column.kind == "category":
                each, note = _codes(column, Vocabulary.of(cells[column.name], missing).as_labels())
            else:
                each, note = _values(column, cells[column.name], decimal, dialect.dates, missing)
                if column.marker:
                    each = np.where(each == column.marker, np.nan, each)
            values.append(each)
            notes += filter(None, [note, _far_out(column, each)])
        return self.matrix(values), notes

    def _match(self, table: Table) -> Mapping[str, str]:
        """The table's name for each of the columns."""
        names = list(table.frame.columns)
        if self.positions and (not table.headed or names == list(map(str, range(len(names))))):
            ours = [
                n for n in self.positions if n != self.target or len(names) >= len(self.positions)
            ]
            if len(ours) != len(names):
                raise FoldpathError(
                    f"{table.name} has {counted(len(names), 'column')} and no header; it needs the "
                    f"{len(self.positions)} of the training file, with or without the target"
                )
            return dict(zip(ours, names, strict=True))
        if not table.headed:
            raise FoldpathError(
                f"{table.name} has no header to match the model's columns by; add one"
            )
        spare = sorted(set(names) - {column.name for column in self.columns} - {self.target})
        exact = set(names)
        found = {
            column.name: column.name if column.name in exact else match_name(column.name, spare)
            for column in self.columns
        }
        if absent := [name for name, match in found.items() if match is None]:
            raise FoldpathError(
                f"{table.name} lacks {counted(len(absent), 'column')} that the model needs: "
                f"{listed(absent, most=30)}; add or rename {'them' if absent[1:] else 'it'}"
            )
        return {name: match for name, match in found.items() if match}


def mask_missing(numbers: Array, missing: Sequence[str]) -> Array:
    """The numbers, with NaN for infinity and for any that is declared to mean missing."""
    gaps = np.isinf(numbers)
    for word in missing:
        try:
            gaps |= numbers == float(word)
        except ValueError:
            continue
    return np.where(gaps, np.nan, numbers) if gaps.any() else numbers


def choose_order(
    name: str,
    words: Vocabulary,
    readings: Mapping[DateOrder | None, Array],
    known: DateOrder | None,
) -> DateOrder | None:
    """Which reading of a column's dates to take. If nothing settles it, ask."""
    first, *others = readings
    if known in readings:
        return known
    differ = np.zeros(len(words.texts), dtype=bool)
    for order in others:
        differ |= np.nan_to_num(readings[order]) != np.nan_to_num(readings[first])
    if differ.any():
        options = " or ".join(f"data.dates={order}" for order in readings)
        raise FoldpathError(
            f"no date in column {quote(name)} shows which part is the day, as in "
            f"{quote(words.commonest(differ, 1)[0])}; set {options}"
        )
    return None if others else first


def _codes(column: Column, words: Vocabulary) -> tuple[Array, str]:
    """A label's code, found by a looser spelling if need be. Unseen labels share one new code."""
    labels = pa.array(column.labels, words.texts.type)
    exact = pc.index_in(words.texts, labels)
    loose = pc.index_in(_loose(words.texts), _loose(labels))
    codes = to_floats(pc.coalesce(exact, loose))
    if (
        len(labels) == 2 and is_in(casefold(labels), sum(_ANSWERS, ())).all()
    ):  # each program has its own words for yes and no
        for answer in _ANSWERS:
            if (ours := np.flatnonzero(is_in(casefold(labels), answer))).size == 1:
                codes = np.where(np.isnan(codes) & words.is_in(answer), ours[0], codes)
    unseen = np.isnan(codes) & ~words.missing_labels()
    codes = np.where(unseen, len(labels), codes)[words.codes]
    if not unseen.any():
        return codes, ""
    return codes, (
        f"Column {quote(column.name)} has a label that the model never saw in "
        f"{counted(words.counts[unseen].sum(), 'row')}, such as "
        f"{listed(words.commonest(unseen, 3))}."
    )


def _far_out(column: Column, values: Array) -> str:
    """A notice of values far outside the training range, as another unit or a typo gives."""
    if column.span is None:
        return ""
    low, high = column.span
    far = values[np.abs(values - (low + high) / 2) > high - low]
    if not len(far):
        return ""
    return (
        f"Column {quote(column.name)} is far outside the {low:g} to {high:g} that the model "
        f"learned from in {counted(len(far), 'row')}, such as {far[0]:g}."
    )


def _loose(labels: pa.Array) -> pa.Array:
    """The labels without case or leading zeros, which a spreadsheet drops from postal codes."""
    return pc.replace_substring_regex(casefold(labels), r"^0+(\d+)$", r"\1")


def _values(
    column: Column,
    cells: pa.Array,
    decimal: Decimal,
    order: DateOrder | None,
    missing: Sequence[str],
) -> tuple[Array, str]:
    dated = column.kind == "date"
    if dated and pa.types.is_timestamp(cells.type):
        return dates.instants_of(cells), ""
    if not dated and (plain := plain_numbers(cells, decimal, missing)) is not None:
        if column.unit == "%" and 0 < np.nanmax(np.abs(plain), initial=0) <= 1:
            raise FoldpathError(
                f"column {quote(column.name)} held percentages and now holds numbers up to 1, "
                "which could be shares; write them with %"
            )
        return mask_missing(plain, missing), ""
    words = Vocabulary.of(cells, missing)
    values = parse_numbers(words, decimal if is_text(cells) else "point", column.unit).values
    values = mask_missing(values, missing)
    if dated:
        readings = dates.parse_dates(words.texts)
        written = readings[choose_order(column.name, words, readings, order or column.order)]
        values = np.where(np.isnan(written), dates.numbers_as_dates(values), written)
    strays = np.isnan(values) & ~words.is_in(NO_VALUE) & ~is_in(words.texts, column.strays)
    if not strays.any():
        return values[words.codes], ""
    what = f"a {column.kind} in {column.unit}" if column.unit else f"a {column.kind}"
    examples = listed(words.commonest(strays, 3))
    if not np.isfinite(values).any():
        raise FoldpathError(
            f"column {quote(column.name)} should hold {what} and holds {examples}; "
            "mend it, or leave those cells empty"
        )
    return values[words.codes], (
        f"Column {quote(column.name)} is taken as missing in "
        f"{counted(words.counts[strays].sum(), 'row')} where it is not {what}, such as {examples}."
    )
