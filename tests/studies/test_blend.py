"""The blend and the budget, through `compare`."""

import itertools
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, sem
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldpath
from foldpath.metrics.measures import metric_for
from foldpath.selection.family import Family
from foldpath.selection.nested import Procedure, compare_nested
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split
from foldpath.tracking.saved_model import load_model, save_model

PAIR = {"models": ["linear", "knn"], "workers": 1}


def table(n_rows=300, seed=0):
    """A plane, which k-NN follows badly, and a wave, which a linear model misses."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, X["a"] + X["b"] + X["c"] + 1.5 * np.cos(1.5 * X["d"]) + rng.normal(size=n_rows) / 2


@pytest.fixture(scope="module")
def blended():
    return foldpath.compare(*table(), **PAIR)


def by_hand(weights, k, X, y, X_test):
    knn = make_pipeline(StandardScaler(), KNeighborsRegressor(k))
    outputs = {"linear": LinearRegression(), "knn": knn}
    outputs = {name: each.fit(X, y).predict(X_test) for name, each in outputs.items()}
    return sum(
        weights.get(name, 0) * each for name, each in (outputs | {"baseline": y.mean()}).items()
    )


def test_the_delivered_blend_is_the_weighted_mean_of_plain_refits_and_beats_them(blended):
    (X, y), (fresh, truth) = table(), table(3000, seed=1)
    weights = blended.tables["blend"].set_index("model")["weight"].to_dict()
    k = blended.children["knn"].params["n_neighbors"]
    assert sum(weights.values()) == pytest.approx(1)
    assert blended.model.predict(fresh) == pytest.approx(by_hand(weights, k, X, y, fresh))
    mixed, *alone = (
        np.mean((by_hand(each, k, X, y, fresh) - truth) ** 2)
        for each in (weights, {"linear": 1}, {"knn": 1})
    )
    assert mixed < 0.97 * min(alone)


@pytest.mark.slow
def test_the_interval_holds_the_delivered_blends_loss_on_fresh_rows():
    (fresh, truth), covered, ratios = table(10_000, seed=1000), [], []
    for seed in range(60):
        result = foldpath.compare(*table(seed=seed), **PAIR, explain=False)
        loss = np.mean((result.model.predict(fresh) - truth) ** 2)
        covered.append(result.metrics["test_low"] < loss < result.metrics["test_high"])
        ratios.append(result.metrics["test_loss"] / loss)
    assert sum(covered) >= binom.ppf(0.01, 60, 0.95)
    assert np.mean(ratios) > 1 - 2.5 * sem(ratios)


def test_the_blend_that_is_scored_is_the_one_that_each_split_chose(blended):
    (X, y), rows = table(), blended.tables["predictions"]
    for _, choice in blended.tables["choices"].iterrows():
        held = (rows["split"] == choice["split"]).to_numpy()
        weights = {name: choice[f"blend.{name}"] for name in ("baseline", "linear", "knn")}
        weights = weights if choice["model"] == "blend" else {choice["model"]: 1}
        expected = by_hand(weights, choice["knn.n_neighbors"], X[~held], y[~held], X[held])
        found = rows["prediction"][held].to_numpy()
        # A member that strays further than it did in validation is pulled towards the heaviest.
        heaviest = {max(weights, key=weights.get): 1}
        centre = by_hand(heaviest, choice["knn.n_neighbors"], X[~held], y[~held], X[held])
        restrained = ~np.isclose(found, expected, rtol=1e-6)
        assert restrained.sum() <= 1
        assert ((found - centre) * (expected - found) > 0)[restrained].all()


def test_the_report_names_the_weights_the_single_family_and_the_gain(blended):
    text, errors = " ".join(blended.findings), blended.tables["models"].set_index("model")
    assert text.startswith("The chosen model is a blend of")
    assert "best single family is knn (neighbours k =" in text
    gain = 1 - errors["test_mean"]["blend"] / errors["test_mean"]["knn"]
    assert blended.metrics["blend_gain"] == pytest.approx(gain)
    assert f"{gain:.1%} below that of knn" in text
    assert blended.tables["learning_curve"]["test_mean"].iloc[-1] == errors["test_mean"]["blend"]


@pytest.mark.slow
@pytest.mark.parametrize("setting", [{"blend": False}, {"rule": "one_se"}])
def test_one_family_can_be_asked_for(setting):
    result = foldpath.compare(*table(), **PAIR, **setting, explain=False)
    assert result.findings[0].startswith("The chosen model is knn")
    assert "blend" not in result.tables["choices"]["model"].tolist()
    assert ("blend" in result.children) == ("rule" in setting)
    assert any("tops the table" in each for each in result.findings) == ("rule" in setting)


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.filterwarnings("ignore:Column .* is far outside")
def test_a_saved_blend_is_plain_arrays_and_predicts_the_same(classes, blended, tmp_path):
    X, y = table()
    if classes:
        labels = pd.cut(y, [-99, 0, 1.5, 99], labels=["low", "middle", "high"])
        blended = foldpath.compare(X, labels, models=["logistic", "knn"], explain=False, workers=1)
    assert type(blended.model.estimator).__name__.startswith("Blend")
    save_model(blended.model, tmp_path)
    assert not (tmp_path / "model.skops").exists()
    X = pd.concat([X, 30 * X], ignore_index=True)  # on stray values, the members are restrained
    loaded = load_model(tmp_path).predict_table(X)
    pd.testing.assert_frame_equal(loaded, blended.model.predict_table(X), check_exact=True)


@pytest.mark.parametrize("structure", ["rows", "groups", "times", "weights"])
def test_a_folds_predictions_do_not_depend_on_its_own_targets(structure):
    X, y = table(120)
    extra = {
        "groups": np.arange(120) // 3,
        "times": np.arange(120),
        "weights": np.arange(120) % 3 + 1.0,
    }
    problem = Problem(
        X.to_numpy(), y.to_numpy(), **{k: v for k, v in extra.items() if k == structure}
    )
    lasso = {
        "simpler": "higher",
        "low": 1e-3,
        "high": 1e-2,
        "points": 4,
        "unit": "target_sd",
        "most": 9,
    }
    families = [
        Family(name="baseline", regressor={"_target_": "sklearn.dummy.DummyRegressor"}),
        Family(
            name="lasso",
            regressor={"_target_": "foldpath.Lasso"},
            grid={"penalty": "auto"},
            knobs={"penalty": lasso},
        ),
        Family(
            name="kernel",
            regressor={"_target_": "foldpath.GaussianKernelRidge"},
            grid={"gamma": [1e-4, 1e-2], "sigma": [1, 2]},
        ),
    ]
    folds = Split(folds=10).divide(problem, 0, nested=True)
    procedure = Procedure(Split(folds=3), metric_for(None, 0), "min", 0, shared=10, blend=True)
    changed = problem.y.copy()
    changed[folds[6][1] if structure != "times" else slice(folds[6][1][0], None)] *= -30
    before, after = (
        compare_nested(families, each, folds, procedure, final=True)
        for each in (problem, replace(problem, y=changed))
    )
    for model in ("lasso", "kernel", "blend", None):
        one, two = (each.held_out(model).outputs for each in (before, after))
        assert one[6].predictions == pytest.approx(two[6].predictions, rel=1e-8)
        assert one[7].predictions != pytest.approx(two[7].predictions, rel=1e-2)


class Clock:
    now = 0.0


class Slow(RegressorMixin, BaseEstimator):
    """A linear model whose fit advances the clock by so many seconds a row."""

    def __init__(self, seconds=0.0, stalls_from=10**9, loading=0.0):
        self.loading = loading
        self.seconds = seconds
        self.stalls_from = stalls_from

    def fit(self, X, y):
        Clock.now += self.seconds * len(X) + 7 * (len(X) >= self.stalls_from)
        Clock.now += self.loading * (len(X) == 40)  # the size of the fit that warms a solver up
        self.model_ = LinearRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


@pytest.fixture
def within(monkeypatch):
    """Runs a comparison against a clock that only `Slow` moves, and says how long it took."""
    ticks = itertools.count()
    for name in ("time", "perf_counter"):
        monkeypatch.setattr(time, name, lambda: Clock.now + 1e-9 * next(ticks))

    def run(budget, **families):
        models = [
            {"name": name, "regressor": {"_target_": f"{__name__}:Slow", **own}}
            for name, own in families.items()
        ]
        began = Clock.now
        result = foldpath.compare(*table(1500), models=models, budget=budget, workers=1)
        return result, " ".join(result.notes), Clock.now - began

    return run


@pytest.mark.slow
def test_an_ample_budget_changes_nothing(within):
    families = {"quick": {"seconds": 1e-5}, "slow": {"seconds": 1e-3}}
    (ample, notes, _), (plain, *_) = within(1e4, **families), within(None, **families)
    assert ample.metrics == plain.metrics
    assert "budget" not in notes


@pytest.mark.slow
def test_a_tight_budget_is_kept_and_says_what_it_cost(within):
    speeds = {"quick": 1e-5, "slow": 1e-2, "hopeless": 5e-2}
    result, notes, seconds = within(30, **{name: {"seconds": s} for name, s in speeds.items()})
    assert seconds < 30
    assert "the splits are fewer" in notes
    assert "slow learns from a random" in notes
    assert "hopeless is left out: it does not fit in the budget" in notes
    assert set(result.children) == {"baseline", "quick", "slow", "blend"}


def test_a_family_that_is_slower_than_foretold_is_stopped(within):
    families = {"quick": {"seconds": 1e-5}, "stalls": {"seconds": 6e-4, "stalls_from": 400}}
    result, notes, seconds = within(6, **families)
    assert "stalls is left out: the budget ran out" in notes
    assert seconds < 6 + 7
    assert set(result.children) == {"baseline", "quick"}


@pytest.mark.slow
@pytest.mark.parametrize(("loading", "in_time"), [(6, True), (20, False)])
def test_a_solver_that_is_slow_to_load_costs_the_others_no_rows(within, loading, in_time):
    quick = {"seconds": 1e-5}
    result, notes, _ = within(10, quick=quick, cold=quick | {"loading": loading}, last=quick)
    assert "quick" in result.children
    assert "learns from a random" not in notes
    assert ("last" in result.children) == in_time


def test_no_budget_is_too_small_for_an_answer(within):
    result, notes, _ = within(1e-3, first={"seconds": 1e-2}, second={"seconds": 1e-2})
    assert result.metrics["test_loss"] < result.metrics["baseline_loss"]
    assert "Importance and the learning curve are left out" in notes


@pytest.mark.parametrize("budget", [0, -1, "soon"])
def test_a_budget_is_a_positive_number(budget):
    with pytest.raises(foldpath.FoldpathError, match="budget"):
        foldpath.compare(*table(), budget=budget)
