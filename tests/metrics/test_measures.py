import numpy as np
import pytest
from sklearn import metrics as reference

from foldpath.errors import FoldpathError
from foldpath.metrics.measures import METRICS, metric_for
from foldpath.selection.rules import choose


def value(name, y, answers):
    return METRICS[name].value(METRICS[name].loss(y, answers), y)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mse", reference.mean_squared_error),
        ("rmse", reference.root_mean_squared_error),
        ("mae", reference.mean_absolute_error),
        ("r2", reference.r2_score),
    ],
)
def test_regression_metrics_match_scikit_learn(name, expected):
    y, *candidates = np.random.default_rng(0).normal(size=(4, 30))
    assert value(name, y, np.array(candidates)) == pytest.approx(
        [expected(y, each) for each in candidates]
    )


@pytest.mark.parametrize("n_classes", [2, 4])
def test_class_metrics_match_scikit_learn(n_classes):
    rng = np.random.default_rng(1)
    y = rng.choice(n_classes, 80, p=rng.dirichlet([9] * n_classes))
    votes = rng.integers(1, 4, size=(80, n_classes))  # with many ties
    shares = votes / votes.sum(axis=1, keepdims=True)
    labels, scores = shares.argmax(axis=1), shares[:, 1] if n_classes == 2 else shares
    assert value("brier", y, shares) == pytest.approx(reference.brier_score_loss(y, scores))
    assert value("log_loss", y, shares) == pytest.approx(reference.log_loss(y, shares))
    auc = reference.roc_auc_score(y, scores, multi_class="ovr")
    assert value("auc", y, shares) == pytest.approx(auc)
    assert value("error", y, labels) == pytest.approx(reference.zero_one_loss(y, labels))
    balanced = reference.balanced_accuracy_score(y, labels)
    assert value("balanced_error", y, labels) == pytest.approx(1 - balanced)


def test_a_metric_must_exist_and_suit_the_task():
    with pytest.raises(FoldpathError, match='did you mean "rmse"'):
        metric_for("rmsee", 0)
    with pytest.raises(FoldpathError, match="not for regression"):
        metric_for("auc", 0)


def test_rules_prefer_the_simpler_candidate_and_never_an_undefined_one():
    losses, errors = np.array([np.nan, 1.4, 1.2, 1.0, 1.0]), np.array([9, 9, 9, 0.25, 9])
    assert choose(losses, "min", errors) == 3
    assert choose(losses, "one_se", errors) == 2
    with pytest.raises(FoldpathError, match="no candidate"):
        choose(np.array([np.nan, -np.inf]))


@pytest.mark.parametrize("name", METRICS)
def test_a_weight_counts_as_that_many_copies_of_a_row(name):
    rng, metric = np.random.default_rng(2), METRICS[name]
    y, found = rng.exponential(size=40), rng.normal(size=(3, 40))
    if metric.for_classes:
        y, votes = rng.integers(3, size=40), rng.integers(1, 4, size=(3, 40, 3))
        found = votes / votes.sum(axis=-1, keepdims=True)
        found = found if metric.needs_probabilities else found.argmax(axis=-1)
    weights = rng.integers(4, size=40)
    copies = np.repeat(np.arange(40), weights)
    weighted = metric.value(metric.loss(y, found, weights), y, weights)
    assert weighted == pytest.approx(value(name, y[copies], found[:, copies]))
