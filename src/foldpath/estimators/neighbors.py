"""k-nearest neighbours whose predictions never depend on the order of the rows."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_random_state

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.estimators.base import Estimator, Interval, StrOptions
from foldpath.solvers.neighbors import ENOUGH, Voters
from foldpath.words import counted


class _Neighbors(Estimator):
    constraints = {"n_neighbors": [Interval(Integral, 1, None, closed="left")]}
    n_neighbors: int
    X_: Array
    y_: Array
    weights_: Array | None = None
    _searches: dict[int, Voters]
    """The search index for each k, cached by `predict` and left out of a saved model."""

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {**state, "_searches": {}} if "_searches" in state else state

    def _keep(self, X: Any, y: Any, sample_weight: Any) -> Array:
        """Keep a copy of the rows that have a vote, and return a copy of their targets."""
        X, y, weights = self._check_fit_input(X, y, sample_weight, copy=True)
        self.X_, y, self.weights_ = voting_rows(X, y, weights, self.n_neighbors)
        self._searches = {}
        return y.copy()

    def _voters(self) -> Voters:
        k = self.n_neighbors
        if k not in self._searches:
            n_classes = len(getattr(self, "classes_", ()))
            self._searches[k] = Voters(self.X_, self.y_, n_classes, [k], self.weights_)
        return self._searches[k]


class NeighborsClassifier(ClassifierMixin, _Neighbors):
    """The vote of the nearest training rows, by Euclidean distance.

    Rows tied at the k-th distance, exactly or up to rounding, share the votes that remain.

    Parameters
    ----------
    n_neighbors : int
    ties : {"lowest", "random"}
        A tied vote goes to the lowest class, or to a fair draw among the leading classes. Once
        fitted, the classifier always draws the same class for the same row.
    random_state : int, RandomState or None
        Seeds those draws.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    X_ : array of shape (n_rows, n_columns)
    y_ : array of shape (n_rows,)
        Each training row's index in `classes_`.
    weights_ : array of shape (n_rows,) or None
    seed_ : int or None
    """

    constraints = {
        "ties": [StrOptions({"lowest", "random"})],
        "random_state": ["random_state"],
    }

    def __init__(
        self, n_neighbors: int = 5, ties: str = "lowest", random_state: Any = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.ties = ties
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep a copy of `X` and its labels. A row of weight w counts as w neighbours."""
        self.classes_, self.y_ = np.unique(self._keep(X, y, sample_weight), return_inverse=True)
        self.seed_ = tie_seed(self.ties, self.random_state)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the votes, of shape (n_rows, n_classes)."""
        X = self._check_predict_input(X)
        return self._voters().shares(X)[0]

    def predict(self, X: Any) -> Array:
        """The class with the most votes, of shape (n_rows,)."""
        X = self._check_predict_input(X)
        return self.classes_[self._voters().winners(X, self.seed_)[0]]


class NeighborsRegressor(MultiOutputMixin, RegressorMixin, _Neighbors):
    """The mean target of the nearest training rows, by Euclidean distance.

    Rows tied at the k-th distance, exactly or up to rounding, share the weight that remains.

    Parameters
    ----------
    n_neighbors : int

    Attributes
    ----------
    X_ : array of shape (n_rows, n_columns)
    y_ : array of shape (n_rows,) or (n_rows, n_targets)
    weights_ : array of shape (n_rows,) or None
    """

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep a copy of `X` and its targets. A row of weight w counts as w neighbours."""
        self.y_ = self._keep(X, y, sample_weight)
        return self

    def predict(self, X: Any) -> Array:
        """Predictions of shape (n_rows,) or (n_rows, n_targets)."""
        X = self._check_predict_input(X)
        return self._voters().shares(X)[0]


def voting_rows(
    X: Array, y: Array, weights: Array | None, n_neighbors: int
) -> tuple[Array, Array, Array | None]:
    """The rows of positive weight, which must be enough for `n_neighbors`."""
    if weights is None:
        require_rows(n_neighbors, len(X))
        return X, y, None
    if weights.sum() < ENOUGH * n_neighbors:
        raise FoldpathError(
            f"k = {n_neighbors:,} is larger than the total weight, {weights.sum():.4g}, of "
            f"{counted(len(X), 'sample')}; a weight counts as that many rows, so scale the weights "
            "up or use fewer neighbours"
        )
    return X[weights > 0], y[weights > 0], weights[weights > 0]


def require_rows(n_neighbors: int, n_rows: int) -> None:
    """Refuse more neighbours than there are training rows."""
    if n_neighbors > n_rows:
        raise FoldpathError(
            f"k = {n_neighbors:,} is larger than the training set of "
            f"{counted(n_rows, 'sample')}; use at most {n_rows:,} neighbours, or more data"
        )


def tie_seed(ties: str, random_state: Any) -> int | None:
    """The seed of a classifier's draws, or None if a tied vote goes to the lowest class."""
    return int(check_random_state(random_state).randint(2**31)) if ties == "random" else None
