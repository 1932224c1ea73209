"""Decision trees for which the tree of depth d is the deep tree cut at d."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_random_state

from foldpath.arrays import Array
from foldpath.estimators.base import Estimator, Interval, StrOptions, check_weights
from foldpath.solvers.tree import Criterion, Nodes, find_leaves, grow_tree


class _CutTree(Estimator):
    constraints = {
        "max_depth": [Interval(Integral, 0, None, closed="left"), None],
        "min_samples_leaf": [Interval(Integral, 1, None, closed="left")],
        "random_state": [Interval(Integral, 0, 2**32, closed="left"), None],
    }
    max_depth: int | None
    criterion: Criterion
    min_samples_leaf: int
    random_state: int | None
    nodes_: Nodes

    def grow(self, X: Array, y: Array, weights: Array | None, max_depth: int | None) -> Nodes:
        """Grow a tree on validated arrays, with class codes, without changing the estimator."""
        weights = check_weights(weights, X)
        columns = np.arange(X.shape[1])
        if self.random_state is not None:
            check_random_state(self.random_state).shuffle(columns)
        leaf = self.min_samples_leaf
        return grow_tree(
            X, y, weights, self.criterion, max_depth=max_depth, min_leaf=leaf, columns=columns
        )

    def apply(self, X: Any) -> Array:
        """The index in `nodes_` of the leaf that each row reaches."""
        X = self._check_predict_input(X)
        return find_leaves(self.nodes_, X)


class CutTreeRegressor(MultiOutputMixin, RegressorMixin, _CutTree):
    """A regression tree whose splits do not depend on `max_depth`.

    scikit-learn's trees break tied splits differently at each `max_depth`, and round `X` to single
    precision. This one does neither, so a search reads every depth off one tree and refits the
    very tree that it scored.

    Parameters
    ----------
    max_depth : int, optional
        The most splits between the root and a leaf. By default there is no limit.
    criterion : {"squared_error"}
    min_samples_leaf : int
        The fewest training rows in a leaf.
    random_state : int, optional
        Shuffles the order in which columns win ties. By default the leftmost wins.

    Attributes
    ----------
    nodes_ : dict of arrays
        `feature`, `threshold`, `left`, `right`, `parent`, `depth`, `count` and `value`, with an
        entry for each node, the root first. A row goes to `left` if its value in column `feature`
        is at most `threshold`; in a leaf, `left` is -1. `value` has shape (n_nodes, n_targets).
    """

    constraints = {
        "criterion": [StrOptions({"squared_error"})],
    }

    def __init__(
        self,
        max_depth: int | None = None,
        *,
        criterion: Criterion = "squared_error",
        min_samples_leaf: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree on `X` of shape (n_rows, n_columns) and one or several targets."""
        X, y, _ = self._check_fit_input(X, y)
        self.nodes_ = self.grow(X, y, sample_weight, self.max_depth)
        self.target_shape_ = y.shape[1:]
        return self

    def predict(self, X: Any) -> Array:
        """The mean target of the training rows in each row's leaf."""
        leaves = self.apply(X)
        return self.nodes_["value"][leaves].reshape(-1, *self.target_shape_)


class CutTreeClassifier(ClassifierMixin, _CutTree):
    """A classification tree whose splits do not depend on `max_depth`.

    The parameters are those of `CutTreeRegressor`, with a `criterion` of "gini" or "entropy".

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    nodes_ : dict of arrays
        As in `CutTreeRegressor`. `value`, of shape (n_nodes, n_classes), holds each class's share.
    """

    constraints = {
        "criterion": [StrOptions({"gini", "entropy"})],
    }

    def __init__(
        self,
        max_depth: int | None = None,
        *,
        criterion: Criterion = "gini",
        min_samples_leaf: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree on `X` of shape (n_rows, n_columns) and labels of shape (n_rows,)."""
        X, y, _ = self._check_fit_input(X, y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.nodes_ = self.grow(X, codes, sample_weight, self.max_depth)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the training rows in each row's leaf."""
        leaves = self.apply(X)
        return self.nodes_["value"][leaves]

    def predict(self, X: Any) -> Array:
        """The commonest class in each row's leaf, a tie going to the first in `classes_`."""
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]
