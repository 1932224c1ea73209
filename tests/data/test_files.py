"""Finding the table in a file, and refusing a file that holds none."""

import io
import zipfile
from compression import bz2, gzip, zstd

import numpy as np
import openpyxl
import pandas as pd
import pytest

from foldpath.data.load import DataSettings, load_dataset
from foldpath.data.read import files
from foldpath.errors import FoldpathError

ROWS = "1.5,red,10\n2.25,blue,31\n4,red,22\n3.5,blue,47\n8,red,15\n"
CLEAN = "size,colour,price\n" + ROWS
FRAME = pd.read_csv(io.StringIO(CLEAN))


def assert_clean(data):
    assert (data.features, data.target) == (("size", "colour"), "price")
    assert data.problem.X.tolist() == [[1.5, 1], [2.25, 0], [4, 1], [3.5, 0], [8, 1]]
    assert data.problem.y.tolist() == [10, 31, 22, 47, 15]


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


CELLS = [list(FRAME), *FRAME.to_numpy().tolist()]
SAVED = {
    "clean": CLEAN,
    "title": "Prices in May\n\n" + CLEAN,
    "padded title": "Prices in May,,\n,,\n" + CLEAN,
    "metadata": "Exported:,2024-01-31\nBy:,the shop\n\n" + CLEAN,
    "comments": "# prices\n# 5 rows\n" + CLEAN,
    "units": "size,colour,price\n(cm),,(EUR)\n" + ROWS,
    "empty rows": "\n" + CLEAN.replace("31\n", "31\n\n,,\n") + ",,\n\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("31\n", "31\nsize,colour,price\n"),
    "total": CLEAN + "Total,,125\n",
    "total and average": CLEAN + "Total,,125\nAverage,,25\n",
    "subtotals": CLEAN.replace("31\n", "31\nMay Total,,41\n") + "Subtotal,,84\nTotal,,125\n",
    "source": CLEAN + "\nSource: the shop\n",
    "padded source": CLEAN + "Source: the shop,,\n",
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "aligned": FRAME.to_string(index=False),
    "numpy": "# " + CLEAN.replace(",", " "),
    "R": '"size" "colour" "price"\n'
    + "".join(f'"{at}" {row.replace(",", " ")}\n' for at, row in enumerate(ROWS.split(), 1)),
    "pandas": FRAME.to_csv(),
    "fenced": f"```csv\n{CLEAN}```\n",
    "a stray NUL": CLEAN.replace("blue", "blue\0", 1),
    "old Mac": CLEAN.replace("\n", "\r"),
    "parquet": FRAME.to_parquet(),
    "xlsx": workbook(Data=CELLS),
    "xlsx with a title": workbook(Data=[["Prices"], [], *CELLS, [], ["Total", None, 125]]),
    "xlsx with notes": workbook(Notes=[["Read me"], ["first"]], Data=CELLS),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_found_however_it_was_saved(read, way):
    assert_clean(read(SAVED[way], target="price"))


def test_ods_and_compressed_files(read):
    FRAME.to_excel(saved := io.BytesIO(), index=False, engine="odf")
    assert_clean(read(saved.getvalue(), "table.ods"))
    assert_clean(read(gzip.compress(CLEAN.encode()), "table.csv.gz"))


def test_what_is_skipped_is_said(read):
    notes = " ".join(read("Prices in May\n" + CLEAN + "Total,,125\n").notes)
    assert '1 row above the table: "Prices in May"' in notes
    assert 'left out, since it begins with "Total"' in notes


def test_a_total_without_a_label_is_known_by_its_sum(read):
    rows = "".join(f"{at % 4},{at}\n" for at in range(1, 11))
    assert read(f"x,y\n{rows},55\n").problem.y.tolist() == list(range(1, 11))


def test_a_total_may_stand_first_and_the_rows_keep_their_numbers(read):
    data = read("x,y\n0.5,55\n" + "".join(f"{at % 3}.5,{at}\n" for at in range(1, 11)))
    assert data.problem.y.tolist() == list(range(1, 11))
    assert data.row_numbers.tolist() == list(range(2, 12))


def test_statistics_below_a_table_are_no_rows_but_a_man_called_max_is(read):
    table = "who,x,y\n" + "".join(f"{who},{at % 3},{at}\n" for at, who in enumerate("abcdef"))
    assert len(read(table + "Mean,1,2.5\nSD,0.9,1.9\nMax,2,5\n").problem.y) == 6
    assert len(read(table + "Max,2,5\n").problem.y) == 7


@pytest.mark.parametrize("stray", ['"big', '"'])
@pytest.mark.parametrize("row", ["{},{}.5,7\n", "3,{},{}.5\n"])
@pytest.mark.parametrize("second", [5, 9])
def test_two_stray_quotes_do_not_swallow_the_rows_between_them(read, stray, row, second):
    rows = [row.format(stray if at in (4, second) else "ok", at) for at in range(20)]
    with pytest.raises(FoldpathError, match="quote on line 6"):
        read("a,b,c\n" + "".join(rows))


def test_an_address_with_the_commas_of_a_row_is_one_cell(read):
    rows = [f'"{at % 2} Mill Road, Flat B\nLeeds, UK",{at % 3},{at}.5\n' for at in range(9)]
    assert len(read("a,b,c\n" + "".join(rows)).problem.y) == 9


@pytest.mark.parametrize("second", ["", '"{""Id"":1}","{""Id"":2}","{""Id"":3}"\n'])
@pytest.mark.parametrize("answers", [("yes", "no"), ("1", "2")])
def test_a_surveys_questions_are_no_answers(read, second, answers):
    rows = [",".join(answers[at // step % 2] for step in (1, 2, 3)) + "\n" for at in range(40)]
    data = read("Q1,Q2,Q3\nDo you smoke?,Do you run?,Are you well?\n" + second + "".join(rows))
    assert (len(data.problem.y), len(data.classes)) == (40, 2)
    assert not data.columns["missing"].any()


@pytest.mark.parametrize("file", ["table.csv", "table.parquet"])
def test_a_saved_index_is_neither_an_attribute_nor_the_target(read, file):
    frame = FRAME.set_axis([70, 3, 512, 41, 9])
    assert_clean(read(frame.to_csv() if file.endswith("csv") else frame.to_parquet(), file))


def test_a_label_called_average_is_no_total(read):
    assert len(read("state,y\ngood,1\naverage,5\npoor,3\naverage,9\n").problem) == 4


def test_without_a_header_no_row_is_lost(read):
    data = read(ROWS)
    assert (len(data.problem), data.target) == (5, "column 3")
    assert len(read(CLEAN, header=False, target=2).problem) == 6


def test_years_can_be_names(read):
    data = read("2019,2020,2021\n5,3,9\n2,8,1\n7,7,4\n1,0,6\n", target=2020)
    assert data.problem.y.tolist() == [3, 8, 7, 0]


@pytest.mark.parametrize("above", ["", "Exported: 2021-12-03\n\n"])
def test_a_time_of_day_does_not_swallow_its_row(read, above):
    rows = "".join(f"2021-01-0{day} 07:00:00,0.{day},{'±€'[day % 2]}\n" for day in range(1, 9))
    assert read(f"{above}when,x,label\n{rows}").columns["kind"].tolist() == [
        "date",
        "number",
        "category",
    ]


def test_quotes_protect_separators_and_line_ends(read):
    data = read('"a, b",y\n"x ""1""",1\n"two\nlines",2\n"x ""1""",4\n"two\nlines",7\n')
    assert (data.features, data.categories) == (("a, b",), {0: ("two lines", 'x "1"')})


def test_blank_and_repeated_names_are_told_apart(read):
    assert read("x,,x,y\n1,5,3,1\n4,2,2,2\n2,2,7,4\n").features == ("x", "column 2", "x (2)")


@pytest.mark.parametrize("label", ["ÄÖÜ", "Å", "°C", "€", "×", "µg/m³", "£", "évora"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_few_accents_are_enough(read, label, encoding):
    data = read(CLEAN.replace("size", label).replace("red", label).encode(encoding))
    assert (data.features[0], data.categories[1][1]) == (label, label)
    assert any("data.encoding" in note for note in data.notes) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("label", "encoding"), [("Москва", "cp1251"), ("東京", "shift_jis"), ("é", "utf-16-le")]
)
def test_other_encodings_are_named(read, label, encoding):
    saved = CLEAN.replace("red", label).encode(encoding)
    assert read(saved, encoding=encoding).categories[1] == ("blue", label)


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        *(("площадь город цена Москва Казань", each) for each in ("cp1251", "koi8-r", "cp866")),
        ("面積 都市 価格 東京 大阪", "shift_jis"),
        ("大きさ 種類 売上 りんご みかん", "euc-jp"),
        ("面积 城市 价格 北京 上海", "gbk"),
        ("면적 도시 가격 서울 부산", "cp949"),
        ("výměra město průměr Třebíč Plzeň", "cp1250"),
        ("εμβαδόν πόλη τιμή Αθήνα Πάτρα", "cp1253"),
        ("שטח עיר מחיר חיפה אילת", "cp1255"),
        ("площадь город цена red blue", "cp1251"),
        ("面積 都市 価格 red blue", "shift_jis"),
        ("size colour price Москва Казань", "cp1251"),
        ("Größe colour price red blue", "cp1252"),
        ("Area(m²) colour price red blue", "cp1252"),
        ("size colour price Tromsø blue", "cp1252"),
    ],
)
def test_legacy_encodings_are_detected(read, words, encoding, repeats):
    *names, red, blue = words.split()
    text = ",".join(names) + "\n" + repeats * ROWS.replace("red", red).replace("blue", blue)
    data = read(text.encode(encoding))
    assert ([*data.features, data.target], set(data.categories[1])) == (names, {red, blue})


def test_plain_ascii_is_no_legacy_encoding(read):
    data = read('"y1","z","y"\n' + "".join(f'"{at % 2}","{at}","{at * at}"\n' for at in range(18)))
    assert data.schema.encoding is None


def test_an_accent_far_down_a_file_is_found(read):
    text = CLEAN + 20_000 * ROWS + 2 * "3,café,9\n"
    assert read(text.encode("cp1252")).categories[1] == ("blue", "café", "red")


def test_a_sheet_is_chosen_by_name_or_position(read):
    saved = workbook(Big=[["a", "b"], *[[at % 3, at] for at in range(30)]], Data=CELLS)
    assert '--sheet chooses "Data"' in read(saved).notes[0]
    for settings in ({"target": "price"}, {"sheet": "data"}, {"sheet": 3}):
        assert_clean(read(saved, **settings))


def test_a_merged_cell_stands_for_each_of_its_rows(read):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=[[], *CELLS])))
    book["Data"]["B4"] = None
    book["Data"].merge_cells("B3:B4")
    book.save(saved := io.BytesIO())
    assert read(saved.getvalue()).problem.X[:, 1].tolist() == [1, 1, 1, 0, 1]


