import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from threadpoolctl import threadpool_limits

from foldpath import PathSearchCV

GRID = {"n_neighbors": [1, 2, 3, 6, 15], "weights": ["uniform", "distance"]}


def solvers_of_an_equal_search(estimator, X, y, grid=GRID, scoring=None):
    ours = PathSearchCV(estimator, grid, cv=2, scoring=scoring, refit=False).fit(X, y)
    theirs = GridSearchCV(estimator, grid, cv=2, scoring=scoring, refit=False).fit(X, y)
    for key in (key for key in theirs.cv_results_ if key.startswith("split")):
        np.testing.assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], rtol=1e-9)
    return {each["solver"]: each["reason"] for each in ours.solvers_}


@pytest.mark.parametrize("metric", ["minkowski", "manhattan", "chebyshev", "canberra", "cosine"])
@pytest.mark.parametrize("columns", [3, 20])
def test_any_metric_is_on_the_path(metric, columns):
    rng = np.random.default_rng(0)
    X, y = rng.random((80, columns)), rng.normal(size=80)
    solvers = solvers_of_an_equal_search(KNeighborsRegressor(metric=metric), X, y)
    assert list(solvers) == ["KNeighborsPath"]


@pytest.mark.parametrize("algorithm", ["kd_tree", "ball_tree"])
@pytest.mark.parametrize("columns", [[0], [0, 1], [0, 1, 2, 3]])
def test_a_trees_ties_are_reproduced(algorithm, columns):
    X, y = load_iris(return_X_y=True)
    estimator = KNeighborsClassifier(algorithm=algorithm, leaf_size=5)
    scoring = ["accuracy", "neg_log_loss", "roc_auc_ovr"]
    solvers = solvers_of_an_equal_search(estimator, X[:, columns], y, scoring=scoring)
    assert list(solvers) == ["KNeighborsPath"]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32, float])
@pytest.mark.parametrize("threads", [1, 2])
def test_ties_among_whole_numbers_are_reproduced_under_brute_force(dtype, threads):
    rng = np.random.default_rng(1)
    X, y = rng.integers(2, size=(700, 20)).astype(dtype), rng.integers(3, size=700)
    with threadpool_limits(threads, "openmp"):
        solvers = solvers_of_an_equal_search(KNeighborsClassifier(), X, y)
    assert list(solvers) == ["KNeighborsPath"]


@pytest.mark.slow
def test_ties_do_not_depend_on_the_blocks_in_which_rows_are_scored():
    rng = np.random.default_rng(1)
    X, y = rng.integers(2, size=(4200, 16)).astype(float), np.arange(4200) % 200
    with threadpool_limits(2, "openmp"):
        solvers = solvers_of_an_equal_search(
            KNeighborsClassifier(), X, y, {"n_neighbors": [1, 2, 3, 4]}, "neg_log_loss"
        )
    assert list(solvers) == ["KNeighborsPath"]


def test_ties_that_rounding_may_settle_under_brute_force_are_refitted():
    rng = np.random.default_rng(1)
    X, y = rng.integers(2, size=(80, 20)) / 10, rng.integers(2, size=80)
    assert "tied neighbours" in solvers_of_an_equal_search(KNeighborsClassifier(), X, y)["refit"]


def test_repeated_rows_with_one_target_need_no_refit():
    rng = np.random.default_rng(2)
    rows = rng.integers(50, size=80)
    X, y = rng.random((50, 20))[rows], rng.normal(size=50)[rows]
    solvers = solvers_of_an_equal_search(KNeighborsRegressor(), X, y, {"n_neighbors": [1, 2, 5]})
    assert list(solvers) == ["KNeighborsPath"]


def test_a_grid_may_span_the_switch_from_tree_to_brute_force():
    rng = np.random.default_rng(3)
    X, y = rng.random((40, 2)), rng.integers(3, size=40)
    solvers = solvers_of_an_equal_search(KNeighborsClassifier(), X, y, {"n_neighbors": [20, 9, 10]})
    assert list(solvers) == ["KNeighborsPath"]


def test_a_tree_without_the_triangle_inequality_is_refitted():
    rng = np.random.default_rng(4)
    X, y = rng.normal(size=(80, 3)), rng.normal(size=80)
    estimator = KNeighborsRegressor(metric="braycurtis", leaf_size=2)
    assert list(solvers_of_an_equal_search(estimator, X, y)) == ["refit"]
