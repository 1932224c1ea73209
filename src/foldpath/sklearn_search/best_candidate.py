"""Choosing the best candidate from `cv_results_`, leaving out those that failed."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from foldpath.arrays import Array
from foldpath.engine.folds import Folds
from foldpath.engine.path import Candidate
from foldpath.errors import FoldpathError
from foldpath.selection.rules import choose
from foldpath.words import counted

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


class NoBestCandidate(FoldpathError):
    """No candidate has a score."""


class Substitute(float):
    """A number given as `error_score`, marked so that it can be told from a real score."""


def has_failed(outcome: Mapping[str, Any], metric: str) -> bool:
    """Whether one of scikit-learn's fits, or its scoring by the deciding metric, raised."""
    score = outcome["test_scores"]
    score = score.get(metric) if isinstance(score, dict) else score
    return outcome["fit_error"] is not None or isinstance(score, Substitute)


def raised(outcome: Mapping[str, Any]) -> bool:
    """Whether one of scikit-learn's fits, or any of its scoring, may have raised."""
    sides = [outcome[side] for side in ("test_scores", "train_scores") if side in outcome]
    scores = [s for each in sides for s in (each.values() if isinstance(each, dict) else [each])]
    return bool(outcome["fit_error"]) or any(
        isinstance(s, Substitute) or np.isnan(s) for s in scores
    )


def lacks_a_score(outcome: Mapping[str, Any]) -> bool:
    """Whether any of the scores of one of scikit-learn's fits is NaN."""
    scores = outcome["test_scores"]
    return bool(np.isnan(list(scores.values()) if isinstance(scores, dict) else scores).any())


def usable_candidates(
    results: Mapping[str, Any], metric: str, failed: Array, folds: Folds
) -> Array:
    """Which candidates have a mean score, and did not get it from a fit that `failed`.

    A number given as `error_score` may beat every real score, so it counts only if all have one.
    """
    scored = results[f"mean_test_{metric}"] > -np.inf
    for usable in (scored & ~failed, scored):
        if usable.any():
            return usable
    for number, held in enumerate(folds.held):
        if not np.isfinite(results[f"split{number}_test_{metric}"]).any():
            raise NoBestCandidate(
                f"no candidate is best, because the score is undefined on fold {number}, which "
                f"holds out {counted(len(held), 'row')}; if that is too few (R² needs "
                "two, AUC every class) use fewer folds or another scoring"
            )
    raise NoBestCandidate(
        "no candidate is best, because the score of each is undefined on some fold; "
        "use another scoring"
    )


def within_one_se(
    results: Mapping[str, Any], usable: Array, estimator: BaseEstimator, param_grid: Any
) -> int:
    """The simplest candidate whose mean score is within one standard error of the best."""
    n_folds = sum(key.startswith("split") and key.endswith("_test_score") for key in results)
    losses = np.where(usable, -results["mean_test_score"], np.inf)
    errors = results["std_test_score"] / np.sqrt(n_folds - 1)
    grids = [param_grid] if isinstance(param_grid, Mapping) else param_grid
    names = list(dict.fromkeys(name for grid in grids for name in grid))
    order = _simplest_first(estimator, names, results["params"])
    return order[choose(losses[order], "one_se", errors[order])]


def _simplest_first(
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


def _complexity(owner: Any, name: str, value: Any) -> float:
    if value is None:  # no limit, as in a tree's max_depth
        return math.inf
    return _SIGNS.get(f"{type(owner).__name__}.{name}", _SIGNS[name]) * value
