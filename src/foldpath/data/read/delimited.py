"""Text files whose columns are divided by a separator, or aligned with spaces.

Arrow parses the rows. The separator and the header are found here and in `layout`, and not by
DuckDB's sniffer: of the 23 text files in `tests/data/test_files.py`, DuckDB 2.0 finds the column
names of 15. It misses those under a title, a "sep=" line or lines of metadata, and all that are
aligned with spaces. Sniffing alone also takes 2 to 4 times as long as reading the whole file here.
"""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from foldpath.arrays import row_blocks
from foldpath.data.columns.cells import matches, unchunked
from foldpath.data.options import Dialect
from foldpath.data.read.layout import HEAD_ROWS, Layout, are_values, find_layout, finish
from foldpath.data.table import MAX_BYTES, Table, check_size, quote
from foldpath.errors import FoldpathError
from foldpath.words import counted

_SPACE, _GAP, _NONE = " ", "  ", "\x1f"
"""Any run of spaces; two or more, which lets a name hold one; and a file of one column."""
_MARKS = ("\t", ";", ",", "|")
_SEPARATORS = (*_MARKS, _SPACE, _GAP)
_UNDIVIDED = r".*(?:[\t;,|]|\S  +\S|\d +[-\d]).*"
_NOT_A_TABLE = re.compile(rb'(?i)\s*(?:\[?\s*\{\s*"|<(?:!doctype|\?xml|html|table)\b|%PDF)')
_HEAD_BYTES = 2**18
_MOST_FOOTNOTES = 20


