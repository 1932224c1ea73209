"""Nested validation: every family is tuned afresh inside each outer split, on shared folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.pipeline import Pipeline

from foldpath.arrays import Array, at_most
from foldpath.errors import FoldpathError, first_line
from foldpath.metrics.metric import Metric
from foldpath.parallel import map_tasks
from foldpath.selection.family import Family
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.problem import Problem
from foldpath.selection.rules import Rule, choose
from foldpath.selection.splits import Fold, Split
from foldpath.selection.tuning import MOST_SCORED_ROWS, Tuned, tune_family


@dataclass(frozen=True)
class Procedure:
    """How a family is tuned, and one family chosen, given some rows."""

    inner: Split
    metric: Metric
    rule: Rule
    seed: int

    def tune(self, family: Family, problem: Problem) -> Tuned:
        """Tune one family. Every family gets the same folds of the same problem."""
        folds: list[Fold] = [
            (rows, at_most(held, MOST_SCORED_ROWS, self.seed))
            for rows, held in self.inner.divide(problem, self.seed)
        ]
        return tune_family(family, problem, folds, self.metric, self.rule, self.seed)

    def best_family(self, tuned: Sequence[Tuned]) -> str:
        """The family that the rule picks, given the families from simplest to most complex."""
        best = [(each, choose(each.losses)) for each in tuned]
        losses, errors = np.array([(each.losses[at], each.errors[at]) for each, at in best]).T
        return tuned[choose(losses, self.rule, errors)].family.name


@dataclass(frozen=True)
class Outcome:
    """One family on one outer split."""

    tuned: Tuned
    train_loss: float
    outputs: Predictions


@dataclass(frozen=True)
class Refitted:
    """One family tuned and fitted on all the rows."""

    tuned: Tuned
    model: Pipeline


@dataclass(frozen=True)
class Nested:
    """The outcomes of a nested comparison.

    Attributes
    ----------
    outcomes : dict of str to list of Outcome
        For each family, one for each outer split.
    refitted : dict of str to Refitted
        Empty unless asked for.
    failures : dict of str to str
        The families that could not be fitted on some split, each with the cause.
    """

    problem: Problem
    folds: Sequence[Fold]
    procedure: Procedure
    outcomes: dict[str, list[Outcome]]
    refitted: dict[str, Refitted]
    failures: dict[str, str]

    @property
    def best_by_split(self) -> list[str]:
        """The family that each outer split chose, without seeing its held-out rows."""
        by_fold = zip(*self.outcomes.values(), strict=True)
        return [self.procedure.best_family([each.tuned for each in fold]) for fold in by_fold]

    @property
    def best_family(self) -> str:
        """The family that the procedure chooses on all the rows."""
        return self.procedure.best_family([each.tuned for each in self.refitted.values()])

    def held_out(self, family: str | None = None) -> HeldOut:
        """One family's held-out predictions or, by default, those of each split's best family."""
        names = self.best_by_split if family is None else [family] * len(self.folds)
        outputs = [self.outcomes[name][fold].outputs for fold, name in enumerate(names)]
        return HeldOut(self.problem, self.folds, outputs)


def compare_nested(
    families: Sequence[Family],
    problem: Problem,
    folds: Sequence[Fold],
    procedure: Procedure,
    *,
    refit: bool = False,
) -> Nested:
    """Tune and test each family on each outer fold and, with `refit`, tune it on all the rows.

    A family that fails anywhere is set aside whole, so that the rest are compared on equal terms.
    """
    smallest = min((rows for rows, _ in folds), key=len)
    procedure.inner.divide(problem.take(smallest), procedure.seed)  # fails now if it cannot work
    places: list[int | None] = [*range(len(folds)), *([None] if refit else [])]
    tasks = [(family, place) for place in places for family in families]
    done = map_tasks(partial(_attempt, problem, folds, procedure), tasks, "tuning and testing")
    failures: dict[str, str] = {}
    outcomes: dict[str, list[Outcome]] = {}
    refitted: dict[str, Refitted] = {}
    for position, family in enumerate(families):
        own = done[position :: len(families)]
        if causes := [each for each in own if isinstance(each, str)]:
            failures[family.name] = causes[0]
            continue
        outcomes[family.name] = [each for each in own if isinstance(each, Outcome)]
        if isinstance(own[-1], Refitted):
            refitted[family.name] = own[-1]
    if not outcomes:
        raise FoldpathError(next(iter(failures.values())))
    return Nested(problem, folds, procedure, outcomes, refitted, failures)


def untuned_outcomes(
    family: Family, problem: Problem, folds: Sequence[Fold], procedure: Procedure
) -> list[Outcome]:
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


def _attempt(
    problem: Problem, folds: Sequence[Fold], procedure: Procedure, task: tuple[Family, int | None]
) -> Outcome | Refitted | str:
    family, fold = task
    try:
        if fold is None:
            tuned = procedure.tune(family, problem)
            return Refitted(tuned, tuned.fit(problem, procedure.seed))
        return _test(family, problem.take(folds[fold][0]), problem.X[folds[fold][1]], procedure)
    except ValueError as error:
        return first_line(error)


def _test(family: Family, training: Problem, X_test: Array, procedure: Procedure) -> Outcome:
    metric, seed = procedure.metric, procedure.seed
    tuned = procedure.tune(family, training)
    model = tuned.fit(training, seed)
    train_loss = tuned.train_loss(model, training, metric, seed)
    return Outcome(tuned, train_loss, Predictions.of(model, X_test, training.n_classes, metric))
