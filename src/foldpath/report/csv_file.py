"""CSV files that a spreadsheet can open without running any of their text."""

from itertools import batched, groupby
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.data.columns.cells import unchunked, utf8_of

_FORMULA = r"^(?:[\s\p{Z}]*[=+\-@]|[\t\r])"
_HARMLESS = r"^\s*(?:[+-]?[\d.,]+(?:[eE][+-]?\d+)?\s*%?|[+-]+)\s*$"
_BLOCK_CELLS, _RUN_CELLS = 2**18, 2**14
_FEWEST_ROWS = 64


def write_csv(frame: pd.DataFrame, path: Path | str) -> None:
    """Write UTF-8, with an apostrophe before any text that looks like a formula."""
    step = max(_FEWEST_ROWS, _BLOCK_CELLS // max(1, frame.shape[1]))
    with Path(path).open("wb") as file:
        [names] = _fields([_cells(pd.Series(frame.columns.to_flat_index(), dtype=object))])
        file.write(",".join(names.to_pylist()).encode() + b"\n")
        whole = [_cells(column) for _, column in frame.items()]
        for start in range(0, len(frame) if whole else 0, step):
            *columns, last = _fields([each[start : start + step] for each in whole])
            if not columns:  # or an empty cell would be an empty line
                last = pc.if_else(pc.equal(last, ""), '""', last)
            last = pc.binary_join_element_wise(last, "", "\n")
            file.write(utf8_of(pc.binary_join_element_wise(*columns, last, ",")).data)


def _cells(column: pd.Series[Any]) -> Any:
    """Numbers, or else texts. Arrow spells a number several times faster than pandas does."""
    values = column if column.dtype.kind in "iuf" else column.astype("str")
    return unchunked(pa.array(values.array, from_pandas=True))


def _fields(columns: list[Any]) -> list[Any]:
    """Each cell as it is written. Short texts are treated as one column, since a call is costly."""
    size, fields = len(columns[0]), []
    for kind, alike in groupby(columns, lambda each: each.type):
        for run in batched(alike, 1 + _RUN_CELLS // max(1, size), strict=False):
            texts = (pa.concat_arrays(run) if run[1:] else run[0]).cast(pa.string()).fill_null("")
            texts = texts if pa.types.is_primitive(kind) else _guarded(texts)
            fields += [texts[at * size : (at + 1) * size] for at in range(len(run))]
    return fields


def _guarded(texts: Any) -> Any:
    # Most columns lack these characters altogether, which a scan of their bytes shows at once.
    content = utf8_of(texts).tobytes()
    if any(character in content for character in b"=+-@\t\r") and not _are_numerals(texts, content):
        texts = _defused(texts)
    if any(character in content for character in b'",\r\n'):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(pc.match_substring_regex(texts, r'[",\r\n]'), quoted, texts)
    return texts


def _are_numerals(texts: Any, content: bytes) -> bool:
    """Whether there are only digits and marks, with every "-" leading or none, as in dates."""
    others = content.translate(None, b"0123456789.,")
    leading = pc.sum(pc.starts_with(texts, "-")).as_py()
    return others.count(b"-") == len(others) and leading in (0, len(others))


def _defused(texts: Any) -> Any:
    if not pc.any(risky := pc.match_substring_regex(texts, _FORMULA)).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, _HARMLESS))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)
