import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1

from foldpath import FoldpathError
from foldpath.data import functions
from foldpath.data.truth import Truth


def truth(**changes):
    return Truth.parse(
        {"name": "t", "function": "numpy.square", "low": -1, "high": 3, "noise": 0.5} | changes
    )


def test_draws_are_uniform_with_normal_noise():
    sample = truth().draw(40_000, np.random.default_rng(0))
    x = sample.X[:, 0]
    assert_allclose(np.quantile(x, [0, 0.25, 0.5, 1]), [-1, 0, 1, 3], atol=0.04)
    assert (sample.y - x**2).mean() == pytest.approx(0, abs=0.01)
    assert (sample.y - x**2).std() == pytest.approx(0.5, abs=0.01)


def test_classes_follow_the_probability_unless_a_coin_replaces_them():
    sample = truth(low=0, high=1, task="classification").draw(40_000, np.random.default_rng(0))
    # Half the labels are a coin's, and the others have the probability x², whose mean is 1/3.
    assert sample.y.mean() == pytest.approx(1 / 4 + 1 / 6, abs=0.01)
    assert sample.y[sample.X[:, 0] < 0.1].mean() == pytest.approx(1 / 4, abs=0.02)


def test_a_function_gets_one_array_for_each_dimension():
    assert truth(function="numpy.hypot", dimensions=2).mean(np.array([[3.0, 4]])) == [5]


def test_arguments_may_be_written_as_fractions():
    line = truth(
        function="foldpath.data.functions.polynomial", arguments={"coefficients": ["1/4", "2**3"]}
    )
    assert line.mean(np.array([[1.0]])) == [8.25]


def test_covering_inputs_fill_every_slice_of_every_dimension():
    X = truth(function="numpy.hypot", dimensions=2).covering(8, np.random.default_rng(0))
    assert (np.arange(8) == np.sort((X + 1) // 0.5, axis=0).T).all()
    assert (X[:, 0].argsort() != X[:, 1].argsort()).any()


def test_friedman_is_scikit_learns():
    X, y = make_friedman1(20, random_state=0)
    assert_allclose(functions.friedman(*X.T), y)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"function": "numpy.sqare"}, "cannot import"),
        ({"function": "numpy.pi"}, "cannot call"),
        ({"function": "numpy.hypot"}, "cannot call"),
        ({"dimensions": 2}, "set dimensions to 1"),
        ({"function": "numpy.sum"}, "one number for each"),
        ({"function": "numpy.log"}, "must be finite"),
        ({"task": "classification"}, "from 0 to 1"),
        ({"task": "classification", "noise": 2}, "at most 1"),
        ({"noise": 1e200}, "at most"),
        ({"arguments": {"size": 3}}, "size"),
        ({"low": 3}, "must be less than high"),
        ({"noise": -1}, "noise"),
        (
            {
                "function": "foldpath.data.functions.through_points",
                "arguments": {"points": [[1, 2], [1, 3]]},
            },
            "an x of its own",
        ),
    ],
)
def test_a_truth_that_cannot_work_is_refused_at_once(changes, message):
    with pytest.raises(FoldpathError, match=message):
        truth(**changes)
