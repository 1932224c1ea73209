import re
from pathlib import Path

import mpmath
import numpy as np
import pytest

from foldpath.solvers.least_squares import least_squares

NIST = Path("/usr/share/gretl/data/nist")
U, V = np.array([[1.0, 1, -1, -1], [1, -1, 1, -1]])


def precise_coefficients(X, y, weights):
    """The intercept, then the slopes, from the normal equations in 100-digit arithmetic."""
    with mpmath.workdps(100):
        design = mpmath.matrix(np.c_[np.ones(len(X)), X].tolist())
        weighted = design.T * mpmath.diag(weights.tolist())
        found = mpmath.lu_solve(weighted * design, weighted * mpmath.matrix(y.tolist()))
        return np.array([float(each) for each in found])


@pytest.mark.parametrize(
    ("name", "digits"),
    {
        "Norris": 11,
        "Pontius": 11,
        "NoInt1": 14,
        "NoInt2": 14,
        "Longley": 12,
        "Filip": 7,
        "Wampler1": 8,
        "Wampler2": 12,
        "Wampler3": 8,
        "Wampler4": 7,
        "Wampler5": 5,
    }.items(),
)
def test_nist_certified_coefficients(name, digits):
    if not NIST.is_dir():
        pytest.skip("needs Debian's gretl-data")
    lines = (NIST / f"{name}.dat").read_text().splitlines()
    certified = [float(m[1]) for line in lines if (m := re.match(r"\s+B\d+\s+(\S+)", line))]
    y, X = np.hsplit(np.loadtxt(lines[60:]), [1])
    intercept = not name.startswith("NoInt")
    if X.shape[1] == 1:
        X = X ** np.arange(1, len(certified) + 1 - intercept)
    fit = least_squares(X, y[:, 0], fit_intercept=intercept)
    found = [fit.intercept, *fit.coef] if intercept else fit.coef
    assert found == pytest.approx(certified, rel=10.0**-digits, abs=0)


@pytest.mark.parametrize("unit", [1e7, 1e-7, 1e16, 1e200, 1e-200])
def test_units_do_not_decide_the_rank(unit):
    X = np.c_[unit * U, V]
    fit = least_squares(X, U + V)
    assert fit.coef * [unit, 1] == pytest.approx([1, 1], rel=1e-14)
    assert fit.predict(X) == pytest.approx(U + V, abs=1e-14)


def test_an_offset_costs_no_digits():
    steps = np.array([0.0, 1, 3, 4, 9, 11, 12])
    fit = least_squares(steps[:, None] + 1e14, 3 * steps - 2)
    assert fit.predict(np.array([[1e14 + 20]])) == pytest.approx([58], rel=1e-14)


@pytest.mark.parametrize("n_rows", [6, 7, 60])
def test_weighted_and_nearly_collinear_columns_match_high_precision(n_rows):
    rng = np.random.default_rng(n_rows)
    X = rng.normal(size=(n_rows, 5))
    X[:, 4] = X[:, 0] + 1e-7 * X[:, 4]
    X = (X + np.array([0, 1e6, 0, -1e3, 5])) * [1, 1e-9, 1e12, 1, 1e3]
    y, weights = rng.normal(size=n_rows), rng.uniform(0.1, 5, n_rows)
    fit = least_squares(X, y, weights)
    expected = precise_coefficients(X, y, weights)
    assert [fit.intercept, *fit.coef] == pytest.approx(expected, rel=1e-5, abs=0)


@pytest.mark.parametrize("shape", [(3000, 60), (12, 40), (12, 11), (12, 12)])
def test_open_coefficients_are_the_shortest_on_standardised_columns(shape):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape), rng.normal(size=(shape[0], 2))
    X[:, 1], X[:, 2] = X[:, 0], X[:, 3] - X[:, 4]
    X[-1] = X[0]
    standardised = (X - X.mean(axis=0)) / X.std(axis=0)
    expected = np.linalg.pinv(standardised, rcond=1e-10) @ (y - y.mean(axis=0))
    units = 10.0 ** rng.integers(-9, 9, shape[1])
    fit = least_squares((X + 100) * units, y)
    assert fit.coef * units * X.std(axis=0) == pytest.approx(expected.T, abs=1e-9)


def test_a_rounded_copy_and_a_rounded_constant_are_not_new_information():
    rng = np.random.default_rng(0)
    x = rng.normal(size=50)
    y = 2 * x + rng.normal(size=50)
    constant = np.where(x > 0, 0.1 + 0.2, 0.3)
    fit = least_squares(np.c_[x, x + 1e9, constant], y)
    half = np.polyfit(x, y, 1)[0] / 2
    assert fit.coef == pytest.approx([half, half, 0], abs=1e-6)


def test_without_an_intercept_a_constant_column_gives_the_mean():
    y = np.array([1.0, 2, 6])
    assert least_squares(np.ones((3, 1)), y, fit_intercept=False).coef == pytest.approx([3])


def test_one_row_gives_its_target():
    fit = least_squares(np.array([[1.0, 2.0]]), np.array([5.0]))
    assert fit.predict(np.array([[7.0, 7.0]])) == pytest.approx([5])
