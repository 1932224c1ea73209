"""One column's cells as an Arrow array, their distinct spellings, and what counts as missing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.arrays import Array

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "(null)", "\\n", "missing", "(blank)"}
    | {"?", "-", "--", "---", "–", "—", ".", "..", "..."}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
"""In lower case."""
NO_VALUE = MISSING | {"none", "nil", "unknown", "n.d.", "nd", "0000-00-00", "9999-12-31"}
"""Missing among numbers or dates. The extra words are ordinary labels of a category."""

FEW_VALUES = 12
_FIRST_TEXTS = 1_000
LETTER = r"A-Za-zµÀ-ÖØ-öø-\x{1fff}\x{3040}-\x{d7ff}"
"""For a class in an RE2 pattern. Arrow compiles one at each call, and `\\pL` takes milliseconds."""

_TEXT, _TO_FLOAT = pa.large_string(), pc.CastOptions.unsafe(pa.float64())
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_THREE_DECIMALS = re.compile(r"-?\d+\.\d{3}")


def as_cells(column: pd.Series) -> pa.Array:
    """An array of numbers, timestamps or strings, in which a null is missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return as_cells(column.cat.categories.to_series()).take(pa.array(codes, mask=codes < 0))
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if (text := isinstance(column.dtype, pd.StringDtype)) or column.dtype.kind in "iufM":
        cells = unchunked(cast(Any, column.array).__arrow_array__() if text else pa.array(column))
        if text:
            return cells if cells.type == _TEXT else cells.cast(_TEXT)
        return cells.cast(pa.timestamp("s")) if pa.types.is_date(cells.type) else cells
    objects, absent = column.to_numpy(dtype=object), column.isna().to_numpy()
    if pd.api.types.infer_dtype(present := objects[~absent]) in _NUMERIC:
        numbers = np.full(len(objects), np.nan)
        numbers[~absent] = present
        if not (np.abs(numbers) > 2**53).any():  # a long identifier would lose digits
            return pa.array(numbers, from_pandas=True)
    return pa.array([_spelled(cell) for cell in objects], _TEXT, mask=absent)


def unchunked(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, which is a copy only if there were several chunks."""
    if isinstance(cells, pa.Array):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def is_text(cells: pa.Array) -> bool:
    return isinstance(cells, pa.LargeStringArray)


def sample(cells: pa.Array, most: int) -> pa.Array:
    """At most `most` cells, from all along the column."""
    return cells if len(cells) <= most else cells.take(_places(len(cells), most))


@lru_cache(8)
def _places(length: int, count: int) -> pa.Array:
    return pa.array(np.linspace(0, length - 1, count).astype(np.intp))


def matches(texts: pa.Array, pattern: str) -> Array:
    """Whether the whole of each text fits an RE2 pattern."""
    return to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def to_mask(found: pa.Array) -> Array:
    """Arrow's booleans as NumPy's, with False for a null."""
    return (found.fill_null(False) if found.null_count else found).to_numpy(zero_copy_only=False)


def all_match(texts: pa.Array, pattern: str) -> bool:
    """Whether every text fits. The first few usually settle that they do not."""
    parts = (texts[:_FIRST_TEXTS], texts[_FIRST_TEXTS:])
    return all(matches(part, pattern).all() for part in parts if len(part))


def is_blank(cells: pa.Array) -> Array:
    """Which cells are null, or hold nothing but spaces."""
    if not is_text(cells):
        return to_mask(cells.is_null(nan_is_null=True))
    return to_mask(pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True))


def is_in(texts: pa.Array, options: Any) -> Array:
    return to_mask(pc.is_in(texts, pa.array(list(options), texts.type)))


def utf8_of(texts: pa.Array) -> Array:
    """The texts' bytes end to end, without a copy. Scanning them is quicker than a pattern."""
    _, offsets, content = texts.buffers()
    if not len(texts) or content is None:
        return np.empty(0, np.uint8)
    edges = np.frombuffer(offsets, np.int64 if is_text(texts) else np.int32)[texts.offset :]
    return np.frombuffer(content, np.uint8)[edges[0] : edges[len(texts)]]


def are_ascii(texts: pa.Array) -> bool:
    return bool(utf8_of(texts).max(initial=0) < 128)


def concatenate(left: Any, right: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(left, right, pa.scalar("", right.type))


def casefold(texts: pa.Array) -> pa.Array:
    """The labels in lower case and normal form NFKC, without a final full stop."""
    if are_ascii(texts):  # several times quicker
        return pc.ascii_rtrim(pc.ascii_lower(texts), ".")
    return pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(texts, "NFKC")), ".")