@contextmanager
def _long_cells() -> Iterator[None]:
    """Lift the csv module's limit on a cell, which holds for the whole process, for a while."""
    usual = csv.field_size_limit(MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


@_long_cells()
def read_delimited(
    name: str,
    data: bytes,
    dialect: Dialect,
    expected: Collection[str],
    notes: list[str],
    keep_blank_rows: bool,
) -> Table:
    """The table in a file's text, which is UTF-8. Every cell is a string."""
    data = data.removeprefix(codecs.BOM_UTF8)
    doubled = False
    if b"\r" in data:
        doubled = keep_blank_rows and b"\r\r\n" in data
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if re.fullmatch(rb"[\s,;|]*", data):
        raise FoldpathError(f"{name} is empty")
    if _NOT_A_TABLE.match(data):
        raise FoldpathError(f"{name} is JSON, HTML or PDF; save its table as CSV")
    lines = _first_lines(data, HEAD_ROWS + (dialect.header or 0))
    separator = dialect.separator or _separator(lines, expected)
    rows = list(_split(lines, separator))
    if not _written(rows):
        raise FoldpathError(f"{name} is empty")
    check_size(name, _line_breaks(data), _width(rows))
    rows = _mend_header(rows, separator)
    layout = find_layout(rows, dialect.header, expected)
    width = _body_width(name, rows, layout)
    # An empty line is a blank row, unless one follows every line or only others follow it.
    empty_lines = keep_blank_rows and not doubled and bool(re.search(rb"[^\n]\n[^\n]", data))
    if empty_lines:
        data = re.sub(rb"\n +(?=\n)", b"\n", data.rstrip(b"\n \x1a"))
    body, footnotes = _parse(name, data, separator, layout.start, width, empty_lines)
    table = finish(name, body, layout, [*notes, *layout.notes, *footnotes], keep_blank_rows)
    return replace(table, separator=separator)


def _first_lines(data: bytes, most: int) -> list[str]:
    file, lines = io.BytesIO(data), []
    for line in islice(file, most):
        lines.append(line.decode())
        if file.tell() > _HEAD_BYTES and len(lines) >= most - HEAD_ROWS + 12:
            break
    return lines


def _line_breaks(data: bytes, start: int = 0) -> int:
    """How many follow `start`. `bytes.count` takes five times as long."""
    codes = np.frombuffer(data, np.uint8)[start:]
    return sum(int(np.count_nonzero(codes[at] == ord("\n"))) for at in row_blocks(len(codes), 4))


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == _SPACE:
        lines = (line.strip().replace("\t", " ") for line in lines)
    elif separator == _GAP:
        lines, separator = (re.sub(r"\s{2,}|\t", _NONE, line.strip()) for line in lines), _NONE
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _written(rows: Iterable[list[str]]) -> list[list[str]]:
    return [row for row in rows if any(map(str.strip, row))]


def _width(rows: list[list[str]]) -> int:
    """The number of fields that accounts for most of the separators."""
    counts = Counter(map(len, _written(rows)))
    return max(
        counts, key=lambda width: (counts[width] > 1, counts[width] * (width - 0.9)), default=1
    )


def _separator(lines: list[str], expected: Collection[str]) -> str:
    """The separator that gives rows of one width, with cells that hold no other separator."""
    if declared := re.fullmatch(r'"?sep=([!-~\t])"?\s*', lines[0]):
        return declared[1]
    scores, head = {}, "".join(lines)
    for separator in [each for each in _SEPARATORS if each in head] + [_NONE]:
        rows = _written(_split(lines, separator))
        if len(rows) > 1 and rows[-1][-1].endswith("\n"):  # its quote is still open
            rows.pop()
        width = _width(rows)
        if rows and (width > 1 or separator == _NONE):
            even = [row for row in rows if len(row) == width]
            if separator in _MARKS and len(even) > 0.8 * len(rows) and _is_header(even):
                return separator
            cells = [cell.strip() for row in even[:: 1 + len(even) * width // 2000] for cell in row]
            undivided = matches(pa.array(cells), f"(?s){_UNDIVIDED}") & ~are_values(cells)
            scores[separator] = len(even) / len(rows) * (1 - 0.9 * undivided.mean())
    if _NONE in scores and lines[0].strip('" \n').lower() not in map(str.lower, expected):
        scores[_NONE] *= 0.1  # one column is always even, and seldom what was meant
    return max(scores, key=scores.__getitem__, default=",")


def _is_header(rows: list[list[str]]) -> bool:
    """Whether the first row holds names with no other separator in them, above some values."""
    names, last = are_values([cell.strip() for cell in (*rows[0], *rows[-1])]).reshape(2, -1)
    return bool(last.any() and not names.any() and not matches(pa.array(rows[0]), _UNDIVIDED).any())


def _mend_header(rows: list[list[str]], separator: str) -> list[list[str]]:
    """Undo NumPy's "# " before the names, and R's lack of a name above its row names."""
    first, width = rows[0], _width(rows)
    if len(rows) < 4 or not first:
        return rows
    if first[0] == "#" and len(first) == width + 1:
        first = first[1:]
    elif len(first) == width:
        first = [re.sub(r"^# (?!of )(?=\S)", "", first[0]), *first[1:]]
    elif separator != "," and len(first) == width - 1 > 1 and not are_values(first).any():
        body = [row for row in rows[1:] if len(row) == width]
        if len({row[0] for row in body}) == len(body) and any(row[-1] for row in body):
            titled = are_values(body[0]).sum() < are_values(body[-1]).sum() / 2
            first = first if titled else ["row names", *first]
    return [first, *rows[1:]]


def _body_width(name: str, rows: list[list[str]], layout: Layout) -> int:
    """The number of fields in a row of data, which the header must account for."""
    if not (body := _written(rows[layout.start :])):
        raise FoldpathError(f"{name} has a header and no rows below it")
    width = _width(body)
    if layout.header is None:
        above = [row for row in rows[: layout.start] if _extent(row) > 1]
        if not above:
            return width
    header = above[0] if layout.header is None else rows[layout.header]
    if layout.header is not None and any(len(row) == len(header) for row in body):
        return len(header) if _extent(header) > width or width > len(header) + 1 else width
    if layout.header is not None and _extent(header) <= width:
        if max(map(_extent, body)) <= len(header):
            return width
    elif layout.header is None and len(header) == width:
        return width
    raise FoldpathError(
        f"{name} has ragged rows: line {rows.index(header) + 1} has "
        f"{counted(len(header), 'field')} and those below have {width}; mend it, or set "
        "data.separator or data.header"
    )


def _extent(row: list[str]) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)


def _parse(
    name: str, data: bytes, separator: str, skip: int, width: int, empty_lines: bool
) -> tuple[list[pa.Array], list[str]]:
    """The columns below `skip` rows, and a note on any lines of another width that end them."""
    data, start = _find_body(data, separator, skip)
    if aligned := separator in (_SPACE, _GAP):
        separator = _NONE

    def unclosed(text: str) -> FoldpathError:
        line = data.count(b"\n", 0, max(start, data.find(text.encode(), start))) + 1
        return FoldpathError(f"{name} has a quote on line {line} that is never closed; close it")

    quoted = not aligned and data.find(b'"', start) >= 0
    table, odd = _read_rows(pa.py_buffer(data)[start:], separator, width, quoted, empty_lines)
    if table is None and not odd:
        raise FoldpathError(f"{name} has a quote that is never closed; close it")
    tail = data[max(start, len(data) - _HEAD_BYTES) :].decode(errors="ignore")
    if table is None or (odd and not _are_footnotes(odd, tail, separator)):
        row = odd[0]
        if quoted and "\n" in row.text and row.text.count('"') % 2:
            raise unclosed(row.text)
        place = (b"\n%b\n" % data).find(f"\n{row.text}\n".encode(), start)
        line = data.count(b"\n", 0, max(start, place)) + 1
        raise FoldpathError(
            f"{name} has ragged rows: line {line} has {counted(row.actual_columns, 'field')} where "
            f"{width} are expected, in {quote(row.text)}; mend it, or set data.separator"
        )
    if quoted and (cell := _runaway(table, _line_breaks(data, start), tail, separator)):
        raise unclosed('"' + cell.split("\n")[0])
    columns = table.columns
    del table  # so that each column's blocks are freed as they are joined
    for at, column in enumerate(columns):
        columns[at] = unchunked(column)
    if not odd:
        return columns, []
    return columns, [f"Skipped {counted(len(odd), 'row')} below the table: {quote(odd[0].text)}."]


def _find_body(data: bytes, separator: str, skip: int) -> tuple[bytes, int]:
    """The text with its body as Arrow can parse it, and where that starts: after `skip` rows."""
    file = io.BytesIO(data)
    rows = _split(map(bytes.decode, file), separator)
    for _ in islice(rows, skip):  # any of which may span several lines
        pass
    start, mark = file.tell(), re.escape(separator.encode())
    if separator in (_SPACE, _GAP):
        data = data[:start] + "\n".join(map(_NONE.join, rows)).encode()
    elif re.search(rb'%b "[^"]' % mark, data[start : start + _HEAD_BYTES]):
        data = data[:start] + re.sub(rb'(?<=%b) +(?="[^"])' % mark, b"", data[start:])
    return data, start


def _read_rows(
    body: pa.Buffer, separator: str, width: int, quoted: bool, empty_lines: bool
) -> tuple[pa.Table | None, list[pyarrow.csv.InvalidRow]]:
    """The rows of `width` fields, or None if reading failed, and the first rows of other widths."""
    odd: list[pyarrow.csv.InvalidRow] = []

    def note(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f"{separator} \t\x1a"):
            odd.append(row)
        return "skip" if len(odd) <= _MOST_FOOTNOTES else "error"

    names = [str(at) for at in range(width)]
    table = None
    # A row must fit in a block. Small blocks take less memory, so they are tried first.
    for block_size in (max(2**20, 2**12 * width), min(len(body) + 1, 2**31 - 1)):
        odd.clear()
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                body,
                # On one thread the odd rows are met in order.
                pyarrow.csv.ReadOptions(
                    use_threads=False, column_names=names, block_size=block_size
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator,
                    quote_char=quoted and '"',
                    newlines_in_values=quoted,
                    ignore_empty_lines=not empty_lines,
                    invalid_row_handler=note,
                ),
                # Each column would build its own index, of some kB, of the spellings of null.
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.large_string()),
                    null_values=[],
                ),
            )
        if table is not None or len(odd) > _MOST_FOOTNOTES:
            break
    return table, odd


