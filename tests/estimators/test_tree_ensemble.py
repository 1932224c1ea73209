import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from foldpath import BoostingClassifier, BoostingRegressor, FoldpathError
from foldpath.estimators.extra_trees import RandomisedTreesClassifier, RandomisedTreesRegressor

each_regressor = pytest.mark.parametrize(
    "model", [BoostingRegressor(60, subsample=0.8), RandomisedTreesRegressor(20)], ids=repr
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def with_categories(model, *columns):
    return clone(model).set_params(categorical=columns)


@pytest.mark.parametrize(
    "kind",
    [BoostingRegressor, BoostingClassifier, RandomisedTreesRegressor, RandomisedTreesClassifier],
)
def test_scikit_learns_checks(kind):
    check_estimator(kind(30), on_skip=None)


@each_regressor
@pytest.mark.parametrize("like", [-1, 1, 7])
def test_gaps_go_with_the_low_values_the_high_ones_or_neither(model, like, rng):
    x = np.where(rng.random(600) < 0.2, np.nan, rng.normal(size=600))
    model.fit(x[:, None], np.where(np.isnan(x), like, np.sign(x)))
    assert model.predict([[-2], [2], [np.nan]]) == pytest.approx([-1, 1, like], abs=0.05)


@each_regressor
def test_a_gap_that_training_never_saw_is_the_mean_and_an_empty_column_is_ignored(model, rng):
    X = np.c_[rng.normal(5, 1, 300), np.full(300, np.nan)]
    model.fit(X, X[:, 0])
    assert model.predict([[np.nan, 3], [6, np.nan]]) == pytest.approx([5, 6], abs=0.15)


@each_regressor
@pytest.mark.parametrize("n_levels", [2, 6, 150])
def test_every_level_is_learned_whatever_its_code(model, n_levels, rng):
    codes, effects = rng.integers(0, n_levels, 3000), rng.normal(size=n_levels)
    y, levels = effects[codes] + rng.normal(0, 0.1, 3000), np.arange(n_levels)[:, None]
    model, names = with_categories(model, 0), 7 * rng.permutation(n_levels)
    found = model.fit(codes[:, None], y).predict(levels)
    assert np.square(found - effects).mean() < 0.05 * effects.var()
    assert model.fit(names[codes][:, None], y).predict(names[levels]).tolist() == found.tolist()


@each_regressor
def test_a_missing_category_is_a_level_and_an_unseen_one_is_middling(model, rng):
    codes = rng.integers(0, 5, 500).astype(float)
    y, codes[codes == 4] = codes.copy(), np.nan
    found = with_categories(model, 0).fit(codes[:, None], y).predict([[np.nan], [99], [0]])
    assert found[[0, 2]] == pytest.approx([4, 0], abs=0.05)
    assert 0.9 < found[1] < 3.1


@each_regressor
def test_a_level_for_every_few_rows_does_not_leak_the_target(model, rng):
    X = np.c_[rng.integers(0, 1000, 3000), rng.normal(size=3000)]
    y = X[:, 1] + rng.normal(size=3000)
    as_levels, as_numbers = (
        np.square(each.fit(X[:2000], y[:2000]).predict(X[2000:]) - y[2000:]).mean()
        for each in (with_categories(model, 0), model)
    )
    # As a number, the useless column cannot leak.
    assert as_levels < 1.05 * as_numbers


@each_regressor
def test_levels_with_the_same_mean_and_count_still_interact(model, rng):
    codes, x = np.tile(np.arange(4), 200), np.repeat([-1.0, 1], 400)
    X, y = np.c_[codes, x], np.array([1, -1, 2, -2])[codes] * x
    assert with_categories(model, 0).fit(X, y).score(X, y) > 0.99


@each_regressor
def test_the_seed_alone_decides_the_result(model, rng):
    X, y = rng.normal(size=(100, 4)), rng.normal(size=100)
    first, again, other = (
        clone(model).set_params(random_state=seed).fit(X, y).predict(X + 0.1).tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other


@each_regressor
def test_a_category_that_is_no_column_is_refused(model):
    with pytest.raises(FoldpathError, match="from 0 to 1, and is"):
        with_categories(model, 2).fit(np.eye(2), [0, 1])


@each_regressor
def test_heavy_weights_do_not_make_a_rare_level_leak(model, rng):
    codes, y = rng.integers(0, 1000, (1000, 1)), rng.normal(size=1000)
    model = with_categories(model, 0).fit(codes, y, np.full(1000, 100))
    # A model that had read each row's target off its level would explain most of this noise.
    assert model.score(codes, y) < 0.2


@each_regressor
def test_levels_that_differ_plainly_are_learned_from_a_few_rows_each(model, rng):
    codes, effects = np.repeat(np.arange(60), 8), rng.normal(size=60)
    model = with_categories(model, 0).fit(codes[:, None], effects[codes])
    assert model.score(np.arange(60)[:, None], effects) > 0.995


@each_regressor
def test_weights_that_add_up_to_one_count_as_rows(model, rng):
    X = rng.normal(size=(256, 2))
    plain = model.fit(X, X[:, 0]).predict(X)
    np.testing.assert_allclose(model.fit(X, X[:, 0], np.full(256, 1 / 256)).predict(X), plain)
