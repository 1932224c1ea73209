"""The main job as scikit-learn and MLflow do it: `python nested_search.py PLAN.json`.

The plan holds foldpath's table, grids and folds. This draws no figure and explains no model.
"""

import json
import sys
from pathlib import Path

import mlflow
import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from foldpath import SubsetRegressor

# The mean of the folds' sums ranks candidates as foldpath's pooled loss does.
POOLED = make_scorer(lambda y, predicted: -np.sum((y - predicted) ** 2))


class PlannedFolds:
    """The plan's inner folds, which depend only on the number of rows."""

    def __init__(self, by_rows):
        self.by_rows = by_rows

    def split(self, X, y=None, groups=None):
        return [tuple(map(np.array, fold)) for fold in self.by_rows[str(len(X))]]

    def get_n_splits(self, X, y=None, groups=None):
        return len(self.by_rows[str(len(X))])


def families(grids, rows):
    """Each family's steps and grid. `rows` turns a penalty on the mean into one on the sum."""
    scale = [("scale", StandardScaler())]
    kernel = TransformedTargetRegressor(
        KernelRidge(kernel="rbf"), transformer=StandardScaler(with_std=False), check_inverse=False
    )
    kernel_grid = {
        "regressor__alpha": [rows * gamma for gamma in grids["kernel_ridge"]["gamma"]],
        "regressor__gamma": [0.5 / sigma**2 for sigma in grids["kernel_ridge"]["sigma"]],
    }
    return {
        "baseline": ([], DummyRegressor(), {}),
        "linear": ([], LinearRegression(), {}),
        "ridge": (scale, Ridge(), {"alpha": [rows * each for each in grids["ridge"]["penalty"]]}),
        "lasso": (scale, Lasso(), {"alpha": [each / 2 for each in grids["lasso"]["penalty"]]}),
        # scikit-learn has no exhaustive search, and mlxtend's would take most of an hour here.
        "subset": ([], SubsetRegressor(), grids["subset"]),
        "kernel_ridge": (scale, kernel, kernel_grid),
        "knn": (scale, KNeighborsRegressor(), grids["knn"]),
        "tree": ([], DecisionTreeRegressor(random_state=0), grids["tree"]),
    }


def main(plan):
    X, y = np.array(plan["X"]), np.array(plan["y"])
    outer = [tuple(map(np.array, fold)) for fold in plan["outer"]]
    inner = PlannedFolds(plan["inner"])
    rows = len(inner.split(outer[0][0])[0][0])
    losses, searches = {}, []
    with mlflow.start_run(run_name="compare"):
        for name, (steps, model, grid) in families(plan["grids"], rows).items():
            named = {f"model__{key}": values for key, values in grid.items()}
            pipeline = Pipeline([*steps, ("model", model)])
            search = GridSearchCV(pipeline, named, cv=inner, scoring=POOLED)
            scores = cross_validate(search, X, y, cv=outer, scoring=POOLED, return_train_score=True)
            losses[name] = -scores["test_score"].sum() / len(y)
            searches.append(search.fit(X, y))
            with mlflow.start_run(run_name=name, nested=True):
                mlflow.log_params(search.best_params_)
                mlflow.log_metric("test_loss", losses[name])
                mlflow.log_metric("train_loss", -scores["train_score"].mean() / len(outer[0][0]))
                mlflow.log_dict({"cv": search.cv_results_["mean_test_score"].tolist()}, "grid.json")
        best = max(searches, key=lambda search: search.best_score_).best_estimator_
        # Without the requirements, MLflow would spend seconds on inferring them.
        mlflow.sklearn.log_model(best, name="model", pip_requirements=["scikit-learn"])
    Path("losses.json").write_text(json.dumps(losses))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
