"""Ridge, the lasso and logistic regression, along their penalties."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import config_context, linear_model
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.preprocessing import scale

import foldpath
from benchmarks.processes import r_script
from benchmarks.race import Answer, Peer, Race, Run, row
from benchmarks.rows.subsets import correlated
from benchmarks.searches import Folds, searching, shuffled_folds
from foldpath.arrays import Array
from foldpath.estimators.logistic import SparseLogistic

_MSE = "neg_mean_squared_error"
# The peers stop at their default tolerance, short of the minimum that a path reaches.
_UNCONVERGED = 1e-3


@row("Ridge, 20,000 × 200, 100 penalties, 10 folds")
def ridge() -> Race:
    X, y = correlated(20_000, 200)
    alphas, folds = np.geomspace(1e-2, 1e5, 100), shuffled_folds(len(y), 10)

    return Race(
        _ours(linear_model.Ridge(), {"alpha": alphas}, X, y, folds),
        [
            Peer("`RidgeCV(cv=10)`", _ridge_cv(X, y, alphas, cv=folds, scoring=_MSE), 100),
            Peer("`RidgeCV`'s leave-one-out", _ridge_cv(X, y, alphas), 10, tolerance=None),
        ],
    )


@row("Ridge, 20,000 × 200, 100 penalties, leave-one-out")
def ridge_leave_one_out() -> Race:
    X, y = correlated(20_000, 200)
    alphas = np.geomspace(1e-2, 1e5, 100)
    ours = _ours(linear_model.Ridge(), {"alpha": alphas}, X, y, LeaveOneOut())
    return Race(ours, [Peer("`RidgeCV`", _ridge_cv(X, y, alphas), 2)])


@row("Lasso, 20,000 × 200, 100 penalties, 10 folds")
def lasso() -> Race:
    return _lasso(*correlated(20_000, 200), reach=1e-3)


@row("Lasso, 200 × 5,000, 100 penalties, 10 folds")
def lasso_wide() -> Race:
    return _lasso(*_few_of_many(200, 5000), reach=1e-2)


@row("Lasso, 300 × 20,000, 50 penalties, 5 folds")
def lasso_very_wide() -> Race:
    X, y = _few_of_many(300, 20_000)
    alphas = np.abs((y - y.mean()) @ X).max() / len(y) * np.geomspace(1, 1e-2, 50)
    folds = shuffled_folds(len(y), 5)
    theirs = _skglm("Lasso", alphas, X, y, folds, lambda y, values: (y - values) ** 2)
    ours = _ours(linear_model.Lasso(), {"alpha": alphas}, X, y, folds)
    return Race(ours, [Peer("skglm", theirs, 10, _UNCONVERGED)])


@row("Logistic regression, 20,000 × 200, 20 penalties, 5 folds")
def logistic() -> Race:
    X, y = correlated(20_000, 200)
    return _logistic(X, y > 0, np.geomspace(1e4, 1e-2, 20))


@row("Logistic regression, digits, 1,797 × 64, 10 classes, 10 penalties, 5 folds")
def logistic_digits() -> Race:
    X, y = load_digits(return_X_y=True)
    return _logistic(scale(X), y, np.geomspace(1e4, 1e-4, 10))


@row("Logistic regression, 1,000 × 800, 10 penalties, 5 folds")
def logistic_square() -> Race:
    X, y = correlated(1000, 800)
    return _logistic(X, y > 0, np.geomspace(1e4, 1e-4, 10))


@row("Sparse logistic regression, 100 × 20,000, 50 penalties, 5 folds")
def sparse_logistic() -> Race:
    X, y = _few_of_many(100, 20_000, useful=2)
    signs, folds = np.sign(y), shuffled_folds(len(y), 5)
    alphas = np.abs((signs - signs.mean()) @ X).max() / (2 * len(y)) * np.geomspace(1, 1e-2, 50)
    theirs = _skglm(
        "SparseLogisticRegression", alphas, X, signs, folds, lambda y, z: np.logaddexp(0, -y * z)
    )
    ours = _ours(SparseLogistic(), {"penalty": alphas}, X, signs, folds, "neg_log_loss")
    return Race(ours, [Peer("skglm", theirs, 2, 10 * _UNCONVERGED)])


def _few_of_many(n_rows: int, n_columns: int, useful: int = 10) -> tuple[Array, Array]:
    """Only `useful` of the columns bear on the target."""
    X, _ = correlated(n_rows, n_columns)
    signal = X[:, :: n_columns // useful].sum(axis=1)
    return X, signal + np.random.default_rng(1).normal(size=n_rows)


def _skglm(
    name: str, alphas: Array, X: Array, y: Array, folds: Folds, loss: Callable[..., Array]
) -> Run:
    """Warm starts down the penalties on each fold, then a fit of the best to all the rows."""

    def path(X: Array, y: Array, alphas: Array) -> Array:
        """A column for each penalty, with the intercept last."""
        import skglm

        model, X = getattr(skglm, name)(warm_start=True), np.asfortranarray(X)
        if hasattr(model, "path"):
            return model.path(X, y, alphas)[1]
        fits = (model.set_params(alpha=alpha).fit(X, y) for alpha in alphas)
        return np.transpose([np.append(fit.coef_, fit.intercept_) for fit in fits])

    def run() -> Answer:
        path(X[:, :50], y, alphas[-2:])  # it compiles in each process, which is not counted
        wall, cpu, losses = time.perf_counter(), time.process_time(), np.zeros(len(alphas))
        with config_context(assume_finite=True):
            for train, test in folds:
                W = path(X[train], y[train], alphas)
                losses += loss(y[test, None], X[test] @ W[:-1] + W[-1]).mean(axis=0) / len(folds)
            path(X, y, alphas[[losses.argmin()]])
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        return Answer(int(losses.argmin()), losses.min(), wall, cpu_seconds=cpu)

    return run


def _ridge_cv(X: Array, y: Array, alphas: Array, **options: Any) -> Run:
    def run() -> Answer:
        fit = linear_model.RidgeCV(alphas, **options).fit(X, y)
        return Answer(_index(alphas, fit.alpha_), -fit.best_score_)

    return run


def _lasso(X: Array, y: Array, reach: float) -> Race:
    """Penalties from the one that empties the model down to `reach` times that."""
    alphas = np.abs((y - y.mean()) @ X).max() / len(y) * np.geomspace(1, reach, 100)
    folds = shuffled_folds(len(y), 10)
    labels = sum(np.bincount(held, minlength=len(y)) * at for at, (_, held) in enumerate(folds, 1))

    def theirs() -> Answer:
        fit = linear_model.LassoCV(alphas=alphas, cv=folds).fit(X, y)
        return Answer(_index(alphas, fit.alpha_), fit.mse_path_.mean(axis=1).min())

    glmnet = r_script(
        "suppressMessages(library(glmnet))",
        "fit <- cv.glmnet(X, y, lambda = alphas, foldid = labels, standardize = FALSE)\n"
        "choice <- which.min(fit$cvm) - 1; error <- min(fit$cvm)",
        X=X,
        y=y,
        alphas=alphas,
        labels=np.asarray(labels),
    )
    return Race(
        _ours(linear_model.Lasso(), {"alpha": alphas}, X, y, folds),
        [
            Peer("`LassoCV`", theirs, 2, _UNCONVERGED),
            Peer("R's `cv.glmnet`", glmnet, 2, _UNCONVERGED),
        ],
    )


def _logistic(X: Array, y: Array, alphas: Array) -> Race:
    folds, scoring = shuffled_folds(len(y), 5), "neg_log_loss"
    shared = {"cv": folds, "scoring": scoring}

    def theirs(**options: Any) -> Run:
        def run() -> Answer:
            search = linear_model.LogisticRegressionCV(alphas=alphas, **shared, **options).fit(X, y)
            losses = -search.scores_.mean(axis=0).ravel()
            return Answer(int(losses.argmin()), losses.min())

        return run

    ours = _ours(linear_model.LogisticRegression(), {"alpha": alphas}, X, y, folds, scoring)
    grid = GridSearchCV(
        linear_model.LogisticRegression(), {"alpha": alphas}, cv=folds, scoring=scoring
    )
    return Race(
        ours,
        [
            Peer("`GridSearchCV`", searching(grid, X, y), 2, 10 * _UNCONVERGED),
            Peer("`LogisticRegressionCV`", theirs(), 2, 10 * _UNCONVERGED),
            Peer("`LogisticRegressionCV(tol=1e-8)`", theirs(tol=1e-8, max_iter=10_000), 2, 1e-5),
        ],
    )


def _ours(estimator: Any, grid: Any, X: Array, y: Array, cv: Any, scoring: str = _MSE) -> Run:
    return searching(foldpath.PathSearchCV(estimator, grid, cv=cv, scoring=scoring), X, y)


def _index(values: Array, value: float) -> int:
    return int(np.abs(values - value).argmin())
