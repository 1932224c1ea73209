import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import model_selection
from sklearn.neighbors import KNeighborsRegressor

from foldpath import NeighborsClassifier, NeighborsRegressor, check_path
from foldpath.solvers.neighbors import pairs
from foldpath.solvers.neighbors.product import Product
from foldpath.solvers.neighbors.search import NeighborSearch

K_FOLD = model_selection.KFold(3, shuffle=True, random_state=0)


@pytest.fixture(autouse=True)
def unlisted(monkeypatch):
    """Folds share their search however small they are. Counts the queries that the lists miss."""
    monkeypatch.setattr(pairs, "_LEAST_SAVED", -np.inf)
    counts, scan = [], Product.scan
    monkeypatch.setattr(Product, "scan", lambda *given: counts.append(scan(*given)) or counts[-1])
    return counts


def assert_nearest_and_tied_are_found(X, cv, k, training=False):
    folds = list(cv.split(X))
    shared = pairs.FoldPairs(X, [train for train, _ in folds])
    for train, test in folds:
        queries = X[:200] if training else X[test]
        squares = cdist(queries, X[train], "sqeuclidean")
        wanted = squares <= np.partition(squares, k - 1, axis=1)[:, [k - 1]]
        for found in NeighborSearch(X[train], k, pairs.Fold(shared, train)).neighborhoods(queries):
            owners = np.arange(len(queries))[found.run].repeat(np.diff(found.bounds))
            wanted[owners, found.rows[: len(owners)]] = False
        assert not wanted.any()


@pytest.mark.slow
@pytest.mark.parametrize(
    "cv", [K_FOLD, model_selection.RepeatedKFold(n_splits=4, n_repeats=2, random_state=0)]
)
def test_one_search_serves_every_fold(cv, unlisted):
    X = 1e3 + np.random.default_rng(0).normal(size=(1100, 12))
    assert_nearest_and_tied_are_found(X, cv, 7)
    assert sum(unlisted) <= (0 if cv is K_FOLD else 200)


@pytest.mark.parametrize("kind", ["few ties", "many ties", "repeats", "outlier", "clusters"])
def test_what_the_lists_cannot_settle_is_searched_again(kind):
    rng = np.random.default_rng(0)
    X = rng.integers(2 if kind == "many ties" else 6, size=(700, 12)).astype(float)
    X[:6] *= kind != "repeats"
    X[0, 0] += 1e7 * (kind == "outlier")
    X[::2] += 1e4 * (kind == "clusters")
    assert_nearest_and_tied_are_found(X, K_FOLD, 4)


@pytest.mark.parametrize("cv", [K_FOLD, model_selection.TimeSeriesSplit(3)])
def test_training_rows_and_uneven_folds_get_their_own_neighbours(cv):
    X = np.random.default_rng(0).normal(size=(600, 12)) + np.arange(600)[:, None] / 300
    assert_nearest_and_tied_are_found(X, cv, 5, training=True)


@pytest.mark.parametrize("kind", [NeighborsClassifier, NeighborsRegressor, KNeighborsRegressor])
def test_paths_that_share_keep_their_guarantee(kind):
    rng = np.random.default_rng(0)
    check_path(kind(), {"n_neighbors": [1, 6]}, rng.normal(size=(90, 20)), rng.integers(3, size=90))
