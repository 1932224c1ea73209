import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import HuberRegressor, LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldpath.metrics.measures import METRICS
from foldpath.selection.problem import Problem
from foldpath.selection.validation import Candidates

rng = np.random.default_rng(0)
X, weights = rng.normal(size=(60, 3)), rng.uniform(0.2, 3, 60)
y = X[:, 0] + rng.normal(size=60)
FOLDS = list(KFold(3).split(X))
ALPHAS = [10, 0.1]


@pytest.mark.parametrize("model", [Ridge, HuberRegressor], ids=["path", "refit"])
def test_weights_reach_the_fits_and_the_losses(model):
    found = Candidates(model(), [{"alpha": each} for each in ALPHAS]).validate(
        Problem(X, y, weights=weights), FOLDS, METRICS["mae"], keep=True
    )
    for alpha, loss, kept in zip(ALPHAS, found.losses, found.predictions, strict=True):
        params = {"sample_weight": weights}
        expected = cross_val_predict(model(alpha=alpha), X, y, cv=FOLDS, params=params)
        assert_allclose(kept, expected)
        assert loss == pytest.approx(metrics.mean_absolute_error(y, expected, **params))


def test_a_weighted_auc_is_the_mean_of_the_folds():
    labels, model = (y > 0).astype(int), make_pipeline(StandardScaler(), LogisticRegression())
    found = Candidates(model, [{}]).validate(
        Problem(X, labels, 2, weights=weights), FOLDS, METRICS["auc"], keep=True
    )
    areas = [
        metrics.roc_auc_score(
            labels[held], found.predictions[0, held, 1], sample_weight=weights[held]
        )
        for _, held in FOLDS
    ]
    assert 1 - found.losses[0] == pytest.approx(np.mean(areas))


def test_one_folds_standard_error_is_that_of_a_weighted_mean():
    candidates = Candidates(DummyRegressor(strategy="constant", constant=0), [{}])
    found = candidates.validate(Problem(X, y, weights=weights), FOLDS[:1], METRICS["mae"])
    losses, shares = abs(y[:20]), weights[:20] / weights[:20].sum()
    expected = np.linalg.norm(shares * (losses - shares @ losses)) * np.sqrt(20 / 19)
    assert found.errors[0] == pytest.approx(expected)


def test_rows_scored_in_blocks_give_the_same_result(monkeypatch):
    model = make_pipeline(StandardScaler(copy=False), Ridge())
    candidates = Candidates(model, [{"ridge__alpha": each} for each in ALPHAS])
    monkeypatch.setattr("foldpath.arrays.BLOCK_CELLS", 40)
    monkeypatch.setattr("foldpath.engine.predictions.BLOCK_CELLS", 40)
    kept, summed = (
        candidates.validate(Problem(X, y), FOLDS, METRICS["mse"], keep=keep)
        for keep in (True, False)
    )
    expected = cross_val_predict(model.set_params(ridge__alpha=10), X, y, cv=FOLDS)
    assert_allclose(kept.predictions[0], expected)
    assert_allclose([kept.losses[0], summed.losses[0]], metrics.mean_squared_error(y, expected))


def test_weights_travel_with_their_rows():
    assert Problem(X, y, weights=weights).take([5, 2]).weights.tolist() == [weights[5], weights[2]]
