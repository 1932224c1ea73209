"""Bounds, the log scale, prediction intervals and `last_value`, through the studies."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_log_error

import foldpath
from foldpath.errors import FoldpathError
from foldpath.estimators.target_scale import TargetScale
from foldpath.metrics.measures import METRICS
from foldpath.selection.family import Family
from foldpath.selection.problem import Problem
from foldpath.selection.tuning import tune_family
from foldpath.tracking.saved_model import load_model, save_model

LINEAR = {"models": ["linear"], "workers": 1, "explain": False, "blend": False}


def costs(n_rows=400, seed=0):
    """Log-normal about exp(3 + size), with a deviation of 0.6."""
    rng = np.random.default_rng(seed)
    size = rng.uniform(0, 3, n_rows)
    return pd.DataFrame({"size": size, "cost": np.exp(3 + size + rng.normal(0, 0.6, n_rows))})


def walks(n_days=60):
    """A random walk for each of three shops, in no order."""
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([list("abc"), range(n_days)], names=["shop", "day"])
    table = table.to_frame(index=False)
    table["level"] = (rng.normal(size=(3, n_days)).cumsum(axis=1) + np.c_[[0, 40, -40]]).ravel()
    return table.sample(frac=1, random_state=0, ignore_index=True)


def test_a_skewed_amount_is_fitted_on_the_log_scale_without_its_bias():
    table = costs(1500)
    result = foldpath.compare(table, "cost", **LINEAR)
    assert result.tables["models"]["model"].tolist() == ["baseline", "linear", "log_linear"]
    sizes = np.array([0.2, 1.5, 2.8])
    found = result.model.predict_table(pd.DataFrame({"size": sizes}))
    medians = np.exp(np.polyval(np.polyfit(table["size"], np.log(table["cost"]), 1), sizes))
    assert found["prediction"].to_numpy() == pytest.approx(medians * np.exp(0.6**2 / 2), rel=0.03)
    low, high = norm.cdf((np.log(found.iloc[:, 1:].to_numpy().T) - 3 - sizes) / 0.6)
    assert high - low == pytest.approx([0.95] * 3, abs=0.04)


@pytest.mark.slow
def test_rmsle_fits_and_scores_the_log_of_one_more():
    table = costs().round()
    result = foldpath.compare(table, "cost", metric="rmsle", **LINEAR)
    held, expected, constant = result.tables["predictions"], np.empty(400), np.empty(400)
    for split in held["split"].unique():
        out = (held["split"] == split).to_numpy()
        logs = np.log1p(table["cost"][~out])
        line = LinearRegression().fit(table[["size"]][~out], logs)
        expected[out], constant[out] = line.predict(table[["size"]][out]), logs.mean()
    for name, logs in (("test_rmsle", expected), ("baseline_rmsle", constant)):
        score = root_mean_squared_log_error(table["cost"], np.expm1(logs))
        assert result.metrics[name] == pytest.approx(score)


@pytest.mark.slow
def test_bounds_hold_in_the_score_and_in_the_saved_model(tmp_path):
    table = costs()
    result = foldpath.compare(table, "cost", log_target=False, **LINEAR)
    held = result.tables["predictions"]
    assert held["prediction"].min() == 0
    squares = (held["actual"] - held["prediction"]) ** 2
    assert result.metrics["test_loss"] == pytest.approx(squares.mean())
    save_model(result.model, tmp_path)
    found = load_model(tmp_path).predict_table(table)
    line = LinearRegression().fit(table[["size"]], table["cost"]).predict(table[["size"]])
    assert found["prediction"].to_numpy() == pytest.approx(np.maximum(line, 0))
    assert found["prediction_low"].min() == 0
    free = foldpath.compare(table, "cost", log_target=False, bounds=False, **LINEAR)
    assert free.model.predict(table) == pytest.approx(line)


@pytest.mark.parametrize("estimator", ["foldpath.Ridge", "sklearn.linear_model.BayesianRidge"])
def test_a_log_fit_is_refitted_as_it_was_validated(estimator):
    """With a path and without, on weighted rows."""
    table, weights = costs(100), np.random.default_rng(0).uniform(1, 3, 100)
    problem = Problem(table[["size"]].to_numpy(), table["cost"].to_numpy(), weights=weights)
    scale = TargetScale((40, 300), offset=2, mean=True)
    family = Family(name="own", regressor={"_target_": estimator}, scale=scale)
    train, held = np.arange(70), np.arange(70, 100)
    tuned = tune_family(family, problem, [(train, held)], METRICS["mse"], "min", 0)
    errors = tuned.fit(problem.take(train), 0).predict(problem.X[held]) - problem.y[held]
    assert tuned.loss == pytest.approx(np.average(errors**2, weights=weights[held]))


def test_a_log_fit_with_intervals_from_the_columns_is_saved_as_plain_arrays(tmp_path):
    rng, table = np.random.default_rng(1), costs(600)
    table["kind"] = rng.choice(["steady", "wild"], 600)
    noise = np.where(table["kind"] == "wild", 0.7, 0.05) * rng.normal(size=600)
    table["cost"] = np.exp(table["size"] + noise)
    model = foldpath.compare(table, "cost", **LINEAR).model
    save_model(model, tmp_path)
    assert not (tmp_path / "model.skops").exists()
    asked = pd.DataFrame({"size": 1.5, "kind": ["steady", "wild"]})
    found = load_model(tmp_path).predict_table(asked)
    pd.testing.assert_frame_equal(found, model.predict_table(asked))
    steady, wild = found["prediction_high"] - found["prediction_low"]
    assert wild > 3 * steady


def test_a_random_walk_is_judged_against_each_series_last_value(tmp_path):
    table = walks()
    result = foldpath.compare(table, "level", time="day", **LINEAR)
    held = table.iloc[result.tables["predictions"]["row"] - 1]
    first = held.groupby(result.tables["predictions"]["split"].to_numpy())["day"].transform("min")
    levels = table.set_index(["shop", "day"])["level"]
    last = levels[list(zip(held["shop"], first - 1, strict=True))].to_numpy()
    assert result.metrics["baseline_loss"] == pytest.approx(np.mean((held["level"] - last) ** 2))
    assert result.findings[0].startswith("No model clearly beats the baseline last_value")
    save_model(result.model, tmp_path)
    assert not (tmp_path / "model.skops").exists()
    found = load_model(tmp_path).predict(pd.DataFrame({"shop": ["b", "c"], "day": 60}))
    assert found == pytest.approx([levels["b", 59], levels["c", 59]])


@pytest.mark.slow
def test_a_lagged_target_is_no_finding_either():
    table = walks()
    table["before"] = table.sort_values("day").groupby("shop")["level"].shift()
    result = foldpath.compare(table.dropna(), "level", time="day", **LINEAR)
    assert result.metrics["baseline_loss"] == pytest.approx(1, abs=0.3)  # a step's variance
    assert result.findings[0].startswith("No model clearly beats the baseline last_value")


def test_a_spent_budget_still_compares_a_family_with_both_baselines():
    result = foldpath.compare(walks(), "level", time="day", budget=1e-3, **LINEAR)
    assert result.tables["models"]["model"].tolist() == ["baseline", "last_value", "linear"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"metric": "rmsle"}, "never negative"),
        ({"log_target": True}, "has no log"),
        ({"bounds": [0, None]}, "outside study.bounds"),
    ],
)
def test_a_setting_that_the_target_contradicts_is_refused(setting, message):
    with pytest.raises(FoldpathError, match=message):
        foldpath.compare(walks(), "level", time="day", **setting, **LINEAR)
