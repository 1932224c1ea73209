"""CSV files that a spreadsheet can open without running any of their text."""

from pathlib import Path
from typing import Any

import pandas as pd

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_HARMLESS = r"\s*(?:[+-]?[\d.,]+(?:[eE][+-]?\d+)?\s*%?|[+-]+)\s*"


def write_csv(frame: pd.DataFrame, path: Path | str) -> None:
    """Write UTF-8, with an apostrophe before any text that looks like a formula."""
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, _as_text(frame.iloc[:, position]))
    safe.columns = pd.Index(_as_text(pd.Series(frame.columns, dtype=object)))
    safe.to_csv(path, index=False, lineterminator="\n")


def _as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    text = cells.astype("string")
    risky = (text.str.match(_FORMULA) & ~text.str.fullmatch(_HARMLESS)).fillna(False)
    return text.mask(risky, "'" + text) if risky.any() else cells
