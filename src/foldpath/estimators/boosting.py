"""Gradient boosting that is cheap enough to fit inside every fold of a nested comparison."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import is_classifier

from foldpath.arrays import Array
from foldpath.estimators.base import Interval
from foldpath.estimators.tree_ensemble import EnsembleClassifier, EnsembleRegressor, TreeEnsemble
from foldpath.solvers.boosting import Booster, Ensemble, add_trees, useful_rounds
from foldpath.solvers.boosting.histogram_tree import Growth
from foldpath.solvers.tree.bins import bin_columns


class _Boosting(TreeEnsemble):
    constraints = {
        "learning_rate": [Interval(Real, 0, 1, closed="right")],
        "max_depth": [Interval(Integral, 1, 10, closed="both")],
        "penalty": [Interval(Real, 0, None, closed="neither")],
        "min_samples_leaf": [Interval(Integral, 1, None, closed="left")],
        "subsample": [Interval(Real, 0, 1, closed="right")],
        "max_features": [Interval(Real, 0, 1, closed="right")],
        "batch_size": [Interval(Integral, 1, None, closed="left"), None],
        "max_thresholds": [Interval(Integral, 1, 255, closed="both")],
        "split_noise": [Interval(Real, 0, 10, closed="both")],
        "symmetric": ["boolean"],
        "patience": [Interval(Integral, 1, None, closed="left"), None],
    }
    ensemble_: Ensemble
    # A stored model may lack these.
    subsample = max_features = 1.0
    max_thresholds = 255
    split_noise = 0.0
    symmetric = False
    patience: int | None = None
    batch_size: int | None = None

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        learning_rate: float = 0.15,
        max_depth: int = 5,
        min_samples_leaf: int = 8,
        penalty: float = 2.0,
        max_bins: int = 128,
        subsample: float = 1.0,
        max_features: float = 1.0,
        batch_size: int | None = None,
        max_thresholds: int = 255,
        split_noise: float = 0.0,
        symmetric: bool = False,
        patience: int | None = None,
        categorical: Sequence[int] = (),
        random_state: Any = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.penalty = penalty
        self.max_bins = max_bins
        self.subsample = subsample
        self.max_features = max_features
        self.batch_size = batch_size
        self.max_thresholds = max_thresholds
        self.split_noise = split_noise
        self.symmetric = symmetric
        self.patience = patience
        self.categorical = categorical
        self.random_state = random_state

    def outputs(self, X: Array, sizes: Array) -> Array:
        X, ensemble = self.converted(X), self.ensemble_
        scores = np.empty((len(sizes), len(X), len(ensemble["start"])))
        for index, size in enumerate(sizes):
            scores[index] = scores[index - 1] if index else ensemble["start"]
            add_trees(ensemble, slice(sizes[index - 1] if index else 0, size), X, scores[index])
        return softmax(scores, axis=-1) if is_classifier(self) else scores

    def _grow(self, X: Array, y: Array, n_classes: int, weights: Array, seed: int) -> None:
        growth = Growth(
            depth=int(self.max_depth),
            min_leaf=self.min_samples_leaf,
            penalty=float(self.penalty),
            row_share=float(self.subsample),
            column_share=self.max_features,
            max_thresholds=int(self.max_thresholds),
            symmetric=bool(self.symmetric),
            noise=self.split_noise,
            batch=self.batch_size,
        )
        bins = bin_columns(X, weights, self.max_bins)
        if len(y) > (self.batch_size or len(y)):
            order = np.random.default_rng([seed, 2]).permutation(len(y))
            bins, y, weights = bins._replace(codes=bins.codes[order]), y[order], weights[order]
        problem = bins, y, n_classes, weights, growth, seed
        rounds, rate = self.n_estimators, float(self.learning_rate)
        if self.patience:
            rounds = useful_rounds(*problem, rate=rate, patience=self.patience, most=rounds)
        self.ensemble_ = Booster(*problem).run(rounds, rate)


class BoostingRegressor(_Boosting, EnsembleRegressor):
    """Gradient boosting of the squared error: each small tree fits the residuals so far.

    Parameters
    ----------
    n_estimators : int
        The most rounds. Each adds one tree.
    learning_rate : float
        The share of each tree that is added.
    max_depth : int
        From 1 to 10.
    min_samples_leaf : int
        The fewest training rows in a leaf, or an eighth of all the rows if that is fewer.
    penalty : float
        Shrinks each leaf as if it held this many more rows with no residual.
    max_bins : int
        A column is split only between bins, which hold about equal numbers of rows. At most 256.
    subsample, max_features : float
        The shares of the rows and of the columns, drawn for each tree, that choose its splits. All
        the rows then set its leaves.
    batch_size : int or None
        The most rows from which a tree's `subsample` is drawn. They are random, and new each round.
    max_thresholds : int
        A tree sees at most this many of a column's thresholds, evenly spaced from a random start.
    split_noise : float
        Each split's gain is multiplied by a random factor, whose logarithm has this deviation.
    symmetric : bool
        All the nodes at one depth share a split. One that it would leave too small stays whole.
    patience : int or None
        Stop well after the best round of a quick trial on the training rows: at 1.5 times that
        round, and this many more.
    categorical : sequence of int
        The columns that hold category codes, from 0.
    random_state : int, RandomState or None

    Attributes
    ----------
    ensemble_ : dict of arrays
        `start`, and each round's `feature`, `threshold` and `value`.
    columns_ : dict of arrays
        How categories and gaps become the columns that the trees split.
    """


class BoostingClassifier(_Boosting, EnsembleClassifier):
    """Boosting of the log loss, with one tree a round however many classes there are.

    The parameters are those of `BoostingRegressor`. `min_samples_leaf` counts rows of average
    Hessian, so a leaf needs more of the rows whose class is already certain. `penalty` is added
    to a leaf's sum of p(1 - p).

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    ensemble_, columns_ : dicts of arrays
    """
