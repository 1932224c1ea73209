"""Cells that invite a wrong reading: decimal marks, gaps, durations, dates and stacked headers."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from foldpath.data.options import Dialect
from foldpath.data.read.files import read_table
from foldpath.data.table import Table
from foldpath.errors import FoldpathError

N = 120
ROW = np.arange(N)
NOISE = np.random.default_rng(0).normal(size=N).round(2)
AMOUNTS = np.random.default_rng(1).integers(600, 4000, N)


def saved(separator=",", **columns):
    return pd.DataFrame(columns).to_csv(index=False, sep=separator)


def grouped(numbers, mark=",", form="{}"):
    return [form.format(f"{number:,}".replace(",", mark)) for number in numbers]


def cycle(*cells):
    return [cells[at % len(cells)] for at in range(N)]


def days(dates):
    return (pd.to_datetime(dates) - pd.Timestamp(0)).days.tolist()


@pytest.mark.parametrize("where", ["rooms", "rent"])
@pytest.mark.parametrize(
    ("separator", "mark", "stray"), [(",", ",", "2,5"), ("\t", ",", "0,75"), (";", ".", "2.5")]
)
def test_one_cell_rescales_no_other(read, where, separator, mark, stray):
    columns = {"rooms": cycle(1, 2, 3), "rent": grouped(AMOUNTS, mark)}
    columns[where][0] = stray
    assert read(saved(separator, **columns)).problem.y[1:].tolist() == AMOUNTS[1:].tolist()


@pytest.mark.parametrize("other", [["2,5", *cycle(1, 2)[1:]], cycle("1,3", "2,1", "2")])
def test_weak_evidence_settles_no_other_column(read, other):
    with pytest.raises(FoldpathError, match='in column "y" could hold a decimal mark'):
        read(saved(x=other, y=grouped(AMOUNTS + 5000)))


def test_columns_that_disagree_keep_their_own_marks_and_settle_no_other(read):
    columns = {"a": [f"{x:.2f}" for x in NOISE], "b": [f"{x:.2f}".replace(".", ",") for x in NOISE]}
    data = read(saved(";", **columns, y=ROW % 50))
    assert data.problem.X.T.tolist() == [NOISE.tolist()] * 2
    with pytest.raises(FoldpathError, match="thousands separator"):
        read(saved(";", **columns, y=grouped(AMOUNTS + 5000)))


@pytest.mark.parametrize(
    "ticks",
    [
        ("1,2,4", "1,3", "2", "3,4"),
        ("1,2", "1,3", "2,3", "1"),
        (*(f"{a},{b}" for a in range(1, 8) for b in range(a + 1, 9)), "1,2,3", "5"),
        ("2,11", "3", "2,3", "11,12"),
    ],
    ids=len,
)
def test_ticked_options_are_labels(read, ticks):
    data = read(saved("\t", perks=cycle(*ticks), pay=grouped(10 * AMOUNTS, form="${}")))
    assert set(data.categories[0]) == set(ticks)
    assert data.problem.y.tolist() == (10 * AMOUNTS).tolist()


@pytest.mark.parametrize("cells", [("1,2", "1,4", "1,6", "2"), ("1,5", "2,5", "3", "1")])
def test_a_few_decimals_are_no_options(read, cells):
    data = read(saved(";", x=cycle(*cells), y=NOISE))
    assert data.problem.X[:4, 0].tolist() == [float(cell.replace(",", ".")) for cell in cells]


def test_a_stray_in_later_rows_rescales_nothing_unless_the_model_is_of_version_1(read):
    schema = read(saved(rooms=cycle(1, 2, 3), rent=grouped(AMOUNTS), y=NOISE)).schema
    later = Table.of({"rooms": ["2,5", *"123123"], "rent": ["2,019"] * 7})
    assert schema.encode(later)[0][0].tolist() == [2.5, 2019]
    assert schema.model_copy(update={"version": 1}).encode(later)[0][0].tolist() == [2.5, 2.019]


@pytest.mark.parametrize(
    ("scale", "words"),
    [
        (11, ["not asked"]),
        (5, ["refused", "don't know"]),
        (7, ["keine Angabe"]),
        (10, ["未回答"]),
        (9, [".a", ".b", ".c", ".r", ".z"]),
        (6, [".A", "._"]),
        (12, ["-9"]),
        (10, ["99"]),
    ],
)
def test_reasons_for_a_gap_among_few_numbers(read, scale, words):
    steps = np.clip(np.round(scale / 2 + NOISE * scale / 4), 1, scale).astype(int)
    cells = np.where(ROW % 6 == 0, cycle(*np.repeat(words, 6)), steps.astype(str))
    text = saved(x=NOISE + ROW % 3, answer=cells, y=AMOUNTS)
    np.testing.assert_array_equal(read(text).problem.X[:, 1], np.where(ROW % 6, steps, np.nan))
    data = read(text, target="answer")
    assert (data.classes, data.problem.y.tolist()) == ((), steps[ROW % 6 > 0].tolist())


@pytest.mark.parametrize("cells", ["G1234", "23456789JQKA", ("2", "4", "more")], ids=len)
def test_steps_of_a_scale_are_no_gaps(read, cells):
    assert set(read(saved(x=cycle(*cells), y=NOISE)).categories[0]) == set(cells)


def test_a_word_beside_two_classes_is_no_third(read):
    data = read(saved(x=NOISE, y=cycle(0, 1, 1, 0, 1, "not tested")))
    assert (data.classes, len(data.problem.y)) == ((0, 1), 100)


def test_seats_are_no_durations_and_a_few_time_limits_are(read):
    seats = [f"{1 + at % 7}{'DHMS'[at % 4]}" for at in ROW]
    data = read(saved(seat=seats, limit=cycle("0:30:00", "48:00:00"), y=NOISE))
    assert (list(data.categories), data.problem.X[:2, 1].tolist()) == ([0], [1800, 172_800])


def test_a_price_of_999_is_no_gap(read):
    assert read(saved(x=NOISE, y=cycle(9, 19, 29, 49, 99, 999))).problem.y.max() == 999


@pytest.mark.parametrize(
    ("label", "gap"), [("Missing", ""), ("Missing", "NA"), ("N/A", ""), ("null", "?"), ("-", "")]
)
def test_a_second_mark_of_gaps_is_a_label(read, label, gap):
    data = read(saved(tooth=cycle("Sound", label, gap, "Filled"), y=NOISE))
    assert set(data.categories[0]) == {"Sound", "Filled", label}
    X, _ = data.schema.encode(Table.of({"tooth": [label, gap]}))
    np.testing.assert_array_equal(X[:, 0], [data.categories[0].index(label), np.nan])


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (("Sound", "Missing", "", "Filled"), ("Filled", "Missing", "Sound")),
        (("yes", "NA", "", "no", "NULL"), ("no", "yes")),
        (("Ca", "Na", "Mg"), ("Ca", "Mg", "Na")),
    ],
)
def test_a_class_may_look_like_a_gap_if_it_is_written_like_the_others(read, cells, classes):
    assert read(saved(x=NOISE, y=cycle(*cells))).classes == classes


@pytest.mark.parametrize(
    "write",
    [
        lambda d, h, m, s: f"{24 * d + h}:{m:02}:{s:02}",
        lambda d, h, m, s: f"{1440 * d + 60 * h + m}:{s:02}.0",
        lambda d, h, m, s: f"{24 * d + h}:{m:02}:{s:02}" if d or h else f"{m}:{s:02}",
        lambda d, h, m, s: f"{d} days {h:02}:{m:02}:{s:02}",
        lambda d, h, m, s: f"{d}-{h:02}:{m:02}:{s:02}" if d else f"{h:02}:{m:02}:{s:02}",
        lambda d, h, m, s: f"{d}.{h:02}:{m:02}:{s:02}",
        lambda d, h, m, s: f"P{d}DT{h}H{m}M{s}S",
        lambda d, h, m, s: f"{24 * d + h}h {m}m {s}s",
        lambda d, h, m, s: f"{24 * d + h} hours, {m} minutes, {s} seconds",
    ],
)
def test_durations_are_seconds(read, write):
    parts = np.column_stack([ROW % 3, ROW % 4 * 7, ROW * 7 % 60, ROW * 11 % 59])
    cells, seconds = [write(*row) for row in parts], (parts @ [86_400, 3600, 60, 1]).tolist()
    data = read(saved(took=cells, y=NOISE))
    assert data.problem.X[:, 0].tolist() == seconds
    assert data.schema.encode(Table.of({"took": ["0:01:30"]}))[0].tolist() == [[90]]
    assert read(saved(x=NOISE, took=cells)).problem.y.tolist() == seconds


def test_one_unit_of_time_is_a_unit_and_several_are_durations(read):
    cells = [f"{at} min" for at in ROW]
    assert read(saved(x=cells, y=NOISE)).problem.X[5, 0] == 5
    assert read(saved(x=["2 h", "1h30", *cells[2:]], y=NOISE)).problem.X[:3, 0].tolist() == [
        *(7200, 5400, 120)
    ]


def test_a_target_that_fits_a_clock_is_a_duration(read):
    data = read(saved(x=NOISE, finish=[f"3:{at % 60:02}:{at // 3:02}" for at in ROW]))
    assert data.problem.y[:2].tolist() == [10_800, 10_860]


@pytest.mark.parametrize("form", ["%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%d.%m.%y"])
@pytest.mark.parametrize(
    ("first", "last"), [(1931, 1975), (1922, 2004), (1995, 2024), (2019, 2035), (1936, 1944)]
)
def test_two_digit_years_stay_together(read, form, first, last):
    dates = pd.date_range(f"{first}-01-01", f"{last}-12-31", N).normalize()[ROW * 37 % N]
    data = read(saved(born=dates.strftime(form), y=NOISE))
    assert data.problem.X[:, 0].tolist() == days(dates)
    later = Table.of({"born": dates[:1].strftime(form)})
    assert data.schema.encode(later)[0][0, 0] == days(dates)[0]


@pytest.mark.parametrize(
    ("form", "months"),
    [
        ("{d}. {m} {y}", "März Mai Oktober Dezember"),
        ("{d:02}-{m}-{y}", "Mrz Mai Okt Dez"),
        ("mardi {d} {m} {y} à 00:00", "mars mai octobre décembre"),
        ("{d} {m} {y}", "MARS MAI OCT. DEC."),
        ("mar, {d} de {m} de {y}", "marzo mayo octubre diciembre"),
        ("{d} {m} {y} г.", "марта мая октября декабря"),
        ("{d} {m} {y}", "marca maja października grudnia"),
        ("{d}. {m} {y}.", "ožujka svibnja listopada prosinca"),
        ("{d}. {m} {y}", "maaliskuuta toukokuuta lokakuuta joulukuuta"),
        ("{d} {m} {y}", "MART MAYIS EKİM ARALIK"),
        ("{y}. {m} {d}.", "március május október december"),
        ("{d} {m} {y}", "मार्च मई अक्टूबर दिसंबर"),
        ("{y}년 {m}월 {d}일", "3 5 10 12"),
        ("{m} {y}", "marzo maggio ottobre dicembre"),
    ],
)
def test_months_in_other_languages(read, form, months):
    names = dict(zip((3, 5, 10, 12), months.split(), strict=True))
    parts = [(2020 + at % 3, [*names][at % 4], 1 + at % 28 if "{d" in form else 1) for at in ROW]
    cells = [form.format(y=y, m=names[m], d=d) for y, m, d in parts]
    expected = days([f"{y}-{m}-{d}" for y, m, d in parts])
    data = read(saved(when=cells, y=NOISE))
    assert data.problem.X[:, 0].tolist() == expected
    # Alone, the Croatian October would be the Polish November.
    assert data.schema.encode(Table.of({"when": cells[2:3]}))[0][0, 0] == expected[2]


def test_labels_with_numbers_are_no_dates(read):
    cells = ("Set 10", "Lot 12", "Box 20", "Room 14", "Out 11")
    assert set(read(saved(x=cycle(*cells), y=NOISE)).categories[0]) == set(cells)


def test_day_counts_in_order_are_dates_and_salaries_and_postal_codes_are_not(read):
    counts = 44_927 + np.cumsum(ROW % 5)
    assert read(saved(sold=counts, y=NOISE)).problem.X[0, 0] == days(["2023-01-01"])[0]
    for numbers in (counts[ROW * 37 % N], 35_000 + 100 * ROW, 48_009 + ROW // 3 * 7):
        assert read(saved(pay=numbers, y=NOISE)).features == ("pay",)
    assert read(saved(x=NOISE, pay=counts)).problem.y.tolist() == counts.tolist()


BLOCKS = np.random.default_rng(2).uniform(1, 9, (30, 5)).round(1)


def stacked(header, order=range(5)):
    rows = [*(line.split(",") for line in header.split("/")), *BLOCKS.astype(str)]
    return "".join(",".join(row[at] for at in order) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("in,in,out,out,result/temp,flow,temp,flow,duty", "in temp,in flow,out temp,out flow"),
        ("in,,out,,/temp,flow,temp,flow,duty", "in temp,in flow,out temp,out flow"),
        ("in,,out,,duty/temp,flow,temp,flow,", "in temp,in flow,out temp,out flow"),
        ("T,p,T,p,duty/(°C),(bar),(K),(Pa),(kW)", "T (°C),p (bar),T (K),p (Pa)"),
        ("a,a,b,b,duty/2020,2021,2020,2021,", "a 2020,a 2021,b 2020,b 2021"),
        ("2020,2020,2021,2021,/a,b,a,b,duty", "2020 a,2020 b,2021 a,2021 b"),
    ],
)
def test_both_rows_of_a_header_name_a_column(read, tmp_path, header, names):
    data = read(stacked(header), target="duty")
    assert (data.features, data.target) == (tuple(names.split(",")), "duty")
    assert data.problem.X.tolist() == BLOCKS[:, :4].tolist()
    for order in ([2, 3, 0, 1], [2, 3, 0, 1, 4]):
        (tmp_path / "new.csv").write_text(stacked(header, order), "utf-8")
        X, _ = data.schema.encode(read_table(tmp_path / "new.csv", Dialect(), data.features))
        assert X.tolist() == BLOCKS[:, :4].tolist()


def test_a_column_under_two_rows_keeps_its_other_names(read):
    text = stacked("in,in,out,out,result/temp,flow,temp,flow,duty")
    for target, at in (("result duty", 4), ("out temp", 2), ("duty", 4)):
        assert read(text, target=target).problem.y.tolist() == BLOCKS[:, at].tolist()
    assert "out flow" not in read(text, target="duty", drop="flow (2)").features


def test_formulas_without_a_value_are_said_to_be_empty(read):
    book = openpyxl.Workbook()
    for row in (["x", "twice", "y"], *([x, "=A2*2", y] for x, y in BLOCKS[:, :2])):
        book.active.append(row)
    book.create_sheet("Other").append(["=1+1"])
    book.save(file := io.BytesIO())
    assert any("30 formulas with no stored value" in note for note in read(file.getvalue()).notes)
