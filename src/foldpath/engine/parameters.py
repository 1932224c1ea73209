"""Which of another library's parameters a path understands, so that a new one is never ignored."""

from collections.abc import Mapping
from functools import cache
from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import InvalidParameterError, validate_parameter_constraints

type Understood = Mapping[str, frozenset[str]]
"""Parameters that are swept, honoured or without effect, each with the strings that it may be."""


def understood(names: str = "", **options: str) -> Understood:
    """Parameters that are never a string, and those with `options`. Spaces separate the words."""
    words = dict.fromkeys(names.split(), "") | options
    return {name: frozenset(each.split()) for name, each in words.items()}


def not_understood(known: Understood, estimator_type: type, values: Mapping[str, Any]) -> str:
    """Why these values call for a refit, or "".

    An unlisted parameter passes only at a default of None or False, which leaves a feature off.
    Any other default, such as "auto", may be a change in how the estimator fits.
    """
    defaults = _defaults(estimator_type)
    for name, value in values.items():
        if name not in defaults:
            return f"{estimator_type.__name__} has no parameter {name}"
        if name not in known:
            if not (value is defaults[name] and (value is None or value is False)):
                return f"the path does not handle the parameter {name}"
        elif isinstance(value, str) and value not in known[name]:
            return f"the path does not handle {name}={value!r}"
    return ""


@cache
def _defaults(estimator_type: type) -> Mapping[str, Any]:
    return {name: each.default for name, each in signature(estimator_type).parameters.items()}


def invalid_value(estimator: BaseEstimator, values: Mapping[str, Any]) -> str | None:
    """The complaint that `fit` would make about these parameter values, if any.

    scikit-learn has no public way to validate parameters without fitting.
    """
    constraints = getattr(estimator, "_parameter_constraints", {})
    try:
        validate_parameter_constraints(constraints, values, type(estimator).__name__)
    except InvalidParameterError as error:
        return str(error)
    return None
