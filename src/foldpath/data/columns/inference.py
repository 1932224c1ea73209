"""Deciding whether a column holds numbers, dates or labels, and reading it as such."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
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
    is_in,
    is_text,
    matches,
    sample,
)
from foldpath.data.columns.decimals import decimal_marks
from foldpath.data.columns.durations import DURATION_LIKE, could_be_times_of_day, parse_durations
from foldpath.data.columns.months import in_english, month_language
from foldpath.data.columns.names import names_a_date, names_an_identifier
from foldpath.data.columns.numerals import parse_numbers, plain_numbers, plain_runs
from foldpath.data.columns.schema import Column, Kind, choose_order, mask_missing
from foldpath.data.options import DateOrder, Decimal, Dialect
from foldpath.data.table import Table, listed, quote
from foldpath.errors import FoldpathError
from foldpath.words import counted

_PROBED_WORDS = 200
_NINES = re.compile(r"(?:-9|-?99+)(?:\.9+)?|-999\.25")
_MISSING_CODE = r"\.[A-Za-z_]"
"""As Stata and SAS write the reasons for a gap."""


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

    @cached_property
    def span(self) -> tuple[float, float]:
        """The least and the greatest value, which are NaN if there is none."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    @cached_property
    def n_gaps(self) -> int:
        return int(np.count_nonzero(np.isnan(self.values)))

    def subset(self, rows: Array) -> Self:
        """The column of some distinct rows. If those are all of them, it keeps its order."""
        return self if len(rows) == len(self.values) else replace(self, values=self.values[rows])

    def with_parser(self, **changes: Any) -> Self:
        return replace(self, parser=self.parser.model_copy(update=changes))

    def with_remark(self, remark: str) -> Self:
        return replace(self, remark="; ".join(filter(None, [self.remark, remark])))


type _Dates = tuple[Vocabulary, dict[DateOrder | None, Array], str | None]
"""Written dates: their possible readings, which other columns may settle, and their language."""


def parse_columns(
    table: Table,
    names: Collection[str],
    kinds: Mapping[str, Kind],
    dialect: Dialect,
    target: str | None = None,
) -> dict[str, ParsedColumn]:
    """Parse the named columns, inferring the kind of any that `kinds` does not give."""
    cells, kinds = {name: table.cells(name) for name in names}, dict(kinds)
    if isinstance(table.columns, pd.DataFrame):
        for name in table.columns.select_dtypes("category"):
            kinds.setdefault(str(name), "category")
    numeric = {name: each for name, each in cells.items() if kinds.get(name, "number") == "number"}
    marks, lists = decimal_marks(numeric, table.separator, dialect.decimal)
    for name in lists:
        kinds.setdefault(name, "category")
    plain = dict(plain_runs(cells, marks, dialect.missing))
    parsed: dict[str, ParsedColumn] = {}
    dated: dict[str, _Dates] = {}
    for name in names:
        kind, decimal = kinds.get(name), marks.get(name, "point")
        found = _parse(
            name, cells.pop(name), plain.get(name), kind, decimal, dialect.missing, name == target
        )
        if isinstance(found, ParsedColumn):
            parsed[name] = found
        else:
            dated[name] = found
    shown = {order for _, each, _ in dated.values() if len(each) == 1 for order in each} - {None}
    known = dialect.dates or (shown.pop() if len(shown) == 1 else None)
    for name, (words, readings, language) in dated.items():
        order = choose_order(name, words, readings, known)
        parser = Column(name=name, kind="date", order=order, language=language)
        instants = readings.get(order, next(iter(readings.values())))
        parsed[name] = _with_strays(parser, words, instants)
    return {name: parsed[name] for name in names}


