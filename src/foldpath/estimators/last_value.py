"""The naive forecast, as two steps of a pipeline, since only an earlier step is given the times."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin

from foldpath.arrays import Array


class LastValues(TransformerMixin, BaseEstimator):
    """Replaces a row with the latest known target of its series.

    Rows of a series that share its latest time are averaged. A new series gets the mean of all.

    Parameters
    ----------
    series : sequence of int
        The columns whose values together name a series. With none, there is one series.
    lag : int, optional
        A column that holds each row's previous target. It is used wherever it has a value.

    Attributes
    ----------
    keys_, values_ : arrays of shape (n_series, len(series)) and (n_series,)
    """

    def __init__(self, series: Sequence[int] = (), lag: int | None = None) -> None:
        self.series = series
        self.lag = lag

    def fit(
        self, X: Array, y: Array, sample_weight: Array | None = None, times: Array | None = None
    ) -> Self:
        """Without `times`, the rows are taken to be in order."""
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        used = weights > 0
        times = (np.arange(len(y)) if times is None else times)[used]
        keys = _keys(X, self.series)[used]
        codes = _codes(keys)
        latest = np.full(codes.max() + 1, times.min())
        np.maximum.at(latest, codes, times)
        shares = weights[used] * (times == latest[codes])
        self.keys_ = keys[np.unique(codes, return_index=True)[1]]
        self.values_ = np.bincount(codes, shares * y[used]) / np.bincount(codes, shares)
        return self

    def transform(self, X: Array) -> Array:
        """The forecasts, of shape (n_rows, 1)."""
        codes = _codes(np.concatenate([self.keys_, _keys(X, self.series)]))
        known, asked = np.split(codes, [len(self.keys_)])
        by_code = np.full(codes.max() + 1, self.values_.mean())
        by_code[known] = self.values_
        values = by_code[asked]
        if self.lag is not None:
            values = np.where(np.isnan(X[:, self.lag]), values, X[:, self.lag])
        return values[:, None]


class FirstColumn(RegressorMixin, BaseEstimator):
    """Predicts what the step before it gives."""

    def fit(self, X: Array, y: Any, sample_weight: Any = None) -> Self:
        """There is nothing to learn."""
        self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X: Array) -> Array:
        """Predictions of shape (n_rows,)."""
        return X[:, 0]


def series_codes(X: Array, columns: Sequence[int]) -> Array:
    """Codes from 0, equal for the rows that agree in these columns. A gap is a value."""
    return _codes(_keys(X, columns))


def _keys(X: Array, columns: Sequence[int]) -> Array:
    return np.nan_to_num(X[:, list(columns)], nan=np.inf)


def _codes(keys: Array) -> Array:
    codes = np.zeros(len(keys), dtype=np.intp)
    for column in keys.T:
        levels, own = np.unique(column, return_inverse=True)
        codes = np.unique(codes * len(levels) + own, return_inverse=True)[1]
    return codes
