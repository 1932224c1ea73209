import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.datasets import make_regression
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from foldpath import PathSearchCV
from foldpath.sklearn_search.shared_steps import batches

X, y = make_regression(40, 4, noise=5, random_state=0)
X = 3 * X + 7
GRID = {"select__k": [1, 3], "last__C": [1, 10, 100]}


class Shift(TransformerMixin, BaseEstimator):
    fits = 0

    def __init__(self, by=0):
        self.by = by

    def fit(self, X, y=None):
        Shift.fits += 1
        self.centre_ = X.mean(axis=0) + np.sqrt(self.by).item() if self.by >= 0 else 1 / 0
        return self

    def transform(self, X):
        return X - self.centre_


def pipeline(first):
    return Pipeline([("first", first), ("select", SelectKBest(f_regression)), ("last", SVR())])


def held_out_scores(search_type, model, grid, **options):
    search = search_type(model, grid, cv=2, refit=False, **options).fit(X, y)
    return [search.cv_results_[f"split{fold}_test_score"] for fold in range(2)]


def test_a_step_is_fitted_once_a_fold_for_each_of_its_settings():
    Shift.fits = 0
    held_out_scores(PathSearchCV, pipeline(Shift()), {**GRID, "first__by": [0, 1]})
    assert Shift.fits == 2 * 2


@pytest.mark.parametrize(
    ("first", "grid"),
    [
        (Shift(), {**GRID, "first__by": [0, 4, -1]}),
        (Shift(), {**GRID, "first": ["passthrough", None, Shift(1), StandardScaler()]}),
        (Shift(), [GRID, {"select": ["passthrough"], "last__C": [1, 5]}, {"memory": [None]}]),
        (StandardScaler(copy=False), GRID),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_sharing_changes_no_score(first, grid):
    ours, theirs = (
        held_out_scores(each, pipeline(first), grid, return_train_score=True)
        for each in (PathSearchCV, GridSearchCV)
    )
    assert_array_equal(ours, theirs)


def test_sharing_leaves_no_worker_idle():
    cells = [(index, fold) for index in range(16) for fold in range(2)]
    parts = list(batches(cells, [(0,)] * 16, n_workers=8))
    assert len(parts) >= 8
    assert sorted(cell for part in parts for cell in part) == cells
    assert all(len({fold for _, fold in part}) == 1 for part in parts)
