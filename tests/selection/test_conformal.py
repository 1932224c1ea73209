import numpy as np
import pytest
from scipy.stats import norm

from foldpath.selection.conformal import calibrate
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.problem import Problem


def calibrated(X, y, predictions, repeats=1, **structure):
    fold = np.arange(1), np.arange(len(y))
    problem = Problem(X, y, **structure)
    return calibrate(HeldOut(problem, [fold] * repeats, [Predictions(predictions)] * repeats))


@pytest.mark.parametrize("column", [0, 1], ids=["with the prediction", "with another column"])
def test_intervals_follow_noise_that_grows(column):
    rng = np.random.default_rng(0)
    X, fresh = rng.random((2, 2000, 3))
    y = 10 * X[:, 0] + (0.2 + 2 * X[:, column]) * rng.normal(size=len(X))
    ends = calibrated(X, y, 10 * X[:, 0]).margins(fresh, 10 * fresh[:, 0], 0.95)

    low, high = norm.cdf(ends / (0.2 + 2 * fresh[:, column]))
    tenths = (10 * fresh[:, column]).astype(int)
    assert (np.bincount(tenths, high - low) / np.bincount(tenths)).min() > 0.9
    assert np.mean(high - low) == pytest.approx(0.95, abs=0.015)
    one_width = np.ptp(np.quantile(y - 10 * X[:, 0], [0.025, 0.975]))
    assert np.ptp(ends, axis=0).mean() < 0.92 * one_width


def test_even_noise_keeps_one_width_and_the_residuals_own_order_statistics():
    rng = np.random.default_rng(0)
    X, residuals = rng.random((399, 3)), rng.normal(size=399)
    found = calibrated(X, X[:, 0] + residuals, X[:, 0])
    assert found.scale is None
    assert found.margins(X[:1], X[:1, 0], 0.95)[:, 0] == pytest.approx(np.sort(residuals)[[9, -10]])


def test_weights_decide_whose_errors_are_covered_and_how_many_rows_count():
    rng = np.random.default_rng(0)
    heavy = np.arange(2000) < 1000
    y, weights = rng.normal(size=2000) * np.where(heavy, 1, 10), np.where(heavy, 999.0, 1)
    found = calibrated(np.zeros((2000, 1)), y, np.zeros(2000), weights=weights)
    assert len(found.scores) == 1002  # 10¹² / (1000 × 999² + 1000)
    ends = found.margins(np.zeros((1, 1)), np.zeros(1), 0.95)[:, 0]
    assert ends == pytest.approx([-1.96, 1.96], abs=0.2)


@pytest.mark.parametrize("grouped", [False, True], ids=["repeated splits", "groups"])
def test_a_scale_cannot_learn_a_row_from_its_copies(grouped):
    rng, covered = np.random.default_rng(0), []
    rows = np.repeat(np.arange(200), 8)
    for _ in range(12):
        X, y = rng.random((200, 5)), rng.normal(size=200)
        if grouped:
            found = calibrated(X[rows], y[rows], np.zeros(len(rows)), groups=rows)
        else:
            found = calibrated(X, y, np.zeros(200), repeats=8)
            assert len(found.scores) == 200
        low, high = norm.cdf(found.margins(rng.random((500, 5)), np.zeros(500), 0.95))
        covered.append(np.mean(high - low))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize("residual", [0, 1])
def test_errors_that_never_vary_give_an_interval_of_no_width(residual):
    X = np.arange(300.0)[:, None]
    ends = calibrated(X, X[:, 0] + residual, X[:, 0]).margins(X, X[:, 0], 0.95)
    assert ends == pytest.approx(np.full((2, 300), residual))
