"""A bug in a built-in path is raised. A user's path, or an untested scikit-learn, costs a refit."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from foldpath import PathSearchCV, paths
from foldpath.engine import path
from foldpath.metrics.measures import METRICS
from foldpath.selection.problem import Problem
from foldpath.selection.validation import Candidates

X, y = make_regression(20, 3, noise=10, random_state=0)
ALPHAS = [0.1, 10]
PIPED = make_pipeline(StandardScaler(), Ridge())


def search(estimator=PIPED, name="ridge__alpha", cv=2, X=X, y=y):
    """The reasons for refitting, having checked the scores against scikit-learn's."""
    ours, theirs = (
        each(estimator, {name: ALPHAS}, cv=cv, scoring="neg_mean_squared_error").fit(X, y)
        for each in (PathSearchCV, GridSearchCV)
    )
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    return {each["reason"] for each in ours.solvers_}


def study():
    candidates = Candidates(Ridge(), [{"alpha": each} for each in ALPHAS])
    return candidates.validate(Problem(X, y), list(KFold(2).split(X)), METRICS["mse"]).losses


def raising(error_type):
    def method(*_):
        raise error_type("slip")

    return method


@pytest.mark.parametrize("error_type", [AttributeError, ValueError])
@pytest.mark.parametrize("method", ["unsupported", "solve", "predict"])
@pytest.mark.parametrize("run", [search, lambda: search(Ridge(), "alpha"), study])
def test_a_bug_in_a_built_in_path_is_raised(monkeypatch, run, method, error_type):
    monkeypatch.setattr(path.path_for(Ridge), method, raising(error_type))
    with pytest.raises(error_type, match="slip"):
        run()


def test_a_bug_in_a_closed_form_is_raised(monkeypatch):
    monkeypatch.setattr(path.path_for(Ridge), "leave_one_out", raising(IndexError))
    with pytest.raises(IndexError, match="slip"):
        search(Ridge(), "alpha", LeaveOneOut())


@pytest.mark.parametrize("method", ["unsupported", "solve", "predict"])
@pytest.mark.parametrize("cause", ["user", "version"])
def test_another_paths_error_costs_only_a_refit(monkeypatch, cause, method):
    expected, path_type = study(), path.path_for(Ridge)
    if cause == "user":
        path_type = type("Mine", (path_type,), {"__module__": "mine"})
        monkeypatch.setitem(path.registered_paths(), Ridge, path_type)
    else:
        monkeypatch.setattr(sklearn, "__version__", "1.99.0")
    monkeypatch.setattr(path_type, method, raising(AttributeError))
    assert search() == {"AttributeError: slip"}
    assert_allclose(study(), expected)


def test_a_private_import_may_vanish_only_from_an_untested_release(monkeypatch):
    def vanished(module):
        if module == "foldpath.paths":
            return paths
        raise ImportError("gone", name="sklearn.neighbors._base")

    monkeypatch.setattr(path, "_registered", {})
    monkeypatch.setattr(path, "import_module", vanished)
    monkeypatch.setattr(path, "_import_paths", path._import_paths.__wrapped__)
    with pytest.raises(ImportError, match="gone"):
        search()
    monkeypatch.setattr(sklearn, "__version__", "1.99.0")
    assert search() == {"Ridge has no path"}


def test_a_step_that_fails_outside_its_pipeline_is_refitted():
    class NeedsSeries(StandardScaler):
        def fit(self, X, y):
            self.rows_ = y.index
            return super().fit(X)

    (reason,) = search(make_pipeline(NeedsSeries(), Ridge()), y=pd.Series(y))
    assert "no attribute 'index'" in reason


def test_pandas_missing_values_are_no_fault():
    frame = pd.DataFrame({"a": pd.array([None, *range(19)], "Int64"), "b": np.zeros(20)})
    ours, theirs = (
        each(DecisionTreeRegressor(), {"max_depth": [1, 2]}, cv=2).fit(frame, y)
        for each in (PathSearchCV, GridSearchCV)
    )
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
