"""A fitted path's predictions for some rows, computed on demand and within bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from foldpath.arrays import BLOCK_CELLS, Array, row_blocks
from foldpath.engine.fitting import Fit, as_matrix
from foldpath.engine.path import Path, take_rows
from foldpath.estimators.target_scale import Inverse

_WORKING_COPIES = 4
"""Predicting and scoring a block of rows take about this many arrays of the predictions' size."""


@dataclass(slots=True)
class PathPredictions:
    """Every candidate's predictions for some `rows`, by whichever method is asked for.

    Attributes
    ----------
    X : matrix of shape (len(rows), n_columns)
        Ready for the path or, if `raw`, still to be preprocessed, a block at a time.
    n_classes : int
        If not 0, the classes are codes, and probabilities get a column for each.
    train : bool
        Whether these are the fold's training rows.
    inverse : Inverse, optional
        From the scale on which the path learned to the target's own.
    """

    fit: Fit
    path: Path
    rows: Array
    X: Any
    n_targets: int
    n_classes: int
    raw: bool
    train: bool
    inverse: Inverse | None = None
    _whole: dict[str, Array] = field(default_factory=dict)

    def for_rows(self, rows: Array, X: Any) -> Self:
        """The same fit's predictions for other rows, whose `X` is as raw or as ready as this."""
        return replace(self, rows=rows, X=X, _whole={})

    def whole(self, method: str) -> Array:
        """The output of `method`, of shape (n_candidates, n_rows, ...)."""
        if method not in self._whole:
            parts = [values for _, values in self.blocks(method)]
            self._whole[method] = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        return self._whole[method]

    def blocks(self, method: str) -> Iterable[tuple[slice, Array]]:
        """Slices of the rows, each with its output. A single block is computed only once."""
        if method not in self._whole:
            count = self.path.n_test_rows = len(self.rows)
            cells = _WORKING_COPIES * len(self.path.candidates) * self._width
            cells += 0 if issparse(self.X) else self.X.shape[1]
            if count * cells > BLOCK_CELLS:
                blocks = row_blocks(count, cells)
                return ((each, self._predict(method, take_rows(self.X, each))) for each in blocks)
            self._whole[method] = self._predict(method, self.X)
        return [(slice(None), self._whole[method])]

    def each(self, method: str, candidates: Array, cells: int) -> Iterator[tuple[int, Array]]:
        """The given candidates, each with its output for all the rows. About `cells` are held."""
        room = max(2 * BLOCK_CELLS, cells)
        size = max(1, room // (len(self.rows) * self._width))
        for start in range(0, len(candidates), size):
            some = candidates[start : start + size]
            parts = [values[some] for _, values in self.blocks(method)]
            for at, candidate in enumerate(some):
                yield candidate, np.concatenate([part[at] for part in parts])

    @property
    def _width(self) -> int:
        return len(getattr(self.path, "classes_", ())) or self.n_targets

    def _predict(self, method: str, X: Any) -> Array:
        if self.raw:
            X = as_matrix(self.fit.preprocess(X.copy()), self.path.accepts)
        values: Array = getattr(self.path, method)(X)
        if self.n_classes and method == "predict_proba":
            return for_all_classes(values, self.path.classes_, self.n_classes)
        return self.inverse(values) if self.inverse else values


def for_all_classes(probabilities: Array, seen: Array, n_classes: int) -> Array:
    """Probabilities of the class codes `seen` in training, with zeros for the other classes."""
    if len(seen) == n_classes:
        return probabilities
    full = np.zeros((*probabilities.shape[:-1], n_classes))
    full[..., seen] = probabilities[..., : len(seen)]
    return full
