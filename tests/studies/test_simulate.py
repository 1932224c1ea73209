import numpy as np
import pytest
from numpy.testing import assert_allclose

import foldpath
from foldpath import parallel


def simulate(*overrides):
    return foldpath.run("study=simulate", *overrides)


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


def test_two_swept_parameters():
    grid = ["model.grid.gamma=[1e-4,10,1e-2]", "model.grid.sigma=[0.7,5]", "study.runs=10"]
    result = simulate("model=kernel_ridge", *grid)
    assert (result.metrics["best_gamma"], result.metrics["best_sigma"]) == (1e-4, 0.7)
    heat = result.figures["maps"].panels[0].marks[0]
    assert heat.values.shape == (3, 2)
    assert heat.values[heat.marked] == result.tables["curve"].test_mse.min()
    assert sum("edge of the grid" in finding for finding in result.findings) == 2
    assert all(figure.draw().axes for figure in result.figures.values())


def test_a_parameter_that_is_not_a_number():
    result = simulate("+model.grid.basis=[sine,polynomial]", "model.grid.degree=5", "study.runs=20")
    assert "basis = sine" in result.findings[0]
    assert result.figures["errors"].draw().axes


def test_workers_change_nothing(monkeypatch):
    monkeypatch.setattr(parallel, "_START_UP_SECONDS", 0)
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
        (["model=knn", "study.rows=50000"], "past the limits of knn"),
    ],
)
def test_settings_that_cannot_work(overrides, message):
    with pytest.raises(foldpath.FoldpathError, match=message):
        simulate(*overrides)
