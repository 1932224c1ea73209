"""Numbers as people write them: 1,234.5 and 1.234,5, (12) and 12-, $5 and 5 kg."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched, groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.arrays import Array
from foldpath.data.columns.cells import (
    FEW_VALUES,
    LETTER,
    MISSING,
    Vocabulary,
    are_ascii,
    concatenate,
    is_in,
    is_text,
    matches,
    sample,
    to_floats,
    utf8_of,
)
from foldpath.data.options import Decimal

NUMERAL = (
    r"(?P<open>[-+(]?) ?(?P<before>[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD)? ?"
    r"(?P<sign>[-+(]?)(?P<digits>[.,]?\d(?:[\d.,]|[ '’]\d{3})*)(?P<power>[eE][-+]?\d+)?"
    rf"(?P<minus>-?) ?(?P<after>[%‰°\p{{Sc}}{LETTER}][{LETTER}°/.]{{0,11}}[23]?)?(?P<close>\)?)"
)
_WITH_POINT = r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?"
_WITH_COMMA = r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"
_ACCOUNTANTS_ZERO = r"^(?:\p{Sc} *-|- *\p{Sc})$"
_NO_UNIT = "[abcefABDE]"
"""As in seat 12b or class 3A."""
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}
_USUAL_GAPS = [spelling for word in MISSING for spelling in {word, word.upper()}]
_PROBED_CELLS = 64
_LONG = 2_000
_RUN_CELLS, _SHORTEST_RUN = 2**14, 8


def plain_numbers(cells: pa.Array, decimal: Decimal, missing: Sequence[str]) -> Array | None:
    """The column's numbers if every cell is a bare number or missing, and otherwise None."""
    if pa.types.is_timestamp(cells.type):
        return None
    if not is_text(cells):
        return to_floats(cells)
    bare = not missing
    # A cast that fails is slow to do so, hence the probe.
    for part in [sample(cells, _PROBED_CELLS), cells] if len(cells) > _LONG else [cells]:
        if decimal == "comma":
            if ord(".") in utf8_of(part):
                return None
            part = _with_points(part)
        if bare and (numbers := _cast(part)) is not None:
            continue
        bare, part = False, pc.ascii_trim_whitespace(part)
        numbers = _cast(pc.if_else(is_in(part, [*_USUAL_GAPS, *missing]), None, part))
        if numbers is None:
            return None
    return numbers


