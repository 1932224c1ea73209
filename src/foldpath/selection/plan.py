"""Sorting a grid's candidates into the groups that one path can fit together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils._param_validation import InvalidParameterError, validate_parameter_constraints

from foldpath.selection.path import Candidate, Path, registered_paths

_FIXED_TIES = "the path may break ties differently; set random_state=None, or allow_ties=True"


@dataclass
class Group:
    """Candidates that differ only in parameters of the last step which its path sweeps.

    With no `path_type` they are refitted one by one, for the given `reason`.
    """

    head: Sequence[BaseEstimator]
    """The unfitted steps before the last. Groups with equal steps share this one object."""
    estimator: BaseEstimator
    path_type: type[Path] | None
    reason: str = ""
    indices: list[int] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)

    def add(self, index: int, candidate: Candidate) -> None:
        self.indices.append(index)
        self.candidates.append(candidate)


def plan_groups(
    estimator: BaseEstimator, candidates: Sequence[Candidate], *, allow_ties: bool = False
) -> list[Group]:
    """Partition the candidates of an estimator, or of a pipeline, into groups.

    A path that is equal only up to ties is taken where `random_state` is None, since any way of
    breaking them is then a valid fit, and elsewhere only with `allow_ties`.
    """
    piped = type(estimator) is Pipeline
    name, default = estimator.steps[-1] if piped else ("", estimator)
    prefix = f"{name}__" if piped else ""
    heads: dict[Hashable, list[BaseEstimator]] = {}
    lasts: dict[Hashable, BaseEstimator] = {}
    groups: dict[Hashable, Group] = {}
    checked: dict[Hashable, str | None] = {}
    for index, candidate in enumerate(candidates):
        last = candidate.get(name, default)
        if piped and ("steps" in candidate or not hasattr(last, "fit")):
            whole = Group((), estimator, None, "the pipeline has no fixed last step to sweep")
            groups.setdefault("whole", whole).add(index, candidate)
            continue
        path_type = registered_paths().get(type(last))
        own = {k.removeprefix(prefix): v for k, v in candidate.items() if k.startswith(prefix)}
        early = {k: v for k, v in candidate.items() if not k.startswith(prefix) and k != name}
        sweeps = path_type.sweeps if path_type else tuple(own)
        swept = {k: own.pop(k) if k in own else getattr(last, k) for k in sweeps}
        head_key, last_key = _key(early), (id(last), _key(own))
        if head_key not in heads:
            heads[head_key] = _head(estimator, early) if piped else []
        if last_key not in lasts:
            lasts[last_key] = clone(last).set_params(**clone(own, safe=False))
        last = lasts[last_key]
        reason = _refusal(path_type, last, swept, checked)
        if path_type and path_type.guarantee == "ties" and not (reason or allow_ties):
            reason = "" if getattr(last, "random_state", 0) is None else _FIXED_TIES
        key = (head_key, last_key, reason)
        if key not in groups:
            groups[key] = Group(heads[head_key], last, None if reason else path_type, reason)
        groups[key].add(index, swept)
    return list(groups.values())


def invalid_value(estimator: BaseEstimator, values: Candidate) -> str | None:
    """The complaint that `fit` would make about these parameter values, if any."""
    constraints = getattr(estimator, "_parameter_constraints", {})
    try:
        validate_parameter_constraints(constraints, values, type(estimator).__name__)
    except InvalidParameterError as error:
        return str(error)
    return None


def _refusal(
    path_type: type[Path] | None,
    estimator: BaseEstimator,
    swept: Candidate,
    checked: dict[Hashable, str | None],
) -> str:
    """Why a candidate is refitted, or "". `checked` spares validating any value twice."""
    if path_type is None:
        return f"{type(estimator).__name__} has no path"
    if id(estimator) not in checked:
        shared = estimator.get_params(deep=False)
        checked[id(estimator)] = invalid_value(
            estimator, {name: value for name, value in shared.items() if name not in swept}
        )
    complaint = checked[id(estimator)]
    for name, value in swept.items():
        key: Hashable = (type(estimator), name, _identity(value))
        if key not in checked:
            checked[key] = invalid_value(estimator, {name: value})
        complaint = complaint or checked[key]
    return complaint or path_type.unsupported(estimator, swept) or ""


def _head(pipeline: Pipeline, parameters: Candidate) -> list[BaseEstimator]:
    if parameters:
        pipeline = clone(pipeline).set_params(**clone(parameters, safe=False))
    return [step for _, step in pipeline.steps[:-1] if step not in (None, "passthrough")]


def _key(parameters: Candidate) -> Hashable:
    return frozenset((name, _identity(value)) for name, value in parameters.items())


def _identity(value: Any) -> Hashable:
    return (type(value), value) if isinstance(value, str | Number) else id(value)