def _runaway(table: pa.Table, breaks: int, tail: str, separator: str) -> str:
    """A cell that swallowed the rows up to the next stray quote or to the end, if one did.

    The text of the rows has so many line `breaks`, and ends in `tail`.
    """
    if not len(table) or breaks - tail.count("\n", len(tail.rstrip())) < len(table):
        return ""
    last = table[-1][-1].as_py()
    if "\n" in last.strip() and not tail.rstrip().endswith('"'):
        return last
    cells = pa.chunked_array([chunk for column in table.columns for chunk in column.chunks])
    long = cells.filter(pc.match_substring(cells, "\n"))
    # An address may by chance have the commas of a row, but not every one, and no bare number.
    whole = pc.multiply(pc.count_substring(long, "\n"), table.num_columns - 1)
    mark = f"[\\x{ord(separator):02x}\n]"
    if pc.all(pc.greater_equal(pc.count_substring(long, separator), whole)).as_py():
        long = long.filter(pc.match_substring_regex(long, rf"{mark}-?\d[\d.,]*{mark}"))
        return long[0].as_py() if len(long) and table.num_columns > 1 else ""
    return ""


def _are_footnotes(odd: list[pyarrow.csv.InvalidRow], tail: str, separator: str) -> bool:
    """Whether these rows end the text, and are words set apart and not rows that were cut short."""
    lines = tail.rstrip().split("\n")
    written = [at for at, line in enumerate(lines) if line.strip(f"{separator} \t\x1a")]
    if [lines[at].strip() for at in written[-len(odd) :]] != [row.text.strip() for row in odd]:
        return False
    apart = not lines[written[-len(odd)] - 1].strip(f"{separator} \t")
    for row in odd:
        cells = row.text.split(separator)
        marked = re.match(r"(?i)```|#|\(|(?:source|notes?|total)\b", row.text)
        if not marked and (
            are_values(cells[:1])[0] or not (apart or (" " in cells[0] and len(cells) == 1))
        ):
            return False
    return True
