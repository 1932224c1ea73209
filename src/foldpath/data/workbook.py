"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from foldpath.data.layout import HEAD_ROWS, find_layout, finish
from foldpath.data.options import Spelling
from foldpath.data.table import MAX_BYTES, Table, check_size, listed, match_name, quote, tidy_name
from foldpath.errors import FoldpathError, unknown_name

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_FAR_CELL = re.compile(rb' r="[A-Z]{2,3}\d{5}')


def read_workbook(name: str, data: bytes, spelling: Spelling, expected: Collection[str]) -> Table:
    """The table on the sheet that is named, or else on the one that looks most like data."""
    merges = b"opendocument" not in data[:200]  # which calamine cannot read from ODS
    try:
        if zipfile.is_zipfile(io.BytesIO(data)) and data.startswith(b"PK"):
            _check_unpacked(name, zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        title, notes = _choose_sheet(name, book, spelling.sheet, expected)
        sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise FoldpathError(
            f"{name} is not a workbook that can be read ({quote(error)}); unpack it, remove its "
            "password, or save it again"
        ) from None
    check_size(name, sheet.height, sheet.width)
    rows = sheet.to_python()
    _fill_down(rows, sheet.merged_cell_ranges if merges else [], sheet.start or (0, 0))
    # Rows are numbered as the spreadsheet shows them, though only its used range is loaded.
    top = min(sheet.start[0] if sheet.start else 0, 1000)
    head = [list(map(tidy_name, row)) for row in rows[: HEAD_ROWS + (spelling.header or 0)]]
    if not any(map(any, head)):
        raise FoldpathError(f"sheet {quote(title)} of {name} is empty")
    layout = find_layout([[]] * top + head, spelling.header, expected)
    cells = np.array(rows[layout.start - top :], dtype=object).reshape(-1, len(rows[0]))
    cells[cells == ""] = None
    names = None if layout.header is None else head[layout.header - top]
    table = finish(name, pd.DataFrame(cells, dtype=object), names, [*notes, *layout.notes])
    return replace(table, frame=table.frame.convert_dtypes())


def _fill_down(rows: list[list[Any]], merged: Any, origin: tuple[int, int]) -> None:
    """A cell that is merged down its column stands for each of the rows that it spans."""
    for (first, column), (last, _) in merged:
        first, last, column = first - origin[0], last - origin[0], column - origin[1]
        if 0 < first < len(rows) and 0 <= column < len(rows[0]):
            for row in rows[first + 1 : last + 1]:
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
            cells = {
                tidy_name(cell).casefold() for row in sheet.to_python(nrows=20) for cell in row
            }
            ranks[title] = (len(names & cells) * (sheet.width > 1), sheet.height * sheet.width)
    if not ranks:
        raise FoldpathError(f"{name} is empty")
    best = max(ranks, key=ranks.__getitem__)
    if others := [title for title in ranks if title != best]:
        return best, [f"Read the sheet {quote(best)}; --sheet chooses {listed(others, 'or')}."]
    return best, []


def _check_unpacked(name: str, archive: zipfile.ZipFile) -> None:
    """Refuse a small file that would fill the memory, since every cell of a range is allocated."""
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise FoldpathError(f"{name} unpacks to over 1 GiB, which is the limit; save it as Parquet")
    for member in archive.namelist():
        if member.startswith("xl/worksheets/sheet") and _FAR_CELL.search(
            xml := archive.read(member)
        ):
            widest, last = b"  A", 1
            for cell in _FILLED_CELL.finditer(xml):
                widest, last = max(widest, cell[1].rjust(3)), int(cell[2])
            check_size(f"the used range of {name}", last, _column_number(widest))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.strip()[::-1]))
