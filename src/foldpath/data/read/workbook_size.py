"""Refuse a workbook that would expand past the limits, before calamine expands it.

calamine allocates every cell of a sheet's used range and copies a shared or repeated text into
each cell that shows it. It has no limit of its own, and cannot be interrupted.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cache

import olefile

from foldpath.data.table import MAX_BYTES, check_bytes, check_size

CELL_BYTES = 32
"""What calamine allocates for a cell, filled or not."""

type _Cell = tuple[int, int, int]
"""A filled cell's row and column from 1, and the bytes of text that it borrows or repeats."""

_NUMBER = rb"""\s*=\s*["']\+?0*(\d{1,18})"""
_SHARED_START = re.compile(rb"<(?:\w+:)?si\b")
_XLSX_TAG = re.compile(rb"<(?:\w+:)?(row|c)\b([^<>]*)>(?:\s*<(?:\w+:)?v\b[^<>]*>0*(\d{1,18})<)?")
_XLSX_PLACE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,7})0*(\d{1,18})""")
_XLSX_SHARED = re.compile(rb"""\st\s*=\s*["']s["']""")
_ODS_ROW = re.compile(rb"<table:table(-row)?(?=[\s/>])([^<>]*)>")
_ODS_ROWS = re.compile(rb"number-rows-repeated" + _NUMBER)
_ODS_COLUMNS = re.compile(rb"number-columns-repeated" + _NUMBER)
_ODS_SPACES = re.compile(rb"text:c" + _NUMBER)
_ODS_TEXT = re.compile(rb""">([^<]+)|(?:string-value|formula)\s*=\s*("[^"]*|'[^']*)""")
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell")
_XLS_BOF, _XLS_SST, _XLS_CONTINUE, _XLS_SHARED, _XLS_NUMBERS = 0x809, 0xFC, 0x3C, 0xFD, 0xBD
_XLS_CELLS = {0x06, 0xD6, 0x203, 0x204, 0x205, 0x27E, _XLS_SHARED, _XLS_NUMBERS}
_XLSB_ROW, _XLSB_SHARED, _XLSB_STRING = 0, 7, 19
_XLSB_CELLS = range(2, 12)


def check_workbook(name: str, data: bytes) -> None:
    """Refuse an xlsx, xlsb, ods or xls file that is past the limits once it is expanded."""
    if not data.startswith(b"PK"):
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            for stream in filter(file.exists, ("Workbook", "Book")):
                _check_sheets(name, _xls_cells(file.openstream(stream).read()))
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    check_bytes(name, sum(member.file_size for member in members))
    shared = [0]
    for member in sorted(members, key=lambda each: "sharedstrings" not in each.filename.lower()):
        part, content = member.filename.lower(), _unpack(archive, member)
        if part.endswith("sharedstrings.xml"):
            shared = [len(each) for each in _SHARED_START.split(content)[1:]]
        elif part.endswith("sharedstrings.bin"):
            shared = [len(body) for kind, body in _xlsb_records(content) if kind == _XLSB_STRING]
        elif part == "content.xml":
            _check_sheets(name, _ods_cells(content))
        elif part.endswith(".bin") and "sheets/" in part:
            _check_sheets(name, _xlsb_cells(content, shared))
        elif b"sheetData" in content and not _is_plainly_small(content, max(shared, default=0)):
            _check_sheets(name, _xlsx_cells(content, shared))


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # calamine unpacks past a member's declared size, so see that there is nothing there.
    longer = copy(member)
    longer.file_size += 1
    with archive.open(longer) as source:
        content = source.read(longer.file_size)
    if len(content) > member.file_size:
        raise zipfile.BadZipFile(f"{member.filename} is larger than it declares")
    return content


def _check_sheets(name: str, cells: Iterable[_Cell | None]) -> None:
    """Add up sheets that are loaded together, and stop at the limit. None begins a sheet."""
    size = height = width = 0
    for cell in cells:
        if cell is None:
            height = width = 0
            continue
        row, column, text = cell
        size += text
        if row > height or column > width:
            size -= height * width * CELL_BYTES
            height, width = max(height, row), max(width, column)
            size += height * width * CELL_BYTES
        if size > MAX_BYTES:
            check_size(f"the used range of {name}", height, width)
            check_bytes(name, size)


def _is_plainly_small(xml: bytes, longest: int) -> bool:
    """Whether an upper bound is within the limit, which spares most sheets a walk in Python."""
    placed = xml.count(b'<c r="')
    unplaced = placed != xml.count(b"<c ") or any(each in xml for each in (b"<c>", b":c ", b":c>"))
    if unplaced or not placed:
        return False
    letters = 1
    while letters < 4 and re.search(rb'<c r="[A-Za-z]{%d}' % (letters + 1), xml):
        letters += 1
    width = _column_number(b"Z" * letters) if letters < 4 else MAX_BYTES
    rows = (MAX_BYTES - placed * longest) // (width * CELL_BYTES)
    return rows > 0 and not re.search(rb'<c r="[A-Za-z]*+\d{%d}' % len(str(rows)), xml)


def _xlsx_cells(xml: bytes, shared: list[int]) -> Iterator[_Cell]:
    row = column = 0
    for tag in _XLSX_TAG.finditer(xml):
        kind, attributes, value = tag.groups()
        place = _XLSX_PLACE.search(attributes)
        if kind == b"row":
            row, column = int(place[2]) if place else row + 1, 0
            continue
        column = _column_number(place[1]) if place else column + 1
        if not attributes.endswith(b"/"):
            text = _length(shared, int(value)) if value and _XLSX_SHARED.search(attributes) else 0
            yield int(place[2]) if place else row, column, text


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def _length(shared: list[int], index: int) -> int:
    return shared[index] if index < len(shared) else 0


def _ods_cells(xml: bytes) -> Iterator[_Cell | None]:
    """The last filled cell of each row. The empty cells and rows that end a sheet cost nothing."""
    yield 0, 0, _spaces(xml)
    height, following = 0, _ODS_ROW.search(xml)
    while tag := following:
        following = _ODS_ROW.search(xml, tag.end())
        if not tag[1]:
            height = 0
            yield None
            continue
        row = xml[tag.end() : following.start() if following else None]
        row = row.partition(b"</table:table-row>")[0]
        times = int(repeated[1]) if (repeated := _ODS_ROWS.search(tag[2])) else 1
        height += times
        if (last := max(map(row.rfind, (b"value", b"formula", b"<text:p")))) < 0:
            continue
        end = row.find(b">", last)
        width = row.count(b"<table:table-cell", 0, end) + row.count(b"<table:covered-", 0, end)
        copied = 0
        for repeated in _ODS_COLUMNS.finditer(row, 0, end):
            after = _ODS_CELL.search(row, repeated.end())
            cell = row[row.rfind(b"<", 0, repeated.start()) : after.start() if after else None]
            copies = max(int(repeated[1]) - 1, 0)
            width, copied = width + copies, copied + copies * _ods_text(cell)
        yield height, width, times * copied + ((times - 1) * _ods_text(row) if times > 1 else 0)


def _ods_text(xml: bytes) -> int:
    return sum(len(text or attribute) for text, attribute in _ODS_TEXT.findall(xml)) + _spaces(xml)


def _spaces(xml: bytes) -> int:
    return sum(map(int, _ODS_SPACES.findall(xml)))


def _xls_cells(stream: bytes) -> Iterator[_Cell | None]:
    shared: list[int] = []
    strings: list[bytes] = []
    at = 0
    while at + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, at)
        body, at = stream[at + 4 : at + 4 + length], at + 4 + length
        if kind == _XLS_SST or (strings and kind == _XLS_CONTINUE):
            strings.append(body)
        elif strings:
            shared, strings = list(_xls_lengths(strings)), []
        if kind == _XLS_BOF:
            yield None
        elif kind in _XLS_CELLS and len(body) >= 8:
            row, column = struct.unpack_from("<HH", body)
            if kind == _XLS_NUMBERS:
                column = int.from_bytes(body[-2:], "little")
            index = int.from_bytes(body[6:10], "little")
            yield row + 1, column + 1, _length(shared, index) if kind == _XLS_SHARED else 0


