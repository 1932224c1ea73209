"""What each column is taken for, and the values that its cells are given."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from foldpath.data.columns.cells import Vocabulary
from foldpath.data.columns.numerals import plain_numbers
from foldpath.data.load import DataSettings, dataset_from_frame, load_dataset
from foldpath.data.table import Table
from foldpath.errors import FoldpathError

nan = np.nan
VARIED = [f"{at * 37 % 101}.5" for at in range(30)]


def account(data):
    return data.columns.iloc[0]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "7", "12,000"], [1234.5, 7, 12000]),
        (["1.234,5", "7", "12.000"], [1234.5, 7, 12000]),
        (["1 234,5", "0,25", "1\u202f000"], [1234.5, 0.25, 1000]),
        (["1'234.5", "1,00,000", ".5"], [1234.5, 100000, 0.5]),
        (["$5", "($1,200.50)", "-$3", "4"], [5, -1200.5, -3, 4]),
        (["5,5 €", "7 €", "−3 €"], [5.5, 7, -3]),
        (["12%", "0.5 %", "3%"], [12, 0.5, 3]),
        ([" $ 5.00 ", " $ -   ", " $ (2.50)"], [5, 0, -2.5]),
        (["3", "-999", "5", "-999"], [3, nan, 5, nan]),
        (["-700", "-999", "500"], [-700, -999, 500]),
        (["12-", "+4", "1E-3"], [-12, 4, 0.001]),
        (["1", "NA", "?", "", "#DIV/0!", "n/a", "-", "None", "inf", "3"], [1, *[nan] * 8, 3]),
    ],
    ids=lambda each: str(each[0]),
)
def test_spellings_of_numbers(column, cells, values):
    np.testing.assert_array_equal(column(cells).problem.X[:, 0], values)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_mark_that_could_be_either_is_asked_about(column, separator):
    cells = ["1,234", "5,678", "9,100"]
    with pytest.raises(FoldpathError, match=r'"1,234" in column "x".*data\.decimal=comma'):
        column(cells, separator=separator)
    assert column(cells, separator=separator, decimal="comma").problem.X[0, 0] == 1.234
    assert column(cells, separator=separator, decimal="point").problem.X[0, 0] == 1234


@pytest.mark.parametrize(
    ("cells", "separator", "first"),
    [
        (["1,234", "950", "9,100"], ",", 1234),
        (["$1,234", "$5,678", "$9,101"], ",", 1234),
        (["1.234", "950", "9.100"], ";", 1234),
        (["1.234 €", "950 €", "9.100 €"], ",", 1234),
        (["1.234", "5.678", "9.100"], ",", 1.234),
        (["1.234", "5", "9.101"], ",", 1.234),
        (["1.234", "950", "9.100"], "\t", None),
        (["1.459 €", "1.529 €", "1.609 €"], ",", None),
    ],
)
def test_the_rest_of_a_column_may_show_what_its_mark_is(column, cells, separator, first):
    if first is None:
        with pytest.raises(FoldpathError, match="thousands separator"):
            column(cells, separator=separator)
    else:
        assert column(cells, separator=separator).problem.X[0, 0] == first


def test_thousands_and_millions_are_multiplied_out_but_kelvins_are_not(column):
    sizes = list(range(2, 22))
    for small, large, factor in (("", "K", 1e3), ("k", "M", 1e6), ("K", "K", 1)):
        data = column([f"{n}{small}" for n in sizes] + [f"{n}.5{large}" for n in sizes])
        assert data.problem.X[20:, 0].tolist() == [(n + 0.5) * factor for n in sizes]
        later = Table.of({"x": [f"7{large}"], "z": [0]})
        assert data.schema.encode(later)[0][0, 0] == 7 * factor


def test_a_marker_of_gaps_is_said_and_carries_over_and_can_be_kept(column):
    cells = ["70.5", "-9999", "-3", "81"]
    data = column(cells)
    assert any("-9999 in 1 row is taken as missing" in note for note in data.notes)
    assert np.isnan(data.schema.encode(Table.of({"x": -9999, "z": 0}))[0][0, 0])
    assert column(cells, numeric="x").problem.X[1, 0] == -9999


@pytest.mark.parametrize("bound", ["<0.05", "> 100", "100+"])
def test_rows_are_not_left_out_for_the_size_of_their_target(column, bound):
    cells = [*VARIED, *[bound] * 4]
    with pytest.raises(FoldpathError, match="would bias the model"):
        column(cells, target="x")
    assert len(column(cells, target="x", task="regression").problem.y) == len(VARIED)


@pytest.mark.parametrize("labels", [["0", "1"], ["a", "b"], pd.Categorical([5, 10]), [False, True]])
def test_a_frames_classes_are_its_own_labels(labels):
    frame = pd.DataFrame({"x": np.arange(10) / 3, "y": pd.Series(labels).repeat(5).array})
    classes = dataset_from_frame(frame, DataSettings()).classes
    assert {(each, type(each)) for each in classes} == {
        (each, type(each)) for each in frame["y"].tolist()
    }


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%b/%Y:%H:%M:%S +0000",
        "%a %b %d %H:%M:%S %Y",
        "%a %b %d %H:%M:%S UTC %Y",
        "%d%b%Y:%H:%M:%S",
        "%Y-%m-%d %H:%M:%S,000",
        "%Y%m%dT%H%M%SZ",
        "%Y-%m-%d_%H-%M-%S",
        "%Y/%m/%d %I:%M:%S %p GMT+0",
        "%B %d, %Y at %I:%M:%S %p",
        "%d-%b-%y %I.%M.%S.000000 %p",
        "%a %b %d %Y %H:%M:%S GMT+0000 (UTC)",
    ],
)
def test_the_timestamps_that_programs_write(read, spelling):
    stamps = pd.date_range("2024-03-01", periods=40, freq="7777s")
    frame = pd.DataFrame({"at": stamps.strftime(spelling), "x": 0.5, "y": np.arange(40) / 3})
    seconds = 1_709_251_200 + 7777 * np.arange(40)
    assert read(frame.to_csv(index=False)).problem.times.tolist() == seconds.tolist()


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_unix_times_in_any_unit(column, per_second):
    data = column([86_400 * day * per_second for day in (19_000, 19_003, 19_001)], "created_at")
    assert data.problem.X[:, 0].tolist() == [19_000, 19_003, 19_001]


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["1970-W02", "1970-W04", "1970-W03"], [4, 18, 11]),
        (["1970M01", "1970M03", "1970M02"], [0, 59, 31]),
    ],
)
def test_weeks_and_months_of_official_statistics(column, cells, days):
    assert column(cells).problem.X[:, 0].tolist() == days


def test_another_column_settles_the_mark(read):
    assert read("x;y\n1,234;0,5\n5,678;2,25\n9,100;3\n").problem.X[0, 0] == 1.234


def test_declared_gaps(column):
    data = column(["3", "-999", "-999.0", "void", "5"], missing=[-999, "void"])
    np.testing.assert_array_equal(data.problem.X[:, 0], [3, nan, nan, nan, 5])


@pytest.mark.parametrize("stray", ["about 5", "5k", "<0.1", "12..5", "see note", "2024-01-31"])
@pytest.mark.parametrize("others", [VARIED, ["0", "1"] * 15, ["1", "5", "2"]], ids=len)
@pytest.mark.parametrize("at", [0, 2, 30])
def test_one_stray_cell_never_makes_categories(column, stray, others, at):
    data = column([*others[:at], stray, *others[at:]])
    assert (account(data).kind, account(data).missing) == ("number", 1)
    assert any(stray in note for note in data.notes)


def test_a_unit_is_said_and_a_seats_letter_is_none(column):
    data = column([f"{at}kg" for at in range(30)])
    assert data.problem.X[:, 0].tolist() == list(range(30))
    assert any('"kg" is taken as the unit' in note for note in data.notes)
    assert len(column([f"{at}a" for at in range(30)] * 3, target="x").classes) == 30


def test_numbers_among_labels_are_labels_and_that_is_said(column):
    data = column(["1", "2", "3", "4+"] * 5)
    assert account(data).kind == "category"
    assert '"4+"' in account(data).reason
    assert account(column(["1", "2", "3", "4+"] * 5, numeric="x")).missing == 5


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["2WD", "4WD"], ("2WD", "4WD")),
        (["01234", "90210"], ("01234", "90210")),
        (["NA", "EU", "AS"], ("AS", "EU", "NA")),
        (["+", "-"], ("+", "-")),
        (["none", "some", "N/A"], ("none", "some")),
        (["TRUE", "true", "False"], ("false", "true")),
        (["Yes", "Yes", "yes", "YES ", "Ｙｅｓ", "Yes.", "no"], ("Yes", "no")),
        (["M", "M", "m", "F"], ("F", "M")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["Köln", "Ko\u0308ln", "Bonn"], ("Bonn", "Köln")),
    ],
    ids=lambda each: each[0],
)
def test_labels(column, cells, labels):
    assert column(cells * 4).categories[0] == labels


def test_merged_spellings_are_said_and_can_be_kept_apart(column):
    cells = ["Cat", "cat", "cat", "dog"] * 3
    assert any('"Cat"' in note and "data.categorical" in note for note in column(cells).notes)
    assert column(cells, categorical="x").categories[0] == ("Cat", "cat", "dog")


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"),
        *("%d-%b-%y", "%A, %d %B %Y", "%Y年%m月%d日", "%Y%m%d", "%Y-%m-%dT%H:%M:%SZ"),
        *("%m/%d/%Y %I:%M %p", "%Y-%m-%d 02:00:00+02:00", "%m/%d/%y", "%Y-%m-%d 00:00 EST"),
    ],
)
def test_spellings_of_dates(column, spelling):
    days = pd.date_range("2021-01-02", periods=20, freq="11D")
    data = column(days.strftime(spelling), name="date")
    assert data.problem.X[:, 0].tolist() == (days - pd.Timestamp(0)).days.tolist()


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["Jan-20", "Mar-21"], ["2020-01-01", "2021-03-01"]),
        (["Q3 2020", "2021Q1"], ["2020-07-01", "2021-01-01"]),
        (["31/12/65", "13/01/05"], ["1965-12-31", "2005-01-13"]),
        (["2020-01-31", "0000-00-00", "9999-12-31"], ["2020-01-31", "NaT", "NaT"]),
    ],
    ids=lambda each: each[0],
)
def test_partial_dates_and_placeholders(column, cells, days):
    expected = (pd.to_datetime(days) - pd.Timestamp(0)).days
    np.testing.assert_array_equal(column(cells * 2).problem.X[: len(cells), 0], expected)


@pytest.mark.parametrize(
    "cells", [["13/01/2021", "01/14/2021"], ["3 Brumaire 2021", "1 Nivôse 2021"]]
)
def test_dates_that_cannot_be_read_are_said_to_be_so(column, cells):
    assert any("write them as 2024-01-31" in note for note in column(cells * 4).notes)


def test_a_spreadsheets_day_counts_are_dates_if_so_named(column):
    data = column([45292, 45300, 45293], name="Order Date")
    assert data.problem.X[0, 0] == np.datetime64("2024-01-01").astype(int)


def test_a_day_that_could_be_the_month_is_asked_about(column):
    cells = ["01/02/2024", "03/04/2024", "05/06/2024"]
    with pytest.raises(FoldpathError, match=r'"01/02/2024".*data\.dates=dmy or data\.dates=mdy'):
        column(cells)
    for order, first in (("dmy", "2024-02-01"), ("mdy", "2024-01-02")):
        assert column(cells, dates=order).problem.X[0, 0] == np.datetime64(first).astype(int)
    assert account(column(cells, drop="x")).reason == "left out on request"


def test_a_date_gives_the_cycles_that_come_round_twice(column):
    stamps = pd.date_range("2020-01-01", periods=300, freq="61h")
    data = column(stamps)
    assert data.features[:4] == ("x (days)", "x (month)", "x (weekday)", "x (hour)")
    expected = np.column_stack([stamps.month - 1, stamps.day_of_week, stamps.hour])
    np.testing.assert_array_equal(data.problem.X[:, 1:4], expected)
    assert column(stamps[:100]).features[:3] == ("x (days)", "x (weekday)", "x (hour)")


@pytest.mark.parametrize(
    ("name", "cells", "kind", "used"),
    [
        ("x", [1 + at * 7 % 31 for at in range(31)], "identifier", False),
        ("PassengerId", [at * 37 % 101 for at in range(30)], "identifier", False),
        ("x", [f"C{at:07}" for at in range(300)], "identifier", False),
        ("x", [10**18 + 7 * at for at in range(30)], "identifier", False),
        ("x", [7] * 30, "number", False),
        ("x", [""] * 30, "number", False),
        ("x", ["on", ""] * 15, "category", True),
        ("x", range(1990, 2020), "number", True),
        ("humid", [at * 37 % 101 for at in range(30)], "number", True),
        ("store_id", [3, 8, 5] * 10, "category", True),
    ],
)
def test_which_columns_are_used(column, name, cells, kind, used):
    line = account(column(cells, name=name))
    assert (line.kind, line.used, bool(line.reason)) == (kind, used, not used)


def test_an_identifier_can_be_insisted_on_and_is_kept_if_it_is_all_there_is(column, read):
    assert account(column(range(1, 31), numeric="x")).used
    assert read("x,y\n" + "".join(f"{x},{x * x}\n" for x in range(30))).features == ("x",)


@pytest.mark.parametrize("target", ["Sale Price", " sale  price ", "sale_price", 2, "2"])
def test_the_target_is_found_by_name_or_position(read, target):
    data = read("a, Sale Price ,b\n1,5,3\n2,,1\n7,8,8\n4,NA,1\n3,2,2\n", target=target)
    assert (data.problem.y.tolist(), data.row_numbers.tolist()) == ([5, 8, 2], [1, 3, 5])
    assert "Left out 2 rows without a target." in data.notes


def test_the_default_target_is_announced(column):
    assert column(VARIED).notes[0].startswith('The target is "y", the last column')


@pytest.mark.parametrize(
    ("name", "cells", "task", "classes"),
    [
        ("y1", [0, 1] * 9, None, (0, 1)),
        ("y1", [0, 1] * 9, "regression", ()),
        ("y1", [0, 1, 2] * 9, None, (0, 1, 2)),
        ("rating", [1, 2, 3] * 9, None, ()),
        ("rating", [1, 2, 3] * 9, "classification", (1, 2, 3)),
        ("y1", [0, 0, 0, 0, 1, 1, 2, 3, 9] * 5, None, ()),
        ("y1", ["True", "False"] * 9, None, (False, True)),
        ("y1", ["TRUE", "FALSE"] * 9, None, ("FALSE", "TRUE")),
        ("y1", ["Cat", "cat", "cat", "dog"] * 4, None, ("cat", "dog")),
    ],
)
def test_the_task_is_inferred_stated_and_overridden(column, name, cells, task, classes):
    data = column(cells, name=name, target=name, task=task)
    assert data.classes == classes
    assert data.notes[0].startswith(f"The task is {'classification' if classes else 'regression'}")


def test_one_class_against_the_rest():
    data = load_dataset(DataSettings(name="iris", positive="SETOSA"))
    assert data.problem.y.tolist() == [1] * 50 + [0] * 100


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"name {chr(97 + at)}" for at in range(26)], "26 classes in 26 rows"),
        (["2024-01-31", "2024-02-28"], "holds dates"),
        (["1", "2", "1e300"], "too large to square"),
        (["1", "2", "1e60"], "too large to square"),
        (["1e-200", "2e-200", "5e-200"], "too small to square"),
        (["", "NA"], "has no values"),
    ],
)
def test_targets_that_cannot_be_learned(column, cells, message):
    with pytest.raises(FoldpathError, match=message):
        column(cells, target="x")


def test_a_frames_own_types_are_believed(read):
    frame = pd.DataFrame(
        {
            "code": pd.Categorical([3, 1, 3, None]),
            "count": pd.array([1, None, 4, 4], dtype="Int64"),
            "flag": [True, False, True, True],
            "wait": pd.to_timedelta([1, 3, 2, 2], "min"),
            "day": pd.to_datetime([1, 2, 4, 3], unit="D", utc=True),
            "y": [0.5, 1.5, 4, 2],
        }
    )
    expected = [[1, 1, 1, 60, 1], [0, nan, 0, 180, 2], [1, 4, 1, 120, 4], [nan, 4, 1, 120, 3]]
    np.testing.assert_array_equal(dataset_from_frame(frame, DataSettings()).problem.X, expected)
    np.testing.assert_array_equal(
        read(frame.to_parquet()).problem.X[:, 1:], np.array(expected)[:, 1:]
    )


@pytest.mark.parametrize(
    ("name", "shape", "counts"),
    [
        ("boston", (506, 12), None),
        ("boston_full", (506, 13), None),
        ("iris", (150, 4), [50, 50, 50]),
        ("ionosphere", (351, 33), [126, 225]),
    ],
)
def test_bundled_sets(name, shape, counts):
    data = load_dataset(DataSettings(name=name))
    assert (data.problem.X.shape, data.problem.groups, data.problem.times) == (shape, None, None)
    assert ("B" in data.features) == (name == "boston_full")
    assert counts is None or np.bincount(data.problem.y).tolist() == counts


@pytest.mark.parametrize("last", ["k9999", "k1499"])
def test_labels_in_order_keep_a_repeat_at_their_end(last):
    labels = [*(f"k{at:04}" for at in range(1_500)), last]
    words = Vocabulary.of(pa.array(labels, pa.large_string()))
    assert words.texts.tolist() == sorted(set(labels))
    assert words.texts.take(words.codes).tolist() == labels


def test_decimal_commas_are_read_from_a_slice_of_a_column():
    cells = pa.array(["1.5 €", "2,25", None, "-0,5", "etc."], pa.large_string())
    np.testing.assert_array_equal(plain_numbers(cells[1:4], "comma", ()), [2.25, np.nan, -0.5])
    assert plain_numbers(cells[:2], "comma", ()) is None
