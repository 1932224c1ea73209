"""A user's estimators and pipelines as families, with no YAML."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from foldpath.arrays import at_most
from foldpath.data.dataset import Dataset
from foldpath.data.table import listed, quote
from foldpath.errors import FoldpathError, first_line
from foldpath.estimators.named_columns import NamedColumns
from foldpath.selection.family import Family
from foldpath.selection.nested.blending import BLEND
from foldpath.studies.compare.verdict import BASELINE

_TRIED_ROWS = 300
"""Of each class, in the one fit that shows which form of the columns a model can take."""


def own_estimators(models: Any) -> dict[str, BaseEstimator]:
    """The estimators by name in `models`, which is a mapping of them or a list that holds such."""
    if isinstance(models, str):
        return {}
    found: dict[str, BaseEstimator] = {}
    for entry in models if isinstance(models, list) else [models]:
        if hasattr(entry, "fit"):
            raise FoldpathError('give each estimator a name, as in models={"mine": estimator}')
        if isinstance(entry, Mapping) and (entry is models or _holds_estimators(entry)):
            for name, estimator in entry.items():
                _check(name, estimator)
            found |= entry
    return found


def implied_task(estimators: Mapping[str, BaseEstimator]) -> str | None:
    """The task that they are all for, if there is one."""
    tasks = {"classification" if is_classifier(e) else "regression" for e in estimators.values()}
    return tasks.pop() if len(tasks) == 1 else None


def with_families(models: Any, defaults: Sequence[str], data: Dataset) -> Any:
    """`study.models`, with a family for each estimator. A mapping alone joins the `defaults`."""
    if isinstance(models, Mapping):
        models = [*defaults, models]
    if not isinstance(models, list):
        return models
    entries: list[Any] = []
    for entry in models:
        if isinstance(entry, Mapping) and (not entry or _holds_estimators(entry)):
            entries += [_family(name, estimator, data) for name, estimator in entry.items()]
        else:
            entries.append(entry)
    return entries


def _holds_estimators(entry: Mapping[str, Any]) -> bool:
    return any(hasattr(each, "fit") for each in entry.values())


def _check(name: Any, estimator: Any) -> None:
    if not isinstance(name, str) or not name.strip() or name in (BASELINE, BLEND):
        raise FoldpathError(f"a model cannot be called {quote(name)}; give it another name")
    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if not is_instance or not (is_classifier(estimator) or is_regressor(estimator)):
        raise FoldpathError(
            f"model {name} must be a scikit-learn classifier or regressor, such as Ridge(); name "
            'built-in families in a list, as in models=["ridge", {"mine": estimator}]'
        )


def _family(name: str, estimator: BaseEstimator, data: Dataset) -> Family:
    """The family that is given the columns as they are or, if it refuses those, encoded."""
    problem, kind = data.problem, "classifier" if is_classifier(estimator) else "regressor"
    forms = [(estimator, "unscaled")]
    if isinstance(estimator, Pipeline):
        named = Pipeline([("foldpath_columns", _named_columns(data)), *estimator.steps])
        forms.insert(0, (named, "none"))
    elif not problem.categorical and np.isnan(problem.X).any():
        forms.insert(0, (estimator, "none"))
    classes = problem.y if problem.n_classes else np.zeros(len(problem))
    rows = [at_most(np.flatnonzero(classes == each), _TRIED_ROWS, 0) for each in np.unique(classes)]
    tried, errors = problem.take(np.sort(np.concatenate(rows))), []
    for model, encoding in forms:
        config = {"_target_": "sklearn.base.clone", "estimator": model}
        family = Family.parse({"name": name, kind: config, "encoding": encoding})
        pipeline = family.pipeline(tried, 0)
        try:
            with warnings.catch_warnings(action="ignore"):
                pipeline.fit(tried.X, tried.y)
        except (KeyError, TypeError, ValueError) as error:
            errors.append(error)
        else:
            return family
    raise FoldpathError(
        f"model {name} cannot be fitted: {first_line(errors[0]).rstrip('.')}. The columns that "
        f"are used are {listed(_named_columns(data).names, most=30)}"
    ) from errors[0]


def _named_columns(data: Dataset) -> NamedColumns:
    words = set(data.problem.text_columns)
    kept = [at for at in range(len(data.features)) if at not in words]
    labels = [list(data.categories.get(at, ())) for at in kept]
    # The codes of false and true are already the numbers that stand for them.
    labels = [[] if each == ["false", "true"] else each for each in labels]
    return NamedColumns([data.features[at] for at in kept], labels)
