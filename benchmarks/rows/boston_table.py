"""The study `boston_table`, against the same table made with scikit-learn."""

from typing import Self

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GridSearchCV

import foldpath
from benchmarks.race import Answer, Peer, Race, row
from foldpath.arrays import Array
from foldpath.data.load import DataSettings, load_dataset
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split

_GAMMAS, _SIGMAS = 2.0 ** np.arange(-40, -25), 2.0 ** np.arange(7, 13.5, 0.5)


class _MeanKernelRidge(KernelRidge):
    """`alpha` is γ, which the study multiplies by the number of rows in each fit."""

    alpha: float

    def fit(self, X: Array, y: Array) -> Self:
        gamma = self.alpha
        self.alpha = gamma * len(y)
        super().fit(X, y)
        self.alpha = gamma
        return self


@row("`boston_table` in full: 20 splits, 15 methods, 195 cells, 5 folds")
def boston_table() -> Race:
    def ours() -> Answer:
        models = foldpath.run("study=boston_table", "workers=1").tables["models"]
        return Answer(error=models["test_mean"].to_numpy())

    def theirs() -> Answer:
        boston = load_dataset(DataSettings(name="boston")).problem
        splits = Split(kind="holdout", repeats=20).divide(boston, 0)
        errors = [_test_errors(boston.take(own), boston.take(held)) for own, held in splits]
        return Answer(error=np.mean(errors, axis=0))

    # Condition numbers reach 1e12, so the solvers agree to fewer digits.
    return Race(ours, [Peer("`GridSearchCV`", theirs, target=25, tolerance=1e-4)])


def _test_errors(train: Problem, test: Problem) -> list[float]:
    grid = {"alpha": _GAMMAS, "gamma": 0.5 / _SIGMAS**2}
    folds = Split(folds=5).divide(train, 0)
    sizes = np.array([len(held) for _, held in folds])

    def least_pooled(results: dict[str, Array]) -> int:
        scores = [results[f"split{fold}_test_score"] for fold in range(len(folds))]
        return int(np.argmax(sizes @ scores))

    search = GridSearchCV(
        _MeanKernelRidge(kernel="rbf"),
        grid,
        cv=folds,
        scoring="neg_mean_squared_error",
        refit=least_pooled,
    )
    every = list(range(train.X.shape[1]))
    methods = [(DummyRegressor(), every), *((LinearRegression(), [column]) for column in every)]
    methods += [(LinearRegression(), every), (search, every)]
    return [
        mean_squared_error(test.y, model.fit(train.X[:, used], train.y).predict(test.X[:, used]))
        for model, used in methods
    ]
