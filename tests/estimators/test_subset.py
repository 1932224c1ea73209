import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from foldpath import LeastSquares, SubsetRegressor


@pytest.mark.parametrize("search", ["exhaustive", "forward", "backward"])
def test_it_is_a_scikit_learn_estimator(search):
    check_estimator(SubsetRegressor(search=search), on_skip=None)


def test_it_reports_its_columns_and_their_coefficients():
    X = np.random.default_rng(0).normal(size=(30, 6))
    model = SubsetRegressor(size=2).fit(X, 5 + 2 * X[:, 1] - 3 * X[:, 4])
    assert model.get_support().tolist() == [False, True, False, False, True, False]
    assert model.get_support(indices=True).tolist() == [1, 4]
    assert model.coef_ == pytest.approx([0, 2, 0, 0, -3, 0])
    assert model.intercept_ == pytest.approx(5)


def test_with_room_for_every_column_it_is_least_squares():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5, 8)), rng.normal(size=5)
    assert SubsetRegressor(size=20).fit(X, y).coef_ == pytest.approx(LeastSquares().fit(X, y).coef_)
