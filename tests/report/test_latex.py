import numpy as np
import pandas as pd
import pytest

from foldpath.errors import FoldpathError
from foldpath.report.latex import booktabs, escaped


def rows(text):
    return [line.removesuffix(r" \\") for line in text.splitlines() if line.endswith(r"\\")]


def test_a_mean_is_rounded_to_its_error_and_the_lowest_loss_is_bold():
    table = pd.DataFrame(
        {
            "model": ["a", "b", "c", "d"],
            "cv_loss_mean": [0.123456, 1234.56, np.nan, 2.5e7],
            "cv_loss_se": [0.00996, 27.1, np.nan, 1.2e5],
        }
    )
    assert rows(booktabs(table)) == [
        r"model & cv\_loss\_mean $\pm$ se",
        r"a & {\boldmath$0.123 \pm 0.010$}",
        r"b & $1235 \pm 27$",
        "c & --",
        r"d & $(2.500 \pm 0.012) \times 10^{7}$",
    ]


def test_a_grouped_table_keeps_its_index_and_ties_are_all_bold():
    jobs = pd.DataFrame({"k": [1, 1, 2, 2, 3, 3], "score": [1, 3, 4, 6, 3, 7]})
    table = jobs.groupby("k").agg({"score": ["mean", "sem"]})
    assert rows(booktabs(table, best={"score_mean": "max"}))[1:] == [
        r"$1$ & $2.0 \pm 1.0$",
        r"$2$ & {\boldmath$5.0 \pm 1.0$}",
        r"$3$ & {\boldmath$5.0 \pm 2.0$}",
    ]


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (r"\input{x} 5% $a_b$", r"\textbackslash{}input\{x\} 5\% \$a\_b\$"),
        ("[1]\n--drop", "{[}1{]} -{}-drop"),
        ("λ ≤ 2⁻³¹", r"$\lambda$ $\leq$ 2$^{-31}$"),
    ],
)
def test_text_stays_text(text, latex):
    assert escaped(text) == latex


def test_an_unknown_column_is_named():
    with pytest.raises(FoldpathError, match="scor"):
        booktabs(pd.DataFrame({"score": [1.0]}), best={"scor": "max"})


def test_each_group_has_its_own_best():
    table = pd.DataFrame({"data": ["a", "a", "b", "b"], "loss": [2, 1, 30, 40]})
    bold = ["bold" in row for row in rows(booktabs(table, within=["data"]))[1:]]
    assert bold == [False, True, True, False]
