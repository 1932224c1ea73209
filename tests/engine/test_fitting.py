import weakref

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csc_array
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from foldpath import UnsupportedData
from foldpath.engine.fitting import as_matrix, fit_groups
from foldpath.engine.plan import Group
from foldpath.engine.refit import RefitPath

X, y = np.arange(12.0).reshape(6, 2) ** 2, np.arange(6.0)
TRAINS = [np.arange(3), np.arange(4), np.arange(5)]


def group_of(path_type, head=()):
    return Group(head, Ridge(), path_type, "", [0], [{}])


@pytest.mark.parametrize("head", [(), [StandardScaler()]])
def test_a_failure_costs_only_its_own_fold(head):
    class FailsOnFour(RefitPath):
        def fit(self, X, y, weights=None):
            if len(X) == 4:
                raise UnsupportedData("four")
            return super().fit(X, y)

    fits = fit_groups([group_of(FailsOnFour, head)], X, y, TRAINS)
    assert [(fit.fold, fit.path is None) for fit in fits] == [(0, False), (1, True), (2, False)]


@pytest.mark.parametrize("head", [(), [StandardScaler()]])
def test_one_fit_is_held_at_a_time(head):
    alive = weakref.WeakSet()

    class Counted(RefitPath):
        def fit(self, X, y, weights=None):
            assert not alive
            alive.add(self)
            return self

    for fit in fit_groups([group_of(Counted, head)], X, y, TRAINS):
        assert fit.error is None
        del fit


def test_a_step_cannot_overwrite_the_callers_rows():
    queries = X.copy()
    for fit in fit_groups([group_of(RefitPath, [StandardScaler(copy=False)])], X, y, TRAINS):
        fit.transform(queries)
    np.testing.assert_array_equal(queries, X)


def test_a_frame_of_numbers_becomes_a_plain_matrix():
    frame = pd.DataFrame({"a": [True, False], "b": pd.array([1, 2], "Int64"), "c": [0.5, 1.5]})
    matrix = as_matrix(frame, frozenset())
    np.testing.assert_array_equal(matrix, [[1, 1, 0.5], [0, 2, 1.5]])
    assert matrix.flags.c_contiguous
    assert matrix.flags.writeable


@pytest.mark.parametrize(
    "given",
    [
        [[1j]],
        [["1"]],
        [[np.inf]],
        [1.0],
        np.empty((3, 0)),
        csc_array([[np.inf]]),
        pd.DataFrame({"a": pd.Categorical([1])}),
        pd.DataFrame({"a": pd.to_datetime(["2020"])}),
    ],
)
def test_input_that_a_fit_treats_otherwise_is_refused(given):
    with pytest.raises(UnsupportedData):
        as_matrix(given, frozenset({"missing", "sparse"}))
