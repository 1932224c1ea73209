import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from foldpath import CutTreeClassifier, CutTreeRegressor

PAIRS = [
    (CutTreeRegressor, DecisionTreeRegressor, "squared_error"),
    (CutTreeClassifier, DecisionTreeClassifier, "gini"),
    (CutTreeClassifier, DecisionTreeClassifier, "entropy"),
]


def table(criterion, levels=None, n_rows=600):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 5)).astype(np.float32).astype(float)
    y = np.sin(6 * X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(0, 0.3, n_rows)
    X = X if levels is None else np.floor(X * levels)
    return X, y if criterion == "squared_error" else np.digitize(y, [-0.3, 0.3, 0.9])


def answers(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.parametrize("estimator", [CutTreeRegressor(), CutTreeClassifier()], ids=repr)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize(("ours", "theirs", "criterion"), PAIRS)
@pytest.mark.parametrize("levels", [None, 6], ids=["continuous", "tied"])
@pytest.mark.parametrize("weighted", [False, True])
def test_it_grows_scikit_learns_tree_where_no_splits_tie(ours, theirs, criterion, levels, weighted):
    X, y = table(criterion, levels)
    weights = np.random.default_rng(1).uniform(0.2, 3, len(y)) if weighted else None
    settings = {"criterion": criterion, "max_depth": 3, "min_samples_leaf": 25}
    found, expected = (
        answers(each(**settings).fit(X, y, weights), X + 0.01) for each in (ours, theirs)
    )
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize(("ours", "_", "criterion"), PAIRS)
def test_a_shallow_tree_is_the_top_of_a_deep_one_however_splits_tie(ours, _, criterion):
    X, y = table(criterion, levels=3, n_rows=80)
    shallow, deep = (ours(depth, criterion=criterion).fit(X, y).nodes_ for depth in (4, None))

    def splits(nodes):
        top = (nodes["depth"] < 4) & (nodes["left"] >= 0)
        return np.c_[nodes["depth"], nodes["feature"], nodes["threshold"]][top].tolist()

    assert deep["depth"].max() > 4
    assert splits(shallow) == splits(deep)


@pytest.mark.parametrize(("ours", "_", "criterion"), PAIRS)
def test_the_order_of_the_rows_changes_nothing(ours, _, criterion):
    X, y = table(criterion, levels=4, n_rows=200)
    order, queries = np.random.default_rng(2).permutation(200), table(criterion)[0] * 4
    first, second = (ours(criterion=criterion).fit(X[r], y[r]) for r in (order, order[::-1]))
    np.testing.assert_allclose(answers(first, queries), answers(second, queries), atol=1e-12)


def test_units_and_offsets_move_no_split():
    X, y = table("squared_error", levels=50)
    plain = CutTreeRegressor(4).fit(X, y)
    moved = CutTreeRegressor(4).fit(X + 1e12, 1e9 + y, np.full(len(y), 1e-150))
    np.testing.assert_array_equal(moved.apply(X + 1e12), plain.apply(X))


def test_neighbouring_floats_are_told_apart():
    X = [[np.nextafter(1, 0)], [1.0], [np.nextafter(1, 2)]]
    assert CutTreeRegressor().fit(X, [3, 1, 2]).predict(X).tolist() == [3, 1, 2]


def test_a_split_that_gains_nothing_by_itself_is_still_made():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["even", "odd", "odd", "even"]
    assert CutTreeClassifier(2).fit(X, y).predict(X).tolist() == y


def test_the_leftmost_of_equal_columns_wins_unless_a_seed_shuffles_them():
    X, y = np.tile(np.arange(6.0)[:, None], 3), [0, 0, 0, 1, 1, 1]
    roots = [
        CutTreeClassifier(random_state=seed).fit(X, y).nodes_["feature"][0]
        for seed in (None, *range(20))
    ]
    assert roots[0] == 0
    assert set(roots) == {0, 1, 2}


@pytest.mark.parametrize(
    "tree", [CutTreeRegressor(), CutTreeClassifier(), CutTreeClassifier(criterion="entropy")]
)
def test_a_whole_weight_is_a_repeated_row(tree):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(200, 3)), rng.integers(0, 3, 200), rng.integers(0, 4, 200)
    repeated = tree.fit(X.repeat(weights, axis=0), y.repeat(weights)).nodes_
    weighted = tree.fit(X, y, weights).nodes_
    for name in ("feature", "threshold", "value"):
        np.testing.assert_allclose(weighted[name], repeated[name], atol=1e-12)
