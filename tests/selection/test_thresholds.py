from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics

from foldpath.metrics.decisions import binary_metrics
from foldpath.metrics.measures import metric_for
from foldpath.selection.problem import Problem
from foldpath.selection.thresholds import choose_cuts, flagged_sums

SCORES = {
    "f1": metrics.f1_score,
    "balanced_error": metrics.balanced_accuracy_score,
    "error": metrics.accuracy_score,
}


def draw(n):
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=n) - 2
    return logits, (rng.random(n) < expit(logits)).astype(int), rng.uniform(0.2, 3, n)


def cuts(metric, chances, y, weights=None):
    outputs = np.stack([1 - chances, chances], axis=-1)
    problem = Problem(y[:, None], y, 2, weights=weights)
    return choose_cuts(
        flagged_sums(outputs, y, weights, 1), replace(metric, tunes_threshold=True), problem
    )


@pytest.mark.parametrize("name", SCORES)
def test_the_loss_is_scikit_learns_at_the_chosen_threshold(name):
    logits, y, weights = draw(500)
    chances = expit(logits + np.array([[0], [2], [-3]]))
    found = cuts(metric_for(name, 2), chances, y, weights)
    flags = chances >= found.thresholds[:, None]
    expected = [1 - SCORES[name](y, each, sample_weight=weights) for each in flags]
    assert found.losses == pytest.approx(expected)


def test_right_probabilities_keep_the_bayes_threshold_and_wrong_ones_lose_it():
    logits, y, _ = draw(20_000)
    cost = binary_metrics(costs=(1, 4))["cost"]
    right, shifted = cuts(cost, expit(logits + np.array([[0], [2]])), y).thresholds
    assert right == 1 / (1 + 4)
    assert shifted == pytest.approx(expit(np.log(1 / 4) + 2), abs=0.06)


def test_the_standard_error_of_an_error_rate_is_binomial():
    logits, y, _ = draw(2000)
    found = cuts(metric_for("error", 2), expit(logits)[None], y)
    assert found.errors == pytest.approx(np.sqrt(found.losses * (1 - found.losses) / 2000), 0.01)


def test_a_candidate_that_failed_has_no_loss():
    logits, y, _ = draw(50)
    found = cuts(metric_for("f1", 2), np.array([expit(logits), np.full(50, np.nan)]), y)
    assert np.isnan([found.losses, found.thresholds]).tolist() == [[False, True]] * 2


def test_f1s_influence_values_give_the_bootstraps_standard_error():
    logits, y, _ = draw(1000)
    flags, rng = (logits > -1).astype(int), np.random.default_rng(1)
    rows = rng.integers(1000, size=(2000, 1000))
    resampled = 2 * (y * flags)[rows].sum(axis=1) / (y + flags)[rows].sum(axis=1)
    values = metric_for("f1", 2).row_losses(y, flags)
    assert values.std() / np.sqrt(1000) == pytest.approx(resampled.std(), 0.05)


def test_a_tuned_threshold_lies_midway_between_the_classes():
    y = np.arange(400) % 2
    found = cuts(metric_for("error", 2), 0.2 * y[None], y)
    assert found.thresholds == pytest.approx([0.1], abs=0.011)
