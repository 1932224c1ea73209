"""The preprocessing that each fold learns from its own training rows."""

__lazy_modules__ = ["foldpath.solvers.encoding.text"]

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import joblib
import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from foldpath.arrays import Array, row_blocks
from foldpath.estimators.base import Estimator, Interval, check_weights
from foldpath.solvers.encoding.column_statistics import common_levels, moments
from foldpath.solvers.encoding.skew import Bends, bend, find_bends
from foldpath.solvers.encoding.target_statistics import (
    MISSING,
    centred_targets,
    cross_fitting_folds,
    described_classes,
    level_means,
    level_rows,
)
from foldpath.solvers.encoding.text import (
    MOST_CLASSES,
    Scorer,
    learn_texts,
    rows_to_learn,
    text_scores,
)

_FEWEST_LEVELS, _MOST_LEVELS = 4, 64
_MOST_INDICATORS = 2**11
_MOST_INDICATOR_CELLS = 2**26
_LEAST_INDICATOR_SCALE = 0.25
"""Divided by its own tiny deviation, a rare indicator would put its rows far from all others."""
_last_texts: dict[str, tuple[list[Scorer], Array]] = {}
"""The last text scores, by a hash of their inputs. Every family asks for the same on each fold."""


class ColumnEncoder(TransformerMixin, Estimator, auto_wrap_output_keys=None):
    """Impute missing values, one-hot encode categories, and standardise.

    The output holds the numeric columns with the training mean in their gaps, then an indicator
    for each of those that had a gap in training, then the indicators of each categorical column.
    Given a target, it ends with target statistics and with the scores of each text.

    A level gets an indicator if it has two training rows and is among its column's 64 commonest,
    or fewer on a table where so many would be too wide. A rare or unseen level sets none. A column
    of two levels gets one indicator. Levels are ordered by count and then by first appearance, so
    the codes themselves never matter.

    The levels past that limit share a column with their mean target, or one for each common class.
    `fit_transform` cross-fits those and the scores of texts, so it differs from `transform`.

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
    one_hot : bool
        With False, the `categorical` columns stay as they are, among the numeric ones.
    unskew : bool
        Compress the long tail of a skewed column, if that makes it more like the target.
    texts : sequence of (start, stop)
        The runs of columns that each hold the hashed words of a text.
    n_classes : int
        If not 0, the target holds class codes below this.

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
        "one_hot": ["boolean"],
        "unskew": ["boolean"],
        "texts": ["array-like"],
        "n_classes": [Interval(Integral, 0, None, closed="left")],
    }
    sources_: Array
    # A stored model may lack these.
    impute, one_hot, unskew, n_classes = True, True, False, 0
    texts: Sequence[tuple[int, int]] = ()
    bends_: Bends | None = None
    means_: Sequence[tuple[int, Array, Array]] = ()
    scorers_: Sequence[Scorer] = ()
    described_: Sequence[int] = ()

    def __init__(
        self,
        categorical: Sequence[int] = (),
        scale: bool = True,
        clocks: Sequence[int] = (),
        impute: bool = True,
        one_hot: bool = True,
        unskew: bool = False,
        texts: Sequence[tuple[int, int]] = (),
        n_classes: int = 0,
    ) -> None:
        self.categorical = categorical
        self.scale = scale
        self.clocks = clocks
        self.impute = impute
        self.one_hot = one_hot
        self.unskew = unskew
        self.texts = texts
        self.n_classes = n_classes

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Array | None = None,
        times: Array | None = None,
    ) -> Self:
        """Learn from `X`, of shape (n_rows, n_columns), in which NaN is a missing value.

        Cross-fitting keeps the rows of each of `groups` together, and those of close `times`.
        """
        self._fit(self._checked(X, reset=True), y, sample_weight, groups, times)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Array | None = None,
        times: Array | None = None,
    ) -> Array:
        """`fit`, and encode the same rows so that none of them shows its own target."""
        X = self._checked(X, reset=True)
        return self._encoded(X, self._fit(X, y, sample_weight, groups, times))

    def transform(self, X: Any) -> Array:
        """The encoded rows, of shape (n_rows, n_outputs). That is `X` itself if nothing changes."""
        if not hasattr(self, "sources_"):
            check_is_fitted(self)
        X = self._checked(X, reset=False)
        return self._encoded(X, self._learned(X))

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
        for column, origin, unit in zip(*self.bends_, strict=True) if self.bends_ else ():
            at = int(np.searchsorted(self.numeric_, column))
            shifted = f"({names[at]} {'-' if origin > 0 else '+'} {abs(origin):.4g})"
            names[at] = f"asinh({shifted if origin else names[at]} / {unit:.4g})"
        names += [f"{input_features[column]} is missing" for column in self.gapped_]
        for column, levels in zip(self._expanded, self.levels_, strict=True):
            labels = dict(enumerate((categories or {}).get(column, ())))
            for code in levels:
                what = "is missing" if code == MISSING else f"= {labels.get(code, f'{code:g}')}"
                names.append(f"{input_features[column]} {what if code < np.inf else '(unused)'}")
        learned = [(column, "rare level's mean", table) for column, _, table in self.means_]
        for (start, _), scorer in zip(self.texts, self.scorers_, strict=False):
            learned.append((start, "text score", scorer["coef"]))
        ends = [f" for class {code + 1}" for code in self.described_] or [""]
        for column, what, table in learned:
            names += [f"{input_features[column]} ({what}{end})" for end in ends[: table.shape[1]]]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _numbers(self) -> Array | slice:
        """The numeric columns, as a slice where that saves a copy."""
        return self.numeric_ if len(self.numeric_) < self.n_features_in_ else slice(None)

    @property
    def _expanded(self) -> Sequence[int]:
        """The columns that become indicators."""
        return self.categorical if self.one_hot else ()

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

    def _fit(
        self, X: Array, y: Any, sample_weight: Any, groups: Array | None, times: Array | None
    ) -> Array | None:
        """Fit, and return the training rows' cross-fitted columns if there are any."""
        weights = check_weights(sample_weight, X)
        y = None if y is None else np.asarray(y)
        if weights is not None and not (used := weights > 0).all():
            y, groups, times = (None if each is None else each[used] for each in (y, groups, times))
            crossed = self._fit(X[used], y, weights[used], groups, times)
            if (learned := self._learned(X)) is not None:
                learned[used] = crossed
            return learned
        crowded = self._fit_columns(X, y, weights)
        self.means_, self.scorers_, self.described_ = [], [], []
        if y is not None and (crowded or len(self.texts)):
            own = np.ones(len(X)) if weights is None else weights
            return self._fit_to_target(
                X, y, own, cross_fitting_folds(len(X), groups, times), crowded
            )
        if not len(self.sources_) and self.levels_:
            self.levels_[0] = np.array([np.inf])  # an estimator needs a column, even an idle one
            self.sources_ = np.array(self.categorical[:1])
            self.mean_, self.scale_ = np.zeros(1), np.ones(1)
        return None

    def _fit_columns(self, X: Array, y: Array | None, weights: Array | None) -> list[int]:
        """Fit the numbers and the indicators. Return which of `levels_` had to be cut short."""
        n_rows, n_columns = X.shape
        numeric = np.ones(n_columns, dtype=bool)
        numeric[list(self._expanded)] = False
        for start, stop in self.texts:
            numeric[start:stop] = False
        self.numeric_ = np.flatnonzero(numeric)
        self.bends_ = None
        if self.unskew and y is not None:
            numeric[[*self.categorical, *self.clocks]] = False
            self.bends_ = find_bends(X, np.flatnonzero(numeric), y, self.n_classes, weights)
            X = bend(self.bends_, X)
        missing, means, deviations = moments(X, self._numbers, weights, spread=self.scale)
        self.fill_ = means
        method: Any = "lower" if weights is None else "inverted_cdf"
        self.latest_ = [
            np.nanquantile(X[:, at], 0.95, method=method, weights=weights) for at in self.clocks
        ]
        gapped = (missing > 0) & (missing < 1) & self.impute
        self.gapped_, shares = self.numeric_[gapped], missing[gapped]
        sources, centres = [self.numeric_, self.gapped_], [means, shares]
        variances = [shares * (1 - shares)]
        width = min(_MOST_INDICATORS, _MOST_INDICATOR_CELLS // n_rows)
        most = min(max(width // max(1, len(self.categorical)), _FEWEST_LEVELS), _MOST_LEVELS)
        self.levels_, crowded = [], []
        for at, column in enumerate(self._expanded):
            levels, shares, n_levels = common_levels(np.fmax(X[:, column], MISSING), weights, most)
            self.levels_.append(levels)
            sources.append(np.full(len(levels), column))
            centres.append(shares)
            variances.append(np.full(len(levels), shares @ (1 - shares)))
            if n_levels > most:
                crowded.append(at)
        self.sources_ = np.concatenate(sources)
        self.mean_, self.scale_ = np.zeros(len(self.sources_)), np.ones(len(self.sources_))
        if self.scale:
            of_indicators = np.maximum(np.sqrt(np.concatenate(variances)), _LEAST_INDICATOR_SCALE)
            self.mean_ = np.concatenate(centres)
            self.scale_ = np.concatenate([np.where(deviations > 0, deviations, 1), of_indicators])
        return crowded

    def _fit_to_target(
        self, X: Array, y: Array, weights: Array, folds: Array, crowded: list[int]
    ) -> Array:
        """Add target statistics and the scores of texts to the outputs, and cross-fit them."""
        targets = centred_targets(y, self.n_classes, weights)
        parts, sources, means = [], [self.sources_], []
        for at in crowded:
            column = self.categorical[at]
            levels, codes = np.unique(np.fmax(X[:, column], MISSING), return_inverse=True)
            table, crossed = level_means(codes, targets, weights, folds)
            # Beside its indicator, a level's mean in the other folds would give away this fold's.
            rare = ~np.isin(levels, self.levels_[at])[:, None]
            means.append((column, levels, np.vstack([table * rare, np.zeros(table.shape[1])])))
            parts.append(crossed * rare[codes])
            sources.append(np.full(table.shape[1], column))
        self.means_ = means
        if len(self.texts):
            self.scorers_, scores = self._fit_texts(X, y, weights, folds)
            parts.append(scores)
            starts = [start for start, _ in self.texts]
            sources.append(np.repeat(starts, scores.shape[1] // len(starts)))
        if self.n_classes:
            self.described_ = described_classes(y, self.n_classes, weights, MOST_CLASSES).tolist()
        learned = np.hstack(parts)
        _, centres, deviations = moments(learned, slice(None), weights, spread=self.scale)
        self.sources_ = np.concatenate(sources)
        self.mean_ = np.append(self.mean_, centres * self.scale)
        self.scale_ = np.append(self.scale_, np.where(deviations > 0, deviations, 1))
        return learned

    def _fit_texts(
        self, X: Array, y: Array, weights: Array, folds: Array
    ) -> tuple[list[Scorer], Array]:
        key = joblib.hash((X, y, weights, folds, self.texts, self.categorical, self.n_classes))
        if (found := _last_texts.get(key)) is not None:
            return found
        targets = centred_targets(y, self.n_classes, weights, MOST_CLASSES)
        texts = [X[:, start:stop] for start, stop in self.texts]
        rows = rows_to_learn(texts, targets.shape[1])
        others = ColumnEncoder(self.categorical, texts=self.texts)
        scorers, crossed = learn_texts(
            [each[rows] for each in texts],
            others.fit_transform(X[rows], None, weights[rows]),
            targets[rows],
            weights[rows],
            folds[rows],
        )
        scores = crossed
        if len(rows) < len(X):
            scores = np.hstack([*map(text_scores, scorers, texts, strict=True)])
            scores[rows] = crossed
        _last_texts.clear()
        _last_texts[key] = scorers, scores
        return scorers, scores

    def _learned(self, X: Array) -> Array | None:
        """The target statistics and the scores of texts, for rows that were not learned from."""
        parts = [table[level_rows(levels, X[:, column])] for column, levels, table in self.means_]
        for scorer, (start, stop) in zip(self.scorers_, self.texts, strict=False):
            parts.append(text_scores(scorer, X[:, start:stop]))
        return np.hstack(parts) if parts else None

    def _encoded(self, X: Array, learned: Array | None) -> Array:
        X = bend(self.bends_, X)
        gaps = self.impute and np.isnan(X.min(initial=0))
        expands = len(self.numeric_) < X.shape[1] or len(self.gapped_)
        if not (self.scale or gaps or expands or self.latest_):
            return X
        encoded = np.empty((len(X), len(self.sources_)))
        if learned is not None:
            encoded[:, -learned.shape[1] :] = learned
        levels = np.concatenate([np.empty(0), *self.levels_])
        for block in row_blocks(len(X), encoded.shape[1]):
            self._encode(X[block], encoded[block], gaps, levels)
        return encoded

    def _encode(self, X: Array, out: Array, gaps: bool, levels: Array) -> None:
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
        if len(levels):
            codes = X.take(self.sources_[start : start + len(levels)], axis=1)
            out[:, start : start + len(levels)] = np.fmax(codes, MISSING, out=codes) == levels
        if self.scale:
            out -= self.mean_
            out /= self.scale_