def _xls_lengths(records: list[bytes]) -> Iterator[int]:
    """The length of each shared string. One may run on into the next record, in another width."""
    rest = iter(records)
    body, at = next(rest), 8
    while True:
        while at >= len(body):
            at -= len(body)
            if not (body := next(rest, b"")):
                return
        left, flags = struct.unpack_from("<HB", body, at)
        yield left
        at, trailer = at + 3, 0
        for flag, size, unit in ((8, 2, 4), (4, 4, 1)):  # formatting runs, and phonetic text
            if flags & flag:
                trailer += unit * int.from_bytes(body[at : at + size], "little")
                at += size
        while left > (room := (len(body) - at) >> (flags & 1)):
            if not (body := next(rest, b"")):
                return
            left, flags, at = left - room, body[0], 1
        at += (left << (flags & 1)) + trailer


def _xlsb_cells(stream: bytes, shared: list[int]) -> Iterator[_Cell]:
    row = 0
    for kind, body in _xlsb_records(stream):
        if kind == _XLSB_ROW:
            row = int.from_bytes(body[:4], "little")
        elif kind in _XLSB_CELLS:
            index = int.from_bytes(body[8:12], "little")
            text = _length(shared, index) if kind == _XLSB_SHARED else 0
            yield row + 1, int.from_bytes(body[:4], "little") + 1, text


def _xlsb_records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record's type and body. The type and the length are written seven bits to a byte."""
    source = io.BytesIO(stream)

    def number() -> int:
        value = 0
        for shift in (0, 7, 14, 21):
            byte = int.from_bytes(source.read(1))
            value |= (byte & 127) << shift
            if byte < 128:
                break
        return value

    while source.tell() < len(stream):
        yield number(), source.read(number())
