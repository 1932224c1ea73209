"""What `PathSearchCV` costs where it has nothing to gain."""

from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.svm import SVR

from benchmarks.race import Race, row
from benchmarks.searches import search_race, shuffled_folds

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