def as_category(
    name: str, words: Vocabulary, *, exact: bool = False, target: bool = False
) -> ParsedColumn:
    """Read every cell as a label. Unless `exact`, "Yes" and "yes" are the same one."""
    words, remarks = words.as_labels(), []
    if not exact and (folded := words.folded()) is not words and not _case_matters(words, folded):
        respelled = ~is_in(words.texts, folded.texts) & ~words.missing_labels()
        if examples := words.commonest(respelled, 3):
            remarks.append(
                f"labels such as {listed(examples)} are read as their commonest spelling; "
                "data.categorical keeps them apart"
            )
            words = folded
    gaps = words.missing_labels()
    if (real := _real_labels(words, gaps, target=target)).any():
        remarks.append(
            f"{listed(words.commonest(real, 3))} is read as a label; if it marks a gap, list it "
            "in data.missing"
        )
    present = np.flatnonzero(~gaps | real)
    ordered = present[pc.sort_indices(words.texts.take(present)).to_numpy()]
    codes = np.full(len(words.texts), np.nan)
    codes[ordered] = np.arange(len(ordered))
    parser = Column(name=name, kind="category")
    return ParsedColumn(parser, codes[words.codes], words.texts.take(ordered), "; ".join(remarks))


def _real_labels(words: Vocabulary, gaps: Array, *, target: bool) -> Array:
    """Which of the words that look like `gaps` are labels.

    A column marks its gaps in one way, the shortest, so a second mark that recurs means something
    else. Keeping it costs an attribute nothing, but a class must also be written like the others.
    """
    real = np.zeros(len(gaps), dtype=bool)
    if not (gaps & (words.counts >= 3)).any():
        return real
    labels = words.texts.filter(~gaps)
    if not len(labels) or 2 * len(labels) > words.counts[~gaps].sum():
        return real
    marks = {at: words.texts[at].as_py() for at in np.flatnonzero(gaps)}
    usual, examples = min(marks.values(), key=len).lower(), sample(labels, 20).tolist()
    for at, mark in marks.items():
        alike = mark.isalpha() and any(
            style(mark) and all(style(label.split()[0]) for label in examples)
            for style in (str.istitle, str.islower, str.isupper)
        )
        second = mark.lower() != usual and (not target or (alike and len(mark) > 3))
        name = alike and mark.istitle() and len(mark) <= 3  # no program writes Na or Nan for a gap
        real[at] = words.counts[at] >= 3 and (second or name)
    return real


def _case_matters(words: Vocabulary, folded: Vocabulary) -> bool:
    """Whether the labels are genotypes, as AA, Aa and aa are, or the letters of an alphabet."""
    labels = folded.texts.filter(~folded.missing_labels())
    short = matches(labels, ".{1,2}").all()
    return bool(short and (len(labels) == 1 or len(words.texts) > FEW_VALUES))


def _parse(
    name: str,
    cells: pa.Array,
    plain: Array | None,
    kind: Kind | None,
    decimal: Decimal,
    missing: tuple[str, ...],
    target: bool,
) -> ParsedColumn | _Dates:
    """Parse one column. `plain` holds its `plain_numbers`, if those are already known."""
    if kind in ("category", "identifier"):
        words = Vocabulary.of(cells, missing)
        return as_category(name, words, exact=kind == "category", target=target)
    if pa.types.is_timestamp(cells.type):
        return ParsedColumn(Column(name=name, kind="date"), dates.instants_of(cells))
    if plain is None and (plain := plain_numbers(cells, decimal, missing)) is None:
        found = _parse_words(name, Vocabulary.of(cells, missing), kind, decimal, missing, target)
    elif kind is None and is_text(cells) and _are_codes(name, cells, plain):
        return as_category(name, Vocabulary.of(cells, missing))
    else:
        parser = Column(name=name, kind="number", decimal=decimal if is_text(cells) else None)
        found = _without_missing(ParsedColumn(parser, plain), missing)
    if kind or not isinstance(found, ParsedColumn) or found.parser.kind != "number":
        return found
    if found.parser.duration:
        return found
    return _as_dates(_without_marker(found), target=target)


