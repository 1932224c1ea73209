import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from foldpath import Logistic
from foldpath.estimators.logistic import SparseLogistic

X, y = load_iris(return_X_y=True)


both = pytest.mark.parametrize("kind", [Logistic, SparseLogistic])


@pytest.mark.slow
@both
def test_it_is_a_scikit_learn_estimator(kind):
    check_estimator(kind(), on_skip=None)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("labels", [y, np.where(y == 2, "b", "a")], ids=["three", "two"])
def test_the_penalty_is_on_the_documented_scale(labels, fit_intercept):
    ours = Logistic(0.01, fit_intercept).fit(X, labels)
    theirs = LogisticRegression(
        alpha=2 * 150 * 0.01, fit_intercept=fit_intercept, solver="newton-cholesky", tol=1e-13
    ).fit(X, labels)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-7)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-6)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-8)


def test_repeating_every_row_changes_nothing():
    twice = Logistic().fit(np.r_[X, X], np.r_[y, y])
    assert twice.coef_ == pytest.approx(Logistic().fit(X, y).coef_)


def test_an_offset_changes_no_probability():
    whole = np.round(10 * X)
    expected = Logistic().fit(whole, y).predict_proba(whole)
    assert Logistic().fit(whole + 1e12, y).predict_proba(whole + 1e12) == pytest.approx(expected)


@both
def test_a_weight_of_two_is_a_repeated_row(kind):
    weights = np.arange(150) % 3
    repeated = kind().fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert kind().fit(X, y, weights).coef_ == pytest.approx(repeated.coef_, abs=1e-6)


def test_the_columns_that_matter_are_the_ones_kept():
    table = np.random.default_rng(0).normal(size=(100, 2000))
    model = SparseLogistic(0.6, relative=True).fit(table, table[:, 7] > table[:, 1500])
    assert np.flatnonzero(model.coef_.any(axis=0)).tolist() == [7, 1500]


@both
def test_a_single_class_gets_probability_one(kind):
    model = kind().fit(X[:5], ["a"] * 5)
    assert model.predict(X[-1:]).tolist() == ["a"]
    assert model.predict_proba(X[-1:]).tolist() == [[1]]
