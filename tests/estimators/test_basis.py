import re
from pathlib import Path

import mpmath
import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial.legendre import legvander
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from foldpath import BasisRegressor, FoldpathError, PathSearchCV

NIST = Path("/usr/share/gretl/data/nist")


def column(values):
    return np.array(values, dtype=float)[:, None]


def exactly(x, y, degree, queries):
    """Least squares by the normal equations in 200 digits: coefficients and predictions."""
    with mpmath.workdps(200):
        powers = mpmath.matrix([[mpmath.mpf(v) ** k for k in range(degree + 1)] for v in x])
        found = mpmath.lu_solve(powers.T * powers, powers.T * mpmath.matrix(list(y)))
        values = [sum(a * mpmath.mpf(q) ** k for k, a in enumerate(found)) for q in queries]
        return np.array(list(found), dtype=float), np.array(values, dtype=float)


class Legendre:
    """`legvander` with no address in its repr, which is part of each test's name."""

    __call__ = staticmethod(legvander)

    def __repr__(self):
        return "legendre"


@parametrize_with_checks([BasisRegressor(), BasisRegressor("sine"), BasisRegressor(Legendre())])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("rows", "degree"), [(20, 19), (200, 30), (30, 29), (30, 25)])
@pytest.mark.parametrize("seed", [0, 1])
def test_agrees_with_high_precision(rows, degree, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 15, rows)
    y = 10 - 7 * x + 1.7 * x**2 - 0.1 * x**3 + rng.normal(0, 3, rows)
    queries = np.r_[np.linspace(-5, 20, 51), x[:20], np.nextafter(x[:5], 99)]
    coefficients, predictions = exactly(x, y, degree, queries)
    model = BasisRegressor(degree=degree).fit(column(x), y)
    assert_allclose(model.predict(column(queries)), predictions, rtol=1e-9)
    assert_allclose(model.coef_, coefficients, rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "digits"),
    [
        ("Filip", 11),
        ("Norris", 11),
        ("Pontius", 11),
        ("Wampler1", 8),
        ("Wampler2", 11),
        ("Wampler3", 8),
        ("Wampler4", 7),
        ("Wampler5", 5),
    ],
)
def test_certified_regressions(name, digits):
    if not NIST.is_dir():
        pytest.skip("gretl-data is not installed")
    text = (NIST / f"{name}.dat").read_text()
    certified = [float(each) for each in re.findall(r"^\s+B\d+\s+(\S+)", text, re.MULTILINE)]
    y, x = np.loadtxt(text.rpartition("Data:")[2].splitlines()[1:], unpack=True)
    model = BasisRegressor(degree=len(certified) - 1).fit(column(x), y)
    assert_allclose(model.coef_, certified, rtol=10.0**-digits)


@pytest.mark.parametrize(
    ("unit", "offset"), [(100, 0), (1e-9, 0), (1e150, 0), (1e-200, 0), (1, 1e12), (-3, 2020)]
)
def test_interpolates_in_any_units(unit, offset):
    X, y = column(np.arange(1, 9)) * unit + offset, np.arange(8) % 2
    assert_allclose(BasisRegressor(degree=7).fit(X, y).predict(X), y, atol=1e-13)


def test_surplus_terms_give_the_interpolant_of_lowest_degree():
    X, y = column([1, 2, 2, 3, 4]), [3, 1, 3, 0, 5]
    model = BasisRegressor(degree=6).fit(X, y)
    assert_allclose(model.coef_, [-5, 91 / 6, -8.5, 4 / 3, 0, 0, 0], rtol=1e-13)


def test_points_that_differ_only_by_rounding_count_as_one():
    model = BasisRegressor(degree=3).fit(column([0.3, 0.1 + 0.2, 1.3, 2.3]), [0, 2, 2, 5])
    assert_allclose(model.predict(column([0.3, 3.3])), [1, 10])


def test_a_query_a_hair_from_a_point():
    model = BasisRegressor(degree=3).fit(column([0, 1, 1.001, 2]), [7, 1, 2, 3])
    assert_allclose(model.predict(column([5e-324, 1e-308, 1e-306, 1e-200, -1e-30])), 7)


def test_a_high_degree_on_many_rows_stays_accurate():
    x = np.cos(np.linspace(0, np.pi, 900)) * 1e4
    queries = np.linspace(-1e4, 1e4, 700)
    model = BasisRegressor(degree=400).fit(column(x), np.sin(x / 50))
    assert_allclose(model.predict(column(queries)), np.sin(queries / 50), atol=1e-11)


