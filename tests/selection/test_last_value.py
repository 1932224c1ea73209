import numpy as np
import pandas as pd
import pytest

from foldpath.estimators.last_value import LastValues
from foldpath.selection.last_value import last_value
from foldpath.selection.problem import Problem


@pytest.fixture
def sales():
    """Random walks of three items in four shops, in no order."""
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(4), range(3), range(40)], names=["shop", "item", "t"])
    table = index.to_frame(index=False)
    walks = rng.normal(size=(12, 40)).cumsum(axis=1) + rng.normal(0, 30, (12, 1))
    table["y"], table["offer"] = walks.ravel(), rng.integers(2, size=len(table))
    table["before"] = table.groupby(["shop", "item"])["y"].shift()
    return table.sample(frac=1, random_state=0)


def problem_of(table, columns):
    X, y, times = (table[each].to_numpy(float) for each in (columns, "y", "t"))
    return Problem(X, y, categorical=(0,), times=times)


def test_each_series_gets_its_own_last_value(sales):
    problem = problem_of(sales, ["shop", "offer", "item", "t"])
    family = last_value(problem)
    assert (sorted(family.series), family.lag) == ([0, 2], None)
    model = family.pipeline(problem, 0).fit(problem.X, problem.y, encoder__times=problem.times)
    expected = sales.sort_values("t").groupby(["shop", "item"])["y"].transform("last")
    assert model.predict(problem.X) == pytest.approx(expected[sales.index].to_numpy())


@pytest.mark.parametrize("keys", [["shop", "item"], ["offer"]], ids=["named", "unnamed"])
def test_a_lagged_target_is_found_whether_or_not_the_series_are_named(sales, keys):
    assert last_value(problem_of(sales, [*keys, "t", "before"])).lag == len(keys) + 1


def test_ties_are_weighed_and_a_new_series_or_a_missing_lag_falls_back():
    X = np.array([[0, 0], [0, 0], [0, 0], [np.nan, 0], [0, 0]])
    y, weights = np.array([9, 1, 5, 10, 99.0]), np.array([1, 3, 1, 1, 0.0])
    step = LastValues((0,), lag=1).fit(X, y, weights, times=np.array([1, 2, 2, 1, 3]))
    asked = np.array([[0, np.nan], [np.nan, np.nan], [7, np.nan], [0, 42]])
    assert step.transform(asked)[:, 0].tolist() == [2, 10, 6, 42]
