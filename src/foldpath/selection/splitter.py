"""The folds of any scikit-learn splitter, drawn once for a search."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldpath.arrays import Array

Folds = Sequence[tuple[Array, Array]]


class Splitter:
    """Remembers a splitter's folds, since a second call may draw others."""

    def __init__(self, cv: Any) -> None:
        self.cv = cv
        self.folds: Folds = []

    def split(self, X: Any, y: Any, **arguments: Any) -> Folds:
        self.folds = [(_rows(a), _rows(b)) for a, b in self.cv.split(X, y, **arguments)]
        return self.folds

    def checked(self, count: int, X: Any, y: Any, **arguments: Any) -> Folds:
        """The folds, of which there must be `count`."""
        if len(self.split(X, y, **arguments)) != count:
            raise ValueError(
                "cv.split and cv.get_n_splits return inconsistent results. "
                f"Expected {count} splits, got {len(self.folds)}"
            )
        if not count:
            raise ValueError("No fits were performed. Was the CV iterator empty?")
        return self.folds


def _rows(given: Any) -> Array:
    """Folds written by hand may be lists or masks."""
    rows = np.asarray(given)
    return np.flatnonzero(rows) if rows.dtype == bool else rows
