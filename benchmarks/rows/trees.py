"""Trees by depth, and forests and boosting by size."""

from functools import partial
from typing import Any

from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import (
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.metrics import mean_squared_error, zero_one_loss
from sklearn.tree import DecisionTreeRegressor

import foldpath
from benchmarks.race import Answer, Peer, Race, row
from benchmarks.searches import search_race, shuffled_folds
from foldpath.arrays import Array
from foldpath.estimators.extra_trees import RandomisedTreesRegressor

_SIZES = list(range(10, 101, 10))


@row("Tree, 10,000 × 10, depth 1…15, 10 folds")
def tree() -> Race:
    X, y = make_friedman1(10_000, noise=1, random_state=0)
    grid, folds = {"max_depth": list(range(1, 16))}, shuffled_folds(len(y), 10)
    # Equal up to tied splits, which deep trees have many of.
    return search_race(DecisionTreeRegressor(), grid, X, y, folds, target=10, tolerance=0.02)


@row("Random forest, 1,000 × 10, 10…100 trees, 3 folds")
def forest() -> Race:
    return _sizes(RandomForestRegressor(random_state=0), "n_estimators")


@row("Gradient boosting, 1,000 × 10, 10…100 rounds, 3 folds")
def gradient_boosting() -> Race:
    return _sizes(GradientBoostingRegressor(random_state=0), "n_estimators")


@row("Histogram gradient boosting, 1,000 × 10, 10…100 rounds, 3 folds")
def histogram_boosting() -> Race:
    return _sizes(HistGradientBoostingRegressor(), "max_iter")


@row("`CutTreeRegressor`, one fit to 80,000 × 10 at depth 10")
def tree_fit() -> Race:
    X, y = make_friedman1(100_000, noise=1, random_state=0)
    return _fit(foldpath.CutTreeRegressor(10), DecisionTreeRegressor(max_depth=10), X, y, 0.01)


@row("`BoostingRegressor`, one fit to 80,000 × 20, 100 rounds")
def boosting_fit() -> Race:
    X, y = make_friedman1(100_000, 20, noise=1, random_state=0)
    theirs = HistGradientBoostingRegressor(
        learning_rate=0.15, max_depth=5, max_bins=128, early_stopping=False
    )
    return _fit(foldpath.BoostingRegressor(), theirs, X, y, 0.05)


@row("`BoostingClassifier`, one fit to digits (10 classes), 100 rounds")
def boosting_fit_classes() -> Race:
    theirs = HistGradientBoostingClassifier(learning_rate=0.15, max_depth=5)
    # One tree a round is a different model from one for each class. The tests compare their errors.
    return _fit(foldpath.BoostingClassifier(), theirs, *load_digits(return_X_y=True), None)


@row("Boosting, 200 rounds of depth 6, 2,000 × 20")
def boosting_small() -> Race:
    return _against_boosters(2000, 20, symmetric=True, targets=(7, 11))


@row("Boosting, 200 rounds of depth 6, 200,000 × 50")
def boosting_large() -> Race:
    return _against_boosters(200_000, 50, symmetric=False, targets=(2, 2))


@row("`RandomisedTreesRegressor`, one fit to 4,000 × 20, 100 trees")
def extra_trees_fit() -> Race:
    X, y = make_friedman1(5000, 20, noise=1, random_state=0)
    theirs = ExtraTreesRegressor(min_samples_split=5, max_features=0.5, random_state=0)
    return _fit(RandomisedTreesRegressor(), theirs, X, y, 0.05)


def _against_boosters(
    n_rows: int, n_columns: int, *, symmetric: bool, targets: tuple[float, float]
) -> Race:
    """All subsample the rows and columns. The trees differ, so the errors are not compared.

    Ours are symmetric where those of the family `boosting` would be.
    """
    X, y = make_friedman1(n_rows, n_columns, noise=1, random_state=0)
    shared: dict[str, Any] = {"learning_rate": 0.1, "max_depth": 6, "subsample": 0.8}

    def ours() -> Answer:
        shape: dict[str, Any] = {"max_bins": 255, "max_thresholds": 64, "symmetric": symmetric}
        foldpath.BoostingRegressor(200, max_features=0.8, **shape, **shared).fit(X, y)
        return Answer()

    def lightgbm() -> Answer:
        from lightgbm import LGBMRegressor

        shape = {"num_leaves": 64, "subsample_freq": 1, "colsample_bytree": 0.8}
        LGBMRegressor(n_estimators=200, n_jobs=1, verbose=-1, **shape, **shared).fit(X, y)
        return Answer()

    def xgboost() -> Answer:
        from xgboost import XGBRegressor

        XGBRegressor(n_estimators=200, n_jobs=1, colsample_bytree=0.8, **shared).fit(X, y)
        return Answer()

    peers = Peer("LightGBM", lightgbm, targets[0], None), Peer("XGBoost", xgboost, targets[1], None)
    return Race(ours, peers)


def _sizes(estimator: Any, name: str) -> Race:
    X, y = make_friedman1(1000, noise=1, random_state=0)
    return search_race(estimator, {name: _SIZES}, X, y, shuffled_folds(len(y), 3), target=2)


def _fit(ours: Any, theirs: Any, X: Array, y: Array, tolerance: float | None) -> Race:
    train, test = shuffled_folds(len(y), 5)[0]
    loss = mean_squared_error if y.dtype.kind == "f" else zero_one_loss

    def run(estimator: Any) -> Answer:
        return Answer(error=loss(y[test], estimator.fit(X[train], y[train]).predict(X[test])))

    peer = Peer(f"`{type(theirs).__name__}`", partial(run, theirs), 2, tolerance)
    return Race(partial(run, ours), [peer])
