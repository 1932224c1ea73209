"""k-NN: a search over k, and the 44,100 small fits of `knn_best_k`."""

from typing import Any

from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier

import foldpath
from benchmarks.race import Race, row
from benchmarks.searches import search_race, shuffled_folds

_GRID = {"n_neighbors": list(range(1, 50))}


def _search(estimator: Any) -> Race:
    X, y = make_classification(10_000, 10, n_informative=10, n_redundant=0, random_state=0)
    folds, peer = shuffled_folds(len(y), 5), (KNeighborsClassifier(), _GRID)
    return search_race(estimator, _GRID, X, y, folds, target=50, scoring="accuracy", peer=peer)


@row("k-NN, 10,000 × 10, k = 1…49, 5 folds")
def knn() -> Race:
    return _search(foldpath.NeighborsClassifier())


@row("The same with scikit-learn's `KNeighborsClassifier`")
def knn_sklearn() -> Race:
    return _search(KNeighborsClassifier())
