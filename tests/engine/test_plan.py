import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import make_pipeline

from foldpath.engine.plan import plan_groups


def test_unswept_parameters_are_looped_and_equal_steps_are_shared():
    grid = {"pca__n_components": np.arange(1, 3), "ridge__fit_intercept": [True, False]}
    candidates = list(ParameterGrid({**grid, "ridge__alpha": [1, 2, 3]}))
    groups = plan_groups(make_pipeline(PCA(), Ridge()), candidates)
    assert [len(group.indices) for group in groups] == [3] * 4
    assert len({id(group.head) for group in groups}) == 2
    for group in groups:
        for index, swept in zip(group.indices, group.candidates, strict=True):
            assert candidates[index] == {
                "pca__n_components": group.head[0].n_components,
                "ridge__fit_intercept": group.estimator.fit_intercept,
                "ridge__alpha": swept["alpha"],
            }


def test_a_swept_parameter_that_is_not_in_the_grid_keeps_the_estimators_value():
    (group,) = plan_groups(Ridge(alpha=7), [{}, {"alpha": 1}])
    assert group.candidates == [{"alpha": 7}, {"alpha": 1}]


def test_an_invalid_value_leaves_the_other_candidates_on_the_path():
    valid, invalid = plan_groups(Ridge(), [{"alpha": 1}, {"alpha": -1}, {"alpha": 2}])
    assert (valid.indices, valid.reason) == ([0, 2], "")
    assert invalid.path_type is None
    assert "'alpha' parameter" in invalid.reason


def test_a_subclass_does_not_inherit_the_path():
    class Mine(Ridge):
        pass

    assert plan_groups(Mine(), [{"alpha": 1}])[0].reason == "Mine has no path"
