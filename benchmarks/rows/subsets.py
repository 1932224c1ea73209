"""Subset search."""

import numpy as np
from sklearn.linear_model import LinearRegression

from benchmarks.processes import r_script
from benchmarks.race import Answer, Peer, Race, row
from foldpath.arrays import Array
from foldpath.data.load import DataSettings, load_dataset
from foldpath.solvers.least_squares import reduce_rows
from foldpath.solvers.subsets import select_subsets
from foldpath.solvers.subsets.errors import held_out_rows, members, subset_errors

_MSE = "neg_mean_squared_error"


@row("All 8,191 subsets of Boston, each validated")
def all_subsets() -> Race:
    boston = load_dataset(DataSettings(name="boston_full")).problem
    X, y = boston.X, boston.y
    fitting, held = np.split(np.arange(len(y)), [400])

    def ours() -> Answer:
        problem = reduce_rows(X[fitting], y[fitting])
        errors = subset_errors(problem, held_out_rows(problem, X[held], y[held]))[1]
        return Answer(members(errors.argmin()).tolist(), errors.min())

    def theirs() -> Answer:
        from mlxtend.feature_selection import ExhaustiveFeatureSelector, utilities

        # mlxtend compares versions as text, and so takes scikit-learn 1.10 for older than 1.4.
        utilities.sklearn_version = "1.9"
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


def correlated(n_rows: int, n_columns: int) -> tuple[Array, Array]:
    """Neighbouring columns have a correlation of 0.5, and every fifth one bears on the target."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    for column in range(1, n_columns):
        X[:, column] = 0.5 * X[:, column - 1] + 0.75**0.5 * X[:, column]
    return X, X[:, ::5].sum(axis=1) + 3 * rng.normal(size=n_rows)
