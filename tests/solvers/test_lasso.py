import mpmath
import numpy as np
import pytest

from foldpath.errors import FoldpathError
from foldpath.solvers.lasso import elastic_net, emptying_penalty
from foldpath.solvers.moments import training_set

pytestmark = pytest.mark.filterwarnings("error")


def precise_values(X, y, weights, l1, l2, signs):
    """The fitted values of the minimum with these signs, proved to be the true one in 80 digits."""
    used = np.flatnonzero(signs)
    with mpmath.workdps(80):
        design = mpmath.matrix(np.c_[np.ones(len(X)), X[:, used]].tolist())
        weighting, target = mpmath.diag(weights.tolist()), mpmath.matrix(y.tolist())
        weighted = design.T * weighting
        pull = mpmath.matrix([0, *(l1 * signs[used]).tolist()])
        gram = weighted * design + mpmath.diag([0] + [float(l2)] * len(used))
        coef = mpmath.lu_solve(gram, weighted * target - pull)
        slopes = mpmath.matrix(X.T.tolist()) * (weighting * (target - design * coef))
        assert [int(mpmath.sign(each)) for each in list(coef)[1:]] == signs[used].tolist()
        assert all(abs(slopes[int(j)]) <= l1 * (1 + 1e-6) for j in np.flatnonzero(signs == 0))
        return np.array([float(each) for each in design * coef])


def assert_optimal(X, y, l1, l2, fits):
    """No coefficient can move and lower the objective."""
    residuals = y - fits.predict(X).T
    slopes = residuals @ (X - X.mean(axis=0)) - l2[:, None] * fits.coef
    nearest = np.where(fits.coef, np.sign(fits.coef), np.clip(slopes / l1[:, None], -1, 1))
    sizes = len(X) * y.std() * X.std(axis=0) + 1e-300
    assert np.abs((slopes - l1[:, None] * nearest) / sizes).max() < 1e-9
    assert np.abs(residuals.mean(axis=1)).max() < 1e-9 * y.std()


@pytest.mark.parametrize("ratio", [0, 0.5])
def test_a_path_and_single_fits_are_the_true_minimum(awkward_table, ratio):
    X, y, weights = awkward_table
    l1 = np.array([0.01, 30, 1e-4, 3, 0.3])
    data = training_set(X, y, weights)
    path = elastic_net(data, l1, ratio * l1)
    for at, each in enumerate(l1):
        expected = precise_values(X, y, weights, each, ratio * each, np.sign(path.coef[at]))
        alone = elastic_net(data, l1[[at]], ratio * l1[[at]])
        assert path.predict(X)[:, at] == pytest.approx(expected, abs=1e-7)
        assert alone.predict(X)[:, 0] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("ratio", [0, 1e-3, 1, 30])
@pytest.mark.parametrize("kind", ["correlated", "one-hot", "binary"])
@pytest.mark.parametrize("shape", [(600, 200), (200, 200), (60, 800)])
def test_long_paths_meet_the_optimality_conditions(shape, kind, ratio):
    rng = np.random.default_rng(0)
    X = 0.1 * rng.normal(size=shape) + rng.normal(size=(shape[0], 4)) @ rng.random((4, shape[1]))
    if kind == "one-hot":
        X = np.eye(4)[rng.integers(4, size=(shape[0], shape[1] // 4))].reshape(shape)
    if kind == "binary":  # many columns are equal, or constant
        X = 1.0 * (rng.random(shape) < 0.02)
    y = np.round(X[:, :10].sum(axis=1) + rng.normal(size=len(X)))
    l1 = emptying_penalty(X, y) * len(X) / 2 * np.geomspace(1, 1e-4, 15)
    assert_optimal(X, y, l1, ratio * l1, elastic_net(training_set(X, y), l1, ratio * l1))


def test_the_emptying_penalty_is_the_least_that_empties(awkward_table):
    X, y, weights = awkward_table
    l1 = emptying_penalty(X, y, weights) * weights.sum() / 2 * np.array([1, 0.999])
    coef = elastic_net(training_set(X, y, weights), l1, 0 * l1).coef
    assert coef.any(axis=1).tolist() == [False, True]


def test_orthogonal_columns_are_soft_thresholded():
    u, v = np.array([[1.0, 1, -1, -1], [1, -1, 1, -1]])
    data = training_set(np.c_[u, v, u * v], 3 * u - 2 * v + u * v / 2 + 7)
    fits = elastic_net(data, np.array([4.0, 4.0]), np.array([0.0, 4.0]))
    assert fits.coef == pytest.approx(np.array([[2, -1, 0], [1, -0.5, 0]]), abs=1e-14)
    assert fits.intercept == pytest.approx([7, 7])


@pytest.mark.parametrize("unit", [1e-130, 1e-20, 1e20, 1e130])
@pytest.mark.parametrize("shape", [(30, 5), (8, 12)])
def test_the_same_problem_in_other_units_has_the_same_solution(shape, unit):
    rng = np.random.default_rng(0)
    X, y, l1 = rng.normal(size=shape), rng.normal(size=shape[0]), np.array([0.5])
    expected = elastic_net(training_set(X, y), l1, 0 * l1).coef
    assert expected.any()
    by_columns = elastic_net(training_set(X * unit, y), l1 * unit, 0 * l1).coef * unit
    by_target = elastic_net(training_set(X, y * unit), l1 * unit, 0 * l1).coef / unit
    assert by_columns == pytest.approx(expected)
    assert by_target == pytest.approx(expected)


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_units_whose_squares_are_out_of_range_get_a_clear_error(unit):
    X, y = np.random.default_rng(0).normal(size=(30, 5)), np.arange(30.0)
    with pytest.raises(FoldpathError, match="rescale the columns"):
        elastic_net(training_set(X * unit, y), np.array([unit]), np.zeros(1))
