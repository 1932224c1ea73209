"""Nested validation: every family is tuned afresh inside each outer split, on shared folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.metrics.metric import Metric
from foldpath.parallel import map_tasks, single_threaded
from foldpath.selection.family import Family
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.last_value import LastValue
from foldpath.selection.nested.blending import BLEND, Blend, choose_blend
from foldpath.selection.nested.schedule import Schedule
from foldpath.selection.nested.search import (
    Outcome,
    Record,
    Searcher,
    blend_training_rows,
    rows_to_keep,
)
from foldpath.selection.problem import Problem
from foldpath.selection.rules import Rule, choose
from foldpath.selection.splits import Fold, Split
from foldpath.selection.thresholds import decide
from foldpath.selection.tuning import Tuned

_ENOUGH_ROWS = 4_000


@dataclass(frozen=True)
class Procedure:
    """How the families are tuned, and one model chosen, given some rows.

    Attributes
    ----------
    shared : int
        As for `Schedule`.
    blend : bool
        Whether a blend of the families competes with them.
    """

    inner: Split
    metric: Metric
    rule: Rule
    seed: int
    shared: int = 0
    blend: bool = False

    def schedule(self, problem: Problem, folds: Sequence[Fold]) -> Schedule:
        # Fewer folds would widen the standard error, and test simpler models than are delivered.
        enough = _ENOUGH_ROWS if self.rule == "min" else math.inf
        return Schedule(problem, folds, self.inner, self.seed, self.shared, enough)

    def searcher(
        self, families: Sequence[Family], problem: Problem, folds: Sequence[Fold], *, final: bool
    ) -> Searcher:
        """What tunes and tests these families, or some of them, on the outer `folds`."""
        schedule = self.schedule(problem, folds)
        kept_rows = rows_to_keep(families, schedule) if self.blend else 0
        return Searcher(schedule, self.metric, self.rule, final, kept_rows)

    def best_family(self, tuned: Sequence[Tuned]) -> str:
        """The family that the rule picks, given the families from simplest to most complex."""
        best = [(each, choose(each.losses)) for each in tuned]
        losses, errors = np.array([(each.losses[at], each.errors[at]) for each, at in best]).T
        return tuned[choose(losses, self.rule, errors)].family.name

    def best_model(self, tuned: Sequence[Tuned], blend: Blend | None) -> str:
        """The blend if it wins, and otherwise the `best_family`. `one_se` wants the simplest."""
        return BLEND if blend and blend.wins and self.rule == "min" else self.best_family(tuned)


@dataclass(frozen=True)
class Nested:
    """The outcomes of a nested comparison. A *model* is a family, or the blend.

    Attributes
    ----------
    outcomes : dict of str to list of Outcome
        For each family, one for each outer split.
    tuned : dict of str to Tuned
        Each family, tuned on all the rows. Empty unless asked for.
    failures : dict of str to str
        The families that could not be fitted on some split, each with the cause.
    blends : list of Outcome
        The blend on each outer split, if there is one.
    blend : Blend, optional
        The blend that all the rows choose.
    """

    problem: Problem
    folds: Sequence[Fold]
    procedure: Procedure
    outcomes: dict[str, list[Outcome[Tuned]]]
    tuned: dict[str, Tuned]
    failures: dict[str, str]
    blends: Sequence[Outcome[Blend]] = ()
    blend: Blend | None = None

    @property
    def models(self) -> dict[str, Sequence[Outcome[Tuned] | Outcome[Blend]]]:
        """The outcomes of each family, and of the blend."""
        return {**self.outcomes, **({BLEND: self.blends} if self.blends else {})}

    @cached_property
    def best_by_split(self) -> list[str]:
        """The model that each outer split chose, without seeing its held-out rows."""
        return [
            self.procedure.best_model(
                [each[fold].tuned for each in self.outcomes.values()],
                self.blends[fold].tuned if self.blends else None,
            )
            for fold in range(len(self.folds))
        ]

    @property
    def best_family(self) -> str:
        """The one family that the procedure prefers on all the rows."""
        return self.procedure.best_family([*self.tuned.values()])

    @property
    def delivered(self) -> str:
        """The model that the procedure chooses on all the rows."""
        return self.procedure.best_model([*self.tuned.values()], self.blend)

    def final(self, model: str) -> Tuned | Blend:
        """A model as all the rows tune it."""
        return self.blend if self.blend and model == BLEND else self.tuned[model]

    def fit(self, model: str) -> Any:
        """That model, fitted to all the rows."""
        final, seed = self.final(model), self.procedure.seed
        if isinstance(final, Blend):  # whose members are tasks of their own
            return final.fit(self.problem, seed)
        with single_threaded():
            return final.fit(self.problem, seed)

    def held_out(self, model: str | None = None) -> HeldOut:
        """One model's held-out predictions or, by default, those of each split's best model."""
        models = self.models
        names = self.best_by_split if model is None else [model] * len(self.folds)
        outputs = [models[name][fold].outputs for fold, name in enumerate(names)]
        return HeldOut(self.problem, self.folds, outputs)


def compare_nested(
    families: Sequence[Family],
    problem: Problem,
    folds: Sequence[Fold],
    procedure: Procedure,
    *,
    final: bool = False,
) -> Nested:
    """Tune and test each family on each outer fold and, with `final`, tune it on all the rows."""
    records = procedure.searcher(families, problem, folds, final=final).run(families)
    return gather(records, problem, folds, procedure)


def gather(
    records: Sequence[Record], problem: Problem, folds: Sequence[Fold], procedure: Procedure
) -> Nested:
    """Set the families' records side by side, and blend them.

    A family that failed anywhere is set aside whole, so that the rest are compared on equal terms.
    """
    failures = {each.family.name: each.failure for each in records if each.failure}
    sound = {each.family.name: each for each in records if not each.failure}
    if not sound:
        raise FoldpathError(next(iter(failures.values())))
    outcomes = {
        name: [each.outcomes[at] for at in range(len(folds))] for name, each in sound.items()
    }
    tuned = {name: each.final for name, each in sound.items() if each.final}
    nested = Nested(problem, folds, procedure, outcomes, tuned, failures)
    offering = [each for each in sound.values() if each.members]
    # The baselines and one family are no blend.
    if sum(not isinstance(each.family, LastValue) for each in offering) < 3:
        return nested
    # Outer folds that share a selection share their members, and so their weights.
    places = {id(members): at for at, members in offering[0].members.items()}
    chosen = map_tasks(
        lambda at: choose_blend([each.members[at] for each in offering], problem, procedure.metric),
        places.values(),
        "blending",
    )
    by_members = dict(zip(places, chosen, strict=True))
    blends = {at: by_members[id(members)] for at, members in offering[0].members.items()}
    with single_threaded():
        tested = [_test_blend(nested, blends[at], offering, at) for at in range(len(folds))]
    return replace(nested, blends=tested, blend=blends.get(None))


def _test_blend(
    nested: Nested, blend: Blend, records: Sequence[Record], fold: int
) -> Outcome[Blend]:
    problem, metric = nested.problem, nested.procedure.metric
    held, fitted = (
        _predictions(blend, np.concatenate(outputs), problem.positive)
        for outputs in zip(*(each.shown[fold] for each in records), strict=True)
    )
    seen = blend_training_rows(nested.folds[fold][0], nested.procedure.seed)
    loss = metric.loss(problem.y[seen], fitted.scored_by(metric), problem.weights_of(seen))
    return Outcome(blend, float(loss), held)


def untuned_outcomes(
    family: Family, problem: Problem, folds: Sequence[Fold], procedure: Procedure
) -> list[Outcome[Tuned]]:
    """A regressor with no grid on each outer fold, without the inner folds that it has no use for.

    Its validation loss is left unknown, so it cannot be the best family.
    """
    if family.encoding == "unscaled" and not problem.categorical and not np.isnan(problem.X).any():
        family = family.model_copy(update={"encoding": "none"})  # it would cost more than the fit
    seed = procedure.seed
    folds = [(family.sampled(rows, seed), held) for rows, held in folds]
    found = family.plan(problem, seed, [{}]).validate(
        problem, folds, procedure.metric, train=True, keep=True
    )
    if found.failure or found.train_losses is None or found.predictions is None:
        raise FoldpathError(found.failure)
    tuned = Tuned(family, {}, np.full(1, np.nan), np.full(1, np.nan), 0)
    parts = np.split(
        found.predictions[0], np.cumsum([len(held) for _, held in folds[:-1]], dtype=int)
    )
    losses = found.train_losses[0].tolist()
    return [Outcome(tuned, a, Predictions(b)) for a, b in zip(losses, parts, strict=True)]


def _predictions(blend: Blend, outputs: Array, positive: int) -> Predictions:
    mixed = blend.combine(outputs)
    if mixed.ndim == 1:
        return Predictions(mixed)
    return Predictions(decide(mixed, blend.threshold, positive), mixed)
