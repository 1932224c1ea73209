"""The delivered model's score on a test file."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import foldpath
from foldpath.errors import FoldpathError

QUICK = {"folds": 5, "explain": False, "workers": 1, "groups": False, "time": False}


def table(n, seed, noise=1):
    rng = np.random.default_rng(seed)
    a, kind = rng.normal(size=n), rng.choice(["p", "q"], n)
    return pd.DataFrame({"a": a, "kind": kind, "y": a + (kind == "p") + rng.normal(0, noise, n)})


def compare(test, rows=None, **options):
    rows = table(200, 0) if rows is None else rows
    return foldpath.compare(rows, "y", test=test, **{"models": ["linear"], **QUICK, **options})


@pytest.mark.slow
def test_the_score_is_the_delivered_models_and_changes_nothing_else():
    test = table(150, 1)
    result, without = compare((test[["kind", "a"]], test["y"])), compare(None)
    found = result.metrics
    mse = metrics.mean_squared_error(test["y"], result.model.predict(test))
    assert found["holdout_low"] < found["holdout_loss"] == pytest.approx(mse)
    assert found["holdout_low"] < 1 < found["holdout_high"]
    assert (found["holdout_agrees"], found["holdout_overlap"]) == (1, 0)
    assert {name: found[name] for name in without.metrics} == without.metrics


@pytest.mark.slow
def test_noisier_rows_disagree_with_the_estimate():
    result = compare(table(150, 1, noise=2))
    assert result.metrics["holdout_agrees"] == 0
    assert any("worse than the estimate" in finding for finding in result.findings)


def test_rows_of_the_training_file_are_counted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = table(100, 0).round(3)
    rows.loc[3, "a"] = np.nan
    rows.to_csv("train.csv", index=False)
    test = pd.concat([table(40, 1).round(3), rows[:7], rows[7:9].assign(y=np.nan)])
    test[["y", "kind", "a"]].to_csv("test.csv", index=False, sep=";", decimal=",")
    found = foldpath.run("train.csv", "--test", "test.csv", "study=tune", "workers=1").metrics
    assert (found["holdout_rows"], found["holdout_overlap"]) == (47, 7)


@pytest.mark.slow
def test_classes_are_scored_at_the_threshold_and_with_weights():
    rows, test = (
        each.assign(y=np.where(each["y"] > 2, "high", "low"), w=np.arange(300) % 3 + 1)
        for each in (table(300, 0), table(300, 1))
    )
    result = compare(test, rows, models=["logistic"], metric="f1", weight="w")
    predicted = result.model.predict(test)
    f1 = metrics.f1_score(test["y"], predicted, pos_label="high", sample_weight=test["w"])
    assert result.metrics["holdout_f1"] == pytest.approx(f1)
    with pytest.raises(FoldpathError, match='has "medium" in "y"'):
        compare(test.replace("low", "medium"), rows, models=["logistic"])
    with pytest.raises(FoldpathError, match="same target, so its AUC is undefined"):
        compare(test.assign(y="low"), rows, models=["logistic"], metric="auc")


@pytest.mark.parametrize(
    ("column", "message"), [("y", 'lacks the target column "y"'), ("a", 'model needs: "a"')]
)
def test_a_missing_column_is_named(column, message):
    with pytest.raises(FoldpathError, match=message):
        compare(table(20, 1).drop(columns=column))


def test_a_missing_file_is_named():
    with pytest.raises(FoldpathError, match=r'no file "nowhere\.csv"'):
        foldpath.run("--test", "nowhere.csv")
