import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from foldpath import GaussianKernelRidge
from foldpath.estimators.weighted_kernel import WeightedKernelClassifier, WeightedKernelRegressor


def table(n_rows, n_columns, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_columns))
    truth = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2])
    return X, truth, truth + 0.2 * random.normal(size=n_rows)


def kernel(model, A, B):
    return Matern(length_scale=3**0.5, nu=1.5)(A * model.stretches_, B * model.stretches_)


def test_the_regressor_solves_the_kernel_ridge_equations():
    X, _, y = table(80, 4)
    new = table(20, 4, seed=1)[0] / 2
    model = WeightedKernelRegressor(penalty=1e-4).fit(X, y)
    system = np.ones((81, 81))
    system[:80, :80], system[80, 80] = kernel(model, X, X) + 80e-4 * np.eye(80), 0
    *dual, intercept = np.linalg.solve(system, np.append(y, 0))
    assert np.allclose(model.predict(new), kernel(model, new, X) @ dual + intercept, atol=1e-6)


@pytest.mark.parametrize("cuts", [[0], [-0.5, 0.5]])
def test_the_classifier_is_logistic_regression_on_the_kernels_root(cuts):
    X, _, y = table(80, 4)
    y = np.digitize(y, cuts)
    model = WeightedKernelClassifier(penalty=1e-3, sigma=1).fit(X, y)
    root = np.linalg.cholesky(kernel(model, X, X))
    peer = LogisticRegression(alpha=2 * 80e-3, tol=1e-10, max_iter=10_000).fit(root, y)
    assert np.allclose(model.predict_proba(X), peer.predict_proba(root), atol=1e-4)


def test_idle_columns_shrink_and_stop_blurring_the_distances():
    X, _, y = table(400, 12)
    new, truth, _ = table(500, 12, seed=1)
    model = WeightedKernelRegressor(penalty=1e-6).fit(X, y)
    assert model.stretches_[3:].max() < model.stretches_[:3].min() / 2
    plain = [
        np.mean((GaussianKernelRidge(gamma, sigma).fit(X, y).predict(new) - truth) ** 2)
        for gamma in (1e-5, 1e-4, 1e-3)
        for sigma in (2, 4, 8)
    ]
    assert np.mean((model.predict(new) - truth) ** 2) < 0.7 * min(plain)


def test_the_probabilities_are_near_the_true_ones():
    X, truth, _ = table(1500, 5)
    y = np.random.default_rng(2).random(1500) < expit(2 * truth)
    new, truth, _ = table(500, 5, seed=1)
    model = WeightedKernelClassifier(penalty=1e-5, sigma=2, landmarks=200).fit(X, y)
    assert np.abs(model.predict_proba(new)[:, 1] - expit(2 * truth)).mean() < 0.08


def test_the_width_is_relative_to_the_rows_spread():
    X, _, y = table(60, 3)
    stretched = X * WeightedKernelRegressor(sigma=2).fit(X, y).stretches_
    assert cdist(stretched, [stretched.mean(axis=0)], "sqeuclidean").mean() == pytest.approx(1 / 4)


def test_a_mistyped_value_gives_no_wild_prediction():
    X = np.random.default_rng(0).uniform(size=(200, 2))
    model = WeightedKernelRegressor(penalty=1e-8).fit(X, X.sum(axis=1))
    assert model.predict([[5, 0.5]])[0] == pytest.approx(1.6, abs=0.05)


def test_constant_columns_or_targets_give_the_mean():
    X, _, y = table(30, 3)
    assert np.allclose(WeightedKernelRegressor().fit(0 * X + 0.1, y).predict(X), y.mean())
    assert np.allclose(WeightedKernelRegressor().fit(X, 0 * y + 7).predict(X + 1), 7)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [WeightedKernelRegressor, WeightedKernelClassifier])
def test_it_is_a_scikit_learn_estimator(kind):
    check_estimator(kind(penalty=1e-4))
