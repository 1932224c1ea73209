"""Read back the CSV files that `report.csv_file` writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

_GUARD = r"^'(?=\s*[=+\-@]|[\t\r])"
"""The apostrophe that keeps a spreadsheet from running a cell as a formula."""


def read_table(path: Path, text: Sequence[str] | None = ()) -> pd.DataFrame:
    """Only an empty cell is missing. The columns in `text` stay text; with None, all do."""
    options: dict[str, Any] = (
        {"dtype": str} if text is None else {"dtype": dict.fromkeys(text, str), "na_values": [""]}
    )
    try:
        table = pd.read_csv(path, keep_default_na=False, low_memory=False, **options)
    except pd.errors.EmptyDataError:  # a table with no columns
        return pd.DataFrame()
    table.columns = table.columns.str.replace(_GUARD, "", regex=True)
    for name in table.select_dtypes("str"):
        table[name] = table[name].str.replace(_GUARD, "", regex=True)
    return table
