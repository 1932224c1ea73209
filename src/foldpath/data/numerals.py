"""Numbers as people write them: 1,234.5 and 1.234,5, (12) and 12-, $5 and 5 kg."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.arrays import Array
from foldpath.data.cells import MISSING, Words, among, is_text, matches, spread, to_floats
from foldpath.data.options import Decimal
from foldpath.data.table import quote
from foldpath.errors import FoldpathError

NUMERAL = (
    r"(?P<open>[-+(]?) ?(?P<before>[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD)? ?"
    r"(?P<sign>[-+(]?)(?P<digits>[.,]?\d(?:[\d.,]|[ '’]\d{3})*)(?P<power>[eE][-+]?\d+)?"
    r"(?P<minus>-?) ?(?P<after>[%‰°\p{Sc}\pL][\pL°/.]{0,11}[23]?)?(?P<close>\)?)"
)
_WITH_POINT = r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?"
_WITH_COMMA = r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"
_EITHER_WAY = r"[1-9]\d{0,2}[.,]\d{3}"
_NO_UNIT = "[abcefABDE]"
"""As in seat 12b or class 3A."""
_USUAL_GAPS = [spelling for word in MISSING for spelling in {word, word.upper()}]
_SAMPLED_CELLS = 20_000
_PARSED_CELLS = 1_000
_PROBED_CELLS = 64


@dataclass(frozen=True)
class Numerals:
    """Each word's value, or NaN, with the column's unit and decimal mark."""

    values: Array
    unit: str
    decimal: Decimal


def plain_numbers(cells: pa.Array, decimal: Decimal, missing: Sequence[str]) -> Array | None:
    """The column's numbers if every cell is a bare number or missing, and otherwise None."""
    if pa.types.is_timestamp(cells.type):
        return None
    if not is_text(cells):
        return to_floats(cells)
    bare = not missing
    # A cast that fails is slow to do so, hence the probe.
    for part in [spread(cells, _PROBED_CELLS)] * (len(cells) > 8 * _PROBED_CELLS) + [cells]:
        if decimal == "comma":
            if pc.any(pc.match_substring(part, ".")).as_py():
                return None
            part = pc.replace_substring(part, ",", ".")
        if bare and (numbers := _cast(part)) is not None:
            continue
        bare, part = False, pc.ascii_trim_whitespace(part)
        numbers = _cast(pc.if_else(among(part, [*_USUAL_GAPS, *missing]), None, part))
        if numbers is None:
            return None
    return numbers


def _cast(texts: pa.Array) -> Array | None:
    try:
        return to_floats(texts)
    except pa.ArrowInvalid:
        return None


def read_numerals(words: Words, decimal: Decimal, unit: str | None = None) -> Numerals:
    """Read each word that is a number, bare or in the column's one unit.

    `decimal` settles 1,234 only where the column's other cells do not. Without `unit`, the unit is
    one that most cells carry, so that a lone "5k" is never read as 5.
    """
    parts = _parts(words.texts)
    digits = pc.replace_substring_regex(parts["digits"], "[ '’]", "")
    point, comma = _marks(digits)
    lead = words.counts[point & ~comma].sum() - words.counts[comma & ~point].sum()
    decimal = decimal if lead == 0 else "point" if lead > 0 else "comma"
    bare = pc.if_else(
        comma & (~point | (decimal == "comma")),
        pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", "."),
        pc.replace_substring(digits, ",", ""),
    )
    bracketed = among(parts["open"], "(") | among(parts["sign"], "(")
    valid = (point | comma) & (bracketed == among(parts["close"], ")"))
    negative = bracketed | np.any([among(parts[at], "-") for at in ("open", "sign", "minus")], 0)
    values = to_floats(pc.if_else(valid, _joined(bare, parts["power"]), None))
    units = _joined(parts["before"], parts["after"])
    units = pc.replace_substring_regex(units, r"(\pL{3})s$", r"\1")
    if unit is None:
        unit = _usual_unit(units, words.counts * (valid & (values != 0)))
    values = np.where(among(units, ["", unit]), np.where(negative, -values, values), np.nan)
    return Numerals(values, unit, decimal)


def decimal_mark(
    columns: Mapping[str, pa.Array], separator: str, otherwise: Decimal | None = None
) -> Decimal:
    """The decimal mark that a table's cells show. If they could be read either way, ask."""
    most = max(20, _SAMPLED_CELLS // max(1, len(columns)))
    samples = {name: spread(cells, most) for name, cells in columns.items() if is_text(cells)}
    if not samples:
        return otherwise or "point"
    texts = pa.concat_arrays([each.cast(pa.large_string()) for each in samples.values()])
    marked = np.flatnonzero(matches(texts, r".*[.,]\d.*"))
    marked = marked[:: 1 + len(marked) // _PARSED_CELLS]
    digits = _parts(pc.utf8_trim_whitespace(texts.take(marked)))["digits"]
    point, comma = _marks(pc.replace_substring_regex(digits, "[ '’]", ""))
    if lead := int((point & ~comma).sum() - (comma & ~point).sum()):
        return "point" if lead > 0 else "comma"
    # Where commas separate the fields, or semicolons do not, the point is the usual mark.
    doubtful = {",": "", ";": ".,"}.get(separator, ",")
    for at in np.flatnonzero(matches(digits, _EITHER_WAY)) if otherwise is None else ():
        if digits[at].as_py()[-4] in doubtful:
            place = marked[at]
            names = np.repeat(list(samples), [len(each) for each in samples.values()])
            raise FoldpathError(
                f"{quote(texts[place])} in column {quote(names[place])} could hold a decimal mark "
                "or a thousands separator; set data.decimal=point or data.decimal=comma"
            )
    return otherwise or "point"


def _parts(texts: pa.Array) -> dict[str, pa.Array]:
    """The groups of `NUMERAL`, which are null for a text that is no number."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), "[−–‐]", "-")
    found = pc.extract_regex(texts, f"^{NUMERAL}$")
    return dict(zip(found.type.names, found.flatten(), strict=True))


def _marks(digits: pa.Array) -> tuple[Array, Array]:
    return matches(digits, _WITH_POINT), matches(digits, _WITH_COMMA)


def _joined(left: pa.Array, right: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(left, right, pa.scalar("", left.type))


def _usual_unit(units: pa.Array, weights: Array) -> str:
    encoded = units.fill_null("").dictionary_encode()
    totals = np.bincount(encoded.indices.to_numpy(), weights, len(encoded.dictionary))
    currency = matches(encoded.dictionary, r"\p{Sc}")
    eligible = ~among(encoded.dictionary, [""]) & (currency | (2 * totals >= totals.sum()))
    totals = totals * (eligible & ~matches(encoded.dictionary, _NO_UNIT))
    return encoded.dictionary[totals.argmax()].as_py() if totals.any() else ""
