"""Turning a matrix of numbers and category codes back into a data frame."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from foldpath.arrays import Array


class NamedColumns(TransformerMixin, BaseEstimator):
    """The first step of a user's pipeline, which may then pick columns by name or by type.

    Parameters
    ----------
    names : sequence of str
        Columns past these are the scores of free texts.
    labels : sequence of sequence of str
        For each named column, the label of each code, or nothing if it holds numbers.
    """

    def __init__(self, names: Sequence[str] = (), labels: Sequence[Sequence[str]] = ()) -> None:
        self.names = names
        self.labels = labels

    def fit(self, X: Array, y: Any = None) -> Self:
        """There is nothing to learn."""
        return self

    def transform(self, X: Array) -> pd.DataFrame:
        """A gap stays NaN, and a code past the labels becomes "(unseen)"."""
        scores = [f"text score {at + 1}" for at in range(X.shape[1] - len(self.names))]
        frame = pd.DataFrame(X, columns=[*self.names, *scores])
        for at, labels in enumerate(self.labels):
            if labels:
                texts = np.array([*labels, "(unseen)", np.nan], dtype=object)
                frame[self.names[at]] = texts[np.nan_to_num(X[:, at], nan=-1).astype(np.intp)]
        return frame

    def __sklearn_is_fitted__(self) -> bool:
        return True
