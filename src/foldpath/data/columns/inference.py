"""Deciding whether a column holds numbers, dates or labels, and reading it as such."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.arrays import Array
from foldpath.data.columns import dates
from foldpath.data.columns.cells import (
    FEW_VALUES,
    NO_VALUE,
    Vocabulary,
    as_cells,
    is_in,
    is_text,
    matches,
    sample,
)
from foldpath.data.columns.names import names_a_date
from foldpath.data.columns.numerals import decimal_mark, parse_numbers, plain_numbers
from foldpath.data.columns.schema import Column, Kind, choose_order, mask_missing
from foldpath.data.options import DateOrder, Decimal, Dialect
from foldpath.data.table import Table, listed, quote
from foldpath.errors import FoldpathError
from foldpath.words import counted

_PROBED_WORDS = 200
_MARKERS = (-999, -9999, -99999, -999999, -99.99, -999.9, -999.25, -9999.9)


@dataclass(frozen=True)
class ParsedColumn:
    """A column of the training table as numbers, with the parser that was inferred for it.

    Attributes
    ----------
    parser : Column
        Without its labels, which an identifier has too many of to list.
    values : float array of shape (n_rows,)
        Numbers, instants, or places in `labels`. NaN is missing.
    labels : string array, optional
        In sorted order.
    remark : str
        What the user should be told, as a clause.
    n_strays : int
        The cells that were neither missing nor readable.
    """

    parser: Column
    values: Array
    labels: pa.Array | None = None
    remark: str = ""
    n_strays: int = 0

    def with_parser(self, **changes: Any) -> Self:
        return replace(self, parser=self.parser.model_copy(update=changes))


def parse_columns(
    table: Table, names: Collection[str], kinds: Mapping[str, Kind], dialect: Dialect
) -> dict[str, ParsedColumn]:
    """Read the named columns, inferring the kind of any that `kinds` does not give."""
    wanted, frame = set(names), table.frame
    columns = frame.items() if len(names) > 1 else [(name, frame[name]) for name in names]
    cells, typed = {}, []
    for name, column in columns:
        if name in wanted:
            cells[name] = as_cells(column)
            if isinstance(column.dtype, pd.CategoricalDtype):
                typed.append(name)
    kinds = {**dict.fromkeys(typed, "category"), **kinds}
    numeric = {name: each for name, each in cells.items() if kinds.get(name, "number") == "number"}
    decimal = dialect.decimal or decimal_mark(numeric, table.separator)
    readings: dict[str, ParsedColumn] = {}
    undecided: dict[str, tuple[Vocabulary, dict[DateOrder | None, Array]]] = {}
    for name in names:
        found = _read(name, cells.pop(name), kinds.get(name), decimal, dialect)
        if isinstance(found, ParsedColumn):
            readings[name] = found
        else:
            undecided[name] = found
    shown = {order for _, each in undecided.values() if len(each) == 1 for order in each} - {None}
    known = dialect.dates or (shown.pop() if len(shown) == 1 else None)
    for name, (words, options) in undecided.items():
        order = choose_order(name, words, options, known)
        instants = options.get(order, next(iter(options.values())))
        readings[name] = _with_strays(Column(name=name, kind="date", order=order), words, instants)
    return {name: readings[name] for name in names}


def as_category(
    name: str, cells: pa.Array | Vocabulary, missing: tuple[str, ...] = (), *, exact: bool = False
) -> ParsedColumn:
    """Read every cell as a label. Unless `exact`, "Yes" and "yes" are the same one."""
    words = (cells if isinstance(cells, Vocabulary) else Vocabulary.of(cells, missing)).as_labels()
    remark = ""
    if not exact and (folded := words.folded()) is not words and not _case_matters(words, folded):
        respelled = ~is_in(words.texts, folded.texts) & ~words.missing_labels()
        if examples := words.commonest(respelled, 3):
            remark = (
                f"labels such as {listed(examples)} are read as their commonest spelling; "
                "data.categorical keeps them apart"
            )
            words = folded
    present = np.flatnonzero(~words.missing_labels())
    ordered = present[pc.sort_indices(words.texts.take(present)).to_numpy()]
    codes = np.full(len(words.texts), np.nan)
    codes[ordered] = np.arange(len(ordered))
    column = Column(name=name, kind="category")
    return ParsedColumn(column, codes[words.codes], words.texts.take(ordered), remark)


def _case_matters(words: Vocabulary, folded: Vocabulary) -> bool:
    """Whether the labels are genotypes, as AA, Aa and aa are, or the letters of an alphabet."""
    labels = folded.texts.filter(~folded.missing_labels())
    short = matches(labels, ".{1,2}").all()
    return bool(short and (len(labels) == 1 or len(words.texts) > FEW_VALUES))


def _read(
    name: str, cells: pa.Array, kind: Kind | None, decimal: Decimal, dialect: Dialect
) -> ParsedColumn | tuple[Vocabulary, dict[DateOrder | None, Array]]:
    """The column or, for written dates, their possible readings, which other columns may settle."""
    if kind in ("category", "identifier"):
        return as_category(name, cells, dialect.missing, exact=kind == "category")
    if pa.types.is_timestamp(cells.type):
        return ParsedColumn(Column(name=name, kind="date"), dates.instants_of(cells))
    if (plain := plain_numbers(cells, decimal, dialect.missing)) is not None:
        if kind is None and is_text(cells) and _are_codes(name, cells, plain):
            return as_category(name, cells, dialect.missing)
        infinite = int(np.count_nonzero(np.isinf(plain)))
        column = Column(name=name, kind="number", decimal=decimal if is_text(cells) else None)
        remark = f"infinity in {counted(infinite, 'row')} is taken as missing" if infinite else ""
        reading = ParsedColumn(column, mask_missing(plain, dialect.missing), remark=remark)
        return reading if kind else _dated_if_named(_without_marker(reading))
    return _read_words(name, Vocabulary.of(cells, dialect.missing), kind, decimal, dialect.missing)


def _read_words(
    name: str, words: Vocabulary, kind: Kind | None, decimal: Decimal, missing: tuple[str, ...]
) -> ParsedColumn | tuple[Vocabulary, dict[DateOrder | None, Array]]:
    """`_read` for cells that are not all bare numbers. Each kind is tried on a sample first."""
    filled = ~words.is_in(NO_VALUE)
    probe = sample(words.texts.filter(filled), _PROBED_WORDS)
    few = len(probe) < _PROBED_WORDS
    remark = ""
    if kind is None and len(probe) and not matches(probe, r".*[0-9０-９].*").any():
        return as_category(name, words)
    if kind or few or np.isfinite(parse_numbers(Vocabulary.of(probe), decimal).values).mean() > 0.2:
        found = parse_numbers(words, decimal)
        column = Column(name=name, kind="number", decimal=found.decimal, unit=found.unit)
        if kind or _mostly(words, filled, found.values, worded=found.unit.isalpha()):
            reading = _with_strays(column, words, mask_missing(found.values, missing))
            if kind and filled.any() and np.isnan(reading.values).all():
                raise FoldpathError(
                    f"column {quote(name)} holds no numbers, only {listed(probe[:3])}"
                )
            return reading if kind else _dated_if_named(_without_marker(reading))
        if 2 * words.counts[np.isfinite(found.values)].sum() > words.counts[filled].sum():
            others = listed(words.commonest(filled & np.isnan(found.values), 3) or [found.unit])
            remark = f"its numbers are read as labels, since it also holds {others}"
    if matches(probe, dates.DATE_LIKE).mean() > 0.4 and (few or dates.share_of_dates(probe) > 0.4):
        options = dates.parse_dates(words.texts)
        if _mostly(words, filled, next(iter(options.values()))):
            return words, options
    if matches(probe, dates.FULL_DATE).mean() > 0.8:
        remark = "the dates are in no one spelling that is known; write them as 2024-01-31"
    reading = as_category(name, words)
    return replace(reading, remark=remark or reading.remark)


def _mostly(words: Vocabulary, filled: Array, values: Array, *, worded: bool = False) -> bool:
    """Whether the words that could not be read are strays, and not labels like the others."""
    read = np.isfinite(values)
    strays = words.counts[filled & ~read]
    total, varied = words.counts[filled].sum(), read.sum() > FEW_VALUES
    if worded and read.sum() <= min(FEW_VALUES, total / 2):  # 2WD and 4WD are labels
        return False
    if strays.sum() <= 1:
        return bool(total == 0 or total > 2 * strays.sum())
    if varied:
        return bool(strays.sum() <= total * (0.5 if len(strays) <= 3 else 0.2))
    return bool(strays.sum() <= total * (0.1 if strays.max() == 1 else 0.01))


def _with_strays(column: Column, words: Vocabulary, values: Array) -> ParsedColumn:
    strays = np.isnan(values) & ~words.is_in(NO_VALUE)
    n_strays = int(words.counts[strays].sum())
    remarks = []
    if column.unit.isalpha():
        remarks.append(f"{quote(column.unit)} is taken as the unit of its numbers")
    if examples := words.commonest(strays, 10):
        remarks.append(
            f"what is not a {column.kind} in {counted(n_strays, 'row')} "
            f"is taken as missing: {listed(examples[:3])}"
        )
    reading = ParsedColumn(column, values[words.codes], None, "; ".join(remarks), n_strays)
    return reading.with_parser(strays=tuple(examples))


def _are_codes(name: str, cells: pa.Array, numbers: Array) -> bool:
    """Whether the digits are postal codes with leading zeros, or too many for a float to hold."""
    present = np.flatnonzero(~np.isnan(numbers))
    if not len(present) or len(first := cells[present[0]].as_py()) < 5 or not first.isdecimal():
        return False
    probe = cells.take(present[:: 1 + len(present) // _PROBED_WORDS])
    if not matches(probe, rf"\d{{{len(first)}}}" if len(first) < 17 else r"\d{16,}").all():
        return False
    if len(first) >= 17:
        return not names_a_date(name)
    return bool(matches(probe, "0.*").any() and np.nanmin(numbers) > 0)


def _without_marker(reading: ParsedColumn) -> ParsedColumn:
    """Take -999 for a gap, if it lies far below all the other numbers."""
    low = float(np.fmin.reduce(reading.values))
    if low not in _MARKERS:
        return reading
    values = np.where(reading.values == low, np.nan, reading.values)
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    if not (least >= 0 or least - low > 2 * (most - least)):
        return reading
    remark = (
        f"{low:g} in {counted((reading.values == low).sum(), 'row')} is taken as missing; "
        "data.numeric keeps it"
    )
    remark = "; ".join(filter(None, [reading.remark, remark]))
    return replace(reading, values=values, remark=remark).with_parser(marker=low)


def _dated_if_named(reading: ParsedColumn) -> ParsedColumn:
    """Numbers are dates if the column's name says so and every one of them can be."""
    if not names_a_date(reading.parser.name):
        return reading
    instants = dates.numbers_as_dates(reading.values)
    known = np.isfinite(reading.values)
    if not known.any() or np.isnan(instants[known]).any():
        return reading
    return replace(reading, values=instants).with_parser(kind="date", decimal=None)