def plain_runs(
    columns: Mapping[str, pa.Array], marks: Mapping[str, Decimal], missing: Sequence[str]
) -> Iterator[tuple[str, Array]]:
    """The `plain_numbers` of the columns in `marks` that stand in a run of such columns.

    A call to Arrow costs more than a short column does, so a run is read as one long column.
    """
    texts = [name for name in marks if is_text(columns[name])]
    if not texts or (size := _RUN_CELLS // max(1, len(columns[texts[0]]))) < _SHORTEST_RUN:
        return
    for mark, names in groupby(texts, marks.__getitem__):
        for run in batched(names, size, strict=False):
            if len(run) < _SHORTEST_RUN:
                continue
            cells = pa.concat_arrays([columns[name] for name in run])
            if (numbers := plain_numbers(cells, mark, missing)) is not None:
                yield from zip(run, numbers.reshape(len(run), -1), strict=True)


def _with_points(texts: pa.Array) -> pa.Array:
    """The texts with a point for each comma. No length changes, so only the bytes are made anew."""
    *layout, content = texts.buffers()
    content = pa.py_buffer(bytes(content or b"").translate(bytes.maketrans(b",", b".")))
    return pa.Array.from_buffers(texts.type, len(texts), [*layout, content], offset=texts.offset)


def _cast(texts: pa.Array) -> Array | None:
    try:
        return to_floats(texts)
    except pa.ArrowInvalid:
        return None


def parse_numbers(
    words: Vocabulary, decimal: Decimal, unit: str | None = None
) -> tuple[Array, str]:
    """The value of each word that is a number, bare or in the column's one unit, and that unit.

    `decimal` settles 1,234 and any other that can be read either way. Without `unit`, the unit is
    one that most cells carry, so that a lone "5k" is never read as 5. Where 950 stands beside 1.2K
    and 3M, those letters are no units but multiples.
    """
    parts = _parts(words.texts)
    digits = pc.replace_substring_regex(parts["digits"], "[ '’]", "")
    point, comma = readable_with(digits)
    bare = pc.if_else(
        comma & (~point | (decimal == "comma")),
        pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", "."),
        pc.replace_substring(digits, ",", ""),
    )
    bracketed = is_in(parts["open"], "(") | is_in(parts["sign"], "(")
    valid = (point | comma) & (bracketed == is_in(parts["close"], ")"))
    negative = bracketed | np.any([is_in(parts[at], "-") for at in ("open", "sign", "minus")], 0)
    values = to_floats(pc.if_else(valid, concatenate(bare, parts["power"]), None))
    after = parts["after"]
    multiples = np.array([*_MULTIPLES.values(), 1])[
        pc.index_in(after, pa.array(_MULTIPLES, after.type)).fill_null(-1).to_numpy()
    ]
    weights = words.counts * (valid & (values != 0))
    if _are_multiples(multiples, weights) if unit is None else unit[-1:] not in _MULTIPLES:
        values, after = values * multiples, pc.if_else(multiples > 1, "", after)
    units = pc.replace_substring_regex(
        concatenate(parts["before"], after), rf"([{LETTER}]{{3}})s$", r"\1"
    )
    if unit is None:
        unit = _usual_unit(units, weights)
    values = np.where(is_in(units, ["", unit]), np.where(negative, -values, values), np.nan)
    return values, unit


def _are_multiples(multiples: Array, weights: Array) -> bool:
    """Whether numbers of several sizes share a column, as kelvins or 5K and 10M races do not."""
    if np.count_nonzero(weights) <= FEW_VALUES:
        return False
    counts = np.array([weights[multiples == size].sum() for size in (1, 1e3, 1e6, 1e9)])
    common = counts > max(1, 0.02 * counts.sum())
    return bool(common[1:3].any() and (common.sum() > 1 or counts[1:].astype(bool).sum() > 1))


def digits_of(texts: pa.Array) -> pa.Array:
    """Each number's digits and marks, without its sign or unit. Other texts are null."""
    if matches(texts, r"-?(?:\d[\d.,]*)?").all():
        return pc.if_else(is_in(texts, ["", "-"]), None, pc.utf8_ltrim(texts, "-"))
    return pc.replace_substring_regex(_parts(texts)["digits"], "[ '’]", "")


def _parts(texts: pa.Array) -> dict[str, pa.Array]:
    """The groups of `NUMERAL`, which are null for a text that is no number."""
    if not are_ascii(texts):
        texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), "[−–‐]", "-")
    texts = pc.replace_substring_regex(texts, _ACCOUNTANTS_ZERO, "0")
    found = pc.extract_regex(texts, f"^{NUMERAL}$")
    return dict(zip(found.type.names, found.flatten(), strict=True))


def readable_with(digits: pa.Array) -> tuple[Array, Array]:
    """Which are numbers if the decimal mark is a point, and which if it is a comma."""
    return matches(digits, _WITH_POINT), matches(digits, _WITH_COMMA)


def _usual_unit(units: pa.Array, weights: Array) -> str:
    encoded = units.fill_null("").dictionary_encode()
    totals = np.bincount(encoded.indices.to_numpy(), weights, len(encoded.dictionary))
    currency = matches(encoded.dictionary, r"\p{Sc}")
    eligible = ~is_in(encoded.dictionary, [""]) & (currency | (2 * totals >= totals.sum()))
    totals = totals * (eligible & ~matches(encoded.dictionary, _NO_UNIT))
    return encoded.dictionary[totals.argmax()].as_py() if totals.any() else ""
