"""A fitted model together with all it needs to predict from raw rows."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from foldpath.arrays import Array, row_blocks
from foldpath.data.columns.schema import Schema
from foldpath.data.dataset import Dataset
from foldpath.data.table import Table, listed
from foldpath.errors import FoldpathError
from foldpath.estimators.blend import BlendClassifier
from foldpath.estimators.error_scale import ErrorScale
from foldpath.estimators.target_scale import UNBOUNDED, Bounds, clipped
from foldpath.selection.conformal import Calibration
from foldpath.selection.thresholds import decide
from foldpath.selection.validation import respond

LEVEL = 0.95
_CELLS_PER_ROW = 64
"""About what a row may grow to when its categories are encoded, beside its own columns."""


@dataclass(frozen=True, eq=False)
class TableModel:
    """The chosen model. It matches columns by name and reads them as its training table was read.

    Attributes
    ----------
    schema : Schema
    estimator : estimator
        Fitted on a matrix that `schema` makes. For classes it predicts their codes.
    classes : tuple
        The label of each code. Empty for regression.
    residuals : array, optional
        Target less out-of-fold prediction, over any `error_scale`, in rising order.
    positive : int
        With two classes, the code of the one that a threshold is about.
    threshold : float, optional
        The tuned probability from which that class is predicted. Without one the estimator decides.
    error_scale : ErrorScale, optional
        Without one, the prediction interval has one width for all rows.
    bounds : pair of float or None, optional
        What the target can be. Where they are given, an interval also holds its own prediction.
    """

    schema: Schema
    estimator: Any
    classes: tuple[Any, ...] = ()
    residuals: Array | None = None
    positive: int = 1
    threshold: float | None = None
    error_scale: ErrorScale | None = None
    bounds: Bounds | None = None

    @classmethod
    def of(cls, dataset: Dataset, estimator: Any, residuals: Array | None = None) -> Self:
        """The model of an estimator fitted on `dataset.problem`. NaN residuals are ignored."""
        if residuals is not None:
            residuals = np.asarray(residuals, dtype=float).ravel()
            residuals = np.sort(residuals[np.isfinite(residuals)])
        decision = dataset.problem.positive, getattr(estimator, "threshold_", None)
        return cls(dataset.schema, estimator, dataset.classes, residuals, *decision)

    def predict(self, rows: Any, *, threshold: float | None = None) -> Array:
        """A number or a label for each row of a data frame."""
        return self.predict_table(rows, threshold=threshold)["prediction"].to_numpy()

    def predict_proba(self, rows: Any) -> Array:
        """Probabilities of shape (n_rows, n_classes), in the order of `classes`."""
        if not self._has_probabilities:
            raise FoldpathError("this model gives no probabilities; use predict")
        return self.predict_table(rows).iloc[:, 1:].to_numpy()

    def predict_table(
        self, rows: Any, *, threshold: float | None = None, level: float | None = None
    ) -> pd.DataFrame:
        """`prediction` with `probability_LABEL`, or with `prediction_low` and `prediction_high`.

        Parameters
        ----------
        rows : DataFrame
        threshold : float, optional
            With two classes, predict the positive one from this probability up. By default it is
            the model's own.
        level : float, optional
            The share of targets that the interval should cover, by default 0.95.
        """
        X, notes = self.schema.encode(Table.of(rows))
        for note in notes:
            warnings.warn(note, stacklevel=2)
        answers = self.answer(X, threshold=threshold, level=level)
        return answers.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else answers

    def answer(
        self, X: Array, *, threshold: float | None = None, level: float | None = None
    ) -> pd.DataFrame:
        """`predict_table` for rows that the schema has already encoded."""
        self.check(threshold, level)
        if not self.classes:
            bounds = self.bounds or UNBOUNDED
            predictions = clipped(self._respond(X, probabilities=False), bounds)
            answers = {"prediction": predictions}
            if self.residuals is not None and len(self.residuals):
                calibration = Calibration(self.residuals, self.error_scale)
                low, high = predictions + calibration.margins(X, predictions, level or LEVEL)
                if self.bounds:
                    low, high = np.minimum(low, predictions), np.maximum(high, predictions)
                answers["prediction_low"] = clipped(low, bounds)
                answers["prediction_high"] = clipped(high, bounds)
            return pd.DataFrame(answers)
        answers = {}
        if self._has_probabilities:
            chances = self._respond(X, probabilities=True)
            answers = {f"probability_{c}": chances[:, at] for at, c in enumerate(self.classes)}
        threshold = self.threshold if threshold is None else threshold
        # Another estimator may break ties in its own way, or have probabilities that are added on.
        if threshold is None and not isinstance(self.estimator, BlendClassifier):
            codes = self._respond(X, probabilities=False)
        else:
            codes = decide(chances, threshold, self.positive)
        labels = pd.Series(self.classes).to_numpy()[codes.astype(np.intp)]
        return pd.DataFrame({"prediction": labels, **answers})

    def check(self, threshold: float | None, level: float | None) -> None:
        """Refuse a threshold or a level that this model cannot honour."""
        if threshold is not None:
            if len(self.classes) != 2 or not self._has_probabilities:
                has = f"the classes {listed(self.classes)}" if self.classes else "a number"
                raise FoldpathError(
                    f"a threshold needs the probabilities of two classes; this model predicts {has}"
                )
            if not 0 <= threshold <= 1:
                raise FoldpathError(f"the threshold must be from 0 to 1, not {threshold:g}")
        if level is not None:
            if self.residuals is None:
                raise FoldpathError("this model has no prediction interval, so it takes no level")
            if not 0 < level < 1:
                raise FoldpathError(f"the level must be between 0 and 1, not {level:g}")

    @property
    def highest_level(self) -> float:
        """The most that an interval can promise: a new residual may fall outside all these."""
        count = 0 if self.residuals is None else len(self.residuals)
        return max(0, count - 1) / (count + 1)

    @property
    def _has_probabilities(self) -> bool:
        return bool(self.classes) and hasattr(self.estimator, "predict_proba")

    def _respond(self, X: Array, *, probabilities: bool) -> Array:
        answers = np.empty((len(X), len(self.classes)) if probabilities else len(X))
        for block in row_blocks(len(X), X.shape[1] + _CELLS_PER_ROW):
            answers[block] = respond(self.estimator, X[block], len(self.classes), probabilities)
        return answers
