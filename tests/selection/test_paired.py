import numpy as np
import pytest
from scipy import stats

from foldpath.metrics.measures import METRICS
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.paired import Verdict, against_best, compare_losses
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split

MSE, ERROR = METRICS["mse"], METRICS["error"]


def losses(y, predictions, metric=MSE, **structure):
    problem = Problem(np.empty((len(y), 0)), y, 2 * metric.for_classes, **structure)
    folds = Split(folds=5).divide(problem, 0)
    given = np.broadcast_to(predictions, y.shape)
    return HeldOut(problem, folds, [Predictions(given[held]) for _, held in folds]).losses(metric)


def compared(y, own, best, metric=MSE, rivals=1, **structure):
    pair = (losses(y, each, metric, **structure) for each in (own, best))
    return compare_losses(*pair, metric, rivals)


@pytest.mark.parametrize("noise", [stats.norm(), stats.lognorm(1)], ids=["normal", "log-normal"])
def test_twice_the_loss_is_called_worse(noise):
    called = []
    for seed in range(50):
        rng = np.random.default_rng(seed)
        y = (noise.rvs(200, random_state=rng) - noise.mean()) / noise.std()
        called.append(compared(y, rng.normal(size=200), 0, rivals=8).verdict is Verdict.WORSE)
    assert np.mean(called) >= 0.8


@pytest.mark.slow
def test_the_best_of_equal_models_is_seldom_called_clearly_better():
    called = []
    for seed in range(100):
        y, *guesses = np.random.default_rng(seed).normal(size=(9, 100))
        found = against_best({at: losses(y, each) for at, each in enumerate(guesses)}, MSE)
        called.append(any(each.verdict is Verdict.WORSE for each in found.values()))
    assert np.mean(called) <= 0.05


def test_a_long_tail_of_counts_does_not_hide_a_large_gain():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        rates = rng.lognormal(3, 1.3, 64)
        y = rng.poisson(rates).astype(float)
        assert compared(y, y.mean(), rates, rivals=8).verdict is Verdict.WORSE


@pytest.mark.parametrize(("rows", "verdict"), [(40, Verdict.UNDECIDED), (20_000, Verdict.AS_GOOD)])
def test_it_takes_many_rows_to_show_that_equal_models_are_about_as_good(rows, verdict):
    y, own, best = np.random.default_rng(0).normal(size=(3, rows))
    assert compared(y, 0.3 * own, 0.3 * best).verdict is verdict


@pytest.mark.parametrize("rows", [15, 500])
@pytest.mark.parametrize(("mistakes", "worse"), [(0, False), (3, False), (12, True)])
def test_mistakes_against_none_agree_with_the_sign_test(rows, mistakes, worse):
    y = np.arange(rows) % 2
    found = compared(y, np.where(np.arange(rows) < mistakes, 1 - y, y), y, ERROR)
    assert found.verdict is (Verdict.WORSE if worse else Verdict.UNDECIDED)


@pytest.mark.parametrize(
    "structure", [{"groups": np.arange(600) // 100}, {"times": np.arange(600)}], ids=list("gt")
)
def test_a_few_groups_or_periods_show_a_large_gain_but_not_a_lucky_one(structure):
    y, guess = np.random.default_rng(0).normal(size=(2, 600))
    assert compared(y, 3 * guess, 0, rivals=8, **structure).verdict is Verdict.WORSE
    run, called = 100 if "groups" in structure else 30, []
    for seed in range(100):
        own, best = np.random.default_rng(seed).normal(size=(2, 600 // run)).repeat(run, axis=1)
        called.append(compared(y, own, best, **structure).verdict is Verdict.WORSE)
    assert np.mean(called) <= 0.05


def test_the_weights_decide_which_rows_count():
    y, first = np.random.default_rng(0).normal(size=400), np.arange(400) < 200
    own, best = 2.0 * first, 2.0 * ~first
    assert compared(y, own, best, weights=np.where(first, 20, 1)).verdict is Verdict.WORSE
    few = np.where(np.arange(400) < 3, 1e4, 1)
    assert compared(y, own, best, weights=few).verdict is Verdict.UNDECIDED


def test_the_units_of_the_target_do_not_change_the_ratio():
    y, guess = np.random.default_rng(0).normal(size=(2, 100))
    plain, tiny = (compared(y * unit, guess * unit, 0).ratio for unit in (1, 1e-120))
    assert (tiny.low, tiny.high) == pytest.approx((plain.low, plain.high))
