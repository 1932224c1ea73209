"""The names under which foldpath's estimators are stored, which stay when a module moves."""

from importlib import import_module

import foldpath

_HOMES = {
    **{name: home for name, home in foldpath._PUBLIC.items() if home.startswith("estimators.")},
    "BlendClassifier": "estimators.blend",
    "BlendRegressor": "estimators.blend",
    "ColumnEncoder": "estimators.encoding",
    "ConstantClassifier": "estimators.stored",
    "ConstantRegressor": "estimators.stored",
    "ErrorScale": "estimators.error_scale",
    "FirstColumn": "estimators.last_value",
    "ForestClassifier": "estimators.stored",
    "ForestRegressor": "estimators.stored",
    "LastValues": "estimators.last_value",
    "NamedColumns": "estimators.named_columns",
}
_FORMAT_1_MODULES = {
    "foldpath.estimators.basis": ["BasisRegressor"],
    "foldpath.estimators.boosting": ["BoostingClassifier", "BoostingRegressor"],
    "foldpath.estimators.encoding": ["ColumnEncoder"],
    "foldpath.estimators.kernel_ridge": ["GaussianKernelRidge"],
    "foldpath.estimators.least_squares": ["LeastSquares"],
    "foldpath.estimators.logistic": ["Logistic"],
    "foldpath.estimators.neighbors": ["NeighborsClassifier", "NeighborsRegressor"],
    "foldpath.estimators.penalised": ["ElasticNet", "Lasso", "Ridge"],
    "foldpath.estimators.subset": ["SubsetRegressor"],
    "foldpath.estimators.svm": ["LinearSVM"],
    "foldpath.estimators.tree": ["CutTreeClassifier", "CutTreeRegressor"],
}
"""Where format 1 says that each class is. This describes old files, so it never follows a move."""


def class_named(name: str) -> type:
    """The estimator class that is stored under this name."""
    if name not in _HOMES:
        raise ValueError(f"foldpath has no estimator {name}")
    return getattr(import_module(f"foldpath.{_HOMES[name]}"), name)


def stable_name(module: str, name: str) -> str | None:
    """The stable name of the class at a path of today or of a stored file, if it is foldpath's."""
    if name not in _HOMES:
        return None
    stored_path = module == "foldpath" or name in _FORMAT_1_MODULES.get(module, ())
    return name if stored_path or module == f"foldpath.{_HOMES[name]}" else None