@given(st.lists(st.tuples(*[st.integers(-6, 6)] * 2, st.integers(1, 3)), min_size=1, max_size=12))
def test_weights_are_repeats_and_order_is_nothing(rows):
    x, y, counts = np.array(rows).T
    weighted = BasisRegressor(degree=5).fit(column(x), y, counts)
    repeated = BasisRegressor(degree=5).fit(column(x.repeat(counts)[::-1]), y.repeat(counts)[::-1])
    assert_allclose(weighted.coef_, repeated.coef_, atol=1e-8)


def test_several_columns_are_added_in_order_of_power():
    X = np.random.default_rng(0).uniform(-2, 2, (9000, 3))
    X[:, 2] = X[:, 2] > 0
    a, b, c = X.T
    y = 1 + 2 * a - b + 5 * c + 3 * b**2 + 0.5 * a**3
    model = BasisRegressor(degree=3).fit(X, np.c_[y, -y])
    expected = np.array([1, 2, -1, 5, 0, 3, 0, 0.5, 0, 0])
    assert_allclose(model.coef_, [expected, -expected], atol=1e-11)
    assert_allclose(model.predict([[10, 10, 1]]), [[816, -816]])


def test_a_column_repeated_in_other_units_changes_nothing():
    rng = np.random.default_rng(0)
    x, queries, y = column(rng.random(40)), column(rng.random(9)), rng.normal(size=40)
    both = BasisRegressor(degree=6).fit(np.c_[x, 1.8 * x + 32], y)
    expected = exactly(x[:, 0], y, 6, queries[:, 0])[1]
    assert_allclose(both.predict(np.c_[queries, 1.8 * queries + 32]), expected, rtol=1e-9)


def test_sines_have_no_constant():
    x = np.random.default_rng(0).random(30)
    y = 2 * np.sin(np.pi * x) - np.sin(3 * np.pi * x)
    assert_allclose(BasisRegressor("sine", 4).fit(column(x), y).coef_, [2, 0, -1, 0], atol=1e-12)
    on_whole_numbers = BasisRegressor("sine", 3).fit(column([0, 1, 2, 7]), [1, 2, 3, 4])
    assert not on_whole_numbers.coef_.any()


def test_a_sine_that_vanishes_on_an_even_grid_gets_no_weight():
    x, y = np.arange(1, 7) / 7, np.random.default_rng(0).normal(size=12)
    model = BasisRegressor("sine", 7).fit(column(np.r_[x, x + 2]), y)
    expected = np.linalg.solve(np.sin(np.pi * np.outer(x, range(1, 7))), (y[:6] + y[6:]) / 2)
    assert_allclose(model.coef_, [*expected, 0], atol=1e-12)


def test_a_sine_of_high_frequency_is_accurate():
    x = np.random.default_rng(0).random(3000)
    model = BasisRegressor("sine", 300).fit(column(x), np.sin(300 * np.pi * x))
    assert_allclose(model.coef_, np.arange(300) == 299, atol=1e-11)


def test_a_function_gives_the_terms():
    x = np.linspace(-1, 1, 20)
    model = BasisRegressor(legvander, 3).fit(column(x), 3 * x**2)
    assert_allclose(model.coef_, [1, 0, 2, 0], atol=1e-13)
    with pytest.raises(FoldpathError, match="a row for each x"):
        BasisRegressor(lambda x, degree: x**degree).fit(column(x), x)


def test_a_basis_that_is_not_nested_is_still_searched_rightly():
    def bumps(x, count):
        return np.exp(-(((x[:, None] - np.linspace(0, 1, count)) * count) ** 2))

    rng = np.random.default_rng(0)
    X = column(rng.random(40))
    y = np.sin(6 * X[:, 0]) + rng.normal(0, 0.1, 40)
    ours, theirs = (
        search(BasisRegressor(bumps), {"degree": [2, 4, 7]}).fit(X, y).cv_results_
        for search in (PathSearchCV, GridSearchCV)
    )
    assert_allclose(ours["mean_test_score"], theirs["mean_test_score"])


def test_negative_weights_are_refused():
    with pytest.raises(FoldpathError, match="negative"):
        BasisRegressor().fit(column([1, 2]), [1, 2], sample_weight=[1, -1])


def test_survives_skops():
    model = BasisRegressor(degree=2).fit(column([0, 1, 2, 3]), [0, 1, 4, 9])
    trusted = ["foldpath.estimators.basis.BasisRegressor"]
    assert skops.io.loads(skops.io.dumps(model), trusted=trusted).predict([[5]]) == pytest.approx(
        25
    )
