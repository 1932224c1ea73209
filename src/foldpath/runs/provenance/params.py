"""A run's MLflow params: the settings that a person would compare runs on, and what it chose."""

__lazy_modules__ = ["foldpath.estimators.blend", "foldpath.selection.nested.blending"]

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from foldpath.config.composer import Config, leaves
from foldpath.config.overrides import parse_override
from foldpath.errors import FoldpathError
from foldpath.estimators.blend import BlendClassifier, BlendRegressor
from foldpath.selection.nested.blending import BLEND
from foldpath.settings import read_number
from foldpath.studies.result import Result

_ABOUT = (
    "families",
    "formats",
    "data.description",
    "model.description",
    "model.encoding",
    "model.extrapolates",
    "model.unskew",
    "model.knobs",
    "model.limits",
    "model.regressor._target_",
    "model.classifier._target_",
    "study.description",
    "study.trial",
    "study.tune_threshold",
)
"""Keys that describe a study or a family, and set nothing in which two of its runs would differ."""
_ABOUT_BUILT_IN = {
    "foldpath.trials.compare": (
        *("study.for_regression", "study.for_classes", "study.for_wide_classes"),
        *("study.log_models", "study.sizes"),
    ),
    "foldpath.trials.tune": ("study.names", "study.written_for"),
}
_POWER = re.compile(r"(2|10)\*\*(-?\d+(?:\.\d+)?)")
_UNUSED_BY_SPLIT = {"kfold": "train", "holdout": "folds"}
_NAMES = ("name", "path", "target", "positive", "group", "time", "weight", "sheet")
"""Keys of `data` whose values are text, even if they look like `1/2`."""


def params_of(settings: Config, overrides: Sequence[str]) -> dict[str, str]:
    """The settings that have a value, under dotted names, and each override under its own key."""
    values = dict(leaves(settings))
    about = (*_ABOUT, *_ABOUT_BUILT_IN.get(str(values.get("study.trial")), ()))
    left_out = tuple(f"{key}." for key in about) + tuple(
        f"{key.removesuffix('kind')}{_UNUSED_BY_SPLIT[value]}."
        for key, value in values.items()
        if key.endswith(".kind") and isinstance(value, str) and value in _UNUSED_BY_SPLIT
    )
    params = {
        key: value
        for key, value in values.items()
        if value not in (None, [], {}) and not f"{key}.".startswith(left_out)
    }
    for override in map(parse_override, overrides):
        key = override.key_or_group
        if key.partition(".")[0] in settings and key != "formats" and not override.is_delete():
            # What is no single setting is a config group, as in `model=knn`, or a mapping.
            params[key] = values[key] if key in values else override.get_value_element_as_str()
    # MLflow's parallel coordinates have a linear axis, on which they label 2**-31 as 0.00000.
    exponents = {
        f"{key}.log{power[1]}": power[2]
        for key, value in params.items()
        if isinstance(value, str) and (power := _POWER.fullmatch(value))
    }
    return {key: _as_text(key, value) for key, value in params.items()} | exponents


def flatten(values: Mapping[str, Any]) -> dict[str, str]:
    """Nested values as text under dotted names."""
    return {key: _as_text(key, value) for key, value in leaves(values)}


def chosen_params(result: Result, config: Config) -> dict[str, str]:
    """The family of the delivered model and its tuned hyperparameters, read from the estimator."""
    estimator = getattr(result.model, "estimator", None)
    if estimator is None or not hasattr(estimator, "get_params"):
        return {}
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    if isinstance(last, BlendRegressor | BlendClassifier) and BLEND in result.children:
        weights = {k: v for k, v in result.children[BLEND].params.items() if k != "model"}
        return flatten({"chosen": {"model": BLEND, "weight": weights}})
    fitted, kind = last.get_params(), type(last).__name__

    def made_it(name: str, family: Config) -> bool:
        """Whether the family builds this class, and its run chose these values."""
        targets = [(family.get(task) or {}).get("_target_") for task in ("regressor", "classifier")]
        chosen = result.children[name].params
        return any(str(target).endswith(f".{kind}") for target in targets) and all(
            np.array_equal(fitted[key], value) for key, value in chosen.items() if key in fitted
        )

    families = config.get("families", {})
    found = [families[n] for n in result.children if n in families and made_it(n, families[n])]
    if not result.children and isinstance(config.get("model"), dict):
        found = [config["model"]]
    if len(found) != 1:
        return {"chosen.model": kind}
    tuned = {key: fitted[key] for key in found[0].get("grid") or () if key in fitted}
    return flatten({"chosen": {"model": found[0].get("name", kind), **tuned}})


def _as_text(key: str, value: Any) -> str:
    is_name = key.removeprefix("data.") in _NAMES or key.endswith(".name")
    if isinstance(value, str) and not is_name and ("**" in value or "/" in value or "e" in value):
        with suppress(FoldpathError):
            value = read_number(value)
    # MLflow sorts params as text and cuts off their ends, and an exponent would survive neither.
    if isinstance(value, float) and 1e-20 < abs(value) < 1e20:
        return np.format_float_positional(value, trim="0")
    if value is None or isinstance(value, list | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
