import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import foldpath
from foldpath import FoldpathError, LinearSVM
from foldpath.solvers.svm import hinge_objective, signed_rows


def drawn(rows, columns, shift=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return X, np.where(X[:, 0] + X[:, 1] + rng.normal(size=rows) > shift, 1, -1)


def table(name):
    if name == "cancer":
        X, y = load_breast_cancer(return_X_y=True)
        return scale(X), 2 * y - 1
    if name == "iris":
        X, y = load_iris(return_X_y=True)
        return X, np.where(y == 2, 1, -1)
    X, y = drawn(*{"wide": (30, 200), "rare": (200, 4, 3.0)}.get(name, (200, 4)))
    return {"duplicated": np.hstack([X, X]), "tied": X.round()}.get(name, X), y


def objective(w, b, X, y, C):
    return w @ w / 2 + C * np.maximum(0, 1 - y * (X @ w + b)).sum()


@pytest.mark.parametrize("C", [1e-3, 0.1, 1, 30])
@pytest.mark.parametrize("name", ["tall", "wide", "duplicated", "tied", "rare", "cancer", "iris"])
def test_the_objective_is_within_a_thousandth_of_svc(name, C):
    X, y = table(name)
    ours, peer = LinearSVM(C).fit(X, y), SVC(C=C, kernel="linear", tol=1e-4).fit(X, y)
    found = objective(ours.coef_[0], ours.intercept_[0], X, y, C)
    # SVC rounds its kernel to single precision, which a large C magnifies in its primal objective.
    dual = np.abs(peer.dual_coef_).sum() - (peer.coef_**2).sum() / 2
    assert found == pytest.approx(dual, rel=1e-3)
    assert found <= objective(peer.coef_[0], peer.intercept_[0], X, y, C) * (1 + 1e-6)
    assert ours.objectives_[-1] == pytest.approx(found, rel=1e-6)


@pytest.mark.parametrize("C", [1e-5, 1e-3, 0.01, 1e4])
@pytest.mark.parametrize("kind", ["plain", "rare", "repeated", "rank 2"])
def test_a_wide_table_gets_the_plane_of_svc(kind, C):
    X, y = drawn(40, 60, shift=2.0 * (kind == "rare"))
    if kind == "repeated":
        X[:10] = X[10:20]
    if kind == "rank 2":
        X, C = X[:, :2] @ X[:2], min(C, 1)
    ours, peer = LinearSVM(C).fit(X, y), SVC(C=C, kernel="linear", tol=1e-8).fit(X, y)
    assert np.linalg.norm(ours.coef_ - peer.coef_) < 1e-3 * np.linalg.norm(peer.coef_)
    assert ours.intercept_ == pytest.approx(peer.intercept_, abs=1e-3)
    assert ours.n_iter_ == 1 or kind in ("repeated", "rank 2")


def test_the_subgradient_matches_finite_differences_away_from_the_corners():
    X, y = drawn(40, 3)
    for plane in np.random.default_rng(1).normal(size=(5, 4)):
        assert np.abs(1 - y * (X @ plane[:3] + plane[3])).min() > 1e-4
        value, subgradient = hinge_objective(plane, signed_rows(X, y), 2.5)
        up, down = (
            np.array([objective(p[:3], p[3], X, y, 2.5) for p in plane + step * np.eye(4)])
            for step in (1e-6, -1e-6)
        )
        assert value == pytest.approx(objective(plane[:3], plane[3], X, y, 2.5))
        assert subgradient == pytest.approx((up - down) / 2e-6, abs=1e-6)


def test_an_open_intercept_is_the_middle_of_its_interval():
    # w = 0.1 leaves both points inside the margin for every b from -1 to 0.
    model = LinearSVM(0.01).fit([[0], [10]], [0, 1])
    assert [*model.coef_[0], *model.intercept_] == pytest.approx([0.1, -0.5], rel=1e-3)
    X, y = np.array([[0.0], [1], [2], [9]]), [0, 0, 1, 1]
    peer = SVC(C=1e-3, kernel="linear").fit(X, y)
    assert LinearSVM(1e-3).fit(X, y).intercept_ == pytest.approx(peer.intercept_, rel=1e-3)


def test_a_small_cost_still_finds_the_direction():
    X, y = drawn(60, 2, shift=1.0)
    # While no point crosses the margin, w is proportional to C.
    expected = SVC(C=1e-4, kernel="linear", tol=1e-12).fit(X, y).coef_ / 1e-4
    assert LinearSVM(1e-8).fit(X, y).coef_ / 1e-8 == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(("unit", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e7)])
def test_units_and_offsets_change_nothing(unit, offset):
    X, y = drawn(80, 3)
    moved = LinearSVM(1 / unit**2).fit(X * unit + offset, y).decision_function(X * unit + offset)
    assert moved == pytest.approx(LinearSVM().fit(X, y).decision_function(X), abs=2e-3)


def test_probabilities_follow_the_true_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 2))
    truth = 1 / (1 + np.exp(-2 * X[:, 0]))
    model = LinearSVM().fit(X, np.where(rng.random(5000) < truth, "yes", "no"))
    assert np.abs(model.predict_proba(X)[:, 1] - truth).mean() < 0.02


@pytest.mark.parametrize("y", [[0, 1, 2], [1, 1, 1]])
def test_labels_must_be_two_valued(y):
    with pytest.raises(FoldpathError, match="two-valued labels"):
        LinearSVM().fit([[0], [1], [2]], y)


def test_values_that_would_overflow_are_refused():
    with pytest.raises(FoldpathError, match="rescale the columns"):
        LinearSVM().fit([[0], [1e200]], [0, 1])


@pytest.mark.filterwarnings("error")
def test_it_stops_when_only_rounding_is_left():
    model = LinearSVM(tol=1e-15).fit([[0, 0], [3, 4]], [0, 1])
    assert model.coef_[0] == pytest.approx([0.24, 0.32])


def test_stopping_early_is_reported():
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        LinearSVM(max_iter=3).fit(*drawn(50, 4))


def test_it_passes_the_estimator_checks():
    check_estimator(LinearSVM(), on_skip=None)


def test_it_is_tuned_like_any_other_model():
    result = foldpath.run("study=tune", "model=svm", "data=ionosphere", "workers=1")
    # Predicting the classes' shares, 225 and 126 of 351, has a Brier score of 0.23.
    assert result.main_table["cv_brier"].min() < 0.13
