import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.estimator_checks import check_estimator

from foldpath import FoldpathError, NeighborsClassifier, NeighborsRegressor


@pytest.mark.parametrize("estimator", [NeighborsClassifier(), NeighborsRegressor()])
def test_scikit_learns_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("columns", [1, 2, 5, 40])
@pytest.mark.parametrize("k", [1, 4, 49])
def test_it_agrees_with_scikit_learn_where_no_distances_tie(columns, k):
    rng = np.random.default_rng(columns)
    X, queries = rng.random((400, columns)), rng.random((100, columns))
    labels, targets = rng.choice(["a", "b", "c"], 400), rng.normal(size=(400, 2))
    ours, theirs = NeighborsClassifier(k).fit(X, labels), KNeighborsClassifier(k).fit(X, labels)
    np.testing.assert_array_equal(ours.predict_proba(queries), theirs.predict_proba(queries))
    np.testing.assert_array_equal(ours.predict(queries), theirs.predict(queries))
    np.testing.assert_allclose(
        NeighborsRegressor(k).fit(X, targets).predict(queries),
        KNeighborsRegressor(k).fit(X, targets).predict(queries),
    )


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_tie_is_not_settled_by_row_order(order):
    X = np.array([[0.0], [2.0]])[order]
    classifier = NeighborsClassifier(1).fit(X, np.array(["a", "b"])[order])
    assert classifier.predict([[1]]).tolist() == ["a"]
    assert classifier.predict_proba([[1]]).tolist() == [[0.5, 0.5]]
    assert NeighborsRegressor(1).fit(X, np.array([10, 20])[order]).predict([[1]]).tolist() == [15]


@pytest.mark.parametrize("ties", ["lowest", "random"])
def test_shuffling_the_rows_changes_nothing(ties):
    X, y = load_iris(return_X_y=True)
    X, order = X[:, :2], np.random.default_rng(0).permutation(150)
    first = NeighborsClassifier(4, ties, random_state=0).fit(X, y)
    second = NeighborsClassifier(4, ties, random_state=0).fit(X[order], y[order])
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    np.testing.assert_array_equal(first.predict(X), second.predict(X))


def test_changing_the_training_array_later_leaves_the_model_alone():
    X, y = np.array([[0.0], [1.0]]), np.array([5.0, 7.0])
    model = NeighborsRegressor(1).fit(X, y)
    X[0], y[0] = 9, 9
    assert model.predict([[0]]).tolist() == [5]


@pytest.mark.parametrize("estimator", [NeighborsClassifier(4), NeighborsRegressor(4)])
def test_more_neighbours_than_rows_is_refused(estimator):
    with pytest.raises(FoldpathError, match="k = 4 is larger than the training set of 3 samples"):
        estimator.fit(np.eye(3), [0, 1, 1])


def test_a_search_kept_from_predicting_is_neither_saved_nor_stale():
    X, y = load_iris(return_X_y=True)
    model = NeighborsRegressor(1).fit(X, y)
    saved = pickle.dumps(model)
    assert model.predict(X[:1]).tolist() == [0]
    assert len(pickle.dumps(model)) == len(saved)
    assert model.set_params(n_neighbors=150).predict(X[:1]).tolist() == [1]
    assert model.fit(X, y + 5).predict(X[:1]).tolist() == [6]


@pytest.mark.parametrize("columns", [2, 3, 12])
@pytest.mark.parametrize("k", [1, 7, 40])
def test_a_whole_weight_is_that_many_rows(columns, k):
    rng = np.random.default_rng(0)
    X, y, weights = rng.integers(6, size=(300, columns)), *rng.integers(4, size=(2, 300))
    repeated = X.repeat(weights, axis=0), y.repeat(weights)
    for model, method in (
        (NeighborsClassifier(k), "predict_proba"),
        (NeighborsRegressor(k), "predict"),
    ):
        expected = getattr(model.fit(*repeated), method)(X)
        np.testing.assert_array_equal(getattr(model.fit(X, y, weights), method)(X), expected)


@pytest.mark.parametrize("columns", [2, 9])
def test_light_rows_are_gathered_until_they_weigh_k(columns):
    rng = np.random.default_rng(1)
    X, y = rng.random((500, columns)), rng.normal(size=500)
    weights = np.where(X[:, 0] < 0.6, 0.01, 3) * rng.random(500)
    order = cdist(X, X).argsort(axis=1)
    votes = np.diff(np.minimum(weights[order].cumsum(axis=1), 4), prepend=0)
    found = NeighborsRegressor(4).fit(X, y, weights).predict(X)
    np.testing.assert_allclose(found, (votes * y[order]).sum(axis=1) / 4, atol=1e-12)


def test_more_neighbours_than_the_total_weight_is_refused():
    with pytest.raises(FoldpathError, match=r"total weight, 1, of 4 samples.*scale the weights"):
        NeighborsRegressor(2).fit(np.eye(4), np.arange(4), np.full(4, 0.25))
