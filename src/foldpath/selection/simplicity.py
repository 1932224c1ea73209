"""Ordering any estimator's candidates from simplest to most complex, for `refit="one_se"`."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from sklearn.base import BaseEstimator

from foldpath.selection.path import Candidate

_SIMPLER_WHEN_HIGHER = """
    alpha ccp_alpha l1_ratio l2_regularization min_child_weight min_impurity_decrease
    min_samples_leaf min_samples_split min_weight_fraction_leaf n_neighbors penalty radius
    reg_alpha reg_lambda sigma GaussianKernelRidge.gamma XGBClassifier.gamma XGBRegressor.gamma
"""
_SIMPLER_WHEN_LOWER = """
    C degree gamma k learning_rate max_depth max_iter max_leaf_nodes n_components n_estimators
    n_features_to_select n_knots n_nonzero_coefs num_leaves size
"""
_SIGNS = dict.fromkeys(_SIMPLER_WHEN_HIGHER.split(), -1) | dict.fromkeys(
    _SIMPLER_WHEN_LOWER.split(), 1
)


def simplest_first(
    estimator: BaseEstimator, names: Sequence[str], candidates: Sequence[Candidate]
) -> list[int]:
    """The candidates' indices, sorted by each parameter of known direction in the order of `names`.

    Candidates that these leave level stay in the grid's order.
    """
    defaults = estimator.get_params()
    keys = []
    for name in names:
        step, _, own = name.rpartition("__")
        values = [candidate.get(name, defaults.get(name)) for candidate in candidates]
        if own in _SIGNS and all(value is None or isinstance(value, Real) for value in values):
            owners = [each.get(step, defaults.get(step, estimator)) for each in candidates]
            keys.append([_complexity(o, own, v) for o, v in zip(owners, values, strict=True)])
    return sorted(range(len(candidates)), key=lambda index: [key[index] for key in keys])


def grid_names(param_grid: Any) -> list[str]:
    """The parameters of one grid or several, in the order written."""
    grids = [param_grid] if isinstance(param_grid, Mapping) else param_grid
    return list(dict.fromkeys(name for grid in grids for name in grid))


def _complexity(owner: Any, name: str, value: Any) -> float:
    if value is None:  # no limit, as in a tree's max_depth
        return math.inf
    return _SIGNS.get(f"{type(owner).__name__}.{name}", _SIGNS[name]) * value
