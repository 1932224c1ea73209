"""Model selection on whole paths of candidates.

The public names load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_PUBLIC = {
    "compare": "api",
    "run": "api",
    "load": "api",
    "log_metrics": "tracking.live",
    "Result": "studies.result",
    "FoldpathError": "errors",
    "PathSearchCV": "sklearn_search.search",
    "Path": "engine.path",
    "UnsupportedData": "engine.path",
    "register_path": "engine.path",
    "check_path": "engine.contract",
    "BasisRegressor": "estimators.basis",
    "BoostingClassifier": "estimators.boosting",
    "BoostingRegressor": "estimators.boosting",
    "CutTreeClassifier": "estimators.tree",
    "CutTreeRegressor": "estimators.tree",
    "ElasticNet": "estimators.penalised",
    "GaussianKernelRidge": "estimators.kernel_ridge",
    "Lasso": "estimators.penalised",
    "LeastSquares": "estimators.least_squares",
    "LinearBoostingRegressor": "estimators.linear_boosting",
    "LinearSVM": "estimators.svm",
    "Logistic": "estimators.logistic",
    "NeighborsClassifier": "estimators.neighbors",
    "NeighborsRegressor": "estimators.neighbors",
    "Ridge": "estimators.penalised",
    "SubsetRegressor": "estimators.subset",
    "RandomisedTreesClassifier": "estimators.extra_trees",
    "RandomisedTreesRegressor": "estimators.extra_trees",
    "SparseLogistic": "estimators.logistic",
    "WeightedKernelClassifier": "estimators.weighted_kernel",
    "WeightedKernelRegressor": "estimators.weighted_kernel",
}

__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'foldpath' has no attribute {name!r}")
    return getattr(import_module(f"foldpath.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
