"""How a training table was read, so that later rows can be read in the same way."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Annotated, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from foldpath.arrays import Array
from foldpath.data.columns import dates
from foldpath.data.columns.cells import (
    NO_VALUE,
    Vocabulary,
    casefold,
    is_in,
    is_text,
    to_floats,
)
from foldpath.data.columns.decimals import decimal_marks, pooled_marks
from foldpath.data.columns.durations import parse_durations
from foldpath.data.columns.months import in_english, month_language
from foldpath.data.columns.numerals import parse_numbers, plain_numbers, plain_runs
from foldpath.data.columns.text import MOST_WORDS, text_cells
from foldpath.data.options import DateOrder, Decimal, Dialect
from foldpath.data.table import Table, listed, loose_name, match_name, quote
from foldpath.errors import FoldpathError
from foldpath.settings import Settings
from foldpath.words import counted

type Kind = Literal["number", "category", "date", "text", "identifier"]
_ANSWERS = (("true", "yes", "y", "1"), ("false", "no", "n", "0"))


class Column(Settings):
    """A column parser: how to turn one column's cells into numbers.

    Attributes
    ----------
    name : str
    kind : {"number", "category", "date", "text", "identifier"}
    decimal, unit
        Of a number that was written as text.
    duration : bool
        Whether the numbers are seconds that were written as 1:30:00 or 1h 30m.
    span : (float, float)
        A number's least and greatest value.
    order, parts
        Of a date: how day and month were written, and the features made from it.
    language, last_year
        Of a date: the language of its months unless English, and the latest two-digit year.
    labels : tuple of str
        Of a category, in the order of their codes.
    words : int
        Of a text: how many of its words are read.
    strays : tuple of str
        Texts that stood among numbers or dates, and were taken as missing.
    marker : float, optional
        A number that was taken as missing, such as -999.
    complete : bool
        Whether the training rows are known to have had no gap.
    """

    name: str
    kind: Kind
    decimal: Decimal | None = None
    unit: str = ""
    duration: bool = False
    span: tuple[float, float] | None = None
    order: DateOrder | None = None
    parts: tuple[str, ...] = ()
    language: str | None = None
    last_year: int = dates.LAST_YEAR
    labels: tuple[str, ...] = ()
    words: Annotated[int, Field(ge=0, le=MOST_WORDS, multiple_of=2)] = 0
    strays: tuple[str, ...] = ()
    marker: float | None = None
    complete: bool = False

    @property
    def features(self) -> list[tuple[str, tuple[str, ...] | None]]:
        """The name of each feature that it gives, and the labels of one that is a category."""
        if self.kind == "date":
            return [(f"{self.name} ({part})", dates.LEVELS.get(part)) for part in self.parts]
        if self.kind == "text":
            return [(self.name, ())] * (self.words // 2)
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

    @property
    def texts(self) -> tuple[tuple[int, int], ...]:
        """Where the cells of each text start and stop among the features."""
        edges = pairwise(accumulate((len(each.features) for each in self.columns), initial=0))
        spans = zip(self.columns, edges, strict=True)
        return tuple(span for column, span in spans if column.kind == "text")

    def matrix(self, values: Sequence[Array]) -> Array:
        """The matrix of features, from the numbers, instants, codes or cells of each column."""
        features: list[Array] = []
        for column, each in zip(self.columns, values, strict=True):
            if column.kind == "text":
                features.extend(np.broadcast_to(each.T, (column.words // 2, len(each))))
            else:
                features += [dates.date_part(each, part) for part in column.parts] or [each]
        X = np.empty((len(values[0]), len(features)))
        step = max(256, 2**16 // len(features))  # a block of rows stays in the cache
        for start in range(0, len(X), step):
            X[start : start + step] = np.array([each[start : start + step] for each in features]).T
        return X

    def encode(self, table: Table, dialect: Dialect | None = None) -> tuple[Array, list[str]]:
        """The matrix of other rows, and a sentence on each column that was not all understood."""
        dialect = dialect or Dialect()
        cells = {ours: table.cells(its) for ours, its in self._match(table).items()}
        missing = (*self.missing, *dialect.missing)
        dialect = dialect.model_copy(update={"missing": missing})
        marks = self._decimal_marks(cells, table.separator, dialect.decimal)
        plain = dict(plain_runs(cells, marks, missing))
        values: list[Array] = []
        notes: list[str] = []
        for column in self.columns:
            own, n_strays = cells[column.name], 0
            if column.kind == "category":
                each, note = _codes(column, Vocabulary.of(own, missing).as_labels())
            elif column.kind == "text":
                words = Vocabulary.of(own, missing)
                codes = np.where(words.missing_labels()[words.codes], np.nan, words.codes)
                each, note = text_cells(words.texts, codes, column.words), ""
            else:
                decimal = marks.get(column.name, "point")
                each, n_strays, note = _values(
                    column, own, plain.get(column.name), decimal, dialect, self.version
                )
                if column.marker:
                    each = np.where(each == column.marker, np.nan, each)
            values.append(each)
            notes += filter(None, [note, _far_out(column, each), _new_gaps(column, each, n_strays)])
        return self.matrix(values), notes

    def _decimal_marks(
        self, cells: Mapping[str, pa.Array], separator: str, declared: Decimal | None
    ) -> dict[str, Decimal]:
        numeric = [column for column in self.columns if column.kind == "number"]
        cells = {column.name: cells[column.name] for column in numeric}
        alike = separator in ("", self.separator)
        known = {column.name: column.decimal for column in numeric if column.decimal and alike}
        if self.version == 1:
            return pooled_marks(cells, separator, declared, max(known.values(), default=None))
        return decimal_marks(cells, separator, declared, known)[0]

    def _match(self, table: Table) -> Mapping[str, str]:
        """The table's name for each of the columns."""
        names = table.names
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
        exact, alike = set(names), defaultdict(list)
        for name in spare:
            alike[loose_name(name)].append(name)
        aliases = {loose_name(alias) for alias in table.aliases}

        def match(name: str) -> str | None:
            if name in exact:
                return name
            key = loose_name(name)
            return match_name(name, alike[key]) or (table.aliased(name) if key in aliases else None)

        found = {column.name: match(column.name) for column in self.columns}
        if absent := [name for name, its in found.items() if its is None]:
            raise FoldpathError(
                f"{table.name} lacks {counted(len(absent), 'column')} that the model needs: "
                f"{listed(absent, most=30)}; add or rename {'them' if absent[1:] else 'it'}"
            )
        return {name: its for name, its in found.items() if its}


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
    codes = np.where(is_in(words.texts, [""]), np.nan, to_floats(pc.coalesce(exact, loose)))
    # Each program has its own words for yes and no.
    if len(labels) == 2 and is_in(casefold(labels), sum(_ANSWERS, ())).all():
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
    middle, width = (low + high) / 2, high - low
    far = values[(values < middle - width) | (values > middle + width)]
    if not len(far):
        return ""
    return (
        f"Column {quote(column.name)} is far outside the {low:g} to {high:g} that the model "
        f"learned from in {counted(len(far), 'row')}, such as {far[0]:g}."
    )


