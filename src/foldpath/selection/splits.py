"""Ways to hold rows out, each of which respects the problem's groups and time order."""

import heapq
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from sklearn.model_selection import StratifiedKFold

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.selection.problem import Problem
from foldpath.settings import Positive, Repeats, Settings

type Fold = tuple[Array, Array]
"""The training rows and the held-out rows."""

MAX_LISTED_ROWS = 250_000_000
"""The most row numbers in all of a split's folds together."""

_LEAST_PAST = 0.5
"""The share of the rows that the first forward fold trains on."""


class Split(Settings):
    """How to divide rows into training and held-out sets.

    Attributes
    ----------
    kind : {"kfold", "holdout", "loo"}
        With groups, `loo` leaves one group out. With a time order, `kfold` cuts the later
        half of the rows into `folds` periods and validates each on a fit to all earlier rows.
    folds : int, optional
        Without it, 10, or what the study finds to suit the table.
    train : float
        For `holdout`, the share of the rows to train on or, from 1 up, their number.
    repeats : int
        How many times to shuffle and split.
    shuffle : bool
        If false, folds are runs of consecutive rows and `holdout` trains on the first rows.
    stratify : bool, optional
        Give each side the same mix of targets. By default that is done for classes, except in an
        unshuffled hold-out.
    """

    kind: Literal["kfold", "holdout", "loo"] = "kfold"
    folds: Annotated[int, Field(ge=2)] | None = None
    train: Positive = 2 / 3
    repeats: Repeats = 1
    shuffle: bool = True
    stratify: bool | None = None

    @property
    def n_folds(self) -> int:
        return self.folds or 10

    def divide(self, problem: Problem, seed: int, *, nested: bool = False) -> list[Fold]:
        """The folds, each side in the table's own row order.

        With `nested`, every training set spans at least two times, so that it can be split again.
        """
        ordered = problem.times is not None or not self.shuffle or self.kind == "loo"
        if ordered and self.repeats > 1:
            raise FoldpathError("this split has nothing random to repeat; set its repeats to 1")
        if problem.times is not None:
            return self._forward(problem, problem.times, spare=int(nested))
        rng = np.random.default_rng(seed)
        folds = []
        for _ in range(self.repeats):
            labels = self._fold_labels(problem, rng)
            _check_size((labels.max() + 1) * self.repeats, len(problem))
            for fold in range(labels.max() + 1):
                folds.append((np.flatnonzero(labels != fold), np.flatnonzero(labels == fold)))
        return folds

    def describe(self, problem: Problem) -> str:
        """A phrase such as "stratified 10-fold cross-validation"."""
        if self.kind == "holdout":
            size = f"{self.train:.0%} of the" if self.train < 1 else f"{self.train:,.0f}"
            at_random = self.shuffle and problem.times is None
            phrase = (
                f"a hold-out split that trains on {'' if at_random else 'the first '}{size} rows"
            )
        elif problem.times is not None:
            periods = f"{self.n_folds} periods" if self.kind == "kfold" else "each time in turn"
            phrase = f"forward validation on {periods}, over the later half of the rows"
        elif self.kind == "loo":
            phrase = "leave-one-out cross-validation"
        else:
            kind = "stratified " if self._stratified(problem) else ""
            phrase = f"{kind}{self.n_folds}-fold cross-validation"
        if problem.groups is not None:
            phrase += " with groups kept whole"
        return f"{phrase}, repeated {self.repeats} times" if self.repeats > 1 else phrase

    def _stratified(self, problem: Problem) -> bool:
        if self.stratify is None:
            return problem.n_classes > 0 and (self.shuffle or self.kind == "kfold")
        return self.stratify

    def _train_rows(self, n_rows: int) -> int:
        share = min(max(self.train * n_rows, 1), n_rows - 1)
        count = round(share if self.train < 1 else self.train)
        if not 0 < count < n_rows:
            raise FoldpathError(
                f"cannot train on {count:,} of {n_rows:,} rows and hold out the rest; "
                "set train to a share between 0 and 1, or to fewer rows"
            )
        return count

    def _fold_labels(self, problem: Problem, rng: np.random.Generator) -> Array:
        """The fold that holds each row out, or -1. A unit is a group, or else a row."""
        grouped = problem.groups is not None
        unit = np.arange(len(problem)) if problem.groups is None else _renumber(problem.groups)
        sizes = np.bincount(unit)
        _require(
            self.n_folds if self.kind == "kfold" else 2, len(sizes), "groups" if grouped else "rows"
        )
        if self.kind == "loo":
            return unit
        order = rng.permutation(len(sizes)) if self.shuffle else np.arange(len(sizes))
        stratum = np.zeros(len(sizes))
        if self._stratified(problem):
            stratum = _strata(problem, unit, sizes)
        if self.kind == "holdout":
            return self._hold_out(_spread(order, stratum), sizes)[unit]
        labels = np.empty(len(sizes), dtype=np.intp)
        if self.shuffle or grouped or (stratum.any() and not _fill(problem, self.n_folds)):
            labels[:] = _deal(order, stratum, sizes, self.n_folds)
        elif stratum.any():
            for fold, (_, rows) in enumerate(StratifiedKFold(self.n_folds).split(unit, problem.y)):
                labels[rows] = fold
        else:
            for fold, rows in enumerate(np.array_split(order, self.n_folds)):
                labels[rows] = fold
        return labels[unit]

    def _hold_out(self, order: Array, sizes: Array) -> Array:
        taken = np.searchsorted(np.cumsum(sizes[order]), self._train_rows(sizes.sum()), "right")
        labels = np.zeros(len(sizes), dtype=np.intp)
        labels[order[: np.clip(taken, 1, len(sizes) - 1)]] = -1
        return labels

    def _forward(self, problem: Problem, times: Array, spare: int) -> list[Fold]:
        distinct, rank, counts = np.unique(times, return_inverse=True, return_counts=True)
        periods = self.n_folds + 1 if self.kind == "kfold" else 2
        _require(periods + spare, len(distinct), "distinct times")
        # A fit to the earliest few rows errs far more than the delivered model, which has them all.
        first = len(times) * _LEAST_PAST
        if self.kind == "loo":
            start = np.searchsorted(np.cumsum(counts), first, "right")
            starts = np.arange(np.clip(start, 1 + spare, len(distinct) - 1), len(distinct))
        else:
            steps = np.arange(1, periods)
            wanted = first + (steps - 1) * (len(times) - first) / (periods - 1)
            if self.kind == "holdout":
                wanted = np.array([self._train_rows(len(times))])
            starts = np.searchsorted(np.cumsum(counts), wanted, "right")
            # However the rows crowd together in time, every period keeps a time of its own.
            slack = np.maximum.accumulate(np.clip(starts - steps, spare, len(distinct) - periods))
            starts = steps + slack
        _check_size(len(starts), len(times))
        folds = []
        for start, end in zip(starts, [*starts[1:], len(distinct)], strict=True):
            train, held = rank < start, (rank >= start) & (rank < end)
            if problem.groups is not None:
                held &= ~np.isin(problem.groups, problem.groups[train])
            if held.any():
                folds.append((np.flatnonzero(train), np.flatnonzero(held)))
        if not folds:
            raise FoldpathError(
                "no later row belongs to a new group, so no split can respect both the groups "
                "and the time order; use only one of them"
            )
        return folds


