import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldpath import PathSearchCV

u, v = np.tile([1.0, 1, -1, -1], 3), np.tile([1.0, -1, 1, -1], 3)
X = np.c_[u, u + v / 100]

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (Lasso(), "alpha"),
        (Lasso(copy_X=False), "alpha"),
        (make_pipeline(StandardScaler(with_std=False), Lasso()), "lasso__alpha"),
    ],
)
def test_a_lasso_that_would_stop_early_is_delivered_converged(model, name):
    search = PathSearchCV(model, {name: [1e-5, 1]}, cv=3, return_predictions=True).fit(X + 2, v)
    lasso = search.best_estimator_ if name == "alpha" else search.best_estimator_[-1]
    assert_allclose(lasso.coef_, [-99.8, 99.8], 1e-3)
    assert_allclose([search.predict(X + 2), search.oof_predictions_], [0.998 * v] * 2, 1e-3)
    assert lasso.get_params() == Lasso(1e-5, copy_X=lasso.copy_X).get_params()


def test_unscaled_logistic_regression_is_delivered_converged():
    X, y = load_breast_cancer(return_X_y=True)
    search = PathSearchCV(LogisticRegression(), {"alpha": [1, 0.01]}, cv=2).fit(X, y)
    newton = LogisticRegression(**search.best_params_, solver="newton-cholesky", tol=1e-12)
    assert_allclose(search.predict_proba(X), newton.fit(X, y).predict_proba(X), atol=1e-4)


def test_a_refit_that_converges_is_scikit_learns_own():
    X = np.c_[u, u + v]
    search = PathSearchCV(Lasso(), {"alpha": [0.01, 1]}, cv=3).fit(X, v)
    assert_array_equal(search.best_estimator_.coef_, Lasso(0.01).fit(X, v).coef_)
