from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from foldpath.metrics.measures import METRICS
from foldpath.selection.family import Family
from foldpath.selection.nested.blending import Blend, Members, choose_blend, shortlist
from foldpath.selection.problem import Problem
from foldpath.selection.tuning import Tuned

MSE = METRICS["mse"]


def tuned(name="any", axes=None, losses=(0,)):
    family = Family(name=name, regressor={"_target_": "foldpath.Ridge"})
    losses = np.ravel(losses).astype(float)
    return Tuned(family, axes or {}, losses, 0 * losses, int(np.nanargmin(losses)))


def blend(problem, metric=MSE, **outputs):
    rows = np.arange(len(problem))
    offers = [Members(tuned(name), [0], rows, each[None]) for name, each in outputs.items()]
    return choose_blend(offers, problem, metric)


def zeros(n_rows):
    return Problem(np.zeros((n_rows, 1)), np.zeros(n_rows))


def test_independent_errors_are_weighed_by_the_inverse_of_their_variances():
    a, b, c = np.random.default_rng(0).normal(size=(3, 20_000))
    found = blend(zeros(20_000), a=a, b=2 * b, biased=c + 50)
    assert found.choice == pytest.approx({"a": 0.8, "b": 0.2}, abs=0.02)
    assert found.loss == pytest.approx(0.8, rel=0.03)
    assert found.wins


def test_the_weights_of_the_rows_decide_the_weights_of_the_members():
    first = np.arange(10_000) < 5000
    problem = replace(zeros(10_000), weights=np.where(first, 3.0, 1.0))
    found = blend(problem, early=1.0 * ~first, late=1.0 * first)
    assert found.choice == pytest.approx({"early": 0.75, "late": 0.25})


def test_the_metric_guides_the_weights():
    outlier = np.r_[np.zeros(99), 100]
    outputs = {"steady": np.full(100, 2.0), "wild": outlier}
    assert blend(zeros(100), METRICS["mae"], **outputs).choice == {"wild": 1}
    assert blend(zeros(100), **outputs).choice["steady"] > 0.9


@pytest.mark.parametrize(("n_rows", "size"), [(100, 1), (4000, 1), (4000, 40)])
def test_the_fewer_the_rows_or_groups_the_more_even_the_weights(n_rows, size):
    # Uncorrelated errors get weights in inverse proportion to variance + penalty.
    a, b = np.tile([[1, 1, -1, -1], [1, -1, 1, -1]], n_rows // 4)
    found = blend(replace(zeros(n_rows), groups=np.arange(n_rows) // size), a=a, b=3 * b)
    penalty = 30 / (n_rows / size + 50)
    assert found.choice["b"] == pytest.approx((1 + penalty) / (10 + 2 * penalty), abs=0.005)


def test_twins_are_no_blend():
    errors = np.random.default_rng(0).normal(size=1000)
    found = blend(zeros(1000), simple=errors, complex=errors.copy())
    assert not found.wins


def test_a_family_offers_its_best_along_the_longest_axis_for_each_other_setting():
    losses = [[5, 9, np.nan], [4, 2, np.nan], [6, 3, np.nan], [7, 8, np.nan]]
    assert shortlist(tuned(axes={"rounds": [1, 2, 3, 4], "depth": [1, 2, 3]}, losses=losses)) == [
        4,
        3,
    ]


def test_a_member_stays_as_near_the_others_as_it_was_on_the_validation_rows():
    errors = np.random.default_rng(0).uniform(-1, 1, size=(3, 5000))
    found = blend(zeros(5000), a=errors[0], b=errors[1], c=errors[2])
    assert found.combine(errors) == pytest.approx(errors.mean(axis=0))
    # No two members were ever 2 apart. A stray one is held back, but a majority is followed.
    stray, trend = found.combine(np.array([[0.0, 0], [0, 500], [900, 500]]))
    assert 0.6 < stray < 2 / 3
    assert 500 - 2 / 3 < trend < 500


@pytest.mark.parametrize("power", [0.85, 1, 1.4])
def test_the_power_undoes_too_much_or_too_little_confidence(power):
    rng = np.random.default_rng(0)
    odds = 2 * rng.normal(size=30_000)
    y = (rng.random(len(odds)) < expit(odds)).astype(np.intp)
    told = expit(np.outer(odds / power, [-1, 1]))
    found = blend(Problem(np.zeros((len(y), 1)), y, 2), METRICS["brier"], a=told)
    assert found.power == pytest.approx(power, abs=0.051)
    assert found.combine(told[None])[:, 1] == pytest.approx(expit(odds), abs=0.015)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_the_fitted_blend_combines_its_members_as_the_scored_one_does(n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    problem = Problem(X, (X[:, 0] > 0).astype(np.intp) if n_classes else X[:, 0], n_classes)
    kinds = {"regressor": {"_target_": "foldpath.Ridge"}}
    kinds["classifier"] = {"_target_": "foldpath.Logistic"}
    path = replace(tuned(axes={"penalty": [9.0, 3, 1, 0.1]}), family=Family(name="any", **kinds))
    offered = [replace(path, index=at) for at in range(4)]
    weights, reaches = np.array([0.25, 0, 0.4, 0.35]), np.array([0.1, np.nan, 0.2, 0.3])
    scored = Blend(offered, weights, 0, True, reaches=reaches, power=1.5)
    method = "predict_proba" if n_classes else "predict"
    outputs = np.array([getattr(each.fit(problem, 0), method)(X) for each in offered])
    assert getattr(scored.fit(problem, 0), method)(X) == pytest.approx(scored.combine(outputs))
    assert scored.combine(outputs) != pytest.approx(np.tensordot(weights, outputs, 1))
