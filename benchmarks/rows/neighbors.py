"""k-NN: searches over k, single fits, and the 44,100 small fits of `knn_best_k`."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_digits, make_classification
from sklearn.neighbors import KNeighborsClassifier

import foldpath
from benchmarks.race import Answer, Peer, Race, row
from benchmarks.searches import search_race, searching, shuffled_folds
from foldpath.arrays import Array

_GRID = {"n_neighbors": list(range(1, 50))}
_SIZES, _RUNS = (100, *range(500, 4001, 500)), 100

Vote = Callable[[Array, Array, Array, int], Array]
"""From points, labels, queries and k, the share of each query's neighbours that are labelled 1."""


@row("k-NN, 10,000 × 10, k = 1…49, 5 folds")
def knn() -> Race:
    return _search(KNeighborsClassifier(), *_table(10_000, 10), target=50)


@row("k-NN, 10,000 × 10, k = 1…49, 5 folds, with `NeighborsClassifier`")
def knn_own() -> Race:
    return _search(foldpath.NeighborsClassifier(), *_table(10_000, 10), target=50)


@row("k-NN, digits (1,797 × 64, many tied distances), k = 1…49, 5 folds")
def knn_digits() -> Race:
    return _search(KNeighborsClassifier(), *load_digits(return_X_y=True), target=2)


@row("k-NN, 3,000 × 25, k = 1…49, 5 folds")
def knn_small() -> Race:
    return _search(KNeighborsClassifier(), *_table(3000, 25), target=50)


@row("k-NN against an exact index, 10,000 × 10, k = 1…49, 5 folds")
def knn_faiss_narrow() -> Race:
    return _against_faiss(*_table(10_000, 10), target=4)


@row("k-NN against an exact index, 20,000 × 100, k = 1…49, 5 folds")
def knn_faiss_wide() -> Race:
    return _against_faiss(*_table(20_000, 100), target=2)


@row("`NeighborsClassifier`, one fit to 40,000 × 3 and 10,000 predictions")
def knn_fit_narrow() -> Race:
    return _fit(*_table(50_000, 3))


@row("`NeighborsClassifier`, one fit to 8,000 × 300 and 2,000 predictions")
def knn_fit_wide() -> Race:
    return _fit(*_table(10_000, 300))


@row("`knn_best_k` in full, 44,100 fits")
def knn_best_k() -> Race:
    def ours() -> Answer:
        workers = os.environ.get("OMP_NUM_THREADS", "1")
        result = foldpath.run("study=knn_best_k", f"workers={workers}")
        return Answer(error=result.metrics["mean_error"])

    # The peers draw samples of their own, so their mean error agrees only to sampling noise.
    return Race(
        ours,
        [
            Peer("scikit-learn", partial(_protocol, _by_sklearn, 2), 10, 0.03, share=2 / _RUNS),
            Peer("pykdtree", partial(_protocol, _by_pykdtree, 5), 3, 0.03, share=5 / _RUNS),
        ],
    )


def _table(n_rows: int, n_columns: int) -> tuple[Array, Array]:
    useful = min(n_columns, 10)
    return make_classification(
        n_rows, n_columns, n_informative=useful, n_redundant=0, random_state=0
    )


def _search(estimator: Any, X: Array, y: Array, target: float) -> Race:
    folds, peer = shuffled_folds(len(y), 5), (KNeighborsClassifier(), _GRID)
    return search_race(estimator, _GRID, X, y, folds, target=target, scoring="accuracy", peer=peer)


def _against_faiss(X: Array, y: Array, target: float) -> Race:
    """faiss is asked once a fold, for the largest k, and every k is read off running totals."""
    folds, ks = shuffled_folds(len(y), 5), np.array(_GRID["n_neighbors"])

    def theirs() -> Answer:
        import faiss

        points, accuracies = X.astype(np.float32), []
        for train, test in folds:
            _, rows = faiss.knn(points[test], points[train], int(ks.max()))
            guesses = 2 * y[train][rows].cumsum(axis=1) > ks
            accuracies.append((guesses == y[test, None]).mean(axis=0))
        means = np.mean(accuracies, axis=0)
        return Answer(int(means.argmax()), means.max())

    ours = foldpath.PathSearchCV(foldpath.NeighborsClassifier(), _GRID, cv=folds)
    # Single precision may put a few neighbours out of order.
    return Race(searching(ours, X, y), [Peer("faiss, exact", theirs, target, 1e-3)])


def _fit(X: Array, y: Array) -> Race:
    train, test = shuffled_folds(len(y), 5)[0]

    def run(estimator: Any) -> Answer:
        return Answer(error=1 - estimator(5).fit(X[train], y[train]).score(X[test], y[test]))

    peer = Peer("`KNeighborsClassifier`", partial(run, KNeighborsClassifier), 2)
    return Race(partial(run, foldpath.NeighborsClassifier), [peer])


def _protocol(vote: Vote, runs: int) -> Answer:
    rng, errors = np.random.default_rng(0), []
    for m in _SIZES * runs:
        for k in _GRID["n_neighbors"]:
            centres, labels = rng.random((100, 2)), rng.integers(2, size=100)
            X, y = rng.random((m + 1000, 2)), rng.integers(2, size=m + 1000)
            faithful = rng.random(len(y)) < 0.8
            y[faithful] = vote(centres, labels, X[faithful], 3) > 0.5
            shares = vote(X[:m], y[:m], X[m:], k)
            guesses = np.where(shares == 0.5, rng.integers(2, size=1000), shares > 0.5)
            errors.append(np.mean(guesses != y[m:]))
    return Answer(error=np.mean(errors))


def _by_sklearn(points: Array, labels: Array, queries: Array, k: int) -> Array:
    return KNeighborsClassifier(k).fit(points, labels).predict_proba(queries)[:, 1]


def _by_pykdtree(points: Array, labels: Array, queries: Array, k: int) -> Array:
    from pykdtree.kdtree import KDTree

    _, rows = KDTree(points).query(queries, k, sqr_dists=True)
    return labels[rows].reshape(len(queries), k).mean(axis=1)
