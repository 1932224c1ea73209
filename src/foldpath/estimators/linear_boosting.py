"""Ridge regression, with gradient boosting of its residuals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldpath.arrays import Array, row_blocks
from foldpath.estimators.boosting import BoostingRegressor
from foldpath.estimators.encoding import ColumnEncoder
from foldpath.solvers.moments import training_set
from foldpath.solvers.ridge import ridge

_PENALTY = 0.01
"""On standardised columns. It is not tuned, since the trees make up for what it holds back."""


class LinearBoostingRegressor(BoostingRegressor):
    """Boosting that starts from a ridge regression, where `BoostingRegressor` starts from the mean.

    Trees need many rounds to build a slope out of steps, and leave it rough. Here they are left
    only the bends and the interactions. The other parameters are `BoostingRegressor`'s.

    Parameters
    ----------
    clocks : sequence of int
        Time columns. The line follows its trend along them without bound, and the trees see the
        latest twentieth of their values as one.

    Attributes
    ----------
    encoder_ : ColumnEncoder
        Unskews and standardises the columns that the trees split.
    bounds_ : array of shape (2, n_columns)
        Their range in training, but for the `clocks`. Like the trees, the line is flat beyond it,
        so a stray value cannot send a prediction far off.
    coef_ : array of shape (n_columns,)
    ensemble_, columns_ : dicts of arrays
        The trees, whose `start` is the intercept.
    """

    constraints = {"clocks": ["array-like"]}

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
        clocks: Sequence[int] = (),
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            n_estimators,
            learning_rate=learning_rate,
            max_depth=max_depth,
            min_samples_leaf=min_samples_leaf,
            penalty=penalty,
            max_bins=max_bins,
            subsample=subsample,
            max_features=max_features,
            batch_size=batch_size,
            max_thresholds=max_thresholds,
            split_noise=split_noise,
            symmetric=symmetric,
            patience=patience,
            categorical=categorical,
            random_state=random_state,
        )
        self.clocks = clocks

    def outputs(self, X: Array, sizes: Array) -> Array:
        scores = super().outputs(X, sizes)
        for block in row_blocks(len(X), len(self.coef_)):
            columns = self.encoder_.transform(self.converted(X[block]))
            scores[:, block, 0] += np.clip(columns, self.bounds_[0], self.bounds_[1]) @ self.coef_
        return scores

    def _grow(self, X: Array, y: Array, n_classes: int, weights: Array, seed: int) -> None:
        self.encoder_ = ColumnEncoder(unskew=True)
        columns = self.encoder_.fit_transform(X, y, weights)
        self.bounds_ = np.array([columns.min(axis=0), columns.max(axis=0)])
        assert self.columns_ is not None
        clocks = np.flatnonzero(np.isin(self.columns_["numeric"], self.clocks)).tolist()
        self.bounds_[:, clocks] = [[-np.inf], [np.inf]]
        X = ColumnEncoder(scale=False, clocks=clocks).fit_transform(X, None, weights)
        shifts = np.array([_PENALTY * weights.sum()])
        self.coef_ = ridge(training_set(columns, y, weights), shifts).coef[0]
        super()._grow(X, y - columns @ self.coef_, n_classes, weights, seed)
