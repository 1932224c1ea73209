"""The inner folds of nested validation, laid out so that the outer splits can share their fits.

An inner fit that leaves out two blocks of rows validates on the second for the outer splits that
test the first, and on the first for those that test the second. With five blocks that makes ten
fits, however many outer folds there are, and no choice sees the rows that will test it. On a
larger table each choice takes only the folds that it needs, down to three fits in all.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from itertools import chain

import numpy as np

from foldpath.arrays import Array
from foldpath.selection.knob import Facts
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Fold, Split
from foldpath.selection.tuning import facts_of

BLOCKS = 5
_PERIODS = 10
"""With a time order, a choice is validated on at most this many of the latest periods."""


@dataclass(frozen=True)
class Selection:
    """One choice of candidates, by validation on `folds` that lie within `rows`.

    `tests` are the positions of the outer folds that test it. The final choice has none.
    """

    rows: Array
    folds: Sequence[Fold]
    tests: Sequence[int] = ()


@dataclass(frozen=True)
class Schedule:
    """The outer `folds`, and how the choice for each of them is validated.

    Attributes
    ----------
    inner : Split
        Divides the training rows of each outer fold that cannot share its inner fits.
    shared : int
        The number of outer folds in one partition of the rows, or 0 if nothing is shared.
    enough : float
        A choice that shares its fits takes no further fold once its rows have this much evidence.
    """

    problem: Problem
    folds: Sequence[Fold]
    inner: Split
    seed: int
    shared: int = 0
    enough: float = math.inf

    def selections(self) -> Iterator[Selection]:
        """The choices that the outer folds test."""
        if not self.shared:
            for at, (rows, _) in enumerate(self.folds):
                yield Selection(rows, self._divide(rows), [at])
        elif self.problem.times is not None:
            earlier = self._divide(self.folds[0][0])
            for at, fold in enumerate(self.folds):
                yield Selection(fold[0], earlier[-_PERIODS:], [at])
                earlier.append(fold)
        else:
            for first in range(0, len(self.folds), self.shared):
                yield from self._by_blocks(range(first, first + self.shared))

    def final(self) -> Selection:
        """The choice on all the rows. Where fits are shared, the outer folds validate it."""
        rows = np.arange(len(self.problem))
        if not self.shared:
            return Selection(rows, self._divide(rows))
        return Selection(rows, self.folds if self.problem.times is None else self.folds[-_PERIODS:])

    def fit_sizes(self) -> Array:
        """The number of rows in each distinct fit that a family needs."""
        selections = chain(self.selections(), [self.final()])
        folds = chain(self.folds, chain.from_iterable(each.folds for each in selections))
        return np.array([*{digest(rows): len(rows) for rows, _ in folds}.values()])

    def facts(self, selection: Selection) -> Facts:
        """What the default grids of a selection adapt to."""
        facts = facts_of(self.problem.take(selection.rows), min(len(r) for r, _ in selection.folds))
        # Grids that followed each split's own count of indicators would share few candidates.
        return replace(facts, columns=self._columns) if self.shared else facts

    @cached_property
    def _columns(self) -> int:
        return facts_of(self.problem, len(self.problem)).columns

    def describe(self) -> str:
        """How each outer split tunes, to follow the word "by"."""
        if not self.shared:
            return self.inner.describe(self.problem)
        if self.problem.times is not None:
            return f"forward validation on up to {_PERIODS} earlier periods"
        count = max(len(each.folds) for each in self._by_blocks(range(self.shared)))
        part = f"{count} of the folds of " if count < BLOCKS - 1 else ""
        return f"{part}{BLOCKS - 1}-fold cross-validation on rows that it does not test"

    def _divide(self, rows: Array) -> list[Fold]:
        folds = self.inner.divide(self.problem.take(rows), self.seed)
        return [(rows[train], rows[held]) for train, held in folds]

    def _by_blocks(self, partition: range) -> Iterator[Selection]:
        block = np.empty(len(self.problem), dtype=np.intp)
        for position, at in enumerate(partition):
            block[self.folds[at][1]] = position % BLOCKS
        for own in range(BLOCKS):
            others = block != own
            # As in a round-robin tournament, most blocks are their first partner's first partner.
            partners = [held for at in range(BLOCKS) if (held := (at - own) % BLOCKS) != own]
            count = 1
            while count < len(partners) and not self._suffice(np.isin(block, partners[:count])):
                count += 1
            folds = [
                (np.flatnonzero(others & (block != held)), np.flatnonzero(block == held))
                for held in sorted(partners[:count])
            ]
            yield Selection(np.flatnonzero(others), folds, partition[own::BLOCKS])

    def _suffice(self, held: Array) -> bool:
        return self.problem.evidence(np.flatnonzero(held)) >= self.enough


def digest(rows: Array) -> bytes:
    """Equal for equal sets of training rows."""
    return blake2b(rows.tobytes()).digest()


def sharing(outer: Split, folds: Sequence[Fold], problem: Problem) -> int:
    """The `Schedule.shared` that the folds of this outer split allow."""
    count = len(folds) // outer.repeats
    ordered = problem.times is not None
    return count if count >= BLOCKS and (outer.kind == "kfold" or not ordered) else 0
