import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from foldpath import Ridge, UnsupportedData
from foldpath.engine.path import registered_paths

rng = np.random.default_rng(0)
X = rng.normal(size=(30, 4)) + 2
y = X[:, 0] - X[:, 1] + rng.normal(size=30)


def path_of(estimator, name, values):
    return registered_paths()[type(estimator)](estimator, [{name: each} for each in values])


@pytest.mark.parametrize(
    ("estimator", "name", "target"),
    [
        (linear_model.Lasso(tol=1e-13), "alpha", y),
        (linear_model.Lasso(tol=1e-13), "alpha", np.c_[y, -y[::-1]]),
        (linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-13), "alpha", y > 0),
        (
            linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-13),
            "alpha",
            y.argsort() % 3,
        ),
    ],
)
def test_a_solution_has_scikit_learns_shapes_and_values(estimator, name, target):
    solution = path_of(estimator, name, [1, 0.05, 0.3]).fit(X, target).solution(1)
    fitted = estimator.set_params(**{name: 0.05}).fit(X, target)
    for attribute in ("coef_", "intercept_"):
        assert np.shape(solution[attribute]) == np.shape(getattr(fitted, attribute))
        assert solution[attribute] == pytest.approx(getattr(fitted, attribute), abs=1e-7)


def test_leave_one_out_scales_the_penalty_by_the_rows_left_and_refits_an_outlier():
    far = np.vstack([X[1:], 1e9 * X[0]])
    for table in (X, far):
        found = path_of(Ridge(), "penalty", [0.5]).leave_one_out(table, y)[0]
        assert found == pytest.approx(cross_val_predict(Ridge(0.5), table, y, cv=LeaveOneOut()))


@pytest.mark.parametrize(
    ("estimator", "name"),
    [(linear_model.Lasso(), "alpha"), (linear_model.LogisticRegression(), "alpha")],
)
def test_a_very_sparse_table_is_not_filled_in(estimator, name):
    with pytest.raises(UnsupportedData, match="too sparse"):
        path_of(estimator, name, [1]).fit(sparse.eye_array(5000, format="csr"), np.arange(5000) % 2)
