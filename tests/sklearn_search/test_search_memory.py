"""A search holds no more than three times what one fit does, the data included."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldpath import PathSearchCV


def peak(model, X, y):
    tracemalloc.start()
    try:
        model.fit(X, y)
        return tracemalloc.get_traced_memory()[1] + np.asarray(X).nbytes + y.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "n_targets", "n_alphas", "options"),
    [
        pytest.param((40_000, 20), (), 500, {}, id="many candidates"),
        pytest.param((200_000, 3), (), 2, {"cv": 30}, id="many folds"),
        pytest.param((100, 20_000), (), 400, {}, id="wide"),
        pytest.param((2000, 300), (60,), 100, {}, id="many targets"),
        pytest.param(
            (10_000, 100),
            (),
            5,
            {"cv": LeaveOneOut(), "scoring": "neg_mean_squared_error"},
            id="leave one out",
        ),
        pytest.param((50_000, 20), (), 5, {"return_train_score": True, "piped": True}, id="piped"),
    ],
)
def test_a_search_needs_at_most_three_fits(shape, n_targets, n_alphas, options):
    random = np.random.default_rng(0)
    X, y = pd.DataFrame(random.normal(size=shape)), random.normal(size=(shape[0], *n_targets))
    options = {"cv": 2, **options}
    piped = options.pop("piped", False)
    model = make_pipeline(StandardScaler(), Ridge()) if piped else Ridge()
    grid = {"ridge__alpha" if piped else "alpha": np.geomspace(1, 100, n_alphas)}
    search = PathSearchCV(model, grid, **options)
    clone(search).fit(X.iloc[:60, :3], y[:60])  # loads the path
    assert peak(search, X, y) <= 3 * peak(model, X, y)
    assert [each["solver"] for each in search.solvers_] == ["SklearnRidgePath"]
