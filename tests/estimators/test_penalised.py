import numpy as np
import pytest
from sklearn import linear_model
from sklearn.utils.estimator_checks import check_estimator

from foldpath import ElasticNet, Lasso, LeastSquares, Ridge

U, V = np.array([[1.0, 1, -1, -1], [1, -1, 1, -1]])
rng = np.random.default_rng(0)
X = rng.normal(size=(40, 6))
y = X[:, 0] - X[:, 1] / 2 + rng.normal(size=40) + 3

every_kind = pytest.mark.parametrize("kind", [Ridge, Lasso, ElasticNet])


@every_kind
def test_it_is_a_scikit_learn_estimator(kind):
    check_estimator(kind(), on_skip=None)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Ridge(0.2), linear_model.Ridge(0.2 * 40)),
        (Lasso(0.2), linear_model.Lasso(0.1, tol=1e-14)),
        (ElasticNet(0.2, 0.5), linear_model.ElasticNet(0.15, l1_ratio=1 / 3, tol=1e-14)),
    ],
)
def test_the_penalty_is_on_the_documented_scale(ours, theirs):
    assert ours.fit(X, y).coef_ == pytest.approx(theirs.fit(X, y).coef_, abs=1e-10)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)


def test_the_lasso_does_not_stop_early():
    assert Lasso(2e-5).fit(np.c_[U, U + V / 100], V).coef_ == pytest.approx([-99.8, 99.8], abs=2e-3)


@every_kind
@pytest.mark.parametrize("n_rows", [40, 5])
def test_repeating_every_row_changes_nothing(kind, n_rows):
    rows = np.arange(n_rows)
    once, twice = (kind(0.1).fit(X[each], y[each]) for each in (rows, np.tile(rows, 2)))
    assert twice.coef_ == pytest.approx(once.coef_, abs=1e-12)


@every_kind
def test_without_a_penalty_it_is_least_squares_in_any_units(kind):
    assert kind(0).fit(np.c_[1e7 * U, V], U + V).coef_ == pytest.approx([1e-7, 1])
    assert kind(0).fit(X[:4], y[:4]).coef_ == pytest.approx(LeastSquares().fit(X[:4], y[:4]).coef_)


@every_kind
@pytest.mark.parametrize("n_rows", [1, 3, 40])
def test_a_constant_target_is_predicted_everywhere(kind, n_rows):
    assert kind().fit(X[:n_rows], np.full(n_rows, 100)).predict(X + 1e6).tolist() == [100] * 40


@pytest.mark.parametrize("n_rows", [40, 5])
def test_of_two_identical_columns_the_lasso_uses_the_first(n_rows):
    coef = Lasso(0.01).fit(np.c_[X, X][:n_rows], y[:n_rows]).coef_
    assert coef[:6].any()
    assert not coef[6:].any()


def test_scale_target_makes_the_elastic_net_free_of_the_targets_unit():
    model = ElasticNet(0.2, scale_target=True)
    expected = ElasticNet(0.2).fit(X, y / y.std()).coef_ * y.std()
    assert model.fit(X, 1e6 * y).coef_ == pytest.approx(1e6 * expected)
