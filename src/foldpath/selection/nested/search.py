"""Tuning and testing families on a schedule, fitting each set of training rows once a round.

No family's results depend on another's, so they can be run together, or one by one against a clock.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import batched

import numpy as np

from foldpath.arrays import Array, at_most
from foldpath.errors import first_line
from foldpath.metrics.metric import Metric
from foldpath.parallel import map_tasks
from foldpath.selection.family import Family, candidates_of
from foldpath.selection.held_out import Predictions
from foldpath.selection.nested.blending import Members, shortlist
from foldpath.selection.nested.requests import Request, serve
from foldpath.selection.nested.schedule import BLOCKS, Schedule, Selection, digest
from foldpath.selection.rules import Rule
from foldpath.selection.thresholds import decide
from foldpath.selection.tuning import (
    MOST_SCORED_ROWS,
    MOST_TRAINING_ROWS,
    GridSearch,
    Tuned,
    facts_of,
)
from foldpath.selection.validation import held_out_weights, mean_losses, pool

OUT_OF_TIME = "the budget ran out before its fits were done"

_SELECTIONS_AT_ONCE = 4 * BLOCKS
_MOST_KEPT_CELLS = 2**25
"""Validation predictions held for the blend. Past this, its weights rest on a sample of rows."""
_FEWEST_KEPT_ROWS = 1_000
_BLEND_TRAINING_ROWS = 1_000


@dataclass(frozen=True)
class Outcome[Model]:
    """One family, or the blend, on one outer split."""

    tuned: Model
    train_loss: float
    outputs: Predictions


@dataclass
class Record:
    """What one family gave, or the `failure` that ended its run.

    Attributes
    ----------
    outcomes : dict of int to Outcome
        By outer fold.
    members : dict of int or None to Members
        What it offers the blend of each outer fold and, under None, the final one.
    shown : dict of int to pair of arrays
        Those members' outputs for an outer fold's held-out rows, and for its `blend_training_rows`.
    """

    family: Family
    outcomes: dict[int, Outcome[Tuned]] = field(default_factory=dict)
    final: Tuned | None = None
    members: dict[int | None, Members] = field(default_factory=dict)
    shown: dict[int, tuple[Array, Array]] = field(default_factory=dict)
    failure: str = ""


@dataclass
class _Search:
    """One family's grid search for one selection, with the validation outputs that it keeps."""

    record: Record
    selection: Selection
    grid: GridSearch
    weights: list[Array]
    scored: list[Array]
    kept: list[Array]
    outputs: dict[str, Array] = field(default_factory=dict)


def blend_training_rows(rows: Array, seed: int) -> Array:
    """The training rows on which a blend's training loss is measured."""
    return at_most(rows, _BLEND_TRAINING_ROWS, seed)


def mixable(family: Family, n_classes: int) -> bool:
    """Whether the family's outputs can be averaged, which labels cannot."""
    return not n_classes or hasattr(family.estimator(n_classes), "predict_proba")


