"""Every size of scikit-learn's forests and boosting. The trees are its own."""

from collections.abc import Iterable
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
from sklearn.metrics import get_scorer_names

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


class _StagedPath(SizePath):
    """Reads each size from the estimator's own `staged_` methods."""

    def predict(self, X: Any) -> Array:
        return self._at_sizes(self.model.staged_predict(X))

    def predict_proba(self, X: Any) -> Array:
        return self._at_sizes(self.model.staged_predict_proba(X))

    def decision_function(self, X: Any) -> Array:
        scores = self._at_sizes(self.model.staged_decision_function(X))
        return scores[..., 0] if scores.shape[2:] == (1,) else scores

    def _at_sizes(self, stages: Iterable[Array]) -> Array:
        """Sizes beyond the round at which the fit stopped early get its last stage."""
        wanted, kept = set(self.sizes.tolist()), {}
        for size, last in enumerate(stages, 1):
            if size in wanted:
                kept[size] = last
        return np.stack([kept.get(size, last) for size in self.sizes.tolist()])


@register_path(GradientBoostingRegressor, GradientBoostingClassifier)
class GradientBoostingPath(_StagedPath):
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


@register_path(HistGradientBoostingRegressor, HistGradientBoostingClassifier)
class HistogramBoostingPath(_StagedPath):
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
