"""Sorting a grid's candidates into the groups that one path can fit together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from foldpath.engine.parameters import invalid_value, not_understood, understood
from foldpath.engine.path import Candidate, Path, as_bad_input, is_fault, path_for, refit_reason

ALONE = "one candidate has no work to share"
PIPELINE_PARAMETERS = understood("steps memory verbose transform_input")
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


@dataclass
class _Siblings:
    """Candidates that differ only in swept parameters, before any estimator is built for them."""

    early: Candidate
    last: Any
    looped: Candidate
    swept: dict[int, Candidate] = field(default_factory=dict)


def plan_groups(
    estimator: BaseEstimator,
    candidates: Sequence[Candidate],
    *,
    allow_ties: bool = False,
    gainful: bool = False,
) -> list[Group]:
    """Partition the candidates of an estimator, or of a pipeline, into groups.

    A path that is equal only up to ties is taken where `random_state` is None, since any way of
    breaking them is then a valid fit, and elsewhere only with `allow_ties`. With `gainful`, a path
    is taken only for several candidates, and a group without one holds just indices and a reason.
    """
    heads: dict[Hashable, tuple[list[BaseEstimator], str]] = {}
    lasts: dict[Hashable, BaseEstimator] = {}
    checked: dict[Hashable, str | None] = {}
    groups = []
    for (head_key, last_key), siblings in _sorted(estimator, candidates).items():
        path_type = path_for(type(siblings.last))
        if siblings.last is None or (gainful and (path_type is None or len(siblings.swept) == 1)):
            reason = ALONE if path_type else _refusal(None, siblings.last, {}, checked)
            groups.append(
                Group((), estimator, None, reason, [*siblings.swept], [*siblings.swept.values()])
            )
            continue
        if head_key not in heads:
            heads[head_key] = (
                _head(estimator, siblings.early) if type(estimator) is Pipeline else ([], "")
            )
        if last_key not in lasts:
            lasts[last_key] = _with_parameters(siblings.last, siblings.looped)
        (head, unknown), last = heads[head_key], lasts[last_key]
        tied = path_type and path_type.guarantee == "ties" and not allow_ties
        fixed = _FIXED_TIES if tied and getattr(last, "random_state", 0) is not None else ""
        parts: dict[str, Group] = {}
        for index, swept in siblings.swept.items():
            reason = _refusal(path_type, last, swept, checked) or unknown or fixed
            if reason not in parts:
                parts[reason] = Group(head, last, None if reason else path_type, reason)
            parts[reason].add(index, swept)
        groups += parts.values()
    return groups


def _sorted(
    estimator: BaseEstimator, candidates: Sequence[Candidate]
) -> dict[tuple[Hashable, Hashable], _Siblings]:
    """The candidates, keyed by the unswept settings of the earlier steps and of the last."""
    piped = type(estimator) is Pipeline
    name, default = estimator.steps[-1] if piped else ("", estimator)
    prefix = f"{name}__" if piped else ""
    found: dict[tuple[Hashable, Hashable], _Siblings] = {}
    for index, candidate in enumerate(candidates):
        last = candidate.get(name, default)
        if piped and ("steps" in candidate or not hasattr(last, "fit")):
            found.setdefault((None, None), _Siblings({}, None, {})).swept[index] = candidate
            continue
        path_type = path_for(type(last))
        own = {k.removeprefix(prefix): v for k, v in candidate.items() if k.startswith(prefix)}
        early = {k: v for k, v in candidate.items() if not k.startswith(prefix) and k != name}
        sweeps = path_type.sweeps if path_type else tuple(own)
        present = [k for k in sweeps if k in own or hasattr(last, k)]  # one may have been removed
        swept = {k: own.pop(k) if k in own else getattr(last, k) for k in present}
        key = settings_key(early), (id(last), settings_key(own))
        if key not in found:
            found[key] = _Siblings(early, last, own)
        found[key].swept[index] = swept
    return found


def seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """The same estimator, with `seed` for each `random_state` that was left unset."""
    parameters = estimator.get_params()
    unset = [k for k, v in parameters.items() if k.endswith("random_state") and v is None]
    return estimator.set_params(**dict.fromkeys(unset, seed)) if unset else estimator


def _refusal(
    path_type: type[Path] | None,
    estimator: BaseEstimator,
    swept: Candidate,
    checked: dict[Hashable, str | None],
) -> str:
    """Why a candidate is refitted, or "". `checked` spares validating any value twice."""
    if estimator is None:
        return "the pipeline has no fixed last step to sweep"
    if path_type is None:
        return f"{type(estimator).__name__} has no path"

    def check(values: Candidate) -> str:
        known = path_type.understands
        unknown = "" if known is None else not_understood(known, type(estimator), values)
        return invalid_value(estimator, values) or unknown

    if id(estimator) not in checked:
        shared = estimator.get_params(deep=False)
        checked[id(estimator)] = check({k: v for k, v in shared.items() if k not in swept})
    complaint = checked[id(estimator)]
    for name, value in swept.items():
        key: Any = (type(estimator), name, _identity(value))
        if key not in checked:
            checked[key] = check({name: value})
        complaint = complaint or checked[key]
    try:
        return complaint or path_type.unsupported(estimator, swept) or ""
    except Exception as error:
        if is_fault(path_type, error):
            raise
        return refit_reason(error)


def _head(pipeline: Pipeline, parameters: Candidate) -> tuple[list[BaseEstimator], str]:
    """The steps before the last, and why running them in turn would differ from it, if so."""
    if parameters:
        pipeline = _with_parameters(pipeline, parameters)
    own = pipeline.get_params(deep=False) | {"memory": None}  # any directory's name will do
    steps = [step for _, step in pipeline.steps[:-1] if step not in (None, "passthrough")]
    return steps, not_understood(PIPELINE_PARAMETERS, Pipeline, own)


def _with_parameters(estimator: BaseEstimator, parameters: Candidate) -> BaseEstimator:
    with as_bad_input():
        return clone(estimator).set_params(**clone(parameters, safe=False))


def settings_key(parameters: Candidate) -> Hashable:
    """Equal for the same parameters with equal plain values, or with the very same objects."""
    return frozenset((name, _identity(value)) for name, value in parameters.items())


def _identity(value: Any) -> Hashable:
    if type(value) is tuple:
        return tuple(map(_identity, value))
    return (type(value), value) if isinstance(value, str | Number) else id(value)
