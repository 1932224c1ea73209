"""The computation of `compare`: the splits that suit the table and the budget, and the fits."""

from dataclasses import dataclass

import numpy as np

from foldpath.errors import FoldpathError
from foldpath.selection.budget import afford, check_nestable, settle
from foldpath.selection.family import Family
from foldpath.selection.last_value import LAST_VALUE
from foldpath.selection.nested import Nested, Procedure, compare_nested
from foldpath.selection.nested.blending import BLEND
from foldpath.selection.nested.schedule import sharing
from foldpath.selection.nested.time_budget import TimeBudget
from foldpath.selection.splits import Fold, Split
from foldpath.selection.tuning import facts_of
from foldpath.selection.validation import held_out_weights
from foldpath.studies.compare.added_families import added_notes
from foldpath.studies.compare.settings import CompareSettings, Size
from foldpath.studies.compare.verdict import BASELINE
from foldpath.studies.tune.summary import grid_notes, range_notes

_TAKEN = {
    "min": "the settings with the least error",
    "one_se": "the simplest settings within a standard error of the best",
}
_HOLD_OUT = Split(kind="holdout", train=0.8)
_QUICKER = (
    Size(rows=0, outer=Split(folds=5), inner=Split(folds=3), shared=True),
    Size(rows=0, outer=_HOLD_OUT, inner=_HOLD_OUT),
)
"""The splits that a budget falls back on in turn, before any family gives up rows."""


@dataclass(frozen=True)
class _Design:
    outer: Split
    folds: list[Fold]
    procedure: Procedure


def run_comparison(
    settings: CompareSettings, seed: int, deadline: float | None = None
) -> tuple[Nested, list[str]]:
    """The nested comparison, and notes on how it was done. `deadline` is a `time.time()`."""
    problem = settings.data.problem
    check_nestable(problem)
    afforded = _afforded(settings)
    families = [family for family, _ in afforded if family]
    notes = [note for _, own in afforded for note in own]
    evidence = problem.evidence(np.arange(len(problem)))
    *_, size = (s for s in settings.sizes if len(problem) > s.rows and evidence >= s.evidence)
    design = usual = _design(settings, size, seed)
    if deadline is None:
        nested = compare_nested(families, problem, design.folds, design.procedure, final=True)
    else:
        budget = TimeBudget(families, problem, design.procedure, deadline)
        design = _quick_enough(settings, usual, budget)
        nested, cuts = budget.compare(design.folds, design.procedure)
        if design is not usual:
            notes.append("To fit in the budget, the splits are fewer, so the interval is wider.")
        notes += cuts
    notes += [f"{name} is left out: {why.rstrip('.')}." for name, why in nested.failures.items()]
    if BASELINE not in nested.outcomes or nested.outcomes.keys() <= {BASELINE, LAST_VALUE}:
        raise FoldpathError(f"nothing is left to compare. {notes[-1]}")
    method = (
        f"Tested by {design.outer.describe(problem)}. Inside each outer split, every family is "
        f"tuned by {design.procedure.schedule(problem, design.folds).describe()}, taking "
        f"{_TAKEN[settings.rule]}."
    )
    notes += added_notes(settings.data, {name: each.family for name, each in nested.tuned.items()})
    notes += [note for each in nested.tuned.values() for note in grid_notes(each)]
    return nested, [method, *notes]


def routine_notes(settings: CompareSettings, nested: Nested) -> list[str]:
    """The notes on grids that were cut down or extended, which ask nothing of the reader."""
    cuts = [own for family, own in _afforded(settings) if family and not family.sample]
    return [note for own in (*cuts, *map(range_notes, nested.tuned.values())) for note in own]


def _afforded(settings: CompareSettings) -> list[tuple[Family | None, list[str]]]:
    problem = settings.data.problem
    facts = facts_of(problem, len(problem))
    return [afford(family, facts, problem.n_classes) for family in settings.compared_families()]


def _design(settings: CompareSettings, size: Size, seed: int) -> _Design:
    """The splits of `size`, as far as the settings leave them open."""
    problem = settings.data.problem
    outer = settle(settings.split, size.outer, [problem], room=3)
    folds = outer.divide(problem, seed, nested=True)
    inner = settle(settings.inner, size.inner, [problem.take(rows) for rows, _ in folds[:10]])
    metric = settings.scoring
    held_out_weights(problem, folds, metric)  # fails now if the metric is undefined
    left_open = settings.inner == Split(train=settings.inner.train)
    shared = sharing(outer, folds, problem) if size.shared and left_open else 0
    blend = settings.blend and all(each.name != BLEND for each in settings.families)
    return _Design(outer, folds, Procedure(inner, metric, settings.rule, seed, shared, blend))


def _quick_enough(settings: CompareSettings, design: _Design, budget: TimeBudget) -> _Design:
    problem = settings.data.problem
    schedule = design.procedure.schedule(problem, design.folds)
    for size in _QUICKER:
        if budget.allows(schedule):
            break
        try:
            other = _design(settings, size, design.procedure.seed)
        except FoldpathError:  # such as too few of a class for an AUC
            continue
        quicker = other.procedure.schedule(problem, other.folds)
        if len(quicker.fit_sizes()) < len(schedule.fit_sizes()):
            design, schedule = other, quicker
    return design