def to_floats(cells: pa.Array) -> Array:
    """Numbers, or strings that spell them plainly, with NaN for a null."""
    return pc.call_function("cast", [cells], _TO_FLOAT).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Vocabulary:
    """A column's distinct texts, so that each is examined once however many rows hold it.

    Attributes
    ----------
    texts : string array of shape (n_words,)
        With single spaces and composed accents. A null or a declared missing value is "".
    codes : integer array of shape (n_rows,)
    counts : integer array of shape (n_words,)
    """

    texts: pa.Array
    codes: Array
    counts: Array

    @classmethod
    def of(cls, cells: pa.Array, missing: Sequence[str] = ()) -> Self:
        distinct, codes = _factorize(cells)
        written = distinct.cast(_TEXT)
        texts = written.fill_null("")
        if (utf8_of(texts) <= ord(" ")).any() or not are_ascii(texts):
            texts = pc.replace_substring_regex(texts, r"[\s\p{Z}\x00\x{feff}]+", " ")
            texts = pc.utf8_normalize(pc.utf8_trim(texts, " "), "NFC")
        if missing:
            texts = pc.if_else(is_in(texts, missing), "", texts)
        if texts.equals(written):
            return cls(texts, codes, np.bincount(codes, minlength=len(texts)))
        return cls._merged(texts, codes)

    @classmethod
    def _merged(cls, texts: pa.Array, codes: Array) -> Self:
        merged = texts.dictionary_encode()
        codes = merged.indices.to_numpy()[codes]
        return cls(merged.dictionary, codes, np.bincount(codes, minlength=len(merged.dictionary)))

    def as_labels(self) -> Self:
        """The same, with one spelling for 1 and 1.0, and one for TRUE and true."""
        texts = self.texts
        if (truths := self.is_in(["true", "false"])).any():
            texts = pc.if_else(truths, pc.utf8_lower(texts), texts)
        if pc.any(pc.ends_with(texts, ".0")).as_py():
            texts = pc.replace_substring_regex(texts, r"^(-?\d+)\.0$", r"\1")
        return self if texts.equals(self.texts) else self._merged(texts, self.codes)

    def folded(self) -> Self:
        """The same, with the commonest spelling of labels that `casefold` makes alike."""
        lower = casefold(self.texts)
        # Labels that are all in one case are still distinct, which spares hashing them again.
        if lower.equals(self.texts) or pc.ascii_upper(lower).equals(self.texts):
            return self
        keys = lower.dictionary_encode()
        if len(keys.dictionary) == len(self.texts):
            return self
        kinds = keys.indices.to_numpy()
        alphabetical = pc.rank(self.texts).to_numpy()
        order = np.lexsort((alphabetical, -self.counts, kinds))
        usual = order[np.unique(kinds[order], return_index=True)[1]]
        return self._merged(self.texts.take(usual[kinds]), self.codes)

    def is_in(self, options: Any) -> Array:
        """Which words are among `options`, ignoring case."""
        return is_in(self._lower, options)

    @cached_property
    def _lower(self) -> pa.Array:
        return (pc.ascii_lower if are_ascii(self.texts) else pc.utf8_lower)(self.texts)

    def missing_labels(self) -> Array:
        """Which words are missing values, if the others are labels."""
        absent = self.is_in(MISSING)
        labels = self.texts.filter(~absent)
        # "-" is a label beside "+", and "NA" beside "EU" and "AS".
        for word, company in (("-", r"\+.*"), ("NA", "[A-Z]{2}")):
            if len(labels) > (word == "NA") and all_match(labels, company):
                absent &= ~is_in(self.texts, [word])
        return absent

    def commonest(self, which: Array, most: int) -> list[str]:
        """Some of the chosen words, the commonest first."""
        chosen = np.flatnonzero(which)
        return self.texts.take(
            chosen[np.argsort(-self.counts[chosen], kind="stable")[:most]]
        ).tolist()


def _factorize(cells: pa.Array) -> tuple[pa.Array, Array]:
    """The distinct cells, in the order that they first appear, and each cell's place among them."""
    # Identifiers are the costliest to hash, and are distinct if they ascend, as they often do.
    if is_text(cells) and len(cells) > _FIRST_TEXTS:
        parts = cells[:_FIRST_TEXTS], cells
        if all(to_mask(pc.less(part[:-1], part[1:])).all() for part in parts):
            return cells, np.arange(len(cells))
    encoded = cells.dictionary_encode(null_encoding="encode")
    return encoded.dictionary, encoded.indices.to_numpy()


def _spelled(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    text = str(cell)
    # A true number among texts must not be taken for 1.234 with a thousands point.
    return f"{text}0" if _THREE_DECIMALS.fullmatch(text) else text
