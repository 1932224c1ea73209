from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import foldpath
from foldpath import parallel

MODELS = Path(__file__).parents[2] / "conf" / "model"


def simulate(*overrides):
    return foldpath.run("study=simulate", *overrides)


@pytest.mark.slow
def test_the_parts_of_a_constant_fit_are_known():
    # On [0, 1], sin²(2πx) has mean 1/2 and variance 1/8.
    result = simulate("model.grid.degree=0", "study.rows=10", "study.runs=2000", "data.noise=0.5")
    spread, metrics = 1 / 8 + 0.25, result.metrics
    assert metrics["bias_squared"] == pytest.approx(1 / 8, rel=0.005)
    assert metrics["variance"] == pytest.approx(spread / 10, rel=0.1)
    assert metrics["noise"] == 0.25
    assert metrics["train_mse"] == pytest.approx(spread * 0.9, rel=0.03)
    assert metrics["test_low"] < spread * 1.1 < metrics["test_high"]
    assert result.figures["decomposition"].title.endswith("noise")
    assert len(result.figures["decomposition"].draw().axes) == 1


def test_variance_does_not_pass_for_bias():
    result = simulate("data=quadratic", "study.rows=100", "model.grid.degree=0..6")
    curve = result.tables["curve"]
    assert result.metrics["best_degree"] == 2
    assert curve.bias_resolved[:2].all()
    assert not curve.bias_resolved[2:].any()
    # The best line misses −x²/2 on [−3, 3] by a mean square of 9/5.
    assert curve.bias_squared[1] == pytest.approx(1.8, rel=0.01)
    assert_allclose(curve.bias_squared + curve.variance + curve.noise, curve.test_mse, rtol=0.02)


@pytest.mark.slow
def test_two_swept_parameters():
    grid = ["model.grid.gamma=[1e-4,10,1e-2]", "model.grid.sigma=[0.7,5]", "study.runs=10"]
    result = simulate("model=kernel_ridge", *grid)
    assert (result.metrics["best_gamma"], result.metrics["best_sigma"]) == (1e-4, 0.7)
    heat = result.figures["maps"].panels[0].marks[0]
    assert heat.values.shape == (3, 2)
    assert heat.values[heat.marked] == result.tables["curve"].test_mse.min()
    assert sum("still falling" in finding for finding in result.findings) == 2
    assert all(figure.draw().axes for figure in result.figures.values())


def test_a_grid_that_cannot_go_further_is_not_called_short():
    result = simulate("model=knn", "study.runs=20")
    assert result.metrics["best_n_neighbors"] == 1
    assert not any("still falling" in finding for finding in result.findings)


@pytest.mark.slow
def test_the_interval_allows_for_the_runs_sharing_their_test_inputs():
    # Friedman's function has variance 23.83, so the mean of 100 rows costs 24.83 × 1.01.
    quick = ["data=friedman", "model=baseline", "study.rows=100", "study.test_rows=200"]
    found = [simulate(*quick, f"seed={seed}").metrics for seed in range(6)]
    assert all(each["test_low"] < 25.08 < each["test_high"] for each in found)


def test_the_brier_score_splits_into_the_same_parts():
    # Half the square has p = 0.9 and half 0.1. The mean of 10 labels has variance 1/40.
    metrics = simulate("data=wave", "model=baseline", "study.rows=10", "study.runs=600").metrics
    assert metrics["noise"] == pytest.approx(0.09)
    assert metrics["bias_squared"] == pytest.approx(0.16, rel=0.01)
    assert metrics["variance"] == pytest.approx(0.025, rel=0.15)
    assert metrics["test_low"] < 0.275 < metrics["test_high"]


@pytest.mark.slow
@pytest.mark.parametrize("model", sorted(path.stem for path in MODELS.glob("*.yaml")))
def test_every_family_learns_some_truth(model):
    config = yaml.safe_load((MODELS / f"{model}.yaml").read_text(encoding="utf-8"))
    for task, truth, spread in (("regressor", "friedman", 24.83), ("classifier", "wave", 0.25)):
        if task in config:
            sizes = ["study.rows=150", "study.runs=4", "study.test_rows=300"]
            metrics = simulate(f"model={model}", f"data={truth}", *sizes).metrics
            parts = metrics["bias_squared"] + metrics["variance"] + metrics["noise"]
            assert parts == pytest.approx(metrics["test_mse"], rel=0.2)
            assert metrics["test_mse"] < (1.2 if model == "baseline" else 0.99) * spread


def test_a_sample_of_one_class():
    metrics = simulate("data=wave", "model=logistic", "study.rows=1", "study.runs=5").metrics
    assert metrics["train_mse"] == 0


def test_a_parameter_that_is_not_a_number():
    result = simulate("+model.grid.basis=[sine,polynomial]", "model.grid.degree=5", "study.runs=20")
    assert "basis = sine" in result.findings[0]
    assert result.figures["errors"].draw().axes


def test_workers_change_nothing(monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_FORKING", 0)
    one, two, other = (
        simulate("data=friedman", "model=ridge", "study.runs=20", *more).tables["curve"]
        for more in (["workers=1"], ["workers=2"], ["seed=1"])
    )
    assert one.equals(two)
    assert not np.allclose(one.test_mse, other.test_mse)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model=logistic"], "not for regression"),
        (["data=boston"], "needs a synthetic truth"),
        (["study.runs=1"], "study.runs"),
        (["model.grid.degree=-1"], "degree"),
        (["model.grid.degree=0..99", "study.test_rows=1000000"], "the limit is"),
        (["model.limits=[{rows:9,sample:9,why:slow}]"], "past the limits of polynomial"),
    ],
)
def test_settings_that_cannot_work(overrides, message):
    with pytest.raises(foldpath.FoldpathError, match=message):
        simulate(*overrides)
