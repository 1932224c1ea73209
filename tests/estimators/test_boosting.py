import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import brier_score_loss, log_loss

from foldpath import BoostingClassifier, BoostingRegressor

OURS = {"n_estimators": 12, "learning_rate": 0.3, "max_depth": 3}
THEIRS = {"max_iter": 12, "learning_rate": 0.3, "max_depth": 3, "early_stopping": False}


def table(n_rows=2000):
    """So few values in each column that both libraries give each a bin of its own."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, [2, 5, 12, 12], size=(n_rows, 4)).astype(float)
    return X, X[:, 0] * X[:, 1] + 3 * np.sin(X[:, 2]) + rng.normal(size=n_rows)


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


@pytest.mark.slow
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


def splits(model):
    """Each tree's set of (column, threshold)."""
    trees = model.ensemble_
    for feature, threshold in zip(trees["feature"], trees["threshold"], strict=True):
        yield {pair for pair in zip(feature, threshold, strict=True) if pair[1] < np.inf}


def test_a_symmetric_tree_takes_the_split_that_is_best_for_a_whole_level():
    X, y = table()
    model = BoostingRegressor(
        1, learning_rate=1, max_depth=3, min_samples_leaf=1, penalty=1e-9, symmetric=True
    ).fit(X, y)

    def means(cells):
        return (np.bincount(cells, y) / np.bincount(cells).clip(1))[cells]

    cells = np.zeros(len(y), dtype=int)
    for _ in range(3):
        finer = [2 * cells + (x > cut) for x in X.T for cut in np.unique(x)]
        cells = min(finer, key=lambda each: np.square(y - means(each)).sum())
    np.testing.assert_allclose(model.predict(X), means(cells), atol=1e-6)


@pytest.mark.parametrize("drawn", [{"subsample": 0.3}, {"batch_size": 150}])
def test_rows_that_a_tree_did_not_draw_still_set_its_leaves(drawn):
    X, y = make_friedman1(500, random_state=0)
    random = {**drawn, "max_thresholds": 5, "max_features": 0.5, "split_noise": 1}
    model = BoostingRegressor(1, learning_rate=1, max_depth=3, penalty=1e-9, **random).fit(X, y)
    values, leaves = np.unique(model.predict(X), return_inverse=True)
    assert len(values) > 4
    np.testing.assert_allclose(values, np.bincount(leaves, y) / np.bincount(leaves))


def test_batches_of_a_sorted_table_learn_about_as_well_as_all_its_rows():
    X, y = make_friedman1(8003, noise=1, random_state=0)
    order = y[2000:].argsort() + 2000
    whole, batched = (
        np.mean((model.fit(X[order], y[order]).predict(X[:2000]) - y[:2000]) ** 2)
        for model in (BoostingRegressor(200), BoostingRegressor(200, batch_size=2000))
    )
    assert whole != batched < 1.1 * whole


def test_each_tree_sees_few_columns_and_thresholds_and_together_they_see_them_all():
    X = np.random.default_rng(0).integers(0, 16, (2000, 4)).astype(float)
    model = BoostingRegressor(300, max_features=0.5, max_thresholds=4).fit(X, X.sum(axis=1))
    trees = list(splits(model))
    assert max(len({column for column, _ in tree}) for tree in trees) == 2
    assert max(map(len, trees)) == 2 * 4
    assert len(set().union(*trees)) == 4 * 15


@pytest.mark.parametrize("kind", [BoostingRegressor, BoostingClassifier])
def test_patience_stops_soon_on_noise_and_keeps_the_rounds_before_it(kind):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 5)), rng.integers(0, 2, 600)
    stopped = kind(2000, learning_rate=0.05, subsample=0.8, patience=20).fit(X, y).ensemble_
    rounds = len(stopped["value"])
    assert 20 < rounds < 100
    plain = kind(rounds, learning_rate=0.05, subsample=0.8).fit(X, y).ensemble_
    np.testing.assert_array_equal(stopped["value"], plain["value"])


def test_patience_goes_on_while_rounds_help():
    X, y = make_friedman1(2000, random_state=0)
    model = BoostingRegressor(400, learning_rate=0.05, max_depth=2, patience=20).fit(X, y)
    assert len(model.ensemble_["value"]) == 400


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_whole_weight_is_a_repeated_row(n_classes, symmetric):
    rng = np.random.default_rng(0)
    X, y = make_friedman1(300, noise=1, random_state=0)
    X[:, 0], X[::9, 1] = (X[:, 0] * 5).astype(int), np.nan
    y = y.argsort().argsort() * n_classes // len(y) if n_classes else y
    kind = BoostingClassifier if n_classes else BoostingRegressor
    model, weights = kind(20, symmetric=symmetric, categorical=[0]), rng.integers(0, 4, len(y))
    predict = model.predict_proba if n_classes else model.predict
    model.fit(X.repeat(weights, axis=0), y.repeat(weights))
    repeated = predict(X)
    model.fit(X, y, weights)
    np.testing.assert_allclose(predict(X), repeated, atol=1e-9)


def test_huge_weights_lose_no_precision():
    X, y = table()
    plain = BoostingRegressor(5, min_samples_leaf=1, penalty=2).fit(X, y)
    heavy = BoostingRegressor(5, min_samples_leaf=1, penalty=2e12).fit(X, y, np.full(len(y), 1e12))
    np.testing.assert_allclose(heavy.predict(X), plain.predict(X), atol=1e-9)
