"""Extremely randomised trees that are cheap enough to fit inside every fold."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from foldpath.arrays import Array
from foldpath.estimators.base import Interval
from foldpath.estimators.tree_ensemble import EnsembleClassifier, EnsembleRegressor, TreeEnsemble
from foldpath.solvers.tree.bins import bin_columns
from foldpath.solvers.tree.extra_trees import Forest, forest_means, grow_forest


class _RandomisedTrees(TreeEnsemble):
    constraints = {
        "min_samples_split": [Interval(Integral, 2, None, closed="left")],
        "max_features": [Interval(Real, 0, 1, closed="right")],
    }
    forest_: Forest

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        min_samples_split: int = 5,
        max_features: float = 0.5,
        max_bins: int = 256,
        categorical: Sequence[int] = (),
        random_state: Any = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_split = min_samples_split
        self.max_features = max_features
        self.max_bins = max_bins
        self.categorical = categorical
        self.random_state = random_state

    def outputs(self, X: Array, sizes: Array, min_splits: Array | None = None) -> Array:
        """With rising `min_splits`, each size stands for a result with each of those in turn."""
        min_splits = np.array([self.min_samples_split]) if min_splits is None else min_splits
        means = np.concatenate(forest_means(self.forest_, self.converted(X), sizes, min_splits))
        # A node's shares are stored in single precision, so they add up to 1 only roughly.
        return means / means.sum(axis=-1, keepdims=True) if is_classifier(self) else means

    def _grow(self, X: Array, y: Array, n_classes: int, weights: Array, seed: int) -> None:
        self.forest_ = grow_forest(
            bin_columns(X, weights, self.max_bins),
            y,
            n_classes,
            weights,
            n_trees=self.n_estimators,
            # Counting a category's several columns would make the trees greedier, and so noisier.
            n_tried=max(1, round(self.max_features * self.n_features_in_)),
            min_split=int(self.min_samples_split),
            seed=seed,
        )


class RandomisedTreesRegressor(_RandomisedTrees, EnsembleRegressor):
    """Extremely randomised trees: the mean of deep trees whose thresholds are drawn at random.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    min_samples_split : int
        A node with fewer training rows, or less weight, is a leaf.
    max_features : float
        The share of the columns in which a node tries a threshold. A category counts as one.
    max_bins : int
        A column is split only between bins, which hold about equal numbers of rows. At most 256.
    categorical : sequence of int
        The columns that hold category codes, from 0.
    random_state : int, RandomState or None

    Attributes
    ----------
    forest_ : dict of arrays
    columns_ : dict of arrays
        How categories and gaps become the columns that the trees split.
    """


class RandomisedTreesClassifier(_RandomisedTrees, EnsembleClassifier):
    """Extremely randomised trees, whose probabilities are the classes' mean shares of the leaves.

    The parameters and attributes are those of `RandomisedTreesRegressor`, with `classes_`.
    """
