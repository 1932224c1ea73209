"""The linear SVM, along its costs."""

import numpy as np
from sklearn.svm import SVC

from benchmarks.race import Race, row
from benchmarks.searches import search_race, shuffled_folds
from foldpath import LinearSVM


@row("Linear SVM, 4,000 × 10, 5 costs, 5 folds")
def svm_tall() -> Race:
    return _race(4000, 10)


@row("Linear SVM, 100 × 1,000, 5 costs, 5 folds")
def svm_wide() -> Race:
    return _race(100, 1000)


def _race(n_rows: int, n_columns: int) -> Race:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    y = rng.integers(2, size=n_rows)
    X[:, :10] += 0.5 * y[:, None]
    grid = {"C": np.geomspace(1e-4, 1, 5)}
    # `LinearSVC` is no peer, since it penalises the intercept and so fits another model.
    peer = (SVC(kernel="linear"), grid)
    folds = shuffled_folds(n_rows, 5)
    return search_race(
        LinearSVM(), grid, X, y, folds, target=2, scoring="accuracy", tolerance=2e-3, peer=peer
    )
