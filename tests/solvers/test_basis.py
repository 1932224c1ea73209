import numpy as np
import pytest
from numpy.testing import assert_allclose

from foldpath.solvers.basis import fit_basis
from foldpath.solvers.basis.nested import leading_fits


def test_an_overflow_at_a_high_degree_leaves_the_low_degrees_alone():
    x = np.linspace(0, 1, 50)
    fits = fit_basis("polynomial", [1, 40], x[:, None], 2 * x)
    assert fits.predict(np.array([[1e12]]))[0] == pytest.approx(2e12)


@pytest.mark.parametrize("blocks", [1, 3])
def test_each_leading_set_is_its_own_least_squares(blocks):
    rows = np.random.default_rng(0).normal(size=(60, 7))
    units = np.array([1e-160, 1, 1e160, 1, 1, 1, 1])
    found = leading_fits(np.split(rows * units, blocks), 2, np.array([5, 1, 3]))
    for coefficients, size in zip(found * units[:5], [5, 1, 3], strict=True):
        expected = np.linalg.lstsq(rows[:, :size], rows[:, 5:])[0].T
        assert_allclose(coefficients, np.pad(expected, [(0, 0), (0, 5 - size)]), atol=1e-13)


def test_dependent_columns_are_skipped_in_order():
    u, v = np.array([1.0, 1, -1, -1]), np.array([1.0, -1, 1, -1])
    rows = np.c_[0 * u, u, 3 * u, v, u + v, 2 * u + 5 * v]
    found = leading_fits([rows], 1, np.array([1, 3, 5]))[:, 0]
    assert_allclose(found, [[0, 0, 0, 0, 0], [0, 2, 0, 0, 0], [0, 2, 0, 5, 0]], atol=1e-14)
