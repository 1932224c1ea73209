import mpmath
import numpy as np
import pytest
from scipy.special import softmax

from foldpath.errors import FoldpathError
from foldpath.solvers.logistic import inverse_hessian, log_loss, logistic
from foldpath.solvers.logistic.log_loss import class_scores, probabilities

pytestmark = pytest.mark.filterwarnings("error")

PENALTIES = np.array([1e-2, 1e-8, 1, 1e-5, 1e-3])


@pytest.fixture(autouse=True, params=[0, np.inf], ids=["single", "double"])
def precision(request, monkeypatch):
    """Every test runs as on a large table, which starts in single precision, and as on a small."""
    monkeypatch.setattr(log_loss, "_LEAST_FOR_FLOAT32", request.param)


def scores_of(fits, X, n_classes):
    """Of shape (n_penalties, n_rows, n_classes)."""
    values = fits.predict(X).reshape(len(X), -1, 1 if n_classes == 2 else n_classes)
    return class_scores(values.transpose(1, 0, 2), n_classes)


def newton_change(X, codes, weights, penalty, coef, scores):
    """How far a textbook Newton step would move the scores. Near the minimum that is the error."""
    count, shares = scores.shape[1], weights / weights.sum()
    spreads = np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    Z = np.c_[(X - X.mean(axis=0)) / spreads, np.ones(len(X))]
    chances, truth = softmax(scores, axis=1), np.eye(count)[codes]
    # Unlike chances - truth, this keeps its digits for a row that is all but certain.
    residuals = chances * (1 - truth) - truth * (chances * (1 - truth)).sum(axis=1)[:, None]
    covariances = np.einsum("ra,ab->rab", chances, np.eye(count))
    covariances -= chances[:, None] * chances[:, :, None]
    free = slice(1, 2) if count == 2 else slice(None)
    stiffness = np.tile(np.append(2 * penalty / spreads**2, 0), len(coef))
    W = np.c_[coef * spreads, np.zeros(len(coef))].ravel()
    gradient = (residuals.T[free] * shares @ Z).ravel() + stiffness * W
    hessian = np.einsum(
        "r,rab,ri,rj->aibj", shares, covariances[:, free, free], Z, Z, optimize=True
    ).reshape(len(W), -1) + np.diag(stiffness)
    roots = np.sqrt(hessian.diagonal())
    step = np.linalg.lstsq(hessian / roots / roots[:, None], gradient / roots, rcond=1e-13)[0]
    change = Z @ (step / roots).reshape(len(coef), -1).T
    return np.abs(change - change.mean(axis=1, keepdims=True) * (count > 2)).max()


def assert_converged(X, codes, weights, penalties):
    fits, count = logistic(X, codes, weights, penalties, True), codes.max() + 1
    coefs = fits.coef.reshape(len(penalties), -1, X.shape[1])
    for penalty, coef, scores in zip(penalties, coefs, scores_of(fits, X, count), strict=True):
        change = newton_change(X, codes, weights, penalty, coef, scores)
        assert change < 1e-6 * (1 + np.abs(scores).mean()), penalty


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_path_and_single_fits_are_at_the_minimum(awkward_table, n_classes):
    X, y, weights = awkward_table
    codes = y.argsort().argsort() * n_classes // len(y)
    penalties = PENALTIES * (1e6 if X.std() > 1e3 and len(X) < X.shape[1] else 1)
    assert_converged(X, codes, weights, penalties)
    for penalty in penalties:
        assert_converged(X, codes, weights, penalty[None])


