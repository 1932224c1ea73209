"""Small files that would expand past the limit, and cells and rows of extreme size."""

import csv
import io
import re
import struct
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from foldpath.data.options import Dialect
from foldpath.data.read.files import read_table
from foldpath.errors import FoldpathError

LONG = "a" * 30_000


@pytest.fixture
def table(tmp_path):
    def table(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, Dialect(), ["x"], **options).frame

    return table


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def parquet(column, **options):
    pq.write_table(pa.table({"x": column}), file := io.BytesIO(), **options)
    return file.getvalue()


def coded(text=LONG, rows=300_000):
    return pa.DictionaryArray.from_arrays(np.arange(rows) % 2, [text, text[1:]])


def repeated_groups(column, times, **options):
    rows = pa.table({"x": column})
    with pq.ParquetWriter(file := io.BytesIO(), rows.schema, **options) as writer:
        for _ in range(times):
            writer.write_table(rows)
    return file.getvalue()


def xlsx(rows, shared="", extra=""):
    book = openpyxl.Workbook()
    book.active["A1"] = "x"
    archive = zipfile.ZipFile(io.BytesIO(saved(book)))
    members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/sharedStrings.xml"] = f"<sst><si><t>x</t></si><si><t>{shared}</t></si></sst>"
    sheet = f"<worksheet><sheetData>{rows}</sheetData>{extra}</worksheet>"
    return zipped(members | {"xl/worksheets/sheet1.xml": sheet})


def xlsx_cell(place, value=1, kind="n"):
    return (
        f'<row r="{re.sub("[A-Z]", "", place)}"><c r="{place}" t="{kind}"><v>{value}</v></c></row>'
    )


def xls(cells, sheets=1):
    book = xlwt.Workbook()
    for number in range(sheets):
        sheet = book.add_sheet(f"s{number}")
        for cell in cells:
            sheet.write(*cell)
    return saved(book)


def xlsb():
    strings = b"\x13\x80\x80\x02" + bytes(2**15)
    cells = b"\x07\x0c" + bytes(12)
    rows = b"".join(b"\0\4" + struct.pack("<I", row) + cells for row in range(50_000))
    return zipped({"xl/sharedStrings.bin": strings, "xl/worksheets/sheet1.bin": rows})


def ods(*rows):
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>'
        for times, cells in rows
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": "<office:document-content><office:body><office:spreadsheet>"
            '<table:table table:name="s">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        }
    )


def ods_cell(value=None, times=1):
    start = f'<table:table-cell table:number-columns-repeated="{times}"'
    if value is None:
        return f"{start}/>"
    if isinstance(value, int):
        return f'{start} office:value-type="float" office:value="{value}"/>'
    return f'{start} office:value-type="string"><text:p>{value}</text:p></table:table-cell>'


def declaring(size):
    """A workbook whose last member claims to unpack to this size."""
    data = bytearray(xlsx(xlsx_cell("A1")))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, size)
    return bytes(data)


