"""The positive class, the metrics about it, and the threshold from tuning to a saved model."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn import metrics
from sklearn.linear_model import RidgeClassifier

import foldpath
from foldpath.data.load import DataSettings, dataset_from_frame, load_dataset
from foldpath.errors import FoldpathError
from foldpath.selection.nested import Procedure
from foldpath.tracking.saved_model import _load_pyfunc, load_model, save_model

QUICK = {"folds": 5, "explain": False, "workers": 1, "groups": False, "time": False}


def fraud(n=1500, seed=0):
    """Two normal classes whose means are 2 apart, with "fraud" first in the alphabet."""
    rng = np.random.default_rng(seed)
    rare = rng.random(n) < 0.08
    columns = {"a": rng.normal(size=n) + 2 * rare, "b": rng.normal(size=n)}
    return pd.DataFrame({**columns, "verdict": np.where(rare, "fraud", "ok")})


def compare(table, **options):
    return foldpath.compare(table, "verdict", **{"models": ["logistic"], **QUICK, **options})


@pytest.fixture(scope="module")
def balanced():
    return compare(fraud(), metric="balanced_error")


@pytest.mark.slow
def test_the_positive_class_is_the_rarer_one(balanced):
    assert balanced.model.classes[balanced.model.positive] == "fraud"
    assert any('positive class is "fraud"' in note for note in balanced.notes)
    rows, row = balanced.tables["predictions"], balanced.tables["thresholds"].iloc[9]
    flags = rows["probability_fraud"] >= row["threshold"]
    assert row["recall"] == pytest.approx(metrics.recall_score(rows["actual"] == "fraud", flags))


def test_a_named_positive_class_keeps_the_labels():
    data = dataset_from_frame(fraud(200), DataSettings(positive="ok"))
    assert data.classes[data.problem.positive] == "ok"
    assert np.array(data.classes)[data.problem.y].tolist() == fraud(200)["verdict"].tolist()
    iris = load_dataset(DataSettings(name="iris", positive="setosa"))
    assert iris.classes == ("not setosa", "setosa")


def test_the_balanced_error_is_near_the_least_possible(balanced):
    fresh = fraud(20_000, 1)
    accuracy = metrics.balanced_accuracy_score(fresh["verdict"], balanced.model.predict(fresh))
    assert 1 - accuracy == pytest.approx(norm.cdf(-1), abs=0.015)
    assert balanced.metrics["test_low"] < norm.cdf(-1) < balanced.metrics["test_high"]


def test_the_measures_and_the_confusion_matrix_are_those_of_the_predictions(balanced):
    rows = balanced.tables["predictions"]
    actual, predicted = rows["actual"], rows["prediction"]
    matrix = metrics.confusion_matrix(actual, predicted)
    assert balanced.tables["confusion"]["rows"].tolist() == matrix.ravel().tolist()
    f1 = metrics.f1_score(actual, predicted, pos_label="fraud")
    assert balanced.metrics["test_f1"] == pytest.approx(f1)
    areas = [
        metrics.average_precision_score(part["actual"] == "fraud", part["probability_fraud"])
        for _, part in rows.groupby("split")
    ]
    assert balanced.metrics["test_average_precision"] == pytest.approx(np.mean(areas))


def test_each_split_decides_at_its_own_threshold(balanced):
    rows = balanced.tables["predictions"].merge(balanced.tables["choices"], on="split")
    flags = rows["probability_fraud"] >= rows["threshold"]
    assert (flags == (rows["prediction"] == "fraud")).all()


def test_the_saved_and_the_served_model_keep_the_threshold(balanced, tmp_path):
    save_model(balanced.model, tmp_path)
    fresh, served = fraud(300, 2), _load_pyfunc(str(tmp_path))
    chances = balanced.model.predict_table(fresh)["probability_fraud"]
    assert ((served.predict(fresh) == "fraud") == (chances >= balanced.metrics["threshold"])).all()
    assert ((served.predict(fresh, {"threshold": 0.6}) == "fraud") == (chances >= 0.6)).all()


def test_a_model_stored_with_no_positive_class_keeps_the_second(balanced, tmp_path):
    save_model(balanced.model, tmp_path)
    table = json.loads((tmp_path / "table.json").read_text())
    del table["positive"], table["threshold"]
    (tmp_path / "table.json").write_text(json.dumps(table))
    assert set(load_model(tmp_path).predict(fraud(50), threshold=0)) == {"ok"}


@pytest.mark.slow
def test_costs_set_the_threshold_and_the_loss():
    result = compare(fraud(), costs={"false_positive": 10, "false_negative": 40})
    (_, missed), (alarms, _) = result.tables["confusion"]["rows"].to_numpy().reshape(2, 2)
    assert result.metrics["test_cost"] == pytest.approx((10 * alarms + 40 * missed) / 1500)
    assert result.model.threshold == pytest.approx(10 / (10 + 40), abs=0.08)


@pytest.mark.slow
def test_tuning_a_threshold_finds_nothing_in_noise():
    losses = [
        compare(
            fraud(300, seed).assign(a=fraud(300, seed + 50)["b"]), metric="balanced_error"
        ).metrics["test_loss"]
        for seed in range(4)
    ]
    assert np.mean(losses) == pytest.approx(0.5, abs=0.06)


@pytest.mark.slow
def test_a_blend_has_a_threshold_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setattr(Procedure, "best_model", lambda *_: "blend")
    result = compare(fraud(800), models=["logistic", "knn"], metric="balanced_error")
    save_model(result.model, tmp_path)
    model, fresh = load_model(tmp_path), fraud(5000, 1)
    assert type(model.estimator).__name__ == "BlendClassifier"
    accuracy = metrics.balanced_accuracy_score(fresh["verdict"], model.predict(fresh))
    assert [1 - accuracy, result.metrics["test_loss"]] == pytest.approx(
        [norm.cdf(-1)] * 2, abs=0.05
    )


@pytest.mark.parametrize("tuned", [True, False])
def test_tune_decides_as_compare_does(tmp_path, tuned):
    fraud().to_csv(tmp_path / "fraud.csv", index=False)
    settings = f"study=tune model=logistic metric=balanced_error study.tune_threshold={tuned}"
    result = foldpath.run(tmp_path / "fraud.csv", *settings.split(), "workers=1")
    fresh = fraud(5000, 1)
    accuracy = metrics.balanced_accuracy_score(fresh["verdict"], result.model.predict(fresh))
    assert (1 - accuracy < 0.19, result.metrics["cv_loss"] < 0.2) == (tuned, tuned)


def test_a_model_with_no_probabilities_is_scored_by_its_labels():
    result = compare(
        fraud(200), models=[{"mine": RidgeClassifier(class_weight="balanced")}], metric="f1"
    )
    rows = result.tables["predictions"]
    f1 = metrics.f1_score(rows["actual"], rows["prediction"], pos_label="fraud")
    assert (result.model.threshold, result.metrics["test_f1"]) == (None, pytest.approx(f1))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("data=iris metric=f1", "--positive LABEL"),
        ("data=ionosphere metric=cost", "needs the cost of each mistake"),
        ("data=ionosphere +costs.false_positive=2", "needs the cost of each mistake"),
        ("data=ionosphere +costs.false_positive=-1", "greater than 0"),
        ("data=ionosphere metric=auc +costs.false_positive=2", "costs are for metric=cost"),
        ("metric=f1", "not for regression"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(FoldpathError, match=message):
        foldpath.run(*settings.split())
