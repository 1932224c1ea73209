import numpy as np
import pytest
from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.metrics import brier_score_loss, mean_squared_error

from foldpath.estimators.extra_trees import RandomisedTreesClassifier, RandomisedTreesRegressor

SAME = {"n_estimators": 60, "min_samples_split": 5, "max_features": 0.5, "random_state": 0}


def test_regression_is_as_good_as_scikit_learns():
    X, y = make_friedman1(2000, noise=1, random_state=0)
    ours, theirs = (
        mean_squared_error(y[1::2], kind(**SAME).fit(X[::2], y[::2]).predict(X[1::2]))
        for kind in (RandomisedTreesRegressor, ExtraTreesRegressor)
    )
    assert ours == pytest.approx(theirs, rel=0.08)


@pytest.mark.parametrize("n_classes", [2, 10])
def test_classes_are_as_good_as_scikit_learns(n_classes):
    X, y = load_digits(return_X_y=True)
    y %= n_classes
    ours, theirs = (
        brier_score_loss(y[1::2], kind(**SAME).fit(X[::2], y[::2]).predict_proba(X[1::2]))
        for kind in (RandomisedTreesClassifier, ExtraTreesClassifier)
    )
    assert ours == pytest.approx(theirs, rel=0.1)


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_full_trees_return_the_training_targets_in_any_unit(unit):
    X, y = make_friedman1(200, noise=1, random_state=0)
    model = RandomisedTreesRegressor(3, min_samples_split=2).fit(X, unit * (y + 1e6))
    np.testing.assert_allclose(model.predict(X) / unit - 1e6, y, atol=1e-5)


def test_a_root_that_is_too_small_gives_the_weighted_shares():
    model = RandomisedTreesClassifier(2, min_samples_split=11).fit(
        np.eye(3), list("aab"), [1, 2, 7]
    )
    np.testing.assert_allclose(model.predict_proba(np.eye(3)[:1]), [[0.3, 0.7]], rtol=1e-6)
