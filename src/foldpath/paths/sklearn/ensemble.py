"""Every size of scikit-learn's forests and boosting. The trees are its own."""

from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.ensemble._gradient_boosting import predict_stages
from sklearn.metrics import get_scorer_names
from sklearn.utils._openmp_helpers import _openmp_effective_n_threads
from sklearn.utils.validation import validate_data

from foldpath.arrays import Array
from foldpath.engine.parameters import understood
from foldpath.engine.path import Candidate, register_path
from foldpath.paths.native.ensemble import SizePath

_GROWTH = "max_depth max_leaf_nodes min_samples_leaf random_state verbose warm_start"
_SPLITS = "min_samples_split min_weight_fraction_leaf min_impurity_decrease ccp_alpha"
_ROUNDS = "learning_rate validation_fraction n_iter_no_change tol"


@register_path(
    RandomForestRegressor, RandomForestClassifier, ExtraTreesRegressor, ExtraTreesClassifier
)
class ForestPath(SizePath):
    """The running mean of the trees' predictions."""

    sweeps = ("n_estimators",)
    understands = understood(
        f"n_estimators {_GROWTH} {_SPLITS} bootstrap oob_score n_jobs max_samples monotonic_cst",
        criterion="gini entropy log_loss squared_error absolute_error poisson",
        max_features="sqrt log2",
        class_weight="balanced balanced_subsample",
        categorical_features="from_dtype",
    )
    accepts = frozenset({"weights", "targets", "missing", "sparse", "unconverted"})

    def predict(self, X: Any) -> Array:
        if is_classifier(self.estimator):
            return super().predict(X)
        means = self._means(X)
        return means[..., 0] if self.model.n_outputs_ == 1 else means

    def predict_proba(self, X: Any) -> Array:
        return self._means(X)

    def _means(self, X: Any) -> Array:
        X = self.model._validate_X_predict(X)
        total = np.zeros((X.shape[0], self.model.estimators_[0].tree_.value[0].size))

        def add(trees: slice) -> None:
            for tree in self.model.estimators_[trees]:
                np.add(total, tree.tree_.predict(X).reshape(total.shape), out=total)

        return self._running_sums(total, add) / self.sizes[:, None, None]


class _BoostingPath(SizePath):
    @abstractmethod
    def _scores(self, X: Any) -> Array:
        """The sums of the trees, of shape (n_candidates, n_rows, n_trees_per_round)."""

    def decision_function(self, X: Any) -> Array:
        scores = self._scores(X)
        return scores[..., 0] if scores.shape[-1] == 1 else scores

    def predict_proba(self, X: Any) -> Array:
        scores = self._scores(X)
        probabilities = self.model._loss.predict_proba(scores.reshape(-1, scores.shape[-1]))
        return probabilities.reshape(*scores.shape[:2], -1)

    def predict(self, X: Any) -> Array:
        scores = self.decision_function(X)
        if not is_classifier(self.estimator):
            return self.model._loss.link.inverse(scores)
        codes = scores.argmax(axis=-1) if scores.ndim == 3 else self._is_positive(scores)
        return self.classes_[codes.astype(np.intp)]

    @abstractmethod
    def _is_positive(self, scores: Array) -> Array:
        """scikit-learn's two kinds of boosting give a score of 0 to different classes."""


@register_path(GradientBoostingRegressor, GradientBoostingClassifier)
class GradientBoostingPath(_BoostingPath):
    """Boosting of exact trees."""

    sweeps = ("n_estimators",)
    understands = understood(
        f"n_estimators {_GROWTH} {_SPLITS} {_ROUNDS} subsample alpha",
        loss="log_loss exponential squared_error absolute_error huber quantile",
        criterion="deprecated friedman_mse squared_error",
        init="zero",
        max_features="sqrt log2",
    )
    accepts = frozenset({"weights", "sparse", "unconverted"})

    def _scores(self, X: Any) -> Array:
        model = self.model
        X = validate_data(model, X, dtype=np.float32, order="C", accept_sparse="csr", reset=False)
        total = model._raw_predict_init(X)
        return self._running_sums(
            total,
            lambda trees: predict_stages(model.estimators_[trees], X, model.learning_rate, total),
        )

    def _is_positive(self, scores: Array) -> Array:
        return scores >= 0


@register_path(HistGradientBoostingRegressor, HistGradientBoostingClassifier)
class HistogramBoostingPath(_BoostingPath):
    """Boosting of trees on binned columns."""

    sweeps = ("max_iter",)
    understands = understood(
        f"max_iter {_GROWTH} {_ROUNDS} quantile l2_regularization max_features max_bins "
        "monotonic_cst",
        loss="log_loss squared_error absolute_error gamma poisson quantile",
        categorical_features="from_dtype",
        interaction_cst="pairwise no_interactions",
        early_stopping="auto",
        scoring=" ".join(["loss", *get_scorer_names()]),
        class_weight="balanced",
    )
    accepts = frozenset({"weights", "missing", "unconverted"})

    @classmethod
    def unsupported(cls, estimator: BaseEstimator, candidate: Candidate) -> str | None:
        if callable(estimator.scoring):
            return "a scoring function may stop each size at a different round"
        return None

    def _scores(self, X: Any) -> Array:
        model, n_threads = self.model, _openmp_effective_n_threads()
        X = model._preprocess_X(X, reset=False)
        total = np.zeros((len(X), model.n_trees_per_iteration_), order="F")
        total += model._baseline_prediction
        return self._running_sums(
            total,
            lambda trees: model._predict_iterations(
                X, model._predictors[trees], total, False, n_threads
            ),
        )

    def _is_positive(self, scores: Array) -> Array:
        return scores > 0
