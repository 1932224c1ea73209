"""A prediction problem as arrays."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldpath.arrays import Array, at_most
from foldpath.metrics.metric import Metric

_MANY_CELLS = 200_000
_ROWS_PER_RARER_ROW = 10


@dataclass(frozen=True)
class Problem:
    """Rows to learn from, and the structure that any split of them must respect.

    Attributes
    ----------
    X : float64 array of shape (n_rows, n_columns)
        NaN is a missing value. A categorical column holds codes from 0, which are only names.
    y : array of shape (n_rows,)
        Floats, or integer codes from 0 to `n_classes` - 1.
    n_classes : int
        0 for regression.
    categorical : tuple of int
        The columns of `X` that hold category codes.
    groups : integer array of shape (n_rows,), optional
        Rows with the same code stay on one side of every split.
    times : array of shape (n_rows,), optional
        Every held-out row is strictly later than the rows that are trained on.
    weights : array of shape (n_rows,), optional
        How much each row counts, in fits and in losses.
    texts : tuple of (start, stop)
        The runs of columns that each hold the words of a free text. They are also `categorical`,
        and to anything that does not read text they look like missing codes.
    positive : int
        With two classes, the code of the one that thresholds, precision and recall are about.
    """

    X: Array
    y: Array
    n_classes: int = 0
    categorical: tuple[int, ...] = ()
    groups: Array | None = None
    times: Array | None = None
    weights: Array | None = None
    texts: tuple[tuple[int, int], ...] = ()
    positive: int = 1

    def __len__(self) -> int:
        return len(self.y)

    @property
    def clocks(self) -> tuple[int, ...]:
        """The numeric columns that rise whenever the time does."""
        if self.times is None:
            return ()
        rows = at_most(np.unique(self.times, return_index=True)[1], 500, 0)
        rising = (np.diff(self.X[rows[np.argsort(self.times[rows])]], axis=0) > 0).all(axis=0)
        return tuple(at for at in np.flatnonzero(rising).tolist() if at not in self.categorical)

    @property
    def row_data(self) -> dict[str, Array]:
        """What is known of each row, under the names by which a step's `fit` may ask for it."""
        known = {"sample_weight": self.weights, "groups": self.groups, "times": self.times}
        return {name: values for name, values in known.items() if values is not None}

    @property
    def text_columns(self) -> list[int]:
        """The columns of `X` that hold the words of free texts."""
        return [column for span in self.texts for column in range(*span)]

    @property
    def is_wide(self) -> bool:
        """Whether there are under ten rows for each column."""
        return len(self.X) < 10 * self.X.shape[1]

    @property
    def is_large(self) -> bool:
        """Whether a family's fits take seconds rather than milliseconds."""
        return self.X.size > _MANY_CELLS

    def evidence(self, rows: Array) -> float:
        """About how many independent rows of equal weight these are worth, for judging a model.

        A group counts once, and the rows outside the commonest class limit the count.
        """
        units, weights = rows if self.groups is None else self.groups[rows], self.weights_of(rows)
        if weights is not None and not weights.any():
            return 0
        count = effective_count(units, np.ones(len(rows)) if weights is None else weights)
        if not self.n_classes:
            return count
        rarer = len(rows) - np.bincount(self.y[rows]).max()
        return min(count, _ROWS_PER_RARER_ROW * float(rarer))

    def column(self, position: int) -> Self:
        """The same problem with one of its columns alone."""
        categorical = (0,) if position in self.categorical else ()
        return replace(
            self, X=self.X[:, position : position + 1], categorical=categorical, texts=()
        )

    def take(self, rows: Array) -> Self:
        """The same problem on some of its rows."""
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            weights=self.weights_of(rows),
        )

    def quote(self, metric: Metric, loss: Array | float) -> Array:
        """A loss on these rows, as the metric is usually quoted."""
        return metric.value(loss, self.y, self.weights)

    def weights_of(self, rows: Array) -> Array | None:
        """The weights of some rows, if there are any."""
        return None if self.weights is None else self.weights[rows]


def effective_count(units: Array, weights: Array) -> float:
    """The number of units, less what their unequal weights cost (Kish's effective size)."""
    means = np.bincount(units, weights / weights.max()) / np.maximum(np.bincount(units), 1)
    return float(means.sum() ** 2 / (means @ means))
