"""Least squares, subset search, and the Boston table."""

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV

import foldpath
from benchmarks.processes import r_script
from benchmarks.race import Answer, Peer, Race, Run, row
from foldpath.arrays import Array
from foldpath.data.load import DataSettings, load_dataset
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split
from foldpath.solvers.least_squares import reduce_rows
from foldpath.solvers.subset_errors import held_out_rows, members, subset_errors
from foldpath.solvers.subsets import select_subsets

_MSE = "neg_mean_squared_error"


@row("Least squares, 20,000 × 200")
def least_squares() -> Race:
    X, y = correlated(20_000, 200)

    def fitting(model: LinearRegression) -> Run:
        return lambda: Answer(error=model.fit(X, y).coef_[::5])

    peer = Peer("`LinearRegression`", fitting(LinearRegression()), 2)
    return Race(fitting(foldpath.LeastSquares()), [peer])


@row("All 8,191 subsets of Boston, each validated")
def all_subsets() -> Race:
    from mlxtend.feature_selection import ExhaustiveFeatureSelector

    boston = _boston("boston_full")
    X, y = boston.X, boston.y
    fitting, held = np.split(np.arange(len(y)), [400])

    def ours() -> Answer:
        problem = reduce_rows(X[fitting], y[fitting])
        errors = subset_errors(problem, held_out_rows(problem, X[held], y[held]))[1]
        return Answer(members(errors.argmin()).tolist(), errors.min())

    def theirs() -> Answer:
        search = ExhaustiveFeatureSelector(
            LinearRegression(), 1, 13, print_progress=False, scoring=_MSE, cv=[(fitting, held)]
        ).fit(X, y)
        return Answer(list(search.best_idx_), -search.best_score_)

    return Race(ours, [Peer("mlxtend", theirs, 500)])


@row("Best subset of each size, 1,000 × 40")
def best_subsets() -> Race:
    X, y = correlated(1000, 40)

    def ours() -> Answer:
        fits = select_subsets(X, y, None, range(1, 41), "exhaustive")[1]
        return Answer(error=np.sum((fits.predict(X).T - y) ** 2, axis=1))

    leaps = r_script(
        "library(leaps); choice <- NULL",
        'error <- summary(regsubsets(X, y, nvmax = 40, method = "exhaustive"))$rss',
        X=X,
        y=y,
    )
    return Race(ours, [Peer("R's `leaps`", leaps, 2)])


@row("`boston_table` in full: 20 splits, 195 cells, 5 folds")
def boston_table() -> Race:
    return _table_race(20)


def _table_race(runs: int) -> Race:
    boston = _boston("boston")
    splits = Split(kind="holdout", train=2 / 3, repeats=runs).divide(boston, 0)

    def ours() -> Answer:
        result = foldpath.run("study=boston_table", f"study.runs={runs}", "workers=1")
        return Answer(error=result.tables["models"]["test_mean"].to_numpy())

    def theirs() -> Answer:
        errors = [_table_column(boston.take(own), boston.take(held)) for own, held in splits]
        return Answer(error=np.mean(errors, axis=0))

    # KernelRidge cannot scale its penalty by each fold's size, 269 or 270, so it takes their mean.
    return Race(ours, [Peer("`GridSearchCV`", theirs, 25, tolerance=1e-3)])


def _table_column(training: Problem, test: Problem) -> list[float]:
    """The test MSE of each of the 15 methods on one split, with scikit-learn alone."""

    def error(model: LinearRegression, columns: slice = slice(None)) -> float:
        fitted = model.fit(training.X[:, columns], training.y)
        return np.mean((fitted.predict(test.X[:, columns]) - test.y) ** 2)

    folds = Split(folds=5).divide(training, 0)
    fold_size = np.mean([len(rows) for rows, _ in folds])
    grid = {
        "alpha": 2.0 ** np.arange(-40, -25) * fold_size,
        "gamma": 0.5 / (2.0 ** np.arange(7, 13.5, 0.5)) ** 2,
    }
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=folds, scoring=_MSE, refit=False)
    best = search.fit(training.X, training.y).best_params_
    alpha = best["alpha"] * len(training) / fold_size
    return [
        error(DummyRegressor()),
        *(error(LinearRegression(), slice(at, at + 1)) for at in range(training.X.shape[1])),
        error(LinearRegression()),
        error(KernelRidge(alpha, kernel="rbf", gamma=best["gamma"])),
    ]


def _boston(name: str) -> Problem:
    return load_dataset(DataSettings(name=name)).problem


def correlated(n_rows: int, n_columns: int) -> tuple[Array, Array]:
    """Neighbouring columns have a correlation of 0.5, and every fifth one bears on the target."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    for column in range(1, n_columns):
        X[:, column] = 0.5 * X[:, column - 1] + 0.75**0.5 * X[:, column]
    return X, X[:, ::5].sum(axis=1) + 3 * rng.normal(size=n_rows)
