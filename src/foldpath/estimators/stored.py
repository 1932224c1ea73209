"""Predict-only copies of scikit-learn's forests and dummy estimators, for saved models.

scikit-learn promises nothing about loading its objects in another release, so these are read
through their documented attributes and predict the same numbers without them.
"""

__lazy_modules__ = ["foldpath.solvers.forest", "sklearn.ensemble"]

from copy import copy
from typing import Any, NoReturn

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import validate_data

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.estimators.blend import BlendClassifier, BlendRegressor
from foldpath.estimators.target_scale import TargetPipeline
from foldpath.solvers.forest import Trees, mean_of_leaves


class _Stored(BaseEstimator):
    def fit(self, X: Any, y: Any) -> NoReturn:
        """Refuse, since only the fit was kept."""
        raise FoldpathError("a saved forest or baseline only predicts; rerun its study to refit it")

    def _values(self, X: Any) -> Array:
        raise NotImplementedError


class _Regressor(RegressorMixin, _Stored):
    def predict(self, X: Any) -> Array:
        """Predictions of shape (n_rows,)."""
        return self._values(X)[:, 0]


class _Classifier(ClassifierMixin, _Stored):
    def predict_proba(self, X: Any) -> Array:
        """Probabilities of shape (n_rows, n_classes)."""
        return self._values(X)

    def predict(self, X: Any) -> Array:
        """The most probable class, a tie going to the first in `classes_`."""
        return self.classes_[self._values(X).argmax(axis=1)]


class _Constant(_Stored):
    value_: Array

    def _values(self, X: Any) -> Array:
        return np.tile(self.value_, (len(X), 1))


class _Forest(_Stored):
    trees_: Trees

    def _values(self, X: Any) -> Array:
        # scikit-learn chose the thresholds for values rounded to single precision.
        X = validate_data(
            self, X, dtype=np.float32, order="C", ensure_all_finite="allow-nan", reset=False
        )
        return mean_of_leaves(self.trees_, X)


class ConstantRegressor(_Constant, _Regressor):
    """A fitted `DummyRegressor`. `value_` has shape (1,)."""


class ConstantClassifier(_Constant, _Classifier):
    """A fitted `DummyClassifier`. `value_` holds the frequency of each of `classes_`."""


class ForestRegressor(_Forest, _Regressor):
    """A fitted `RandomForestRegressor`, as the arrays `trees_`."""


class ForestClassifier(_Forest, _Classifier):
    """A fitted `RandomForestClassifier`, as the arrays `trees_`."""


def stored_form(estimator: Any) -> Any:
    """The fitted estimator, with any forest or baseline that arrays can reproduce replaced."""
    kind = type(estimator)
    stored: _Stored
    if kind in (Pipeline, TargetPipeline):
        pipeline = copy(estimator)
        pipeline.steps = [(name, stored_form(step)) for name, step in estimator.steps]
        return pipeline
    if kind in (BlendRegressor, BlendClassifier):
        members = [stored_form(each) for each in estimator.estimators_]
        return copy(estimator).set_params(estimators=()).holding(members)
    if getattr(estimator, "n_outputs_", None) != 1:
        return estimator
    if kind is DummyRegressor:
        stored = ConstantRegressor()
        stored.value_ = np.ravel(estimator.constant_)
    elif kind is DummyClassifier:
        if estimator.strategy != "prior":
            return estimator
        stored = ConstantClassifier()
        stored.value_ = estimator.class_prior_
    elif kind in (RandomForestRegressor, RandomForestClassifier):
        if getattr(estimator, "is_categorical_", None) is not None:
            return estimator
        stored = ForestRegressor() if kind is RandomForestRegressor else ForestClassifier()
        stored.trees_ = _joined([each.tree_ for each in estimator.estimators_])
        stored.n_features_in_ = estimator.n_features_in_
    else:
        return estimator
    if is_classifier(stored):
        stored.classes_ = estimator.classes_
    return stored


def _joined(trees: list[Any]) -> Trees:
    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees])

    sizes = [len(tree.feature) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    offsets, left = np.repeat(roots, sizes), joined("children_left")
    leaf = left == -1
    return Trees(
        root=roots,
        left=np.where(leaf, -1, left + offsets),
        right=np.where(leaf, -1, joined("children_right") + offsets),
        feature=joined("feature"),
        threshold=joined("threshold"),
        missing_left=joined("missing_go_to_left").astype(bool),
        value=np.where(leaf[:, None], joined("value")[:, 0], 0),  # zeros compress to nothing
    )
