"""One candidate's predictions for the rows that each fold held out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params

from foldpath.arrays import Array
from foldpath.engine.folds import Folds
from foldpath.sklearn_search.refit import Chosen


def out_of_fold(
    chosen: Chosen,
    model: BaseEstimator,
    X: Any,
    y: Any,
    folds: Folds,
    arguments: Mapping[str, Any],
    n_jobs: int | None,
) -> dict[str, Array]:
    """The held-out `rows` in rising order, their `predictions` and any `probabilities`.

    `model` is the `chosen` candidate fitted to all the rows. Unlike `cross_val_predict`, the
    folds may hold out a row several times, or never.
    """
    with_classes = is_classifier(model) and hasattr(model, "predict_proba")
    one_target = with_classes and np.size(y) == len(y)
    classes = np.unique(y) if one_target else None
    parts = Parallel(n_jobs)(
        delayed(_predict)(chosen, model, X, y, fold, arguments, classes) for fold in folds
    )
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    order = np.argsort(joined["rows"], kind="stable")
    return {name: values[order] for name, values in joined.items()}


def _predict(
    chosen: Chosen,
    whole: BaseEstimator,
    X: Any,
    y: Any,
    fold: tuple[Array, Array],
    arguments: Mapping[str, Any],
    classes: Array | None,
) -> dict[str, Array]:
    train, held = fold
    rows, target = _safe_split(whole, X, y, train)
    model = chosen.fit(rows, target, _check_method_params(X, arguments, train))
    found = {"rows": held, "predictions": model.predict(_safe_split(model, X, y, held, train)[0])}
    if classes is not None:
        # A class that the fold never saw keeps its column.
        found["probabilities"] = np.zeros((len(held), len(classes)))
        seen = model.predict_proba(_safe_split(model, X, y, held, train)[0])
        found["probabilities"][:, np.searchsorted(classes, model.classes_)] = seen
    return found
