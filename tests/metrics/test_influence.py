import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score

from foldpath.metrics.influence import influence_values, whole_metric
from foldpath.metrics.measures import METRICS
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.intervals import loss_interval
from foldpath.selection.paired import Verdict, compare_losses
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split

SCORE = {"for_classes": True, "higher_is_better": True, "largest_loss": 1}
F1 = whole_metric("f1", "F1", lambda y, p, w: 2 * (y @ p) / (y.sum() + p.sum()), **SCORE)


def draw(seed, rows=400, gap=1.5):
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < 0.3).astype(int)
    p = 1 / (1 + np.exp(gap / 2 - gap * y - rng.normal(size=rows)))
    return y, (p > 0.5).astype(int), np.column_stack([1 - p, p])


def held_out(y, labels, probabilities):
    problem = Problem(np.empty((len(y), 0)), y, 2)
    folds = Split(folds=5).divide(problem, 0)
    return HeldOut(problem, folds, [Predictions(labels[at], probabilities[at]) for _, at in folds])


def test_the_jackknife_of_a_mean_gives_back_its_weighted_rows():
    y, guess, weights = np.random.default_rng(0).random((3, 30))
    mae = whole_metric("own", "own", lambda y, p, w: np.average(abs(y - p), weights=w))
    assert influence_values(mae, y, guess, weights, np.arange(30)) == pytest.approx(abs(y - guess))


def test_all_candidates_are_scored_at_once():
    y, _, probabilities = draw(0)
    metric = whole_metric(
        "ap",
        "AP",
        lambda y, p, w: average_precision_score(y, p[:, 1], sample_weight=w),
        needs_probabilities=True,
        **SCORE,
    )
    both = np.stack([probabilities, 1 - probabilities])
    expected = [1 - average_precision_score(y, each[:, 1]) for each in both]
    assert metric.loss(y, both) == pytest.approx(expected)


@pytest.mark.parametrize("metric", [F1, METRICS["auc"]], ids=["f1", "auc"])
def test_the_spread_of_influence_values_is_that_of_fresh_samples(metric):
    samples = [draw(seed) for seed in range(300)]
    outputs = [(y, Predictions(*rest).scored_by(metric)) for y, *rest in samples]
    errors = []
    for y, scored in outputs[:10]:
        values, shares = (
            influence_values(metric, y, scored, None, np.arange(400)),
            metric.weights(y),
        )
        errors.append(np.linalg.norm(shares * (values - metric.loss(y, scored))) / 400)
    spread = np.std([metric.loss(*each) for each in outputs])
    assert np.mean(errors) == pytest.approx(spread, rel=0.12)


def test_f1_gets_an_interval_and_a_verdict():
    truth = 1 - f1_score(*draw(0, 200_000)[:2])
    found = [loss_interval(held_out(*draw(seed)).losses(F1), F1) for seed in range(60)]
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.9
    assert np.median([each.high - each.low for each in found]) < 0.2
    weak, strong = (held_out(*draw(1, gap=gap)).losses(F1) for gap in (0.5, 2))
    assert compare_losses(weak, strong, F1).verdict is Verdict.WORSE
