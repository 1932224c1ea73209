"""`check_path` passes a right path and catches each kind of wrong one."""

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from foldpath import Path, UnsupportedData, check_path, register_path
from foldpath.engine.path import registered_paths
from foldpath.engine.refit import RefitPath

ALPHAS = {"alpha": [0.1, 3.0]}


class Right(RefitPath):
    sweeps = ("alpha",)
    accepts = frozenset({"weights", "targets"})


class IgnoresWeights(Right):
    def fit(self, X, y, weights=None):
        return super().fit(X, y)


class SortsCandidates(Right):
    def fit(self, X, y, weights=None):
        self.candidates = sorted(self.candidates, key=lambda each: each["alpha"])
        return super().fit(X, y, weights)


class Leaks(Right):
    def fit_folds(self, X, y, weights, trains):
        return (self.fit(X, y, weights) for _ in trains)


class OverwritesItsInput(Right):
    def fit_folds(self, X, y, weights, trains):
        yield from super().fit_folds(X, y, weights, trains)
        X *= 2


class RoundsCoarsely(Right):
    def predict(self, X):
        return super().predict(X).round(4)


class CrashesWhenWide(Right):
    def fit(self, X, y, weights=None):
        np.linalg.cholesky(X.T @ X)
        return super().fit(X, y, weights)


class RefusesEverything(Right):
    def fit(self, X, y, weights=None):
        raise UnsupportedData("no")


@pytest.fixture
def check(monkeypatch):
    def check(path_type, estimator, grid):
        monkeypatch.setitem(registered_paths(), type(estimator), path_type)
        check_path(estimator, grid)

    return check


def test_a_right_path_passes(check):
    check(Right, Ridge(), ALPHAS)


@pytest.mark.parametrize(
    ("path_type", "complaint"),
    [
        (IgnoresWeights, "with weights"),
        (SortsCandidates, "differs"),
        (Leaks, "fit_folds"),
        (OverwritesItsInput, "changed"),
        (RoundsCoarsely, "differs"),
        (CrashesWhenWide, "fails where refitting works"),
        (RefusesEverything, "nothing was compared"),
    ],
)
def test_a_wrong_path_fails(check, path_type, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check(path_type, Ridge(), ALPHAS)


def test_an_estimator_with_no_path_fails():
    with pytest.raises(AssertionError, match="SVR has no path"):
        check_path(SVR(), {"C": [1, 2]})


def test_wrong_decision_values_fail_though_the_labels_are_right(check):
    class Doubles(RefitPath):
        sweeps = ("alpha",)

        def decision_function(self, X):
            return 2 * super().decision_function(X)

    with pytest.raises(AssertionError, match="differs"):
        check(Doubles, LogisticRegression(), {"alpha": [1, 2]})


def test_a_converged_path_must_converge(check):
    class StopsEarly(Right):
        guarantee = "converged"

    with pytest.raises(AssertionError, match="differs"):
        check(StopsEarly, Lasso(tol=0.1), {"alpha": [0.01, 0.1]})


@pytest.mark.parametrize(
    ("guarantee", "deeper", "passes"), [("ties", 0, True), ("exact", 0, False), ("ties", 1, False)]
)
def test_ties_excuse_another_seed_but_not_another_depth(check, guarantee, deeper, passes):
    class Reseeds(RefitPath):
        sweeps, accepts = ("max_depth",), frozenset()

        def fit(self, X, y, weights=None):
            depths = self.values("max_depth") + deeper
            self.candidates = [{"max_depth": each, "random_state": 99} for each in depths]
            return super().fit(X, y)

    Reseeds.guarantee = guarantee
    if passes:
        check(Reseeds, DecisionTreeRegressor(), {"max_depth": [2, 6]})
    else:
        with pytest.raises(AssertionError, match="differs"):
            check(Reseeds, DecisionTreeRegressor(), {"max_depth": [2, 6]})


def test_a_path_must_name_what_it_sweeps():
    with pytest.raises(TypeError, match="sweeps"):
        register_path(SVR)(type("Nameless", (Path,), {}))
