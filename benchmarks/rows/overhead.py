"""`PathSearchCV` where its own overhead decides: with nothing to gain, or with much to score."""

import numpy as np
from sklearn.datasets import load_diabetes, make_regression
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

from benchmarks.race import Peer, Race, row
from benchmarks.searches import search_race, searching, shuffled_folds
from foldpath import PathSearchCV

_WITHIN_5_PERCENT = 0.95


@row("No path: `SVR`, 200 × 10, 12 candidates, 5 folds")
def no_path() -> Race:
    X, y = make_regression(200, 10, noise=10, random_state=0)
    grid = {"C": [0.1, 1, 10, 100], "gamma": [0.01, 0.1, 1]}
    return search_race(SVR(), grid, X, y, shuffled_folds(len(y), 5), target=_WITHIN_5_PERCENT)


@row("A single candidate: `Ridge`, 200 × 10, 5 folds")
def single_candidate() -> Race:
    X, y = make_regression(200, 10, noise=10, random_state=0)
    folds = shuffled_folds(len(y), 5)
    return search_race(Ridge(), {"alpha": [1.0]}, X, y, folds, target=_WITHIN_5_PERCENT)


@row("No path, in a pipeline: `PCA` and `SVR`, 300 × 300, 6 candidates, 5 folds")
def no_path_pipeline() -> Race:
    X, y = make_regression(300, 300, effective_rank=10, noise=0.1, random_state=0)
    model = make_pipeline(PCA(10, svd_solver="full"), SVR())
    grid = {"svr__C": [1, 10, 100], "svr__epsilon": [0.1, 1]}
    return search_race(model, grid, X, y, shuffled_folds(len(y), 5), target=_WITHIN_5_PERCENT)


@row("Five scorers and training scores: `Ridge`, 442 × 10, 20 penalties, 5 folds")
def many_scorers() -> Race:
    X, y = load_diabetes(return_X_y=True)
    errors = ("mean_squared_error", "median_absolute_error", "max_error")
    options = {
        "scoring": ["r2", "explained_variance", *(f"neg_{each}" for each in errors)],
        "refit": "r2",
        "return_train_score": True,
    }
    ours, theirs = (
        searching(each(Ridge(), {"alpha": np.geomspace(1e-4, 10, 20)}, **options), X, y)
        for each in (PathSearchCV, GridSearchCV)
    )
    return Race(ours, [Peer("`GridSearchCV`", theirs, 2)])
