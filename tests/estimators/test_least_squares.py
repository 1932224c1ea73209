import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from foldpath import LeastSquares


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_it_is_a_scikit_learn_estimator(fit_intercept):
    check_estimator(LeastSquares(fit_intercept), on_skip=None)


def test_a_columns_units_do_not_decide_the_rank():
    u, v = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])
    X = np.c_[10**7 * u, v]
    model = LeastSquares().fit(X, u + v + 3)
    assert model.score(X, u + v + 3) == pytest.approx(1, abs=1e-15)
    assert model.coef_ == pytest.approx([1e-7, 1])
    assert model.intercept_ == pytest.approx(3)