@pytest.mark.parametrize("cells", [1, 2**12, 2**24], ids=["diagonal", "blocks", "whole"])
@pytest.mark.parametrize("kind", ["correlated", "one-hot", "separable", "rare class"])
@pytest.mark.parametrize("n_classes", [2, 6])
@pytest.mark.slow
def test_every_preconditioner_reaches_the_minimum(n_classes, kind, cells, monkeypatch):
    monkeypatch.setattr(inverse_hessian, "_MOST_CELLS", cells)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 20))
    if kind == "correlated":
        X = 0.05 * X + X[:, :2] @ rng.normal(size=(2, 20))
    if kind == "one-hot":
        X = np.eye(5)[rng.integers(5, size=(1500, 4))].reshape(X.shape)
    noise = rng.gumbel(size=(1500, n_classes)) * (kind != "separable")
    codes = (X @ rng.normal(size=(20, n_classes)) / 3 + noise).argmax(axis=1)
    codes[:n_classes] = range(n_classes)
    if kind == "rare class":
        codes[1:] = np.maximum(codes[1:], 1)
    least = 1e-5 if cells == 1 else 1e-7  # the diagonal alone promises less; see the manual
    assert_converged(X, codes, np.ones(1500), np.geomspace(least, 1, 6))


@pytest.mark.parametrize("penalty", [1, 1e-3, 1e-12, 1e-30])
def test_two_separable_points_match_high_precision(penalty):
    """By symmetry the slope w solves 2λw(1 + eʷ) = 1."""
    with mpmath.workdps(50):
        expected = mpmath.findroot(
            lambda w: mpmath.log(2 * penalty * w * (1 + mpmath.exp(w))), (0.1, 100), "anderson"
        )
    fit = logistic(np.array([[4.0], [6.0]]), np.array([0, 1]), None, np.array([penalty]), True)
    assert fit.coef[0, 0] == pytest.approx(float(expected), rel=1e-7)
    assert fit.intercept[0] == pytest.approx(-5 * float(expected), rel=1e-7)


@pytest.mark.parametrize("unit", [1e4, 1e8])
def test_classes_that_are_all_but_certain_match_high_precision(unit):
    """Three points at unit distance and 120° apart. Each class's row is its point times w."""
    angles, penalty = 2 * np.pi * np.arange(3) / 3, 1e-9
    points = np.c_[np.cos(angles), np.sin(angles)]
    with mpmath.workdps(50):
        expected = mpmath.findroot(
            lambda w: mpmath.log(2 * penalty / unit**2 * w * (2 + mpmath.exp(1.5 * w))), 20
        )
    fit = logistic(unit * points, np.arange(3), None, np.array([penalty]), True)
    assert unit * fit.coef == pytest.approx(float(expected) * points, abs=1e-6)


@pytest.mark.parametrize("unit", [1e-30, 1e-8, 1e8, 1e30])
def test_units_beyond_single_precision_change_no_score(unit):
    rng = np.random.default_rng(0)
    X, codes = rng.normal(size=(200, 4)), rng.integers(3, size=200)
    expected = logistic(X, codes, None, PENALTIES, True).predict(X)
    found = logistic(X * unit, codes, None, PENALTIES * unit**2, True).predict(X * unit)
    assert found == pytest.approx(expected, abs=1e-6)


def test_columns_that_differ_below_single_precision_are_told_apart():
    rng = np.random.default_rng(0)
    shared, gap = rng.normal(size=(2, 300))
    codes = (gap + rng.logistic(size=300) > 0).astype(int)
    X = np.c_[1e4 * shared, 1e4 * shared + gap / 100]
    assert_converged(X, codes, np.ones(300), np.geomspace(1e-9, 1e-3, 3))


def test_with_nothing_to_learn_from_it_gives_the_classes_shares():
    X, codes = np.full((10, 2), 0.1), np.repeat([0, 1, 2], [1, 3, 6])
    fits = logistic(X, codes, None, np.array([1e-9]), True)
    assert probabilities(scores_of(fits, X[:1] + 1, 3))[0, 0] == pytest.approx([0.1, 0.3, 0.6])


def test_columns_whose_squares_overflow_get_a_clear_error():
    X = np.array([[1.0], [2], [3], [4]]) * 1e200
    with pytest.raises(FoldpathError, match="rescale the columns"):
        logistic(X, np.array([0, 1, 0, 1]), None, np.array([1.0]), True)
