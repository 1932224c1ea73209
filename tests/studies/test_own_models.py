"""Estimators, pipelines and metrics that are given to `compare` as objects."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldpath
from foldpath.errors import FoldpathError
from foldpath.tracking.saved_model import load_model, save_model

QUICK = {"folds": 2, "inner_folds": 2, "explain": False, "workers": 1, "time": False}
RNG = np.random.default_rng(0)
X = pd.DataFrame({"size": RNG.normal(size=200), "town": RNG.choice(["Ayr", "Ely", "Rye"], 200)})
Y = X["size"] + 2 * (X["town"] == "Ely") + RNG.normal(size=200)
LABELS = np.where(Y > 2.2, "dear", "fair")


def by_name(column="town"):
    columns = make_column_transformer(
        (OneHotEncoder(categories=[["Ayr", "Ely", "Rye"]]), [column]), (StandardScaler(), ["size"])
    )
    return make_pipeline(columns, Ridge())


@pytest.mark.slow
def test_a_pipeline_gets_the_named_columns_and_is_saved(tmp_path):
    mine, grids = by_name(), {"mine": {"ridge__alpha": [1e6, 1]}}
    result = foldpath.compare(X, Y, models=[{"mine": mine}], grids=grids, **QUICK)
    assert not hasattr(mine[-1], "coef_")
    save_model(result.model, tmp_path)
    assert load_model(tmp_path).predict(X) == pytest.approx(clone(mine).fit(X, Y).predict(X))


def test_weights_reach_the_steps_of_a_pipeline():
    mine, weights = make_pipeline(StandardScaler(), Ridge(30)), np.arange(200) % 3 + 1
    result = foldpath.compare(X[["size"]], Y, models=[{"mine": mine}], weight=weights, **QUICK)
    rows = X.index.repeat(weights)
    expected = mine.fit(X[["size"]].loc[rows], Y[rows]).predict(X[["size"]])
    assert result.model.predict(X) == pytest.approx(expected)


@pytest.mark.slow
def test_models_that_take_only_numbers_get_the_categories_encoded():
    own = {"bare": Ridge(), "scaled": make_pipeline(StandardScaler(), Ridge())}
    table = foldpath.compare(X, Y, models=["linear", own], **QUICK).tables["models"]
    losses = table.set_index("model")["test_mean"]
    assert losses[["bare", "scaled"]].tolist() == pytest.approx([losses["linear"]] * 2, rel=0.03)


@pytest.mark.slow
def test_a_mapping_joins_the_default_families():
    result = foldpath.compare(X, LABELS, models={"mine": LogisticRegression()}, **QUICK)
    assert {"baseline", "logistic", "boosting", "mine"} <= set(result.tables["models"]["model"])


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ([Ridge()], "give each estimator a name"),
        ({"mine": Ridge}, "must be a scikit-learn classifier or regressor"),
        ({"mine": StandardScaler()}, "must be a scikit-learn classifier or regressor"),
        ({"baseline": Ridge()}, "cannot be called"),
        ({"mine": by_name("city")}, 'cannot be fitted.*"size" and "town"'),
    ],
)
def test_bad_models(models, message):
    with pytest.raises(FoldpathError, match=message):
        foldpath.compare(X, Y, models=models, **QUICK)


def absolute(y_true, y_pred):
    return np.abs(y_true - y_pred).mean()


def hit_rate(y_true, y_pred):
    return np.mean([(y_pred[y_true == label] == label).mean() for label in ("dear", "fair")])


def squared(y_true, y_proba):
    return np.mean((y_true - y_proba) ** 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "name", "y", "model"),
    [(absolute, "mae", Y, "ridge"), (squared, "brier", LABELS, "logistic")],
)
def test_a_function_scores_as_the_metric_that_it_equals(function, name, y, model):
    own, built_in = (
        foldpath.compare(X, y, models=[model], metric=each, **QUICK).metrics
        for each in (function, name)
    )
    assert own[f"test_{function.__name__}"] == pytest.approx(built_in["test_loss"])
    assert own["test_high"] == pytest.approx(built_in["test_high"], rel=0.05)


@pytest.mark.slow
def test_a_score_of_decisions_is_maximised_with_a_tuned_threshold():
    result = foldpath.compare(X, LABELS, models=["logistic"], metric=hit_rate, **QUICK)
    rows = result.tables["predictions"].groupby("split")
    expected = np.mean([hit_rate(part["actual"], part["prediction"]) for _, part in rows])
    assert 1 - result.metrics["test_loss"] == pytest.approx(expected)
    assert expected > 0.75
    assert result.model.threshold < 0.5


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda y, p: -absolute(y, p), "a loss that is never negative"),
        (lambda y, p: np.abs(y - p).sum(), "a mean in place of a sum"),
        (lambda y, p: np.abs(y - p), "metric lambda failed"),
        (metrics.get_scorer("r2"), "not a scorer"),
    ],
)
def test_bad_functions(function, message):
    with pytest.raises(FoldpathError, match=message):
        foldpath.compare(X, Y, metric=function, **QUICK)
