"""Fitting a comparison into a number of seconds, by timing small fits of each family first."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from foldpath.arrays import Array, at_most
from foldpath.parallel import single_threaded, worker_count
from foldpath.selection.family import Family
from foldpath.selection.last_value import LastValue
from foldpath.selection.nested import Nested, Procedure, gather
from foldpath.selection.nested.schedule import Schedule
from foldpath.selection.nested.search import Record
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Fold
from foldpath.selection.tuning import GridSearch, facts_of

_TIMING_SHARE = 0.15
_FEWEST_ROWS = 100
_GROWTH = 3
_CAUTION = 1.3
"""A grid may be extended, and a large fit is slower than a small one foretells."""


@dataclass(frozen=True)
class Cost:
    """A family's whole grid took `seconds` on `rows` rows, which grow as this `power` of them."""

    seconds: float
    rows: int
    power: float = 1

    def at(self, rows: Array | int) -> Array:
        """The seconds for other numbers of rows. Fewer save no more than their share."""
        ratio = np.asarray(rows) / self.rows
        return self.seconds * np.maximum(ratio, ratio**self.power)


class TimeBudget:
    """The seconds until `deadline`, a `time.time()`, and what each family would spend of them.

    The baselines come first. They and the quickest other family always run, so there is an answer.
    """

    def __init__(
        self, families: Sequence[Family], problem: Problem, procedure: Procedure, deadline: float
    ) -> None:
        self.families, self.problem, self.deadline = families, problem, deadline
        self.procedure, self.seconds = procedure, self.left
        self.n_baselines = 1 + sum(isinstance(each, LastValue) for each in families)
        self.costs: dict[str, Cost] = {}
        # Loading or compiling a solver can take long, and must not leave the others no time to run.
        for position, each in enumerate(families):
            if position <= self.n_baselines or self.left > self.seconds / 2:
                self._time(each)

    @property
    def left(self) -> float:
        return self.deadline - time.time()

    def allows(self, schedule: Schedule) -> bool:
        """Whether every family can learn from all its rows on this schedule."""
        sizes = schedule.fit_sizes()
        return sum(self._needs(each, sizes) for each in self.families) <= self.left

    def compare(self, folds: Sequence[Fold], procedure: Procedure) -> tuple[Nested, list[str]]:
        """As `compare_nested`, with notes on what was cut.

        The quickest family goes first, and each may take an equal share of the time that is left.
        """
        searcher = procedure.searcher(self.families, self.problem, folds, final=True)
        sizes, notes = searcher.schedule.fit_sizes(), []
        baselines, others = self.families[: self.n_baselines], self.families[self.n_baselines :]
        queue = [*baselines, *sorted(others, key=lambda each: self._needs(each, sizes))]
        records: dict[str, Record] = {}
        refits = 0.0
        for position, family in enumerate(queue):
            needed = sum(not each.failure for each in records.values()) <= len(baselines)
            if family.name not in self.costs and (needed or self.left > refits):
                self._time(family)
            left = self.left - refits
            share = left / (len(queue) - position)
            if needed:  # an answer that is already late should at least be a good one
                share = max(share, self.seconds / len(queue))
            within = self._within(family, sizes, share) if position >= len(baselines) else family
            if within is None and not needed:
                records[family.name] = Record(family, failure="it does not fit in the budget")
                continue
            within = within or family.model_copy(update={"sample": _FEWEST_ROWS})
            deadline = math.inf if needed else time.time() + min(left, 2 * share)
            (record,) = replace(searcher, deadline=deadline).run([within])
            records[family.name] = record
            if record.failure:
                continue
            refits += self._needs(within, np.array([len(self.problem)]), refit=False)
            if within is not family and (within.sample or 0) < len(self.problem):
                notes.append(
                    f"To fit in the budget, {family.name} learns from a random "
                    f"{within.sample:,} rows."
                )
        listed = [records[each.name] for each in self.families]
        return gather(listed, self.problem, folds, procedure), notes

    def _time(self, family: Family) -> None:
        allowance = _TIMING_SHARE * self.seconds / len(self.families)
        with single_threaded():
            self.costs[family.name] = _timed(family, self.problem, self.procedure, allowance)

    def _needs(self, family: Family, sizes: Array, *, refit: bool = True) -> float:
        """The wall time of fits on these numbers of rows, and of one on all for the delivery."""
        if family.name not in self.costs:
            return math.inf
        cost, most = self.costs[family.name], family.sample or len(self.problem)
        # Each of the two stages runs its first fit alone, and the rest on the workers.
        alone = min(2, len(sizes))
        turns = alone + math.ceil((len(sizes) - alone) / worker_count())
        fits = cost.at(np.minimum(sizes, most)).mean() * turns
        return _CAUTION * float(fits + (cost.at(min(most, len(self.problem))) if refit else 0))

    def _within(self, family: Family, sizes: Array, seconds: float) -> Family | None:
        """The family, on as large a sample of rows as the seconds allow, if any will do."""
        sample = min(family.sample or len(self.problem), len(self.problem))
        while self._needs(family, sizes) > seconds:
            sample = int(float(f"{0.85 * sample:.2g}"))
            if sample < _FEWEST_ROWS:
                return None
            family = family.model_copy(update={"sample": sample})
        return family


def _timed(family: Family, problem: Problem, procedure: Procedure, allowance: float) -> Cost:
    """Time the grid on ever more rows, while the next fit would stay within the allowance."""
    most = min(family.sample or len(problem), len(problem))

    def seconds(count: int) -> float:
        part = problem.take(at_most(np.arange(len(problem)), count, procedure.seed))
        began = time.perf_counter()
        candidates = GridSearch(family, facts_of(part, count), procedure.metric).pending
        with suppress(ValueError):  # if the real fits fail too, the report gives the cause
            family.plan(part, procedure.seed, candidates).predict(part.X, part.y, part.X[::2])
        return time.perf_counter() - began

    count = min(most, _FEWEST_ROWS)
    seconds(min(count, 40))  # which loads the solver
    cost = Cost(seconds(count), count)
    while (count := min(most, _GROWTH * count)) > cost.rows and cost.at(count) < allowance:
        taken = seconds(count)
        power = math.log(taken / cost.seconds) / math.log(count / cost.rows)
        cost = Cost(taken, count, min(max(power, 1), 2))
    return cost