def far_cell():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["ZZ1000000"] = 1
    book.save(saved)
    return saved.getvalue()


def zipped():
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", CLEAN)
    return saved.getvalue()


REFUSED = {
    "empty": ("", {}, "is empty"),
    "separators alone": (",,\n\n,,\n", {}, "is empty"),
    "a header alone": ("size,colour,price\n", {}, "a header and no rows"),
    "one row": ("size,price\n1,2\n", {}, "nothing to learn"),
    "one column": ("price\n1\n2\n4\n", {}, 'no column to predict "price" from'),
    "a single class": ("x,y\n1,a\n2,a\n", {}, 'has the single class "a"'),
    "a constant target": ("x,y\n1,7\n2,7\n", {}, 'is constant at "7"'),
    "a short row": (CLEAN.replace("4,red,", "4,"), {}, "line 4 has 2 fields where 3"),
    "a long row": (CLEAN.replace("2.25", "2,25"), {}, "line 3 has 4 fields where 3"),
    "many short rows": ("y,a,b\n" + "1,2\n3,4,5\n6,7,8\n" * 9, {"target": "y"}, "line 2 has 2"),
    "a last row cut short": (CLEAN + "6,re", {}, "line 7 has 2 fields"),
    "a short header": ("size,price\n" + ROWS, {}, "line 1 has 2 fields"),
    "an open quote": (CLEAN.replace("22", '"22'), {}, "line 4 .*never closed"),
    "random bytes": (np.random.default_rng(0).bytes(3000), {}, "is binary"),
    "a picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40), {}, "is binary"),
    "the wrong encoding": ("é,y\n".encode("cp1252"), {"encoding": "utf-8"}, "data.encoding"),
    "JSON": ('[{"x": 1, "y": 2}]', {}, "save its table as CSV"),
    "an archive": (zipped(), {}, "unpack it"),
    "half a workbook": (SAVED["xlsx"][:900], {}, "not a workbook that can be read"),
    "half a Parquet file": (SAVED["parquet"][:200] + b"PAR1", {}, "is damaged"),
    "an empty workbook": (workbook(Data=[]), {}, "is empty"),
    "a mistyped sheet": (SAVED["xlsx"], {"sheet": "Date"}, 'did you mean "Data"'),
    "a sheet of a text file": (CLEAN, {"sheet": "Data"}, "leave out --sheet"),
    "a mistyped target": (CLEAN, {"target": "prise"}, 'no column "prise".*did you mean "price"'),
    "a position too far": (CLEAN, {"target": 4}, "1 to 3"),
    "a header past the end": (CLEAN, {"header": 9}, "that row is empty"),
    "a dropped target": (CLEAN, {"target": "price", "drop": "price"}, "both the target and"),
    "too many columns": (
        ("1," * 100_001 + "1\n") * 3,
        {},
        "100,002 columns and the limit is 100,000",
    ),
    "too many cells": (("1," * 999 + "1\n") * 200 + "1\n" * 10**5, {}, "limit is 100,000,000"),
    "a far cell": (far_cell(), {}, "limit is 100,000,000"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_fault_gets_one_line_that_names_it(read, fault):
    content, settings, message = REFUSED[fault]
    with pytest.raises(FoldpathError, match=message) as raised:
        read(content, **settings)
    assert "\n" not in str(raised.value)


def test_a_file_past_the_limit_is_refused_packed_or_not(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    long = (CLEAN + 100 * ROWS).encode()
    for content, name in ((long, "long.csv"), (gzip.compress(long), "long.csv.gz")):
        with pytest.raises(FoldpathError, match="which is the limit"):
            read(content, name)


def test_a_mistyped_file_or_a_folder(tmp_path):
    (tmp_path / "houses.csv").touch()
    for path, message in ((tmp_path / "house.csv", 'mean "houses.csv"'), (tmp_path, "a folder")):
        with pytest.raises(FoldpathError, match=message):
            load_dataset(DataSettings(path=path))


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("zst", zstd)])
def test_a_compressed_file_is_read_and_a_cut_one_refused(read, suffix, codec):
    packed = codec.compress(CLEAN.encode())
    assert_clean(read(packed, f"table.csv.{suffix}"))
    with pytest.raises(FoldpathError, match="is damaged"):
        read(packed[:-9], f"table.csv.{suffix}")
