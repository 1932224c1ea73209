import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import brier_score_loss, log_loss
from sklearn.utils.estimator_checks import check_estimator

from foldpath import BoostingClassifier, BoostingRegressor

OURS = {"n_estimators": 12, "learning_rate": 0.3, "max_depth": 3}
THEIRS = {"max_iter": 12, "learning_rate": 0.3, "max_depth": 3, "early_stopping": False}


def table(n_rows=2000):
    """So few values in each column that both libraries give each a bin of its own."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, [2, 5, 12, 12], size=(n_rows, 4)).astype(float)
    return X, X[:, 0] * X[:, 1] + 3 * np.sin(X[:, 2]) + rng.normal(size=n_rows)


@pytest.mark.parametrize("estimator", [BoostingRegressor(30), BoostingClassifier(30)], ids=repr)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("leaf", [1, 150])
def test_regression_equals_scikit_learns_on_the_same_bins(leaf):
    X, y = table()
    ours = BoostingRegressor(**OURS, min_samples_leaf=leaf, penalty=4).fit(X, y)
    theirs = HistGradientBoostingRegressor(**THEIRS, min_samples_leaf=leaf, l2_regularization=4)
    np.testing.assert_allclose(ours.predict(X), theirs.fit(X, y).predict(X), atol=1e-5)


def test_two_classes_equal_scikit_learns_on_the_same_bins():
    X, y = table()
    labels = np.where(y + np.random.default_rng(1).normal(0, 4, len(y)) > 1, "yes", "no")
    ours = BoostingClassifier(**OURS, min_samples_leaf=1, penalty=4).fit(X, labels)
    theirs = HistGradientBoostingClassifier(**THEIRS, min_samples_leaf=1, l2_regularization=4)
    expected = theirs.fit(X, labels).predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(X), expected, atol=1e-5)


def test_one_tree_a_round_does_as_well_on_ten_classes_as_a_tree_for_each():
    X, y = load_digits(return_X_y=True)
    ours, theirs = (
        brier_score_loss(y[1::2], model.fit(X[::2], y[::2]).predict_proba(X[1::2]))
        for model in (
            BoostingClassifier(200),
            HistGradientBoostingClassifier(max_iter=50),
        )
    )
    assert ours < theirs


def test_a_rare_class_does_not_make_the_steps_overshoot():
    X, y = make_classification(20_000, 6, weights=[0.995], flip_y=0.004, random_state=0)
    losses = [
        log_loss(y, BoostingClassifier(rounds, penalty=1e-6).fit(X, y).predict_proba(X))
        for rounds in (1, 3, 10, 30)
    ]
    assert (np.diff([log_loss(y, np.full(len(y), y.mean())), *losses]) < 0).all()


def test_twenty_rows_are_enough_to_learn_a_step():
    x = np.arange(20.0)[:, None]
    predictions = BoostingRegressor().fit(x, 10 * (x[:, 0] >= 12)).predict([[2], [17]])
    assert predictions == pytest.approx([0, 10], abs=0.1)


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_units_offsets_and_the_order_of_the_rows_change_nothing(unit):
    X, y = table(300)
    plain = BoostingRegressor(20).fit(X, y).predict(X)
    moved = BoostingRegressor(20).fit(X[::-1] + 1e12, unit * (y[::-1] + 50)).predict(X + 1e12)
    np.testing.assert_allclose(moved / unit - 50, plain, atol=1e-9)


def test_a_constant_target_or_constant_columns_give_the_mean():
    X, y = table(50)
    assert BoostingRegressor().fit(X, np.full(50, 7.0)).predict(X[:2]).tolist() == [7, 7]
    assert BoostingRegressor().fit(0 * X, y).predict(X[:1]) == pytest.approx(y.mean())


def test_a_common_value_leaves_the_other_values_their_bins():
    rest = np.arange(1.0, 301)
    for x in (np.r_[np.zeros(5000), rest], np.r_[-rest, np.zeros(5000)]):
        model = BoostingRegressor(300).fit(x[:, None], x)
        assert abs(model.predict(x[:, None]) - x).max() < 12
