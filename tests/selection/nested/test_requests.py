import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from foldpath import arrays
from foldpath.engine import predictions
from foldpath.metrics.measures import METRICS
from foldpath.selection.family import Family
from foldpath.selection.nested.requests import Request, serve
from foldpath.selection.problem import Problem

FAMILY = Family(
    name="plain",
    classifier={"_target_": "sklearn.linear_model.LogisticRegression", "tol": 1e-10},
    encoding="none",
)


@pytest.mark.parametrize(
    ("metric", "loss"), [("brier", brier_score_loss), ("auc", lambda *a: 1 - roc_auc_score(*a))]
)
def test_overlapping_requests_get_their_own_rows_from_any_blocks(metric, loss, monkeypatch):
    for module in (arrays, predictions):
        monkeypatch.setattr(module, "BLOCK_CELLS", 300)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = (X[:, 0] > rng.normal(size=200)).astype(int)
    train, scored, shown = np.arange(100), np.arange(100, 200, 2), np.r_[5:9, 150:170]
    requests = [
        Request(train, scored, [{"alpha": 100.0}, {"alpha": 1.0}], np.full(50, 1 / 50)),
        Request(train, shown, [{"alpha": 1.0}], "predict_proba"),
    ]
    (sums, _), (outputs, _) = serve(FAMILY, requests, Problem(X, y, 2), METRICS[metric], 0)
    chances = [
        LogisticRegression(alpha=alpha, tol=1e-10).fit(X[train], y[train]).predict_proba(X)
        for alpha in (100.0, 1.0)
    ]
    expected = [loss(y[scored], each[scored, 1]) for each in chances]
    np.testing.assert_allclose(sums[:, 0], expected, atol=1e-5)
    np.testing.assert_allclose(outputs[0], chances[1][shown], atol=1e-5)
