"""Excel and OpenDocument workbooks."""

import io
import struct
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from foldpath.data.options import Dialect
from foldpath.data.read.formulas import count_unevaluated
from foldpath.data.read.layout import HEAD_ROWS, find_layout, finish
from foldpath.data.read.workbook_size import CELL_BYTES, check_workbook
from foldpath.data.table import Table, check_bytes, check_size, listed, match_name, quote, tidy_name
from foldpath.errors import FoldpathError, unknown_name
from foldpath.words import counted

_UNREADABLE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    RuntimeError,
)
"""olefile raises OSError, and zipfile RuntimeError for a password or an unknown compression."""


def read_workbook(
    name: str, data: bytes, dialect: Dialect, expected: Collection[str], keep_blank_rows: bool
) -> Table:
    """The table on the sheet that is named, or else on the one that looks most like data."""
    try:
        check_workbook(name, data)
        # calamine cannot read merged cells from ODS.
        merges = (
            data[:2] != b"PK" or "content.xml" not in zipfile.ZipFile(io.BytesIO(data)).namelist()
        )
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        title, notes = _choose_sheet(name, book, dialect.sheet, expected)
        sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
    except _UNREADABLE as error:
        raise FoldpathError(
            f"{name} is not a workbook that can be read ({quote(error)}); unpack it, remove its "
            "password, or save it again"
        ) from None
    check_size(name, sheet.height, sheet.width)
    rows = _rows(name, sheet)
    _fill_down(name, rows, sheet.merged_cell_ranges if merges else [], sheet.start or (0, 0))
    # Rows are numbered as the spreadsheet shows them, though only its used range is loaded.
    top = min(sheet.start[0] if sheet.start else 0, 1000)
    head = [list(map(tidy_name, row)) for row in rows[: HEAD_ROWS + (dialect.header or 0)]]
    if not any(map(any, head)):
        raise FoldpathError(f"sheet {quote(title)} of {name} is empty")
    layout = find_layout([[]] * top + head, dialect.header, expected)
    cells = np.array(rows[layout.start - top :], dtype=object).reshape(-1, len(rows[0]))
    cells[blank := cells == ""] = None
    if (blank.any() or not cells.size) and (count := count_unevaluated(data, title)):
        cause = f"{counted(count, 'formula')} with no stored value"
        cure = "open it in a spreadsheet and save it again"
        if blank.all():
            raise FoldpathError(f"sheet {quote(title)} of {name} holds only {cause}; {cure}")
        notes.append(f"The sheet has {cause}, read as empty; {cure}.")
    table = finish(name, list(cells.T), layout, [*notes, *layout.notes], keep_blank_rows)
    return replace(table, columns=pd.DataFrame(table.columns, dtype=object).convert_dtypes())


def _rows(name: str, sheet: Any, most: int | None = None) -> list[list[Any]]:
    try:
        return list(sheet.to_python(nrows=most))
    except BaseException as error:
        # Far below zero calamine panics, with a class that cannot be imported.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise FoldpathError(
            f"sheet {quote(sheet.name)} of {name} has a date or a duration that is out of range; "
            "mend it, or format its column as numbers"
        ) from None


def _fill_down(name: str, rows: list[list[Any]], merged: Any, origin: tuple[int, int]) -> None:
    """A cell that is merged down its column stands for each of the rows that it spans."""
    size = 0
    for (first, column), (last, _) in merged:
        first, last, column = first - origin[0], last - origin[0], column - origin[1]
        if 0 < first < len(rows) and 0 <= column < len(rows[0]):
            below = rows[first + 1 : last + 1]
            size += len(below) * (CELL_BYTES + len(str(rows[first][column])))
            check_bytes(name, size)
            for row in below:
                row[column] = rows[first][column]


def _choose_sheet(
    name: str, book: Any, wanted: str | None, expected: Collection[str]
) -> tuple[str, list[str]]:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    titles = {tidy_name(each.name): each.name for each in sheets}
    if wanted is not None:
        if match := match_name(wanted, list(titles)):
            return titles[match], []
        if wanted.isdecimal() and 0 < int(wanted) <= len(sheets):
            return sheets[int(wanted) - 1].name, []
        raise unknown_name("sheet", wanted, titles, name)
    shown = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if len(shown) == 1:
        return shown[0], []
    names, ranks = {each.casefold() for each in expected}, {}
    for title in shown:
        if (sheet := book.get_sheet_by_name(title, load_merged_cells=False)).height:
            cells = {tidy_name(cell).casefold() for row in _rows(name, sheet, 20) for cell in row}
            ranks[title] = (len(names & cells) * (sheet.width > 1), sheet.height * sheet.width)
    if not ranks:
        raise FoldpathError(f"{name} is empty")
    best = max(ranks, key=ranks.__getitem__)
    if others := [title for title in ranks if title != best]:
        return best, [f"Read the sheet {quote(best)}; --sheet chooses {listed(others, 'or')}."]
    return best, []
