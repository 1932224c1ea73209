"""Handing weights, groups and times to those steps of a pipeline whose `fit` asks for them."""

from collections.abc import Mapping
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from foldpath.arrays import Array


def fit_parameters(estimator: Any, row_data: Mapping[str, Array]) -> dict[str, Array]:
    """The keyword arguments of `estimator.fit` that bring it, or its steps, what each can use."""
    if not isinstance(estimator, Pipeline):
        return {name: each for name, each in row_data.items() if has_fit_parameter(estimator, name)}
    return {
        f"{step}__{name}": values
        for step, inner in estimator.steps
        for name, values in fit_parameters(inner, row_data).items()
    }


def takes_weights(estimator: Any) -> bool:
    """Whether the estimator, or a pipeline's last step, can be fitted to weighted rows."""
    if isinstance(estimator, Pipeline):
        return takes_weights(estimator[-1])
    return bool(has_fit_parameter(estimator, "sample_weight"))
