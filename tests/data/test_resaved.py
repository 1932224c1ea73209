"""A table gives the values that were put into it, in whichever way it is saved."""

import csv
import io
import math
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldpath.data.options import Dialect
from foldpath.data.read.files import read_table

CITIES = ("Århus", "New York", "São Paulo", "Washington, D.C")
NAMES = ["sold", "city", "Größe (m²)", "rooms", "price"]
UNCHECKED = {"group": False, "time": False}
"""The search for those takes longer than reading does, and has its own tests."""

styles = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "decimal": st.sampled_from(".,"),
        "dates": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y"]),
        "gap": st.sampled_from(["", "NA", "?", "n/a", "NULL", "#N/A", "-"]),
        "case": st.sampled_from([str, str.upper, str.lower]),
        "title": st.sampled_from([[], [["Sales"]], [["Sales, 2021", "", "", "", ""], [""] * 5]]),
        "empty_row": st.sampled_from([None, [], [""] * 5]),
        "order": st.permutations(range(5)),
    }
)


def draw(seed, n_rows):
    """Days since 1970, each past the 12th of its month; a city's code; and three numbers."""
    rng = np.random.default_rng(seed)
    months = np.datetime64("2021-01") + rng.integers(0, 12, n_rows)
    days = months.astype("datetime64[D]").astype(int) + rng.integers(12, 28, n_rows)
    size, price = rng.integers(-9000, 90000, (2, n_rows)) / 100
    values = np.column_stack([days, np.arange(n_rows) % 4, size, rng.integers(1, 9, n_rows), price])
    values[:, 1:4][rng.random((n_rows, 3)) < 0.15] = np.nan
    return values


def save(values, style):
    def number(value):
        return f"{value:g}".replace(".", style["decimal"])

    spell = [
        lambda day: (date(1970, 1, 1) + timedelta(day)).strftime(style["dates"]),
        lambda code: style["case"](CITIES[int(code)]),
        *[number] * 3,
    ]
    rows = [[style["case"](name) for name in NAMES]]
    rows += [
        [style["gap"] if math.isnan(v) else f(v) for f, v in zip(spell, row, strict=True)]
        for row in values.tolist()
    ]
    rows = [[row[at] for at in style["order"]] for row in rows]
    if style["empty_row"] is not None:
        rows = [*rows[:2], style["empty_row"], *rows[2:], style["empty_row"]]
    dialect = {"delimiter": style["separator"], "lineterminator": style["line_end"]}
    csv.writer(text := io.StringIO(), quoting=style["quoting"], **dialect).writerows(
        style["title"] + rows
    )
    return text.getvalue().encode(style["encoding"])


@pytest.mark.slow
@settings(max_examples=100)
@given(st.integers(0, 999), st.sampled_from([20, 60, 300]), styles)
def test_training_files(read, seed, n_rows, style):
    values = draw(seed, n_rows)
    data = read(save(values, style), target="price", use=NAMES[:4], **UNCHECKED)
    cities = [label.lower() for label in data.categories[2]]
    X = data.problem.X[:, [0, 2, 3, 4]]
    known = ~np.isnan(X[:, 1])
    X[known, 1] = [[*map(str.lower, CITIES)].index(cities[int(code)]) for code in X[known, 1]]
    np.testing.assert_array_equal(np.column_stack([X, data.problem.y]), values)


@pytest.mark.slow
@settings(max_examples=100)
@given(st.integers(0, 59), st.sampled_from([1, 1, 2, 3, 30]), styles, styles)
def test_later_files_are_read_as_the_training_file_was(
    read, tmp_path_factory, start, n_rows, first, later
):
    values, rows = draw(0, 60), slice(start, start + n_rows)
    data = read(save(values, first), target="price", **UNCHECKED)
    path = tmp_path_factory.getbasetemp() / "later.csv"
    path.write_bytes(save(values[rows], later))
    X, notes = data.schema.encode(read_table(path, Dialect(), NAMES[:4]))
    np.testing.assert_array_equal(X, data.problem.X[rows])
    assert notes == []