def rows_to_keep(families: Sequence[Family], schedule: Schedule) -> int:
    """How many of a selection's validation rows can have every candidate's outputs held."""
    problem = schedule.problem
    facts = facts_of(problem, len(problem))
    count = sum(math.prod(map(len, each.axes(facts).values())) for each in families)
    at_once = min(len(schedule.folds), _SELECTIONS_AT_ONCE)
    if schedule.shared and problem.times is None:
        at_once = min(at_once, BLOCKS * len(schedule.folds) // schedule.shared)
    return max(_FEWEST_KEPT_ROWS, _MOST_KEPT_CELLS // (count * at_once * (problem.n_classes or 1)))


@dataclass(frozen=True)
class Searcher:
    """Runs families on a schedule.

    Attributes
    ----------
    final : bool
        Also tune on all the rows.
    kept_rows : int
        The most validation rows of a selection that are kept for blending. With 0 none are.
    deadline : float
        The `time.time()` after which no fit is started.
    """

    schedule: Schedule
    metric: Metric
    rule: Rule
    final: bool = False
    kept_rows: int = 0
    deadline: float = math.inf

    def run(self, families: Sequence[Family]) -> list[Record]:
        """Tune each family for each outer fold, then test its choice there."""
        records = [Record(family) for family in families]
        choices: list[tuple[Record, Sequence[int], Tuned]] = []
        for some in batched(self.schedule.selections(), _SELECTIONS_AT_ONCE, strict=False):
            searches = [search for each in some for search in self._searches(records, each)]
            self._finish(searches, [], "tuning")
            choices += [
                (each.record, each.selection.tests, self._conclude(each))
                for each in searches
                if not each.record.failure
            ]
        tests = [
            (record, fold, tuned, self._test_requests(record, fold, tuned))
            for record, folds, tuned in choices
            for fold in folds
        ]
        # These fits also validate the final choice, where the schedule gives it the outer folds.
        searches = self._searches(records, self.schedule.final()) if self.final else []
        asked = [(record, each) for record, *_, own in tests for each in own.values()]
        self._finish(searches, asked, "testing")
        for each in searches:
            if not each.record.failure:
                each.record.final = self._conclude(each)
        for record, fold, tuned, own in tests:
            self._read_test(record, fold, tuned, own)
        return records

    @property
    def _mixed(self) -> str:
        """The method whose outputs are blended."""
        return "predict_proba" if self.schedule.problem.n_classes else "predict"

    def _searches(self, records: Sequence[Record], selection: Selection) -> list[_Search]:
        problem, seed = self.schedule.problem, self.schedule.seed
        scored = [at_most(held, MOST_SCORED_ROWS, seed) for _, held in selection.folds]
        kept = []
        if self.kept_rows:
            kept = [at_most(each, -(-self.kept_rows // len(scored)), seed) for each in scored]
        weights = held_out_weights(problem, [(each, each) for each in scored], self.metric)
        facts = self.schedule.facts(selection)
        searches = []
        for record in records:
            family = record.family
            sampled = replace(facts, rows=min(facts.rows, family.sample or facts.rows))
            grid = GridSearch(family, sampled, self.metric)
            own = kept if kept and mixable(family, problem.n_classes) else []
            searches.append(_Search(record, selection, grid, weights, scored, own))
        return searches

    def _finish(
        self, searches: Sequence[_Search], others: list[tuple[Record, Request]], label: str
    ) -> None:
        """Run the searches until no grid grows. The first round also serves `others`."""
        while (
            going := [each for each in searches if each.grid.pending and not each.record.failure]
        ) or others:
            rounds = [
                (each, self._asking(each, each.scored, each.weights), self._asking(each, each.kept))
                for each in going
            ]
            others += [(each.record, r) for each, sums, kept in rounds for r in (*sums, *kept)]
            self._serve(others, label)
            for each, sums, kept in rounds:
                self._record(each, sums, kept)
            others, label = [], "extending grids"

    def _asking(
        self, search: _Search, rows: list[Array], weights: Sequence[Array] = ()
    ) -> list[Request]:
        """A request on each fold for the pending candidates' losses, or else their outputs."""
        folds, pending = search.selection.folds, search.grid.pending
        return [
            Request(folds[at][0], held, pending, weights[at] if weights else self._mixed)
            for at, held in enumerate(rows)
        ]

    def _record(self, search: _Search, sums: list[Request], kept: list[Request]) -> None:
        if search.record.failure:
            return
        if kept:
            outputs = np.concatenate([each.values for each in kept], axis=1)
            search.outputs.update(zip(kept[0].keys, outputs, strict=True))
        totals = np.stack([each.values.T for each in sums], axis=1)
        folds = [(each.train, each.rows) for each in sums]
        pooled = pool(totals, search.weights, self.schedule.problem, folds, self.metric)
        failure = next(filter(None, (each.failure for each in sums)), "")
        try:
            search.grid.record(replace(pooled, failure=failure))
        except ValueError as error:
            search.record.failure = first_line(error)

    def _conclude(self, search: _Search) -> Tuned:
        tuned = search.grid.tuned(self.rule)
        if search.kept:
            indices, candidates = shortlist(tuned), candidates_of(tuned.axes)
            outputs = np.stack([search.outputs[repr(candidates[at])] for at in indices])
            members = Members(tuned, indices, np.concatenate(search.kept), outputs)
            places: Sequence[int | None] = search.selection.tests
            search.record.members |= dict.fromkeys(places or [None], members)
        return tuned

    def _test_requests(self, record: Record, fold: int, tuned: Tuned) -> dict[str, Request]:
        problem, seed, metric = self.schedule.problem, self.schedule.seed, self.metric
        (rows, held), choice = self.schedule.folds[fold], [tuned.choice]
        seen = at_most(record.family.sampled(rows, seed), MOST_TRAINING_ROWS, seed)
        shares = metric.weights(problem.y[seen], problem.weights_of(seen))
        requests = {
            "train": Request(rows, seen, choice, shares / shares.sum()),
            metric.method: Request(rows, held, choice, metric.method),
        }
        if mixable(record.family, problem.n_classes):
            requests[self._mixed] = Request(rows, held, choice, self._mixed)
        if fold in record.members:
            offered = record.members[fold].candidates
            requests["members"] = Request(rows, held, offered, self._mixed)
            requests["fitted"] = Request(
                rows, blend_training_rows(rows, seed), offered, self._mixed
            )
        return requests

    def _read_test(self, record: Record, fold: int, tuned: Tuned, own: dict[str, Request]) -> None:
        for each in own.values():
            record.failure = record.failure or each.failure
        if record.failure:
            return
        chances = own["predict_proba"].values[0] if "predict_proba" in own else None
        problem, cut = self.schedule.problem, tuned.thresholds
        if "predict" in own and tuned.threshold is None:
            predictions = own["predict"].values[0].astype(problem.y.dtype)
        else:
            predictions = decide(own["predict_proba"].values[0], tuned.threshold, problem.positive)
        cut = None if cut is None else cut[[tuned.index]]
        train_loss = float(mean_losses(own["train"].values.T, self.metric, cut)[0])
        record.outcomes[fold] = Outcome(tuned, train_loss, Predictions(predictions, chances))
        if "members" in own:
            record.shown[fold] = own["members"].values, own["fitted"].values

    def _serve(self, asked: Sequence[tuple[Record, Request]], label: str) -> None:
        """Fill in the requests, with one task for each family on each set of training rows."""
        fits: dict[bytes, dict[int, tuple[Record, list[Request]]]] = {}
        digests: dict[int, bytes] = {}
        for record, request in asked:
            if id(request.train) not in digests:
                digests[id(request.train)] = digest(request.train)
            if not record.failure:
                same = fits.setdefault(digests[id(request.train)], {})
                same.setdefault(id(record), (record, []))[1].append(request)
        tasks = [task for same in fits.values() for task in same.values()]
        if long := self.schedule.problem.is_large:
            tasks.reverse()  # the most complex family first, or it would end the round alone
        items = [(each.family, own) for each, own in tasks]
        done = map_tasks(self._attempt, items, label, long=long)
        for (record, requests), answers in zip(tasks, done, strict=True):
            if isinstance(answers, str):
                record.failure = record.failure or answers
                continue
            for request, answer in zip(requests, answers, strict=True):
                request.values, request.failure = answer

    def _attempt(self, task: tuple[Family, list[Request]]) -> list[tuple[Array, str]] | str:
        if time.time() > self.deadline:
            return OUT_OF_TIME
        try:
            return serve(*task, self.schedule.problem, self.metric, self.schedule.seed)
        except ValueError as error:
            return first_line(error)