def _parse_words(
    name: str,
    words: Vocabulary,
    kind: Kind | None,
    decimal: Decimal,
    missing: tuple[str, ...],
    target: bool,
) -> ParsedColumn | _Dates:
    """Parse cells that are not all bare numbers. Each kind is tried on a sample first."""
    filled = ~words.is_in(NO_VALUE)
    probe = sample(words.texts.filter(filled), _PROBED_WORDS)
    few = len(probe) < _PROBED_WORDS
    remark = ""
    if kind is None and len(probe) and not matches(probe, r".*[0-9０-９].*").any():
        return as_category(name, words, target=target)
    if durations := _as_durations(name, words, filled, probe, amounts=target or bool(kind)):
        return durations
    if kind or few or np.isfinite(parse_numbers(Vocabulary.of(probe), decimal)[0]).mean() > 0.2:
        values, unit = parse_numbers(words, decimal)
        if kind and filled.any() and np.isnan(values).all():
            raise FoldpathError(f"column {quote(name)} holds no numbers, only {listed(probe[:3])}")
        if kind or _mostly(words, filled, values, worded=unit.isalpha(), target=target):
            parser = Column(name=name, kind="number", decimal=decimal, unit=unit)
            return _with_strays(parser, words, mask_missing(values, missing))
        if 2 * words.counts[np.isfinite(values)].sum() > words.counts[filled].sum():
            others = listed(words.commonest(filled & np.isnan(values), 3) or [unit])
            remark = f"its numbers are read as labels, since it also holds {others}"
    language = month_language(probe)
    english = in_english(probe, language)
    if matches(english, dates.DATE_LIKE).mean() > 0.4 and (
        few or dates.share_of_dates(english) > 0.4
    ):
        readings = dates.parse_dates(in_english(words.texts, language))
        if _mostly(words, filled, next(iter(readings.values()))):
            return words, readings, language
    if matches(probe, dates.FULL_DATE).mean() > 0.8:
        remark = "the dates are in no one spelling that is known; write them as 2024-01-31"
    column = as_category(name, words, target=target)
    return replace(column, remark=remark or column.remark)


def _as_durations(
    name: str, words: Vocabulary, filled: Array, probe: pa.Array, *, amounts: bool
) -> ParsedColumn | None:
    """The column in seconds, if it holds durations. With `amounts`, times of day count as such."""
    if not len(probe) or matches(probe, DURATION_LIKE).mean() <= 0.5:
        return None
    probe = pc.utf8_lower(probe.filter(np.isfinite(parse_durations(probe))))
    # "5 m" and "45 min" are numbers with a unit, unless another unit stands beside them.
    if len(pc.unique(pc.replace_substring_regex(probe, r"[\d.,\s-]|\Bs$", ""))) < 2 and (
        matches(probe, r"[-\d.,]+ ?[a-z]+\.?").all()
    ):
        return None
    seconds = parse_durations(words.texts)
    read = np.isfinite(seconds)
    certain = amounts or matches(probe, ".*:.*:.*").all()  # 1:10 and 1:20 may be dilutions
    if not _mostly(words, filled, seconds, worded=not certain):
        return None
    if not amounts and could_be_times_of_day(words.texts.filter(read)):
        return None
    column = _with_strays(Column(name=name, kind="number", duration=True), words, seconds)
    at = int(read.argmax())
    remark = f"durations are read as seconds, so {quote(words.texts[at])} is {seconds[at]:,.10g}"
    return column.with_remark(remark)


