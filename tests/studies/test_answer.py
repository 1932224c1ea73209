"""The first lines of a report say what the held-out rows show, in everyday words."""

import re

import numpy as np
import pandas as pd
import pytest

import foldpath
from foldpath.metrics.measures import METRICS
from foldpath.report.page import render_page
from foldpath.report.summary import print_summary
from foldpath.studies.terms import glossary_of

QUICK = {"folds": 3, "explain": False, "blend": False, "workers": 1}


def table(rows=150, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return X, X["a"] + X["b"] + rng.normal(0, 0.5, rows)


@pytest.fixture(scope="module")
def amounts():
    return foldpath.compare(*table(), models=["ridge"], **QUICK)


def test_an_amount_is_missed_by_so_much_against_the_average(amounts):
    rows = amounts.tables["predictions"]
    others = [rows["actual"][rows["split"] != split].mean() for split in rows["split"]]
    miss, guess = ((rows["actual"] - each).abs().mean() for each in (rows["prediction"], others))
    which, quality, trust, step = amounts.answer
    assert which == "The chosen model is ridge."
    assert f"by {miss:.3g} on average, against {guess:.3g} for always guessing" in quality
    assert trust.endswith("clearly beats the baseline, on 150 rows that it had not seen.")
    assert "foldpath predict" in step


def test_the_answer_comes_before_the_table_and_routine_notes_are_folded(amounts, capsys):
    print_summary(amounts)
    printed, page = capsys.readouterr().out, render_page(amounts, {})
    for text in (printed, page):
        order = [text.index(each) for each in ("Next, ", "splits won", "On new rows, expect")]
        assert order == sorted(order)
    for term in ("ridge", "baseline", "MSE", "95% interval", "outer split", "cross-validation"):
        assert printed.count(f"\n  {term}: ") == page.count(f"<dt>{term}:") == 1
    result = foldpath.Result("Q", ["A."], notes=["Vital.", "Dull."], routine=["Dull."])
    print_summary(result)
    assert "Dull" not in capsys.readouterr().out
    assert re.search(r"Vital.*<details>.*Dull", render_page(result, {}), re.DOTALL)


def test_latex_bolds_the_best_whichever_way_a_measure_runs(amounts, tmp_path):
    foldpath.Result("Q", [], summary=amounts.summary, best=amounts.best).save(
        tmp_path / "r", ["tex"]
    )
    lines = (tmp_path / "r" / "tables" / "summary.tex").read_text(encoding="utf-8").splitlines()
    assert {line.split()[0]: line.count("bold") for line in lines if "bold" in line} == {"ridge": 3}


@pytest.mark.slow
def test_a_rare_class_is_told_by_what_is_found_and_at_the_threshold_in_use():
    X, y = table(300)
    labels = np.where(y > 2, "fraud", "ok")
    result = foldpath.compare(X, labels, models=["logistic"], metric="f1", **QUICK)
    rows = result.tables["predictions"]
    right = rows["actual"] == rows["prediction"]
    assert f"finds {right[rows['actual'] == 'fraud'].mean():.0%} of the" in result.answer[1]
    counts = f"{100 * right.mean():.0f} times in 100, against {100 * np.mean(y <= 2):.0f} for"
    assert counts in result.answer[1]
    numbers = re.findall(r"\d\.\d+", result.figures["thresholds"].title)
    assert [*map(float, numbers)] == [result.metrics["threshold"]]
    assert list(result.figures)[:3] == ["models", "confusion", "thresholds"]
    assert result.figures["calibration"].panels[0].marks[-1].label == "fraud"


@pytest.mark.slow
def test_one_mistake_in_hundreds_is_not_rounded_away():
    X, _ = table(400)
    labels = np.where(X["a"] > 0, "up", "down")
    X["a"] += 9 * np.sign(X["a"])
    labels[X["a"].argmax()] = "down"
    result = foldpath.compare(X, labels, models=["logistic"], **QUICK)
    assert re.search("right about 99[78] times in 1,000", result.answer[1])
    assert result.answer[2].startswith('Do not rely on it yet: column "a" all but gives away')
    assert "--drop" in result.answer[3]


@pytest.mark.slow
def test_noise_and_a_test_file_that_disagrees_withhold_trust():
    (X, y), (new_X, new_y) = table(), table(seed=1)
    noise = foldpath.compare(X, new_y, models=["ridge"], **QUICK)
    assert "no clear gain over always guessing the average" in noise.answer[2]
    for shift, words in [(0, " agrees."), (5, "does clearly worse on")]:
        test = new_X.assign(y=new_y + shift)
        result = foldpath.compare(X.assign(y=y), "y", test=test, models=["ridge"], **QUICK)
        assert words in result.answer[2]


def test_tune_trusts_only_rows_that_did_not_choose():
    tested = foldpath.run("study=tune", "model=ridge")
    assert tested.answer[2].startswith("The checks support it")
    untested = foldpath.run("study=tune", "model=ridge", "study.test=null")
    assert "the rows that scored it also chose it" in untested.answer[2]


def test_every_metric_is_explained():
    assert {metric.label for metric in METRICS.values()} <= glossary_of([]).keys()