def _new_gaps(column: Column, values: Array, n_strays: int) -> str:
    """A notice of blanks in a column whose training rows had none."""
    if not column.complete or (blank := int(np.isnan(values).sum()) - n_strays) <= 0:
        return ""
    stand_in = "no label" if column.kind == "category" else "a typical value"
    return (
        f"Column {quote(column.name)} is blank in {counted(blank, 'row')} and never was in "
        f"training, so those predictions assume {stand_in}."
    )


def _loose(labels: pa.Array) -> pa.Array:
    """The labels without case or leading zeros, which a spreadsheet drops from postal codes."""
    return pc.replace_substring_regex(casefold(labels), r"^0+(\d+)$", r"\1")


def _values(
    column: Column,
    cells: pa.Array,
    plain: Array | None,
    decimal: Decimal,
    dialect: Dialect,
    version: int,
) -> tuple[Array, int, str]:
    """The numbers or instants of the cells, how many are new strays, and a notice of those.

    `plain` holds their `plain_numbers`, if those are already known.
    """
    dated, missing = column.kind == "date", dialect.missing
    if dated and pa.types.is_timestamp(cells.type):
        return dates.instants_of(cells), 0, ""
    if plain is None and not dated:
        plain = plain_numbers(cells, decimal, missing)
    if plain is not None:
        if column.unit == "%" and 0 < np.nanmax(np.abs(plain), initial=0) <= 1:
            raise FoldpathError(
                f"column {quote(column.name)} held percentages and now holds numbers up to 1, "
                "which could be shares; write them with %"
            )
        return mask_missing(plain, missing), 0, ""
    words = Vocabulary.of(cells, missing)
    values, _ = parse_numbers(words, decimal if is_text(cells) else "point", column.unit)
    values = mask_missing(values, missing)
    if column.duration:
        values = np.where(np.isnan(values), parse_durations(words.texts), values)
    if dated:
        language = month_language(words.texts, column.language) if version > 1 else None
        readings = dates.parse_dates(in_english(words.texts, language), column.last_year)
        order = choose_order(column.name, words, readings, dialect.dates or column.order)
        values = np.where(
            np.isnan(readings[order]), dates.numbers_as_dates(values), readings[order]
        )
    strays = np.isnan(values) & ~words.is_in(NO_VALUE) & ~is_in(words.texts, column.strays)
    if not (n_strays := int(words.counts[strays].sum())):
        return values[words.codes], 0, ""
    kind = "duration" if column.duration else column.kind
    what = f"a {kind} in {column.unit}" if column.unit else f"a {kind}"
    examples = listed(words.commonest(strays, 3))
    if not np.isfinite(values).any():
        raise FoldpathError(
            f"column {quote(column.name)} should hold {what} and holds {examples}; "
            "mend it, or leave those cells empty"
        )
    note = (
        f"Column {quote(column.name)} is taken as missing in {counted(n_strays, 'row')} where it "
        f"is not {what}, such as {examples}."
    )
    return values[words.codes], n_strays, note
