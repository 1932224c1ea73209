"""CSV files that a spreadsheet can open without running any of their text."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"^(?:[\s\p{Z}]*[=+\-@]|[\t\r])"
_HARMLESS = r"^\s*(?:[+-]?[\d.,]+(?:[eE][+-]?\d+)?\s*%?|[+-]+)\s*$"
_BLOCK_CELLS = 2**20


def write_csv(frame: pd.DataFrame, path: Path | str) -> None:
    """Write UTF-8, with an apostrophe before any text that looks like a formula."""
    step = 1 + _BLOCK_CELLS // max(1, frame.shape[1])
    with Path(path).open("wb") as file:
        names = _fields(pd.Series(frame.columns.to_flat_index(), dtype=object))
        file.write(",".join(names.to_pylist()).encode() + b"\n")
        for start in range(0, len(frame) if frame.shape[1] else 0, step):
            columns = [_fields(cells) for _, cells in frame.iloc[start : start + step].items()]
            lines = pc.binary_join_element_wise(*columns, ",")
            if len(columns) == 1:  # or an empty cell would be an empty line
                lines = pc.if_else(pc.equal(lines, ""), '""', lines)
            file.write("\n".join(lines.to_pylist()).encode() + b"\n")


def _fields(cells: pd.Series[Any]) -> Any:
    """Each cell as it is written. Arrow spells a number several times faster than pandas does."""
    numeric = cells.dtype.kind in "iuf"
    texts = pa.array(cells if numeric else cells.astype("str"), from_pandas=True)
    texts = texts.cast(pa.string()).fill_null("")
    if numeric:
        return texts
    if pc.any(risky := pc.match_substring_regex(texts, _FORMULA)).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(texts, _HARMLESS))
        texts = pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)
    if pc.any(special := pc.match_substring_regex(texts, r'[",\r\n]')).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(special, quoted, texts)
    return texts
