"""The preprocessing that each fold learns from its own training rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from foldpath.arrays import Array, row_blocks
from foldpath.estimators.base import Estimator

_FEWEST_LEVELS, _MOST_LEVELS = 4, 64
_MOST_INDICATORS = 2**11
_MOST_INDICATOR_CELLS = 2**26
_LEAST_INDICATOR_SCALE = 0.25
"""Divided by its own tiny deviation, a rare indicator would put its rows far from all others."""
_MISSING = -1.0
"""The code of a missing category, which is a level like any other."""


class ColumnEncoder(TransformerMixin, Estimator, auto_wrap_output_keys=None):
    """Impute missing values, one-hot encode categories, and standardise.

    The output holds the numeric columns with the training mean in their gaps, then an indicator
    for each of those that had a gap in training, then the indicators of each categorical column.

    A level gets an indicator if it has two training rows and is among its column's 64 commonest,
    or fewer on a table where so many would be too wide. A rare or unseen level sets none. A column
    of two levels gets one indicator. Levels are ordered by count and then by first appearance, so
    the codes themselves never matter.

    Parameters
    ----------
    categorical : sequence of int
        The columns that hold category codes, from 0.
    scale : bool
        Centre the output, and give each input column a variance of 1. The indicators of a
        categorical column share that variance, so that many levels do not outweigh one number.
    clocks : sequence of int
        Time columns, which are capped at their 95th percentile in training. A tree predicts all
        later times from the rows past its last split, so the cap keeps those from being one
        unusual day.
    impute : bool
        With False, a numeric column keeps its gaps and gets no indicator.

    Attributes
    ----------
    mean_, scale_ : arrays of shape (n_outputs,)
        The output is (value - `mean_`) / `scale_`. They are 0 and 1 without `scale`.
    sources_ : integer array of shape (n_outputs,)
        The input column of each output.
    """

    constraints = {
        "categorical": ["array-like"],
        "scale": ["boolean"],
        "clocks": ["array-like"],
        "impute": ["boolean"],
    }
    impute = True  # a stored model may lack it

    def __init__(
        self,
        categorical: Sequence[int] = (),
        scale: bool = True,
        clocks: Sequence[int] = (),
        impute: bool = True,
    ) -> None:
        self.categorical = categorical
        self.scale = scale
        self.clocks = clocks
        self.impute = impute

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from `X`, of shape (n_rows, n_columns), in which NaN is a missing value."""
        X = self._checked(X, reset=True)
        n_rows, n_columns = X.shape
        numeric = np.ones(n_columns, dtype=bool)
        numeric[list(self.categorical)] = False
        self.numeric_ = np.flatnonzero(numeric)
        counts, means, deviations = _moments(X, self._numbers, spread=self.scale)
        self.fill_ = means
        self.latest_ = [np.nanquantile(X[:, at], 0.95, method="lower") for at in self.clocks]
        gapped = (counts > 0) & (counts < n_rows) & self.impute
        self.gapped_, shares = self.numeric_[gapped], 1 - counts[gapped] / n_rows
        sources, centres = [self.numeric_, self.gapped_], [means, shares]
        variances = [shares * (1 - shares)]
        width = min(_MOST_INDICATORS, _MOST_INDICATOR_CELLS // n_rows)
        most = min(max(width // max(1, len(self.categorical)), _FEWEST_LEVELS), _MOST_LEVELS)
        self.levels_ = []
        for column in self.categorical:
            levels, shares = _common_levels(X[:, column], most)
            self.levels_.append(levels)
            sources.append(np.full(len(levels), column))
            centres.append(shares)
            variances.append(np.full(len(levels), shares @ (1 - shares)))
        self.sources_ = np.concatenate(sources)
        self.mean_, self.scale_ = np.zeros(len(self.sources_)), np.ones(len(self.sources_))
        if self.scale:
            of_indicators = np.maximum(np.sqrt(np.concatenate(variances)), _LEAST_INDICATOR_SCALE)
            self.mean_ = np.concatenate(centres)
            self.scale_ = np.concatenate([np.where(deviations > 0, deviations, 1), of_indicators])
        if not len(self.sources_):  # an estimator needs a column, even one that says nothing
            self.levels_[0] = np.array([np.inf])
            self.sources_ = np.array(self.categorical[:1])
            self.mean_, self.scale_ = np.zeros(1), np.ones(1)
        return self

    def transform(self, X: Any) -> Array:
        """The encoded rows, of shape (n_rows, n_outputs). That is `X` itself if nothing changes."""
        if not hasattr(self, "sources_"):
            check_is_fitted(self)
        X = self._checked(X, reset=False)
        gaps = self.impute and np.isnan(X.min(initial=0))
        if not (self.scale or gaps or len(self.categorical) or len(self.gapped_) or self.latest_):
            return X
        encoded = np.empty((len(X), len(self.sources_)))
        for block in row_blocks(len(X), encoded.shape[1]):
            self._encode(X[block], encoded[block], gaps)
        return encoded

    def get_feature_names_out(
        self,
        input_features: Sequence[str] | None = None,
        categories: Mapping[int, Sequence[str]] | None = None,
    ) -> Array:
        """Names such as "age", "age is missing" and "colour = red".

        `categories` gives the label of each code, by column. Without it the codes are shown.
        """
        check_is_fitted(self)
        if input_features is None:
            unnamed = [f"x{column}" for column in range(self.n_features_in_)]
            input_features = getattr(self, "feature_names_in_", unnamed)
        names = [input_features[column] for column in self.numeric_.tolist()]
        names += [f"{input_features[column]} is missing" for column in self.gapped_]
        for column, levels in zip(self.categorical, self.levels_, strict=True):
            labels = dict(enumerate((categories or {}).get(column, ())))
            for code in levels:
                what = "is missing" if code == _MISSING else f"= {labels.get(code, f'{code:g}')}"
                names.append(f"{input_features[column]} {what if code < np.inf else '(unused)'}")
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _numbers(self) -> Array | slice:
        """The numeric columns, as a slice where that saves a copy."""
        return self.numeric_ if len(self.categorical) else slice(None)

    def _checked(self, X: Any, *, reset: bool) -> Array:
        # scikit-learn's checks cost more than encoding a small fold, so a float matrix skips them.
        if type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size:
            if reset:
                self.n_features_in_ = X.shape[1]
                self.__dict__.pop("feature_names_in_", None)
            if X.shape[1] == self.n_features_in_:
                return X
        if reset:
            self._check_parameters()
        return validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=reset)

    def _encode(self, X: Array, out: Array, gaps: bool) -> None:
        start = len(self.numeric_)
        numbers = out[:, :start]
        numbers[:] = X[:, self._numbers]
        if gaps:
            np.copyto(numbers, self.fill_, where=np.isnan(numbers))
        for at, latest in zip(
            np.searchsorted(self.numeric_, self.clocks), self.latest_, strict=True
        ):
            np.minimum(numbers[:, at], latest, out=numbers[:, at])
        if len(self.gapped_):
            out[:, start : start + len(self.gapped_)] = np.isnan(X[:, self.gapped_])
            start += len(self.gapped_)
        for column, levels in zip(self.categorical, self.levels_, strict=True):
            out[:, start : start + len(levels)] = _codes(X[:, column])[:, None] == levels
            start += len(levels)
        if self.scale:
            out -= self.mean_
            out /= self.scale_


def _codes(column: Array) -> Array:
    return np.fmax(column, _MISSING)


def _common_levels(column: Array, most: int) -> tuple[Array, Array]:
    """The codes that get an indicator, and the share of the rows that each has."""
    codes = _codes(column)
    if codes.max() <= 8 * len(codes) + 1024:  # counting is linear where sorting is not
        slots = codes.astype(np.intp) + 1
        levels = np.arange(slots.max() + 1) - 1.0
    else:
        levels, slots = np.unique(codes, return_inverse=True)
    counts = np.bincount(slots)
    first = np.full(len(counts), len(codes))
    np.minimum.at(first, slots, np.arange(len(codes)))
    seen = np.flatnonzero(counts)
    order = seen[np.lexsort((first[seen], -counts[seen]))]
    kept = order[1:] if len(order) <= 2 else order[:most]
    kept = kept[counts[kept] > 1]
    return levels[kept], counts[kept] / len(codes)


def _moments(X: Array, columns: Array | slice, *, spread: bool) -> tuple[Array, Array, Array]:
    """Each column's count of values, their mean, and its deviation once the mean fills its gaps.

    The second pass works on differences from the first pass's mean, so an offset costs no digits
    and a constant column's deviation is exactly 0.
    """
    blocks = list(row_blocks(*X.shape))
    sums = X.sum(axis=0)[columns]
    counts = np.full(len(sums), len(X))
    gaps = np.isnan(sums).any()
    if gaps:
        sums = np.zeros(len(sums))
        for block in blocks:
            missing = np.isnan(part := X[block, columns])
            counts -= missing.sum(axis=0)
            sums += np.where(missing, 0, part).sum(axis=0)
    means = sums / np.maximum(counts, 1)
    if not np.isfinite(means).all():
        raise ValueError("X holds infinity, or numbers too large to add up")
    if not spread:
        return counts, means, np.ones(len(means))
    # In units of a power of two near the mean, squares neither overflow nor vanish.
    units = np.ldexp(1.0, np.frexp(np.fmax(np.abs(means), np.abs(X[0, columns])))[1])
    drift, squares = np.zeros((2, len(means)))
    for block in blocks:
        differences = X[block, columns] - means
        differences /= units
        if gaps:
            differences[np.isnan(differences)] = 0
        drift += differences.sum(axis=0)
        squares += np.einsum("rc,rc->c", differences, differences)
    drift /= np.maximum(counts, 1)
    variances = (squares - counts * drift**2) / len(X)
    variances[variances <= 1e-12 * drift**2] = 0
    return counts, means + drift * units, np.sqrt(variances) * units
