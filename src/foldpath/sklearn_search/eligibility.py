"""Deciding, before any fit, which of a grid search's candidates are eligible for a path."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics._scorer import _PassthroughScorer, _Scorer
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import type_of_target

from foldpath.arrays import BLOCK_CELLS, Array
from foldpath.engine.path import Candidate, UnsupportedData, as_bad_input
from foldpath.engine.plan import ALONE, Group, plan_groups
from foldpath.errors import FoldpathError
from foldpath.sklearn_search.scorers import Measure, measure_for, name_scorers
from foldpath.sklearn_search.shared_steps import Steps, can_share, earlier_steps

_CALLBACKS = "callbacks expect to hear of every fit"


@dataclass
class Eligibility:
    """The `groups` that go on paths, and why each other candidate is refitted, by its index."""

    reasons: dict[int, str] = field(default_factory=dict)
    groups: list[Group] = field(default_factory=list)
    measures: dict[int, list[Measure]] = field(default_factory=dict)
    """The scorers of each group, under the index of its first candidate."""
    y: Array = field(default_factory=lambda: np.empty(0))
    weights: Array | None = None


@dataclass(frozen=True)
class Plan:
    """What a search's settings decide: its `groups`, and the `steps` that refits have in common."""

    candidates: Sequence[Candidate]
    groups: list[Group]
    steps: list[Steps]
    shares_steps: bool = False

    def all_refitted(self) -> Eligibility:
        """Every candidate refitted."""
        return Eligibility(
            {index: group.reason for group in self.groups for index in group.indices}
        )


def plan_search(search: Any, y: Any) -> Plan:
    """Sort a search's candidates, at a cost that is small beside one fit of each."""
    estimator, scoring, candidates = search.estimator, search.scoring, []
    try:
        with as_bad_input():
            candidates = list(ParameterGrid(search.param_grid))
        _check_search(search, len(candidates), y)
        groups = plan_groups(estimator, candidates, allow_ties=search.allow_ties, gainful=True)
        steps = earlier_steps(estimator, candidates)
    except (UnsupportedData, FoldpathError) as error:  # scikit-learn will report bad settings
        everything = Group((), estimator, None, str(error), list(range(len(candidates))))
        return Plan(candidates, [everything], [()] * len(candidates))
    # A function may return one score or several, which only scikit-learn's own search finds out.
    named = not callable(scoring) or type(scoring) is _Scorer
    return Plan(candidates, groups, steps, named and can_share(steps))


def check_eligibility(
    estimator: BaseEstimator, groups: Sequence[Group], X: Any, y: Any, scorers: Any, routed: Any
) -> Eligibility:
    """Keep the groups whose paths can use this target, these scorers and the `routed` arguments."""
    eligible = Eligibility()
    try:
        eligible.y = _target(y, any(is_classifier(each.estimator) for each in groups))
        eligible.weights = fit_weights(estimator, routed.estimator.fit, len(eligible.y))
        named = name_scorers(scorers, routed.scorer.score).values()
        for _, arguments in named:
            _weights(arguments.get("sample_weight"), len(eligible.y))
    except UnsupportedData as refusal:
        eligible.reasons = {i: each.reason or str(refusal) for each in groups for i in each.indices}
        return eligible
    for group in groups:
        try:
            _check_steps(group)
            if type(estimator) is Pipeline and get_config()["enable_metadata_routing"]:
                _check_requests(group, named, routed.estimator.fit)
            measures = [measure_for(group.estimator, *each) for each in named]
        except UnsupportedData as refusal:
            eligible.reasons.update(dict.fromkeys(group.indices, str(refusal)))
        else:
            for part in _affordable(group, X, eligible.y):
                eligible.groups.append(part)
                eligible.measures[part.indices[0]] = measures
    return eligible


