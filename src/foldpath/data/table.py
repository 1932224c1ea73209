"""Raw rows under distinct names, the limits on their size, and finding a column among them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from foldpath.arrays import Array
from foldpath.data.columns.cells import as_cells
from foldpath.data.columns.names import names_an_identifier, names_an_owner
from foldpath.errors import FoldpathError, unknown_name
from foldpath.words import listing

MAX_BYTES = 2**30
MAX_COLUMNS = 100_000
"""Beside the target."""
MAX_CELLS = 100_000_000
_MOST_QUOTED = 40


@dataclass(frozen=True)
class Table:
    """Cells as they were written, before any column is given a kind.

    Attributes
    ----------
    name : str
        What messages call it.
    columns : DataFrame, or dict of string arrays
        Under distinct names. A frame's index counts the rows that were read, from 0. A text file's
        stay in Arrow, since pandas takes longer to wrap a short column than Arrow to parse it.
    notes : tuple of str
        What was guessed or skipped in reading it.
    separator : str
        Of a text file. It hints at the decimal mark.
    headed : bool
        False if the names are only positions.
    aliases : mapping
        Under a header of several rows, the column that each other way to name one stands for.
    encoding : str, optional
        Of a text file that is not Unicode.
    """

    name: str
    columns: pd.DataFrame | dict[str, pa.Array]
    notes: tuple[str, ...] = ()
    separator: str = ""
    headed: bool = True
    aliases: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None

    @classmethod
    def of(cls, rows: Any, name: str = "the table") -> Self:
        """The table of a data frame, or of anything that makes one.

        Dates and identifiers in its index become columns, since the split must respect them.
        """
        single = isinstance(rows, Mapping) and not any(
            map(pd.api.types.is_list_like, rows.values())
        )
        frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame([rows] if single else rows)
        frame = frame.set_axis(distinct_names(frame.columns), axis=1)
        for level in reversed(range(frame.index.nlevels)):
            keys = frame.index.get_level_values(level)
            dated = isinstance(keys, pd.DatetimeIndex | pd.PeriodIndex)
            label = tidy_name(keys.name or "date")
            wanted = dated or names_an_identifier(label) or names_an_owner(label)
            if wanted and label not in frame:
                frame.insert(0, label, keys)
        return cls(name, frame.reset_index(drop=True))

    @cached_property
    def names(self) -> list[str]:
        if isinstance(self.columns, pd.DataFrame):
            return self.columns.columns.tolist()
        return list(self.columns)

    @cached_property
    def index(self) -> pd.Index:
        if isinstance(self.columns, pd.DataFrame):
            return self.columns.index
        return pd.RangeIndex(len(self.columns[self.names[0]]))

    @cached_property
    def frame(self) -> pd.DataFrame:
        if isinstance(self.columns, pd.DataFrame):
            return self.columns
        return pa.table(self.columns).to_pandas(use_threads=False)

    def series(self, name: str) -> pd.Series:
        column = self.columns[name]
        return column if isinstance(column, pd.Series) else column.to_pandas().rename(name)

    def cells(self, name: str) -> pa.Array:
        """A column as numbers, timestamps or strings, in which a null is missing."""
        if not isinstance(self.columns, pd.DataFrame):
            return self.columns[name]
        if name in self._floats:
            return pa.array(self._floats[name], from_pandas=True)
        return as_cells(self.columns[name])

    @cached_property
    def _floats(self) -> dict[str, Array]:
        """A frame's columns of floats, taken as one array, since a series for each is costly."""
        plain = np.array([dtype == np.float64 for dtype in self.frame.dtypes], dtype=bool)
        block = self.frame.loc[:, plain]
        return dict(zip(block.columns.tolist(), block.to_numpy().T, strict=True))

    def find(self, wanted: str) -> str:
        """The column of that name, ignoring case and outer spaces, or at that position from 1."""
        if wanted in self.columns:  # without a pass over the names of a wide table
            return wanted
        names = self.names
        if (name := match_name(wanted, names) or self.aliased(wanted)) is not None:
            return name
        if not wanted.strip().removeprefix("-").isdecimal():
            raise unknown_name("column", wanted, names, self.name)
        if not 0 < abs(position := int(wanted)) <= len(names):
            raise FoldpathError(
                f"no column {position} in {self.name}; give a name, or 1 to {len(names)}"
            )
        return names[position - (position > 0)]

    def aliased(self, wanted: str) -> str | None:
        """The column that `wanted` is an alias of."""
        return self.aliases.get(match_name(wanted, list(self.aliases)) or "")

    def find_all(self, wanted: Iterable[str]) -> list[str]:
        """Several columns. "a,b" is two of them, unless one has that name."""
        found = []
        for each in wanted:
            whole = each in self.columns or match_name(each, self.names)
            found += [self.find(part) for part in ([each] if whole else each.split(","))]
        return list(dict.fromkeys(found))


def check_size(name: str, n_rows: int, n_columns: int) -> None:
    """Refuse a table past the limits."""
    if n_columns > MAX_COLUMNS + 1:
        raise FoldpathError(
            f"{name} has {n_columns:,} columns and the limit is {MAX_COLUMNS:,} beside the target; "
            "save it with fewer"
        )
    if n_rows * n_columns > MAX_CELLS:
        raise FoldpathError(
            f"{name} has {n_rows * n_columns:,} cells and the limit is {MAX_CELLS:,}; "
            "save a sample of its rows"
        )


def check_bytes(name: str, size: int) -> None:
    """Refuse a file that holds more than the limit, or would once it was expanded."""
    if size > MAX_BYTES:
        raise FoldpathError(
            f"{name} holds over 1 GiB once expanded, which is the limit; save a sample of its "
            "rows, without its longest texts or any stray cells far from the table"
        )


def tidy_name(name: Any) -> str:
    """A name on one line, with single spaces and composed accents."""
    if isinstance(name, float) and name.is_integer():
        name = int(name)
    text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())


def distinct_names(names: Iterable[Any]) -> list[str]:
    """Tidy names. A blank one becomes "column 3", and a second "x" becomes "x (2)"."""
    tidy = [tidy_name(name) or f"column {place}" for place, name in enumerate(names, 1)]
    taken, seen = set(tidy), Counter[str]()
    for place, name in enumerate(tidy):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            tidy[place] = f"{name} ({seen[name]})"
    return tidy


def loose_name(name: str) -> str:
    """What names that differ only in case and in "_" for " " have in common."""
    return name.casefold().replace("_", " ")


def match_name(wanted: str, names: Sequence[str]) -> str | None:
    """The name that is `wanted` or, failing that, differs from it only in case and "_" for " "."""
    wanted = tidy_name(wanted)
    if wanted in names:
        return wanted
    key = loose_name(wanted)
    alike = [name for name in names if loose_name(name) == key]
    if len(alike) > 1:
        raise FoldpathError(f"{quote(wanted)} could be {listed(alike, 'or')}; spell it exactly")
    return alike[0] if alike else None


def quote(text: Any) -> str:
    """A user's text, fit for a one-line message."""
    shown = "".join(each if each.isprintable() else " " for each in str(text)[:200]).strip()
    return f'"{shown}"' if len(shown) <= 2 * _MOST_QUOTED else f'"{shown[:_MOST_QUOTED]}…"'


def listed(texts: Sequence[Any], last: str = "and", most: int = 6) -> str:
    """Quote some texts in a sentence: "a", "b" and 3 more."""
    parts = [quote(text) for text in texts[:most]]
    if len(texts) > most:
        parts.append(f"{len(texts) - most:,} more")
    return listing(parts, last)
