"""What the project's ensembles of trees share: categories, gaps, weights and a seed."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags, check_random_state

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.estimators.base import MAX_ESTIMATORS, Estimator, Interval
from foldpath.solvers.tree.columns import Columns, convert, learn_columns


class TreeEnsemble(Estimator):
    """An ensemble whose first k trees are the ensemble of `n_estimators=k`."""

    constraints = {
        "n_estimators": [Interval(Integral, 1, MAX_ESTIMATORS, closed="both")],
        "max_bins": [Interval(Integral, 2, 256, closed="both")],
        "categorical": ["array-like"],
        "random_state": ["random_state"],
    }
    # A stored model may lack these.
    categorical: Sequence[int] = ()
    random_state: Any = 0
    columns_: Columns | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to `X` of shape (n_rows, n_columns), in which NaN is a gap, and `y` of (n_rows,)."""
        X, y, weights = self._check_fit_input(X, y, sample_weight, ensure_all_finite="allow-nan")
        return self.fit_arrays(X, y, weights)

    def fit_arrays(self, X: Array, y: Array, weights: Array | None) -> Self:
        """`fit`, for float64 arrays and parameters that are already checked."""
        if any(column not in range(X.shape[1]) for column in self.categorical):
            raise FoldpathError(
                f"categorical must hold positions of columns, from 0 to {X.shape[1] - 1}, "
                f"and is {self.categorical}"
            )
        self.n_features_in_, n_classes = X.shape[1], 0
        if is_classifier(self):
            self.classes_, y = np.unique(y, return_inverse=True)
            n_classes = len(self.classes_)
        if weights is None:
            weights = np.ones(len(y))
        elif not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        # Sizes and penalties count rows, so weights that add up to 1 would leave nothing to split.
        weights = weights / min(1.0, weights.mean())
        y, weights = (np.require(each, requirements=["C", "W"]) for each in (y, weights))
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        random = np.random.default_rng([int(seed), 1])
        self.columns_, X = learn_columns(X, y, n_classes, weights, self.categorical, random)
        self._grow(X, y, n_classes, weights, int(seed))
        return self

    def converted(self, X: Array) -> Array:
        """Checked rows, as the columns that the trees split."""
        return X if self.columns_ is None else convert(self.columns_, X)

    def outputs(self, X: Array, sizes: Array) -> Array:
        """Predictions or probabilities for checked rows: (n_sizes, n_rows, n_outputs).

        They are those of the first few trees, for each of some rising `sizes`.
        """
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _grow(self, X: Array, y: Array, n_classes: int, weights: Array, seed: int) -> None:
        raise NotImplementedError

    def _outputs(self, X: Any) -> Array:
        X = self._check_predict_input(
            X, order="C", force_writeable=True, ensure_all_finite="allow-nan"
        )
        return self.outputs(X, np.array([MAX_ESTIMATORS]))[0]


class EnsembleRegressor(RegressorMixin, TreeEnsemble):
    """An ensemble with one output."""

    def predict(self, X: Any) -> Array:
        """Predictions of shape (n_rows,)."""
        return self._outputs(X)[:, 0]


class EnsembleClassifier(ClassifierMixin, TreeEnsemble):
    """An ensemble with an output for each class."""

    def predict_proba(self, X: Any) -> Array:
        """Probabilities of shape (n_rows, n_classes)."""
        return self._outputs(X)

    def predict(self, X: Any) -> Array:
        """The most probable class."""
        shares = self._outputs(X)
        return self.classes_[shares.argmax(axis=1)]
