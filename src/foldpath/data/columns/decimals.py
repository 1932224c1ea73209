"""Which of "." and "," is each column's decimal mark.

A column's own cells decide. One that holds nothing but numbers such as 1,234 follows the others if
they clearly agree, and if nothing settles it the user is asked.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.data.columns.cells import NO_VALUE, is_in, is_text, matches, sample
from foldpath.data.columns.numerals import digits_of, readable_with
from foldpath.data.options import Decimal
from foldpath.data.table import quote
from foldpath.errors import FoldpathError

_PLAIN = (r"-?(?:0\.\d+|\d*\.(?:\d\d?|\d{4,}))", r"-?(?:0,\d+|\d+,\d{4,})|(?:-\d+|\d{3,}),\d\d?")
"""Numbers that need a point, and those that need a comma and are no lists."""
_LIST = r"[1-9]\d?(?:, ?[1-9]\d?)+"
_GLANCED_CELLS = 12
_SAMPLED_CELLS = 10_000
_MANY = 20


@dataclass(frozen=True)
class _Evidence:
    """What a sample of one column shows.

    Attributes
    ----------
    lead : int
        The cells that need a decimal point, less those that need a decimal comma.
    ambiguous : int
        The cells that can be read either way, such as 1,234.
    example, mark : str
        The first of those, and the mark in it.
    whole : frozenset of str
        The numbers from 1 to 999 that have no mark, if their missing zeros are telling: whoever
        writes 2,500 for two and a half does not write 950 for 950,000.
    votes : bool
        Whether the lead is firm enough for other columns to follow.
    is_list : bool
        Whether the commas separate options, as in 1,3.
    """

    lead: int = 0
    ambiguous: int = 0
    example: str = ""
    mark: str = ""
    whole: frozenset[str] = frozenset()
    votes: bool = False
    is_list: bool = False

    def settled(self, known: Decimal | None) -> Decimal | None:
        """The mark that the cells need, unless they are so few that they may be strays."""
        lone = abs(self.lead) == 1 and self.ambiguous >= (1 if known else 5)
        return None if lone or 30 * abs(self.lead) < self.ambiguous else _mark(self.lead)


def decimal_marks(
    columns: Mapping[str, pa.Array],
    separator: str,
    declared: Decimal | None,
    known: Mapping[str, Decimal] | None = None,
) -> tuple[dict[str, Decimal], set[str]]:
    """Each column's decimal mark, and the columns that hold lists and not numbers.

    `known` are the marks of the training file, if this one was probably written in the same way.
    """
    evidence, known = _weigh(columns), known or {}
    own = {name: each.settled(known.get(name)) for name, each in evidence.items()}
    # A column that keeps the mark that it had in training says nothing new about the others.
    votes = Counter(
        mark for name, mark in own.items() if evidence[name].votes and mark != known.get(name)
    )
    agreed = next((mark for mark in votes if 5 * votes[mark] >= 4 * votes.total()), None)
    marks = {
        name: own[name] or declared or _infer(name, each, separator, agreed, known.get(name))
        for name, each in evidence.items()
    }
    return marks, {name for name, each in evidence.items() if each.is_list}


def pooled_marks(
    columns: Mapping[str, pa.Array], separator: str, declared: Decimal | None, known: Decimal | None
) -> dict[str, Decimal]:
    """The marks under version 1 of the rules, in which any one cell could settle the table."""
    evidence = _weigh(columns)
    shared = declared or _mark(sum(each.lead for each in evidence.values())) or known
    if shared is None:
        shown = (_by_shape(each, separator) for each in evidence.values() if each.ambiguous)
        shared = next(filter(None, shown), None)
    return {
        name: _mark(each.lead) or shared or _infer(name, each, separator, None, None)
        for name, each in evidence.items()
    }


def _mark(lead: int) -> Decimal | None:
    return None if lead == 0 else "point" if lead > 0 else "comma"


def _infer(
    name: str, column: _Evidence, separator: str, agreed: Decimal | None, known: Decimal | None
) -> Decimal:
    """The mark of a column whose cells do not need either."""
    if not column.ambiguous:
        return known or agreed or "point"
    if sum(len(number) == 3 for number in column.whole) >= 3:  # they run up to the thousands
        return "point" if column.mark == "," else "comma"
    if column.mark == "," and _in_dollars(column):
        return "point"
    if len(told := {agreed, known} - {None}) == 1:
        return agreed or known or "point"
    if not told:
        if mark := _by_shape(column, separator):
            return mark
        if column.mark == "." and not (column.whole or _is_european(column, separator)):
            return "point"
    raise FoldpathError(
        f"{quote(column.example)} in column {quote(name)} could hold a decimal mark or a thousands "
        "separator; set data.decimal=point or data.decimal=comma"
    )


def _by_shape(column: _Evidence, separator: str) -> Decimal | None:
    if _in_dollars(column) or (column.whole and column.mark == ","):
        return "point"
    return "comma" if column.whole and _is_european(column, separator) else None


def _in_dollars(column: _Evidence) -> bool:
    return not set(column.example).isdisjoint("$£¥₹")


def _is_european(column: _Evidence, separator: str) -> bool:
    return separator == ";" or "€" in column.example


def _weigh(columns: Mapping[str, pa.Array]) -> dict[str, _Evidence]:
    """Each column's evidence. Patterns run on all columns at once, since a call is costly."""
    evidence = dict.fromkeys(columns, _Evidence())
    texts = {name: cells for name, cells in columns.items() if is_text(cells) and len(cells)}
    if not texts:
        return evidence
    glance = pa.concat_arrays([cells.slice(0, _GLANCED_CELLS) for cells in texts.values()])
    point, comma = (matches(glance, each).reshape(len(texts), -1).sum(axis=1) for each in _PLAIN)
    plain = cache(lambda lead: _Evidence(lead, votes=True))  # which thousands of columns may share
    for name, lead in zip(list(texts), (point - comma).tolist(), strict=True):
        if 2 * abs(lead) > _GLANCED_CELLS:
            evidence[name] = plain(lead * len(texts.pop(name)) // _GLANCED_CELLS)
    if texts:
        most = max(_MANY, min(1000, _SAMPLED_CELLS // len(texts)))
        cells = pa.concat_arrays([sample(each, most) for each in texts.values()])
        evidence |= _weigh_samples(list(texts), cells)
    return evidence


def _weigh_samples(names: list[str], cells: pa.Array) -> dict[str, _Evidence]:
    """The evidence of equal samples that stand end to end, for those with a mark in them."""
    size = len(cells) // len(names)
    marked = matches(cells, r".*[.,] ?\d.*").reshape(-1, size).any(axis=1)
    if not marked.any():
        return {}
    cells = pc.utf8_trim_whitespace(cells.filter(marked.repeat(size)).fill_null(""))
    digits = digits_of(cells)
    point, comma = readable_with(digits)
    masks = (
        point.astype(int) - comma,
        point & comma & matches(digits, ".*[.,].*"),
        matches(digits, r"[1-9]\d{0,2}"),
        matches(cells, _LIST),
        ~(point | comma | is_in(pc.utf8_lower(cells), NO_VALUE)),
        *(each.to_numpy(zero_copy_only=False) for each in (cells, digits)),
    )
    evidence = {}
    for name, leads, either, bare, listlike, other, written, numbers in zip(
        np.array(names, object)[marked], *(each.reshape(-1, size) for each in masks), strict=True
    ):
        lead, ambiguous = int(leads.sum()), numbers[either].tolist()
        only_lists = listlike.any() and not ambiguous and not leads[~listlike].any()
        lists = set(written[listlike]) if only_lists else set()
        is_list = bool(lists) and _are_options(lists, set(numbers[bare]))
        repetitive = 0 < len(lists) <= min(_MANY, listlike.sum() / 2)
        firm = abs(lead) >= min(3, size / 3) and 2 * other.sum() < size
        padded = len(ambiguous) >= _MANY or any(each.endswith("0") for each in ambiguous)
        evidence[name] = _Evidence(
            lead=lead + 2 * any(each.count(",") > 1 for each in numbers[leads > 0]),  # 1,234,567
            ambiguous=len(ambiguous),
            example=written[either][0] if ambiguous else "",
            mark=ambiguous[0][-4] if ambiguous else "",
            whole=frozenset(numbers[bare] if padded else ()),
            votes=bool(firm and not is_list and not repetitive),
            is_list=is_list,
        )
    return evidence


def _are_options(lists: set[str], alone: set[str]) -> bool:
    """Whether cells such as 1,3 are ticked options.

    No number has two commas so close. Pairs are options if they rise, and if what stands after a
    comma also stands before one or alone, as the decimals of 1,4 and 1,6 litres do not.
    """
    options = [[int(option) for option in each.split(",")] for each in lists]
    if 10 * sum(len(each) > 2 for each in options) >= len(options) > 1:
        return True
    firsts, lasts = ({each[end] for each in options} for end in (0, -1))
    shared = lasts - {max(lasts)} <= firsts | set(map(int, alone))
    return len(lasts) > 1 and shared and all(each[0] < each[1] for each in options)
