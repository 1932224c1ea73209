import mpmath
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from foldpath.solvers import shifted
from foldpath.solvers.kernel_ridge import gaussian_ridge, gaussian_values, squared_distances

SHIFTS = np.array([1e-6, 1e-4, 1e-2, 1, 100])


def path_values(X, y, weights, shifts, rate, intercept, queries, landmarks=None):
    rates = np.full(len(shifts), rate)
    expansion = gaussian_ridge(X, y[:, None], weights, shifts, rates, intercept, landmarks)
    return gaussian_values(expansion, rates, queries)[..., 0], expansion.centres


def precise_values(X, y, weights, shift, rate, intercept, queries):
    """(K + shift/w)α + b = y, with Σα = 0 or else b = 0, in 50-digit arithmetic."""
    with mpmath.workdps(50):
        kernel = np.vectorize(lambda each: mpmath.exp(-rate * mpmath.mpf(each)))
        K, cross = (kernel(cdist(each, X, "sqeuclidean")) for each in (X, queries))
        ones = np.ones((len(X), 1))
        system = np.block(
            [[K + np.diag(shift / weights), ones], [ones.T * intercept, 1 - intercept]]
        )
        found = mpmath.lu_solve(mpmath.matrix(system.tolist()), [*y.tolist(), 0])
        return (np.c_[cross, np.ones(len(queries))] @ np.array(list(found))).astype(float)


@pytest.mark.parametrize("intercept", [True, False])
def test_a_path_and_single_fits_match_high_precision(awkward_table, intercept):
    X, y, weights = (each[:16] for each in awkward_table)
    queries, rate = (X[:4] + X[4:8]) / 2, 0.1 / X.var(axis=0).sum()
    path, _ = path_values(X, y, weights, SHIFTS, rate, intercept, queries)
    for at in (0, 2, 4):
        expected = precise_values(X, y, weights, SHIFTS[at], rate, intercept, queries)
        alone, _ = path_values(X, y, weights, SHIFTS[[at]], rate, intercept, queries)
        assert path[at] == pytest.approx(expected, rel=1e-6, abs=1e-6)
        assert alone[0] == pytest.approx(expected, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize(("rate", "stops_early"), [(0.1, True), (30, False), (1e5, True)])
def test_lanczos_and_the_whole_reduction_match_a_direct_solve(rate, stops_early):
    rng = np.random.default_rng(0)
    X, y = rng.random((300, 3)), rng.normal(size=300)
    K, solver = np.exp(-rate * cdist(X, X, "sqeuclidean")), shifted.SmoothFirst()
    found = solver.solve(K.copy(), y[:, None], SHIFTS, noise=1e-13)[:, 0]
    assert solver.hopeful == stops_early
    for shift, dual in zip(SHIFTS, found, strict=True):
        expected = np.linalg.solve(K + shift * np.eye(300), y)
        assert dual == pytest.approx(expected, abs=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("intercept", [True, False])
def test_landmarks_give_the_best_fit_to_all_rows_in_their_span(intercept, monkeypatch):
    monkeypatch.setattr("foldpath.arrays.BLOCK_CELLS", 1000)
    rng = np.random.default_rng(0)
    X, weights, queries = rng.normal(size=(300, 3)), rng.random(300), rng.normal(size=(9, 3))
    y = 10 + np.sin(X[:, 0]) + rng.normal(size=300) / 10
    found, centres = path_values(X, y, weights, SHIFTS, 0.5, intercept, queries, landmarks=20)

    def features(rows):
        kernel = np.exp(-0.5 * cdist(rows, centres, "sqeuclidean"))
        return np.c_[kernel, np.full(len(rows), intercept)]

    assert len(np.unique(centres, axis=0)) == 20
    norm = np.c_[np.linalg.cholesky(features(centres)[:, :20]).T, np.zeros(20)]
    for shift, values in zip(SHIFTS, found, strict=True):
        rows = np.vstack([features(X) * np.sqrt(weights)[:, None], np.sqrt(shift) * norm])
        coef = np.linalg.lstsq(rows, np.pad(y * np.sqrt(weights), (0, 20)))[0]
        assert values == pytest.approx(features(queries) @ coef, rel=1e-8)


def test_landmarks_cover_a_table_that_is_sorted_or_periodic():
    X = np.c_[np.arange(2400.0), np.arange(2400) % 24]
    centres = path_values(X, X[:, 1], None, SHIFTS[:1], 1.0, True, X[:1], landmarks=100)[1]
    assert np.diff(centres[:, 0], prepend=0, append=2400).max() < 3 * 24
    assert len(set(centres[:, 1])) > 20


def test_without_a_penalty_repeated_points_get_their_mean():
    X, y = np.array([[0.0], [0], [1], [2]]), np.array([1.0, 3, 7, -1])
    values, _ = path_values(X, y, None, np.zeros(1), 1.0, True, X)
    assert values[0] == pytest.approx([2, 2, 7, -1])


def test_distances_between_near_points_far_from_the_rest_keep_their_digits():
    X = np.random.default_rng(0).normal(size=(20, 40))
    X[:10] += 1e8
    expected = np.square(X[:, None] - X).sum(axis=-1)
    assert squared_distances(X, X) == pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize("shifts", [np.array([1e-4]), np.geomspace(1e-4, 1, 5)])
def test_a_factorisation_that_fails_leaves_enough_to_solve_another_way(shifts):
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(200, 200)))[0]
    A = basis * np.append(np.linspace(3, 1, 199), -1e-3) @ basis.T
    found = shifted.SmoothFirst(hopeful=False).solve(A, basis[:, :1], shifts, noise=1e-5)
    assert found[:, 0] == pytest.approx(basis[:, 0] / (3 + shifts[:, None]))