def _affordable(group: Group, X: Any, y: Array) -> Iterator[Group]:
    """Parts in which a number for each candidate, column and target takes no more room than X."""
    n_columns = math.prod(getattr(X, "shape", ())[1:]) or 1
    size = max(2, max(len(y), BLOCK_CELLS // n_columns) // (y[:1].size or 1))
    for start in range(0, len(group.indices), size):
        some = slice(start, start + size)
        yield replace(group, indices=group.indices[some], candidates=group.candidates[some])


def _check_search(search: Any, n_candidates: int, y: Any) -> None:
    if n_candidates < 2:
        raise UnsupportedData(ALONE)
    if y is None:
        raise UnsupportedData("there is no target")
    steps: Sequence[tuple[str, Any]] = ()
    if type(search.estimator) is Pipeline:
        with as_bad_input():
            search.estimator._validate_steps()
        steps = search.estimator.steps
    if any(map(_has_callbacks, [search, search.estimator, *(step for _, step in steps)])):
        raise UnsupportedData(_CALLBACKS)
    if get_config()["array_api_dispatch"]:
        raise UnsupportedData("array API dispatch is on")


def _check_steps(group: Group) -> None:
    if group.path_type is None:
        raise UnsupportedData(group.reason)
    if len(group.indices) == 1:
        raise UnsupportedData(ALONE)
    steps = [*group.head, group.estimator]
    if hasattr(steps[0], "__sklearn_tags__") and get_tags(steps[0]).input_tags.pairwise:
        raise UnsupportedData("the input is a precomputed kernel or distance matrix")
    if any(map(_has_callbacks, steps)):
        raise UnsupportedData(_CALLBACKS)


def _check_requests(group: Group, scorers: Iterable[tuple[Any, Any]], fitting: Any) -> None:
    """A pipeline routes its arguments onwards. A path is right if all reach the last step alone."""
    scoring = {k for each, keys in scorers if type(each) is _PassthroughScorer for k in keys}
    for step in group.head if fitting or scoring else ():
        requests = get_routing_for_object(step)
        if any(requests.consumes(each, {*fitting, *scoring}) for each in ("fit", "transform")):
            raise UnsupportedData("an earlier step of the pipeline asks for metadata")
    last = get_routing_for_object(group.estimator)
    for method, names in (("fit", set(fitting)), ("score", scoring)):
        if names - {"sample_weight"} or last.consumes(method, names) != names:
            raise UnsupportedData(f"the last step's {method} does not get the metadata as given")


def _target(y: Any, for_classes: bool) -> Array:
    target = np.asarray(y)
    if target.ndim not in (1, 2) or not (for_classes or target.dtype.kind in "biuf"):
        raise UnsupportedData("the target is not a dense array of numbers")
    try:
        if not for_classes or type_of_target(target) in ("binary", "multiclass"):
            return target
    except (TypeError, ValueError) as error:
        raise UnsupportedData(str(error)) from error
    raise UnsupportedData("the target is not one column of classes")


def fit_weights(
    estimator: BaseEstimator, arguments: Mapping[str, Any], n_rows: int
) -> Array | None:
    """The last step's sample weights, if they are the only one of `fit`'s `arguments`."""
    name = "sample_weight"
    if type(estimator) is Pipeline and not get_config()["enable_metadata_routing"]:
        name = f"{estimator.steps[-1][0]}__{name}"
    if type(estimator) is Pipeline and arguments.keys() & set(estimator.transform_input or ()):
        raise UnsupportedData("the pipeline transforms a fit parameter")
    if others := sorted(arguments.keys() - {name}):
        raise UnsupportedData(f"a path does not take the fit parameter {others[0]}")
    return _weights(arguments.get(name), n_rows)


def _weights(given: Any, n_rows: int) -> Array | None:
    if given is None:
        return None
    weights = np.asarray(given)
    if weights.shape == (n_rows,) and weights.dtype.kind in "biuf":
        weights = weights.astype(np.float64)
        if np.isfinite(weights).all() and weights.min() >= 0:
            return weights
    raise UnsupportedData("the sample weights are not a number, at least 0, for each row")


def _has_callbacks(estimator: Any) -> bool:
    return bool(getattr(estimator, "_skl_callbacks", ()))
