"""The folds of any scikit-learn splitter, drawn once for a search and kept in little memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import LeaveOneOut

from foldpath.arrays import Array


class Folds(Sequence[tuple[Array, Array]]):
    """Each fold's `held` rows, and its training rows, which are `trains[fold]`."""

    def __init__(self, held: Sequence[Array], trains: Sequence[Array | None], n_rows: int) -> None:
        self.held, self.trains = held, _Trains(held, trains, n_rows)

    def __len__(self) -> int:
        return len(self.held)

    def __getitem__(self, fold: Any) -> Any:
        return self.trains[fold], self.held[fold]

    @property
    def leave_one_out(self) -> bool:
        """Whether each fold holds out one row, and trains on all the others."""
        pairs = zip(self.held, self.trains.given, strict=True)
        return all(len(held) == 1 and train is None for held, train in pairs)


class _Trains(Sequence[Array]):
    """Training rows. None stands for all that are not held out, which are listed when needed."""

    def __init__(self, held: Sequence[Array], given: Sequence[Array | None], n_rows: int) -> None:
        self.held, self.given, self.n_rows = held, given, n_rows

    def __len__(self) -> int:
        return len(self.held)

    def __getitem__(self, fold: Any) -> Any:
        if isinstance(fold, slice):
            return _Trains(self.held[fold], self.given[fold], self.n_rows)
        given = self.given[fold]
        return _others(self.held[fold], self.n_rows) if given is None else given


def draw_folds(cv: Any, count: int, X: Any, y: Any, arguments: Any) -> Folds:
    """The splitter's folds, of which there must be `count`."""
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    if type(cv) is LeaveOneOut and n_rows > 1:  # its own `split` takes quadratic time
        return Folds(list(np.arange(n_rows)[:, None]), [None] * n_rows, n_rows)
    held, trains = [], []
    for pair in cv.split(X, y, **arguments):
        train, test = map(_rows, pair)
        whole = len(train) + len(test) == n_rows and test.dtype.kind == "i"
        trains.append(None if whole and np.array_equal(train, _others(test, n_rows)) else train)
        held.append(test)
    if len(held) != count:
        raise ValueError(
            "cv.split and cv.get_n_splits return inconsistent results. "
            f"Expected {count} splits, got {len(held)}"
        )
    if not count:
        raise ValueError("No fits were performed. Was the CV iterator empty?")
    return Folds(held, trains, n_rows)


class Recorder:
    """A splitter that remembers the folds that scikit-learn drew, since it may draw others next."""

    def __init__(self, cv: Any) -> None:
        self.cv = cv

    def split(self, X: Any, y: Any, **arguments: Any) -> list[tuple[Array, Array]]:
        pairs = [(_rows(a), _rows(b)) for a, b in self.cv.split(X, y, **arguments)]
        self.folds = Folds([held for _, held in pairs], [train for train, _ in pairs], 0)
        return pairs


def _others(held: Array, n_rows: int) -> Array:
    kept = np.ones(n_rows, dtype=bool)
    kept[held] = False
    return np.flatnonzero(kept)


def _rows(given: Any) -> Array:
    """Folds written by hand may be lists or masks."""
    rows = np.asarray(given)
    return np.flatnonzero(rows) if rows.dtype == bool else rows