PLAIN = {"use_dictionary": False, "compression": "zstd"}
SWELLING = {
    "parquet dictionary": lambda: parquet(coded(), store_schema=False),
    "parquet categories": lambda: parquet(coded()),
    "parquet binary": lambda: parquet(coded(LONG.encode()), store_schema=False),
    "parquet list": lambda: parquet(
        pa.ListArray.from_arrays([0, 300_000], coded()), store_schema=False
    ),
    "parquet struct": lambda: parquet(
        pa.StructArray.from_arrays([coded()], ["a"]), store_schema=False
    ),
    "parquet large strings": lambda: repeated_groups(
        pa.array([LONG] * 1000, pa.large_string()), 40
    ),
    "parquet fixed width": lambda: repeated_groups(
        pa.array([LONG.encode()] * 1000, pa.binary(len(LONG))), 40
    ),
    "parquet prefixes": lambda: repeated_groups(
        [LONG] * 1000, 40, column_encoding="DELTA_BYTE_ARRAY", **PLAIN
    ),
    "parquet compression": lambda: repeated_groups([LONG] * 1000, 40, **PLAIN),
    "xlsx shared string": lambda: xlsx(
        "".join(xlsx_cell(f"A{n}", 1, "s") for n in range(1, 50_000)), LONG
    ),
    "xlsx without places": lambda: xlsx("<row><c t='s'><v>1</v></c></row>" * 50_000, LONG),
    "xlsx last cell": lambda: xlsx(xlsx_cell("A1") + xlsx_cell("XFD1048576")),
    "xlsx two corners": lambda: xlsx(xlsx_cell("CA1") + xlsx_cell("A1048576")),
    "xlsx merged": lambda: xlsx(
        xlsx_cell("A1") + xlsx_cell("A2", 1, "s") + xlsx_cell("B50000"),
        LONG,
        '<mergeCells><mergeCell ref="A2:A50000"/></mergeCells>',
    ),
    "zip bomb": lambda: declaring(2**31),
    "xlsb shared string": xlsb,
    "xls shared string": lambda: xls([(0, 1, "é€" * 9000), *((n, 0, LONG) for n in range(40_000))]),
    "xls sparse sheets": lambda: xls([(0, 0, 1), (65_535, 255, 1)], sheets=9),
    "ods cells": lambda: ods((10**6, ods_cell(1, 99))),
    "ods text down": lambda: ods((10**5, ods_cell(LONG))),
    "ods text across": lambda: ods((100, ods_cell(LONG, 1000))),
    "ods spaces": lambda: ods((1, ods_cell('a<text:s text:c="2000000000"/>'))),
    "ods repeated spaces": lambda: ods((10**4, ods_cell('a<text:s text:c="1000000"/>'))),
    "ods far cell": lambda: ods(
        (1, ods_cell(1)), (10**6, ods_cell()), (1, ods_cell(None, 999) + ods_cell(1))
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", SWELLING)
def test_a_small_file_that_would_swell_is_refused(table, kind):
    content = SWELLING[kind]()
    assert len(content) < 4_000_000
    with pytest.raises(FoldpathError, match=r"^[^\n]*the limit[^\n]*$"):
        table(content)


def test_a_member_that_understates_its_size_is_refused(table):
    with pytest.raises(FoldpathError, match="not a workbook that can be read"):
        table(declaring(10))


def test_the_empty_rows_and_columns_that_end_an_ods_sheet_cost_nothing(table):
    rest = ods_cell(None, 16_000)
    content = ods((1, ods_cell("x") + rest), (3, ods_cell(7) + rest), (1_048_000, rest))
    assert table(content)["x"].tolist() == [7, 7, 7]


@pytest.mark.slow
def test_one_long_text_among_many_short_ones_is_within_the_limit(table):
    texts = ["x", LONG, *["b"] * 40_000]
    cells = "".join(xlsx_cell(f"A{n}", int(n == 2), "s") for n in range(2, 40_003))
    assert len(table(parquet(texts[1:]))) == 40_001
    assert len(table(xls([(n, 0, text) for n, text in enumerate(texts)]))) >= 40_001
    assert len(table(xlsx(cells, LONG))) >= 40_000


@pytest.mark.parametrize("style", ["[h]:mm:ss", "yyyy-mm-dd", "yyyy-mm-dd hh:mm", "hh:mm"])
@pytest.mark.parametrize("value", [1e20, -1e20, 3e9])
def test_a_date_or_duration_out_of_range_is_read_or_named(table, style, value):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, 2], [value, 3]):
        book.active.append(row)
    book.active["A3"].number_format = style
    try:
        outcome = table(saved(book))["y"].tolist()
    except FoldpathError as error:
        outcome = str(error)
    assert outcome == [2, 3] or "a date or a duration that is out of range" in outcome


@pytest.mark.parametrize("place", [2, 400])
@pytest.mark.parametrize("form", ["{}", '"{}"', '"{}\nmore"'])
def test_a_row_of_9_megabytes_is_read(table, place, form):
    rows, usual = [f"{n},ok,{n}.5" for n in range(500)], csv.field_size_limit()
    rows[place] = f"7,{form.format('a' * 9_000_000)},7.5"
    frame = table("x,note,y\n" + "\n".join(rows))
    assert (len(frame), frame["note"][place].count("a")) == (500, 9_000_000)
    assert csv.field_size_limit() == usual


@pytest.mark.parametrize("place", [2, 400])
@pytest.mark.parametrize("row", ['"7,ok,1', '7,"ok,1', '7,ok,"1'])
def test_an_open_quote_in_a_large_file_is_named(table, place, row):
    rows = ["1,some words that fill the row,2.5"] * 300_000
    rows[place] = row
    with pytest.raises(FoldpathError, match=f"quote on line {place + 2} that is never closed"):
        table("x,note,y\n" + "\n".join(rows) + "\n")


BLANK_SECOND_ROW = {
    "separators": "x,y\n1,2\n,\n3,4\n",
    "empty line": "x,y\n1,2\n\n3,4\n\n\n",
    "spaces": "x,y\r\n1,2\r\n  \r\n3,4\r\n",
    "aligned": "x y\n1 2\n\n3 4\n",
    "one column": "x\n1\n\n3\n\n",
    "one quoted column": 'x\n1\n""\n3\n',
    "doubled line ends": "x,y\r\r\n1,2\r\r\n,\r\r\n3,4\r\r\n",
    "double spacing": "x,y\n\n1,2\n\n,\n\n3,4\n\n",
    "xlsx": xlsx(xlsx_cell("A1", 0, "s") + xlsx_cell("A2", 1) + xlsx_cell("A4", 3)),
    "ods": ods(
        (1, ods_cell("x")), (1, ods_cell(1)), (1, ods_cell()), (1, ods_cell(3)), (99, ods_cell())
    ),
    "parquet": parquet([1, None, 3]),
}


@pytest.mark.parametrize("way", BLANK_SECOND_ROW)
def test_a_blank_row_can_keep_its_place(table, way):
    column = table(BLANK_SECOND_ROW[way], keep_blank_rows=True)["x"]
    assert column.astype("string").fillna("").tolist() == ["1", "", "3"]


def test_a_first_or_last_blank_row_that_was_written_out_is_kept(table):
    frame = table("x,y\n,\n1,2\n3,4\n,\n", keep_blank_rows=True)
    assert frame["x"].tolist() == ["", "1", "3", ""]
