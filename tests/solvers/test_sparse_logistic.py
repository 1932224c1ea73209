import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from foldpath import FoldpathError
from foldpath.solvers.logistic.sparse import sparse_logistic

pytestmark = pytest.mark.filterwarnings("error")


def classes_of(y, count):
    return y.argsort().argsort() * count // len(y)


def drawn(n_rows, n_columns, n_classes, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, classes_of(X[:, :3] @ [2, -1, 1] + rng.normal(size=n_rows), n_classes)


def chances(fit, X):
    scores = fit.predict(X)
    return softmax(np.c_[np.zeros(len(X)), scores] if len(fit.coef) == 1 else scores, axis=1)


def assert_optimal(X, codes, weights, penalty, fit, fit_intercept=True):
    """The Karush-Kuhn-Tucker conditions, which prove a minimum of a convex function."""
    residuals = (np.eye(codes.max() + 1)[codes] - chances(fit, X))[:, -len(fit.coef) :]
    residuals *= (weights / weights.sum())[:, None]
    centred = X - X.mean(axis=0) * fit_intercept
    slopes, slack = residuals.T @ centred, 1e-8 * np.abs(centred).max(axis=0)
    assert (np.abs(slopes) <= penalty + slack).all()
    assert (np.abs(slopes - penalty * np.sign(fit.coef)) * (fit.coef != 0) <= slack).all()
    assert np.abs(residuals.sum(axis=0) if fit_intercept else fit.intercept).max() < 1e-8


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("n_classes", [2, 3, 4])
def test_every_fit_on_a_path_is_optimal(awkward_table, n_classes, fit_intercept):
    X, y, weights = awkward_table
    codes, penalties = classes_of(y, n_classes), np.array([0.01, 1e-5, 0.3, 0.05, 0.01])
    fits = sparse_logistic(X, codes, weights, penalties, fit_intercept)
    for at, penalty in enumerate(penalties):
        assert_optimal(X, codes, weights, penalty, fits.part(at, 5), fit_intercept)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_screening_loses_none_of_thousands_of_columns(n_classes):
    X, codes = drawn(60, 3000, n_classes)
    penalties = np.array([0.1, 0.09, 0.003])
    fits = sparse_logistic(X, codes, None, penalties, True)
    for at, penalty in enumerate(penalties):
        assert_optimal(X, codes, np.ones(60), penalty, fits.part(at, 3))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("shape", ["tall", "wide", "duplicated"])
def test_it_agrees_with_saga(shape, n_classes):
    X, codes = drawn(*((30, 50) if shape == "wide" else (80, 6)), n_classes)
    X = np.c_[X, X[:, :2]] if shape == "duplicated" else X
    theirs = LogisticRegression(
        alpha=0.04 * len(X), l1_ratio=1, solver="saga", tol=1e-11, max_iter=10**5, random_state=0
    ).fit(X, codes)
    fit = sparse_logistic(X, codes, None, np.array([0.04]), True)
    assert chances(fit, X) == pytest.approx(theirs.predict_proba(X), abs=1e-7)
    assert np.abs(fit.coef).sum() == pytest.approx(np.abs(theirs.coef_).sum())


@pytest.mark.parametrize("n_classes", [2, 3, 4])
def test_of_identical_columns_only_the_first_is_used(n_classes):
    X, codes = drawn(50, 8, n_classes)
    penalties = np.geomspace(0.3, 1e-3, 12)
    alone = sparse_logistic(X, codes, None, penalties, True).coef
    coef = sparse_logistic(np.c_[X, X, 3 - X], codes, None, penalties, True).coef
    assert not coef[:, 8:].any()
    assert coef[:, :8] == pytest.approx(alone, abs=1e-6)


@pytest.mark.parametrize("n_classes", [4, 6])
def test_an_even_number_of_classes_gets_the_same_coefficients_by_any_path(n_classes):
    X, codes = drawn(120, 5, n_classes)
    penalties = np.geomspace(0.1, 1e-4, 10)
    path = sparse_logistic(X, codes, None, penalties, True)
    for at in (3, 6, 9):
        alone = sparse_logistic(X, codes, None, penalties[[at]], True)
        assert path.part(at, 10).coef == pytest.approx(alone.coef, abs=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_relative_penalty_of_one_is_the_least_that_drops_every_column(n_classes):
    X, codes = drawn(50, 8, n_classes)
    fits = sparse_logistic(1e4 * X, codes, None, np.array([1, 0.999]), True, relative=True)
    assert [np.count_nonzero(fits.part(at, 2).coef) for at in (0, 1)] == [0, 1]


def test_separable_classes_under_a_tiny_penalty_have_the_closed_form():
    # The slope of the loss is 1/(1 + exp(w)), which equals the penalty.
    penalties = np.array([1e-3, 1e-12])
    fits = sparse_logistic(np.array([[-1.0], [1.0]]), np.arange(2), None, penalties, True)
    assert fits.coef[:, 0] == pytest.approx(np.log(1 / penalties - 1), rel=1e-8)


def test_values_that_overflow_are_refused():
    X, codes = drawn(20, 3, 2)
    with pytest.raises(FoldpathError, match="rescale the columns"):
        sparse_logistic(1e200 * X, codes, None, np.array([0.1]), True)