def _require(needed: int, available: int, what: str) -> None:
    if available < needed:
        raise FoldpathError(
            f"the split needs at least {needed:,} {what} and has {available:,}; use fewer folds"
        )


def _check_size(folds: int, rows: int) -> None:
    if folds * rows > MAX_LISTED_ROWS:
        raise FoldpathError(
            f"{folds:,} folds of {rows:,} rows list {folds * rows:,} rows, and the limit is "
            f"{MAX_LISTED_ROWS:,}; use fewer folds or repeats"
        )


def _renumber(codes: Array) -> Array:
    """Codes from 0, in order of first appearance."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def _fill(problem: Problem, folds: int) -> bool:
    """Whether there are classes, and each that is present has a row for every fold."""
    counts = np.bincount(problem.y) if problem.n_classes else np.zeros(1)
    return bool(counts.any() and counts[counts > 0].min() >= folds)


def _strata(problem: Problem, unit: Array, sizes: Array) -> Array:
    """For each unit its rarest class or, in regression, the decile of its mean target."""
    if not problem.n_classes:
        means = np.bincount(unit, problem.y) / sizes
        return np.argsort(np.argsort(means)) * 10 // len(sizes)
    commonness = np.argsort(np.argsort(np.bincount(problem.y), kind="stable"))
    stratum = np.full(len(sizes), problem.n_classes)
    np.minimum.at(stratum, unit, commonness[problem.y])
    return stratum


def _spread(order: Array, stratum: Array) -> Array:
    """Reorder the units so that every leading part has about the whole's mix of strata."""
    position = np.empty(len(order))
    for value in np.unique(stratum):
        members = np.flatnonzero(stratum[order] == value)
        position[members] = (np.arange(len(members)) + 0.5) / len(members)
    return order[np.argsort(position, kind="stable")]


def _deal(order: Array, stratum: Array, sizes: Array, folds: int) -> Array:
    """Deal the units by stratum, the largest first, each to the fold with the fewest such rows."""
    dealt = order[np.lexsort((-sizes[order], stratum[order]))]
    labels = np.empty(len(dealt), dtype=np.intp)
    if sizes.max() == 1:
        labels[dealt] = np.arange(len(dealt)) % folds
        return labels
    loads = [(0, 0, fold) for fold in range(folds)]
    for units in np.split(dealt, np.flatnonzero(np.diff(stratum[dealt])) + 1):
        loads = sorted((0, total, fold) for _, total, fold in loads)
        places = []
        for size in sizes[units].tolist():
            own, total, fold = loads[0]
            heapq.heapreplace(loads, (own + size, total + size, fold))
            places.append(fold)
        labels[units] = places
    return labels
