import mpmath
import numpy as np
import pytest

from foldpath.solvers.moments import fold_sets, training_set
from foldpath.solvers.ridge import ridge
from foldpath.solvers.ridge.leave_one_out import LeftOut

SHIFTS = np.array([1e-9, 1e-5, 1e-2, 1, 30, 1e6])


def precise_predictions(X, y, weights, shift, queries, intercept=True):
    """From the normal equations in 80-digit arithmetic."""
    with mpmath.workdps(80):
        design, queries = (
            mpmath.matrix(np.c_[np.ones((len(each), int(intercept))), each].tolist())
            for each in (X, queries)
        )
        weighted = design.T * mpmath.diag(weights.tolist())
        penalty = mpmath.diag([0] * intercept + [float(shift)] * X.shape[1])
        coef = mpmath.lu_solve(weighted * design + penalty, weighted * mpmath.matrix(y.tolist()))
        return np.array([float(each) for each in queries * coef])


@pytest.mark.parametrize("intercept", [True, False])
def test_a_path_and_single_fits_match_high_precision(awkward_table, intercept):
    X, y, weights = awkward_table
    queries = X + np.roll(X, 1, axis=0) - np.roll(X, 2, axis=0)
    queries[:, 3] = X[::-1, 3]  # out of the span of a wide table's rows
    data = training_set(X, y, weights, intercept)
    for shift, found in zip(SHIFTS, ridge(data, SHIFTS).predict(queries).T, strict=True):
        expected = precise_predictions(X, y, weights, shift, queries, intercept)
        alone = ridge(data, shift[None]).predict(queries)[:, 0]
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-6)
        assert alone == pytest.approx(expected, rel=1e-6, abs=1e-6)


def test_leaving_a_row_out_matches_high_precision_or_declines(awkward_table):
    X, y, weights = awkward_table
    left = LeftOut(training_set(X, y, weights), SHIFTS)
    for row in (0, 7):
        others = np.delete(np.arange(len(X)), row)
        for shift, found in zip(SHIFTS, left.predictions[:, row, 0], strict=True):
            if not np.isnan(found):
                expected = precise_predictions(
                    X[others], y[others], weights[others], shift, X[[row]]
                )
                assert found == pytest.approx(expected[0], rel=1e-6)
    if X.std() < 10:  # only badly scaled columns give it cause to decline a fair penalty
        assert np.isfinite(left.predictions[SHIFTS >= 1]).all()


def test_the_closed_form_declines_a_row_that_dominates_the_sums():
    X = np.array([0.0, 1, 2, 3, 4, 1e9])[:, None]
    predictions = LeftOut(training_set(X, X[:, 0]), np.array([1.0])).predictions[0, :, 0]
    assert np.isnan(predictions).tolist() == [False] * 5 + [True]


def test_folds_that_share_sums_get_their_own_rows_moments():
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(200, 3)) + 1e6, rng.normal(size=200), rng.random(200)
    trains = [np.flatnonzero(np.arange(200) % 5 != fold) for fold in range(5)]
    for rows, data in zip(trains, fold_sets(X, y, weights, True, trains), strict=True):
        assert data.shared is not None
        expected = np.cov(np.c_[X - 1e6, y][rows].T, aweights=weights[rows], bias=True)
        assert data.moments.products / data.total == pytest.approx(expected, rel=1e-11)


def test_a_held_out_row_changes_no_bit_of_its_folds_fit():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.normal(size=200)
    trains = [np.flatnonzero(np.arange(200) % 5 != fold) for fold in range(5)]
    before = ridge(next(fold_sets(X, y, None, True, trains)), SHIFTS)
    X[0], y[0] = 1e15, -1e15
    after = ridge(next(fold_sets(X, y, None, True, trains)), SHIFTS)
    assert (before.coef == after.coef).all()
    assert (before.intercept == after.intercept).all()


def test_columns_whose_squares_overflow_are_fitted():
    u, v = np.array([[1.0, 1, -1, -1], [1, -1, 1, -1]])
    fit = ridge(training_set(np.c_[1e200 * u, v], u + v), np.array([4.0]))
    assert fit.coef[0] * [1e200, 1] == pytest.approx([1, 0.5])
