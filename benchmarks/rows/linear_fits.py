"""One fit of each linear or kernel estimator, beside scikit-learn's nearest equivalent."""

from typing import Any

import numpy as np
from sklearn import linear_model
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import make_pipeline

import foldpath
from benchmarks.race import Answer, Peer, Race, Run, row
from benchmarks.rows.subsets import correlated
from foldpath.arrays import Array

# scikit-learn's iterative solvers stop at their default tolerance, short of the minimum.
_UNCONVERGED = 1e-3


@row("`LeastSquares`, one fit to 20,000 × 200")
def fit_least_squares() -> Race:
    return _race(foldpath.LeastSquares(), linear_model.LinearRegression(), *correlated(20_000, 200))


@row("`Ridge`, one fit to 20,000 × 200")
def fit_ridge() -> Race:
    return _race(foldpath.Ridge(0.01), linear_model.Ridge(200), *correlated(20_000, 200))


@row("`Lasso`, one fit to 20,000 × 200")
def fit_lasso() -> Race:
    theirs = linear_model.Lasso(0.01)
    return _race(foldpath.Lasso(0.02), theirs, *correlated(20_000, 200), _UNCONVERGED)


@row("`ElasticNet`, one fit to 200 × 5,000")
def fit_elastic_net() -> Race:
    theirs = linear_model.ElasticNet(0.75, l1_ratio=1 / 3)
    return _race(foldpath.ElasticNet(1), theirs, *correlated(200, 5000), 10 * _UNCONVERGED)


@row("`SubsetRegressor`, forward to 8 of 1,000 × 40")
def fit_subset() -> Race:
    X, y = correlated(1000, 40)
    plain, training_error = linear_model.LinearRegression(), [(np.arange(1000),) * 2]
    selector = SequentialFeatureSelector(plain, n_features_to_select=8, cv=training_error)
    ours, theirs = foldpath.SubsetRegressor(8, "forward"), make_pipeline(selector, plain)
    return Race(_fit(ours, X, y), [Peer("`SequentialFeatureSelector`", _fit(theirs, X, y), 2)])


@row("`GaussianKernelRidge`, one fit to 3,000 × 20")
def fit_kernel_ridge() -> Race:
    ours = foldpath.GaussianKernelRidge(1e-3, sigma=5, fit_intercept=False)
    return _race(ours, KernelRidge(3, kernel="rbf", gamma=0.02), *correlated(3000, 20))


@row("`Logistic`, one fit to 20,000 × 200")
def fit_logistic() -> Race:
    X, y = correlated(20_000, 200)
    theirs = linear_model.LogisticRegression()
    return _race(foldpath.Logistic(0.5 / len(y)), theirs, X, y > 0, 10 * _UNCONVERGED)


def _race(ours: Any, theirs: Any, X: Array, y: Array, tolerance: float = 1e-6) -> Race:
    peer = Peer(f"`{type(theirs).__name__}`", _fit(theirs, X, y), 2, tolerance)
    return Race(_fit(ours, X, y), [peer])


def _fit(model: Any, X: Array, y: Array) -> Run:
    """The answer is the size of the fitted function on a few rows, so that fitting is timed."""

    def run() -> Answer:
        model.fit(X, y)
        respond = getattr(model, "decision_function", model.predict)
        return Answer(error=np.linalg.norm(respond(X[:100])))

    return run
