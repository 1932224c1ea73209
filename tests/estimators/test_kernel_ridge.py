import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.estimator_checks import check_estimator

from foldpath import GaussianKernelRidge

rng = np.random.default_rng(0)
X, queries = rng.normal(size=(2, 30, 3))
y = np.sin(X[:, 0]) + 5


@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}, {"landmarks": 150}])
def test_it_is_a_scikit_learn_estimator(options):
    check_estimator(GaussianKernelRidge(**options), on_skip=None)


def test_gamma_and_sigma_are_on_the_documented_scale():
    ours = GaussianKernelRidge(gamma=0.01, sigma=2, fit_intercept=False).fit(X, y)
    theirs = KernelRidge(alpha=0.01 * 30, kernel="rbf", gamma=1 / 8).fit(X, y)
    assert ours.dual_coef_ == pytest.approx(theirs.dual_coef_)
    assert ours.predict(queries) == pytest.approx(theirs.predict(queries))


@pytest.mark.parametrize("landmarks", [None, 10])
def test_far_from_the_data_it_predicts_the_intercept(landmarks):
    model = GaussianKernelRidge(landmarks=landmarks).fit(X, np.full(30, 100))
    assert model.predict(queries + 1e3) == pytest.approx(100, rel=1e-14)
    model.set_params(fit_intercept=False).fit(X, np.full(30, 100))
    assert model.predict(queries + 1e3) == pytest.approx(0, abs=1e-30)


def test_repeating_every_row_changes_nothing():
    twice = GaussianKernelRidge().fit(np.r_[X, X], np.r_[y, y])
    assert twice.predict(queries) == pytest.approx(GaussianKernelRidge().fit(X, y).predict(queries))


def test_changing_the_training_array_afterwards_changes_no_prediction():
    own = X.copy()
    model = GaussianKernelRidge().fit(own, y)
    expected = model.predict(queries)
    own[:] = 0
    assert (model.predict(queries) == expected).all()


def test_more_rows_than_an_exact_fit_can_hold_are_refused_at_once():
    many = np.zeros((100_000, 1))
    with pytest.raises(ValueError, match=r"100,000 rows.*set landmarks"):
        GaussianKernelRidge().fit(many, many[:, 0])
