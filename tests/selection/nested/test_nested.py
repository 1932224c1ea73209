import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

from foldpath.metrics.measures import METRICS
from foldpath.parallel import single_threaded
from foldpath.selection.family import Family
from foldpath.selection.intervals import loss_interval
from foldpath.selection.nested import Procedure, compare_nested
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split

MSE = METRICS["mse"]


def family(name, factory, **grid):
    target = factory if isinstance(factory, str) else f"{factory.__module__}:{factory.__name__}"
    return Family(name=name, regressor={"_target_": target}, grid=grid, encoding="none")


def nested(families, problem, seed, folds=5):
    procedure = Procedure(Split(folds=2), MSE, "min", seed)
    with single_threaded():
        outer = Split(folds=folds).divide(problem, seed)
        return compare_nested(families, problem, outer, procedure, final=True)


class Echo(RegressorMixin, BaseEstimator):
    """Predicts one column of X, whatever it was fitted on."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        if self.column < 0:
            raise ValueError("no such column")
        self.fitted_ = True
        return self

    def predict(self, X):
        return X[:, self.column]


@pytest.mark.slow
def test_choosing_columns_of_pure_noise_is_no_better_than_the_baseline():
    families = [
        family("mean", "sklearn.dummy.DummyRegressor"),
        family("five", "foldpath.SubsetRegressor", size=5, search="forward"),
    ]
    errors = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        found = nested(families, Problem(rng.normal(size=(50, 500)), rng.normal(size=50)), seed)
        errors.append([found.held_out(name).value(MSE) for name in ("mean", "five")])
    baseline, chosen = np.mean(errors, axis=0)
    assert chosen > baseline


@pytest.mark.slow
def test_the_headline_does_not_flatter_the_best_of_twenty_useless_families():
    families = [family(str(column), Echo, column=column) for column in range(20)]
    truth = 2  # the variance of the gap between two independent unit normals
    headlines, winners, covered = [], [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        found = nested(families, Problem(rng.normal(size=(40, 20)), rng.normal(size=40)), seed)
        interval = loss_interval(found.held_out().losses(MSE), MSE)
        headlines.append(interval.value)
        covered.append(interval.low <= truth <= interval.high)
        winners.append(min(found.held_out(name).value(MSE) for name in found.outcomes))
    assert np.mean(winners) < 0.75 * truth
    assert abs(np.mean(headlines) - truth) < 3 * np.std(headlines) / np.sqrt(60)
    assert np.mean(covered) >= 0.9


def test_a_family_that_fails_is_set_aside_with_its_cause():
    rng = np.random.default_rng(0)
    problem = Problem(rng.normal(size=(20, 2)), rng.normal(size=20))
    found = nested([family("good", Echo), family("bad", Echo, column=-1)], problem, 0)
    assert list(found.outcomes) == ["good"]
    assert "no such column" in found.failures["bad"]
