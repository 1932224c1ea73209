import pytest

from foldpath.errors import FoldpathError, unknown_name
from foldpath.settings import Counts, Settings, read_values


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (5, (5,)),
        ("1..4", (1, 2, 3, 4)),
        ("3..1:-1", (3, 2, 1)),
        ("0..0.3:0.1", (0, 0.1, 0.2, 0.3)),
        ("2**-2..2**1", (0.25, 0.5, 1, 2)),
        ("2**7..2**8:0.5", (128, 2**7.5, 256)),
        ([100, "500..1500:500", 100], (100, 500, 1000, 1500)),
        (["2/4", "1e-3", "2**-40", "gini", None], (0.5, 0.001, 2.0**-40, "gini", None)),
        (range(3), (0, 1, 2)),
    ],
)
def test_a_grid_takes_a_value_a_list_or_a_range(given, expected):
    assert read_values(given) == expected


@pytest.mark.parametrize(
    ("given", "cause"),
    [([], "empty"), ("5..1", "empty"), ("1..2:0", "empty"), ("1..1e12", "limit"), ("1/0", "zero")],
)
def test_a_grid_that_cannot_work_is_refused(given, cause):
    with pytest.raises(FoldpathError, match=cause):
        read_values(given)


class Example(Settings):
    sizes: Counts


def test_errors_name_the_setting_on_one_line():
    with pytest.raises(FoldpathError, match=r"^study\.sizes: .* greater than 0, not -1$"):
        Example.parse({"sizes": [3, -1]}, "study")
    with pytest.raises(FoldpathError, match='did you mean "sizes"'):
        Example.parse({"size": 3}, "study")


def test_a_mistyped_name_gets_the_nearest_or_else_the_list():
    error = unknown_name("column", "prise", ["area", "Price"], "houses.csv")
    assert str(error) == 'no column "prise" in houses.csv; did you mean "Price"?'
    assert str(unknown_name("rule", "zzz", ["min", "one_se"])).endswith("choose from min, one_se")
