import numpy as np
import pytest
from scipy import stats

from foldpath.metrics.measures import METRICS
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.intervals import loss_interval, too_few
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split

MSE, ERROR = METRICS["mse"], METRICS["error"]


def answered(y, predictions=0, **structure):
    """Fixed predictions, so that the true loss is known exactly."""
    problem = Problem(np.empty((len(y), 0)), y, **structure)
    folds = Split().divide(problem, 0)
    given = np.broadcast_to(predictions, y.shape)
    return HeldOut(problem, folds, [Predictions(given[held]) for _, held in folds])


def coverage(draw, truth, runs=200):
    found = [loss_interval(draw(np.random.default_rng(s)).losses(MSE), MSE) for s in range(runs)]
    return np.mean([each.low <= truth <= each.high for each in found])


def test_a_long_tail_is_covered():
    second_moment = stats.lognorm(0.8).moment(2)
    assert coverage(lambda rng: answered(rng.lognormal(0, 0.8, 200)), second_moment) >= 0.9


def test_copies_within_a_group_are_not_counted_as_evidence():
    groups = np.arange(600) // 20
    assert coverage(lambda rng: answered(rng.normal(size=30)[groups], groups=groups), 1) >= 0.9


def test_runs_in_time_are_not_counted_as_evidence():
    def draw(rng):
        return answered(rng.normal(size=22).repeat(25), times=np.arange(550))

    assert coverage(draw, 1) >= 0.9


def test_on_many_rows_it_is_little_wider_than_the_exact_interval():
    n = 5_000
    found = loss_interval(answered(np.random.default_rng(0).normal(size=n)).losses(MSE), MSE)
    exact = found.value * n / stats.chi2(n).ppf([0.975, 0.025])
    assert 1 < (found.high - found.low) / np.ptp(exact) < 1.25


def test_no_mistake_seen_still_leaves_room_for_some():
    y = np.arange(60) % 2
    found = loss_interval(answered(y, y, n_classes=2).losses(ERROR), ERROR)
    exact = stats.binomtest(0, 60).proportion_ci().high
    assert (found.value, found.low) == (0, 0)
    assert exact <= found.high < 1.1 * exact


@pytest.mark.parametrize(("draw", "expected"), [("lognormal", 1), ("normal", 0)])
def test_fifty_rows_are_too_few_for_a_long_tail_only(draw, expected):
    samples = [getattr(np.random.default_rng(seed), draw)(size=50) for seed in range(100)]
    said = [too_few(answered(y, y.mean()), MSE) for y in samples]
    assert np.mean(said) == pytest.approx(expected, abs=0.05)


def test_the_units_of_the_target_only_scale_the_interval():
    y = np.random.default_rng(0).normal(size=100)
    plain, tiny = (loss_interval(answered(y * unit).losses(MSE), MSE) for unit in (1, 1e-120))
    assert [tiny.low * 1e240, tiny.high * 1e240] == pytest.approx([plain.low, plain.high])


def test_two_rows_of_a_class_do_not_settle_its_half_of_a_balanced_error():
    y, balanced = (np.arange(1000) < 2).astype(int), METRICS["balanced_error"]
    found = loss_interval(answered(y, y, n_classes=2).losses(balanced), balanced)
    assert found.high >= stats.binomtest(0, 2).proportion_ci().high / 2


def test_one_large_group_does_not_cancel_the_evidence_of_many_small_ones():
    y, groups = np.arange(600) % 2, np.maximum(np.arange(600) - 200, 0)
    found = loss_interval(answered(y, y, n_classes=2, groups=groups).losses(ERROR), ERROR)
    assert found.high == pytest.approx(stats.binomtest(0, 400).proportion_ci().high, rel=0.05)


def test_a_few_heavy_rows_count_as_a_few_rows():
    y, weights = np.random.default_rng(0).normal(size=1000), np.where(np.arange(1000) < 80, 1, 1e-9)
    weighted = answered(y, weights=weights).losses(MSE)
    assert weighted.n_units == pytest.approx(80)
    found, alone = (loss_interval(each, MSE) for each in (weighted, answered(y[:80]).losses(MSE)))
    assert (found.low, found.high) == pytest.approx((alone.low, alone.high), rel=0.1)


def test_uneven_weights_are_covered():
    def draw(rng):
        return answered(rng.normal(size=300), weights=rng.lognormal(size=300))

    assert coverage(draw, 1) >= 0.92
