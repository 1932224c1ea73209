import csv
import json

import numpy as np
import pandas as pd
import pytest

from foldpath.errors import FoldpathError
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.marks import Estimates, Line
from foldpath.report.directory import write_result
from foldpath.report.notebook import displayed
from foldpath.report.summary import print_summary
from foldpath.studies.result import Result

NAMES = [
    "<script>",
    "=SUM(A1)",
    "Price ($) per $m",
    "[bold]",
    "${x}",
    "Größe",
    "_hidden",
    "\x1b[2J",
]


@pytest.fixture(scope="module")
def result():
    marks = [Estimates(NAMES[:-1], range(7)), Line([0, 1], [0, 1], "_hidden")]
    return Result(
        title=" ".join(NAMES),
        findings=NAMES,
        metrics={"rows": np.int64(8), "loss": np.float64(0.5), "undefined": np.nan},
        tables={"names": pd.DataFrame({"=name": NAMES, "label": ["-1", "+1", "@a", "-"] * 2})},
        figures={"names": Figure("$x^$ per $m", [Panel(marks, NAMES[2])], "<b>")},
    )


@pytest.fixture(scope="module")
def directory(result, tmp_path_factory):
    return write_result(result, tmp_path_factory.mktemp("run"), formats=["svg"]).parent


def test_metrics_are_one_flat_object_of_numbers(directory):
    assert json.loads((directory / "metrics.json").read_text()) == {"rows": 8, "loss": 0.5}


def test_text_stays_text_in_the_page(directory):
    page = (directory / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "<b>" not in page
    assert "&lt;script&gt; =SUM(A1) Price ($) per $m [bold] ${x} Größe" in page
    assert 'src="data:image/png;base64,iVBOR' in page


def test_text_stays_text_in_a_figure(directory):
    drawing = (directory / "figures" / "names.svg").read_text(encoding="utf-8")
    for text in ("Price ($) per $m", "$x^$ per $m", "\u200b_hidden"):
        assert f"<!-- {text} -->" in drawing  # Matplotlib names each run of glyphs


def test_a_spreadsheet_finds_no_formula_and_numbers_are_untouched(directory):
    with (directory / "tables" / "names.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert rows[:5] == [
        ["'=name", "label"],
        ["<script>", "-1"],
        ["'=SUM(A1)", "+1"],
        ["Price ($) per $m", "'@a"],
        ["[bold]", "-"],
    ]


def test_text_stays_text_in_the_terminal(result, capsys):
    print_summary(result)
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert printed.count("[bold]") == 3  # the title, the table and the findings


def test_a_result_displays_in_a_notebook(result):
    fragment = displayed(result)._repr_html_()
    assert "&lt;script&gt;" in fragment
    assert "<html" not in fragment


def test_a_name_cannot_lead_out_of_the_directory(tmp_path):
    result = Result("A title", ["Done."], {}, tables={"../../mine": pd.DataFrame({"a": [1]})})
    with pytest.raises(FoldpathError, match="cannot be a file in tables/"):
        write_result(result, tmp_path / "run")
    assert not (tmp_path / "mine.csv").exists()
