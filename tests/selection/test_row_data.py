"""Weights and groups reach the encoder, both in validation and in the final fit."""

from dataclasses import replace

import numpy as np
import pytest

from foldpath.metrics.measures import METRICS
from foldpath.selection.family import Family
from foldpath.selection.problem import Problem
from foldpath.selection.tuning import tune_family

RIDGE = Family(name="ridge", regressor={"_target_": "foldpath.Ridge", "penalty": 0.5})


def tuned_on(problem, train, held):
    return tune_family(RIDGE, problem, [(train, held)], METRICS["mse"], "min", 0)


def test_a_weight_counts_as_that_many_repeats():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 2))
    plain = Problem(np.where(X > 1, np.nan, X), X @ [1, 2])
    train, held = np.arange(40), np.arange(40, 60)
    weights = np.append(random.integers(1, 5, 40), np.ones(20))
    weighted, repeated = replace(plain, weights=weights), train.repeat(weights[:40].astype(int))
    tuned = tuned_on(weighted, train, held)
    assert tuned.loss == pytest.approx(tuned_on(plain, repeated, held).loss)
    ours, theirs = tuned.fit(weighted.take(train), 0), tuned.fit(plain.take(repeated), 0)
    assert np.allclose(ours.predict(plain.X), theirs.predict(plain.X))


def test_a_level_that_is_one_group_teaches_nothing():
    codes = np.arange(1000) // 5
    y = np.random.default_rng(0).normal(size=200)[codes]
    problem = Problem(codes[:, None] * 1.0, y, categorical=(0,), groups=codes)
    model = tuned_on(problem, np.arange(800), np.arange(800, 1000)).fit(problem, 0)
    assert np.ptp(model.predict(problem.X[500:])) < 1e-9
