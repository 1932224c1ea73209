"""A parameter that a path does not know leads to a refit, on this scikit-learn and on the next."""

from inspect import signature

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldpath import PathSearchCV
from foldpath.engine import plan
from foldpath.engine.parameters import not_understood, understood
from foldpath.engine.path import path_for, registered_paths

THEIRS = [each for each in registered_paths() if each.__module__.startswith("sklearn.")]
REFITTED = {
    DecisionTreeClassifier: {"categorical_features"},
    DecisionTreeRegressor: {"categorical_features"},
}

random = np.random.default_rng(0)
X = random.integers(12, size=(240, 1)).astype(float)
y = random.normal(size=12)[X[:, 0].astype(int)] + random.normal(size=240) / 3


def names(estimator_type):
    return signature(estimator_type).parameters.keys()


@pytest.mark.parametrize("estimator_type", THEIRS, ids=lambda each: each.__name__)
def test_no_estimator_has_gained_a_parameter(estimator_type):
    """If one has, add it to the path's `understands` with a contract case, or else to REFITTED."""
    unlisted = names(estimator_type) - path_for(estimator_type).understands.keys()
    assert unlisted == REFITTED.get(estimator_type, set())
    (group,) = plan.plan_groups(estimator_type(), [{}])
    assert group.reason == ""


def test_neither_pipeline_nor_grid_search_has_gained_a_parameter():
    assert names(Pipeline) == plan.PIPELINE_PARAMETERS.keys()
    ours, theirs = signature(PathSearchCV).parameters, signature(GridSearchCV).parameters
    assert {k: repr(ours[k].default) for k in theirs} == {
        k: repr(v.default) for k, v in theirs.items()
    }


class Future:
    def __init__(self, solver="svd", off=None, on="auto"): ...


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"solver": "svd", "off": None}, ""),
        ({"solver": "sketch"}, "the path does not handle solver='sketch'"),
        ({"off": np.arange(2)}, "the path does not handle the parameter off"),
        ({"on": "auto"}, "the path does not handle the parameter on"),
        ({"gone": 1}, "Future has no parameter gone"),
    ],
)
def test_new_options_parameters_and_defaults_are_refused(values, reason):
    assert not_understood(understood("gone", solver="svd"), Future, values) == reason


def test_a_pipelines_unknown_parameter_is_refused(monkeypatch):
    monkeypatch.setattr(plan, "PIPELINE_PARAMETERS", understood("steps memory transform_input"))
    groups = plan.plan_groups(make_pipeline(Ridge()), [{}, {"verbose": True}])
    assert [each.reason for each in groups] == [
        "",
        "the path does not handle the parameter verbose",
    ]


@pytest.mark.parametrize(
    ("estimator", "name", "target", "solver"),
    [
        (DecisionTreeRegressor(), "max_depth", y, "refit"),
        (RandomForestRegressor(max_depth=2, random_state=0), "n_estimators", y, "ForestPath"),
        (RandomForestClassifier(max_depth=2, random_state=0), "n_estimators", y > 0, "ForestPath"),
    ],
)
def test_categorical_features_are_not_ignored(estimator, name, target, solver):
    estimator, grid = estimator.set_params(categorical_features=[0]), {name: [1, 2, 3, 5, 8]}
    ours, theirs = (
        each(estimator, grid, cv=3).fit(7 * X, target) for each in (PathSearchCV, GridSearchCV)
    )
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert [each["solver"] for each in ours.solvers_] == [solver]
