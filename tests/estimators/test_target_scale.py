import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression

from foldpath.estimators.target_scale import TargetPipeline, TargetScale


def line(**scale):
    return TargetPipeline([("model", LinearRegression())], scale=TargetScale(**scale))


@pytest.mark.parametrize(("mean", "factor"), [(True, np.exp(0.8**2 / 2)), (False, 1)])
def test_a_log_fit_gives_the_log_normal_mean_or_median(mean, factor):
    rng = np.random.default_rng(0)
    X = rng.random((2000, 1))
    y = np.exp(1 + 2 * X[:, 0] + 0.8 * rng.normal(size=2000))
    model = clone(line(offset=0, mean=mean)).fit(X, y)
    assert model.predict([[0.5]]) == pytest.approx(np.exp(2) * factor, rel=0.05)


def test_a_weight_of_two_is_a_repeated_row():
    rng = np.random.default_rng(0)
    X, y, weights = rng.random((50, 1)), rng.poisson(2, 50), rng.integers(3, size=50)
    rows = np.repeat(np.arange(50), weights)
    weighted = line(offset=1, mean=True).fit(X, y, model__sample_weight=weights)
    repeated = line(offset=1, mean=True).fit(X[rows], y[rows])
    assert weighted.predict(X) == pytest.approx(repeated.predict(X))


def test_a_far_out_row_follows_the_tangent_from_twice_the_largest_target():
    X = np.arange(4.0)[:, None]
    model = line(offset=0).fit(X, 2 ** X[:, 0])
    assert model.predict([[4], [1004]]) == pytest.approx([16, 16 * (1 + 1000 * np.log(2))])


def test_predictions_stop_at_the_bounds():
    model = line(bounds=(0, 1)).fit(np.array([[0], [1]]), np.array([0, 1]))
    assert model.predict([[-1], [0.25], [2]]) == pytest.approx([0, 0.25, 1])
