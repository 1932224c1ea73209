import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from foldpath import BoostingRegressor, LinearBoostingRegressor


def table(n_rows=300):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(n_rows, 3))
    return X, 6 * X[:, 0] + X[:, 1] + 2 * (X[:, 2] > 0.5) + 0.1 * rng.normal(size=n_rows)


@pytest.mark.slow
def test_scikit_learns_checks():
    check_estimator(LinearBoostingRegressor(30), on_skip=None)


def test_it_is_ridge_regression_and_boosting_of_the_residuals():
    X, y = table()
    weights = np.random.default_rng(1).integers(1, 4, len(y))
    scaled = StandardScaler().fit_transform(X, sample_weight=weights)
    line = Ridge(0.01 * weights.sum()).fit(scaled, y, weights).predict(scaled)
    expected = line + BoostingRegressor(20).fit(X, y - line, weights).predict(X)
    assert LinearBoostingRegressor(20).fit(X, y, weights).predict(X) == pytest.approx(expected)


def test_it_follows_a_trend_along_a_clock_and_is_flat_beyond_any_other_column():
    X, y = table()
    kinds = np.arange(len(y)) % 12  # which become several columns, after the numbers
    model = LinearBoostingRegressor(categorical=[0], clocks=[1]).fit(np.c_[kinds, X], y)
    later, stray, edge = model.predict([[0, 3, 0.5, 0.2], [0, 0.5, 1e6, 0.2], [0, 0.5, 1, 0.2]])
    assert later == pytest.approx(6 * 3 + 0.5, rel=0.1)
    assert stray == edge == pytest.approx(6 * 0.5 + 1, abs=0.4)