def _mostly(
    words: Vocabulary, filled: Array, values: Array, *, worded: bool = False, target: bool = False
) -> bool:
    """Whether the words that could not be read stand for gaps, and are not labels like the rest."""
    read = np.isfinite(values)
    if read.any():
        filled = filled & ~matches(words.texts, _MISSING_CODE)
    strays, total = words.counts[filled & ~read], words.counts[filled].sum()
    if worded and read.sum() <= min(FEW_VALUES, total / 2):  # 2WD and 4WD are labels
        return False
    if strays.sum() <= 1:
        return bool(total == 0 or total > 2 * strays.sum())
    # "4+" or the floor "G" is a step of the scale, and "not asked" is none.
    reasons = matches(words.texts.filter(filled & ~read), r"\D{2,}").all()
    # Beside two or three numbers they may as well be labels of an attribute, but not classes.
    most = 0.5 if read.sum() >= 4 else 0.25 if target and read.sum() >= 2 else 0
    if reasons and len(strays) <= np.clip(read.sum() / 2, 3, 8) and strays.sum() <= most * total:
        return True
    if read.sum() > FEW_VALUES:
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
    if float(numbers[0]) % 1 > 0:
        return False
    present = np.flatnonzero(~np.isnan(numbers))
    if not len(present) or len(first := cells[present[0]].as_py()) < 5 or not first.isdecimal():
        return False
    probe = cells.take(present[:: 1 + len(present) // _PROBED_WORDS])
    if not matches(probe, rf"\d{{{len(first)}}}" if len(first) < 17 else r"\d{16,}").all():
        return False
    if len(first) >= 17:
        return not names_a_date(name)
    return bool(matches(probe, "0.*").any() and np.nanmin(numbers) > 0)


def _without_missing(column: ParsedColumn, missing: tuple[str, ...]) -> ParsedColumn:
    """Take infinity, and any number that is declared to mean missing, for a gap."""
    if any(map(math.isinf, column.span)):
        rows = counted(int(np.isinf(column.values).sum()), "row")
        column = column.with_remark(f"infinity in {rows} is taken as missing")
    elif not missing:
        return column
    return replace(column, values=mask_missing(column.values, missing))


def _without_marker(column: ParsedColumn) -> ParsedColumn:
    """Take a run of nines, such as -999, for a gap if it lies far from all the other numbers."""
    for marker, lowest in zip(column.span, (True, False), strict=True):
        if not (abs(marker) > 8 and _NINES.fullmatch(f"{marker:.12g}")):
            continue
        gaps = column.values == marker
        others = column.values[~gaps & ~np.isnan(column.values)]
        if not len(others):
            continue
        far = np.abs(others - marker).min() > (2 if marker < 0 else 4) * np.ptp(others)
        if marker < 0:
            marks = (far or others.min() >= 0) and (marker < -99 or gaps.sum() >= 3)
        else:  # 999 may be a price, and then so are 49 and 199
            ordinary = len(pd.unique(others)) >= 5 and (np.floor(others) % 10 == 9).mean() < 0.5
            marks = far and ordinary and gaps.sum() >= 3
        if marks and (marker < 0) == lowest:
            remark = f"{marker:g} in {counted(gaps.sum(), 'row')} is taken as missing"
            column = replace(column, values=np.where(gaps, np.nan, column.values))
            return column.with_remark(f"{remark}; data.numeric keeps it").with_parser(marker=marker)
    return column


def _as_dates(column: ParsedColumn, *, target: bool) -> ParsedColumn:
    """Numbers are dates if all can be, and their name says so or they are day counts in order."""
    values = column.values
    if not names_a_date(column.parser.name):
        if target or not _could_be_day_counts(column):
            return column
        steps = np.sign(np.diff(values[~np.isnan(values)]))
        if abs(steps.sum()) < 0.9 * np.abs(steps).sum():
            cure = 'put "date" in its name if they are'
            return column.with_remark(f"the numbers could be a spreadsheet's dates; {cure}")
        cure = "data.numeric keeps them"
        column = column.with_remark(f"the numbers are read as a spreadsheet's dates; {cure}")
    instants, known = dates.numbers_as_dates(values), np.isfinite(values)
    if not known.any() or np.isnan(instants[known]).any():
        return column
    return replace(column, values=instants).with_parser(kind="date", decimal=None)


def _could_be_day_counts(column: ParsedColumn) -> bool:
    low, high = dates.RECENT_DAY_COUNTS
    if not low <= column.span[0] <= column.span[1] <= high:
        return False
    if column.parser.unit or names_an_identifier(column.parser.name):
        return False
    days = column.values[~np.isnan(column.values)]
    if len(days) <= FEW_VALUES or (days % 1).any():
        return False
    # Postal codes repeat and leave most numbers out, and salaries are round.
    varied = len(pd.unique(days)) > max(FEW_VALUES, 0.7 * min(len(days), np.ptp(days)))
    return bool(varied and (days % 10).any())
