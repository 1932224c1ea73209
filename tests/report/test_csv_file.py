"""A spreadsheet shows the cells of a written file, and runs none of them."""

import csv

import pandas as pd
import pytest

from foldpath.report.csv_file import write_csv


@pytest.mark.parametrize(
    ("cells", "written"),
    [
        (["-1.5", "2,5", "-", "", "-1e-05"], None),
        (["2024-01-31", "2024-02-01"], None),
        (["2024-01-31", "-1"], None),
        (["-1", "-1-2"], ["-1", "'-1-2"]),
        (["1-2", "-3-4"], ["1-2", "'-3-4"]),
        (["-1", "=1"], ["-1", "'=1"]),
        (["1", " -1+2"], ["1", "' -1+2"]),
    ],
)
def test_signs_are_left_alone_unless_they_make_a_formula(tmp_path, cells, written):
    write_csv(pd.DataFrame({"x": cells}), path := tmp_path / "out.csv")
    with path.open(newline="") as file:
        assert list(csv.reader(file)) == [[cell] for cell in ["x", *(written or cells)]]
