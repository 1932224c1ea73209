"""Scaling the families and the number of folds to the size of a table."""

from collections.abc import Sequence

import numpy as np

from foldpath.engine.routing import takes_weights
from foldpath.errors import FoldpathError
from foldpath.metrics.metric import Metric
from foldpath.selection.family import Family
from foldpath.selection.knob import Facts, Knob
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split
from foldpath.selection.tuning import facts_of
from foldpath.words import counted

_LEAST_PERIOD = 4
"""The fewest rows in a period of forward validation whose number of folds is left open."""


def afford(family: Family, facts: Facts, n_classes: int) -> tuple[Family | None, list[str]]:
    """The family within its limits, or None if it is left out, and a note on the limits met."""
    reasons, adaptive = [], family.adaptive
    for limit in family.limits:
        if facts.rows <= limit.rows or facts.columns <= limit.columns or n_classes <= limit.classes:
            continue
        why = limit.why.rstrip(".")
        if limit.leave_out:
            return None, [f"{family.name} is left out: {why}."]
        task = "classifier" if n_classes else "regressor"
        grid = {name: values for name, values in limit.grid.items() if name in adaptive}
        knobs = {
            name: Knob.parse(dict(knob) | limit.knobs.get(name, {}), f"{family.name}.limits")
            for name, knob in family.knobs.items()
        }
        samples = [count for count in (family.sample, limit.sample) if count]
        family = family.model_copy(
            update={
                task: {**getattr(family, task), **limit.set},
                "grid": {**family.grid, **grid},
                "knobs": knobs,
                "sample": min(samples, default=None),
            }
        )
        reasons.append(why)
    if not reasons:
        return family, []
    sampled = family.sample and family.sample < facts.rows
    how = f"learns from a random {family.sample:,} rows" if sampled else "is cut down"
    return family, [f"{family.name} {how}: {'; '.join(dict.fromkeys(reasons))}."]


def afford_alone(family: Family, problem: Problem) -> tuple[Family, list[str]]:
    """`afford`, for a study that has no other family to go on with."""
    within, notes = afford(family, facts_of(problem, len(problem)), problem.n_classes)
    if within is None:
        raise FoldpathError(f"{notes[0]} Set model.limits=[] to try it anyway.")
    return within, notes


def check_family(family: Family, problem: Problem, metric: Metric) -> None:
    """Raise, before any work, if the family cannot be fitted to the problem and scored."""
    estimator = family.estimator(problem.n_classes)
    if metric.needs_probabilities and not hasattr(estimator, "predict_proba"):
        raise FoldpathError(
            f"model {family.name} gives no probabilities for the {metric.label}; set metric=error"
        )
    if problem.weights is not None and not takes_weights(estimator):
        raise FoldpathError(
            f"model {family.name} cannot take weights, as its fit has no sample_weight; "
            "choose another model, or leave out the weights"
        )


def check_nestable(problem: Problem) -> None:
    """Raise if the groups or the times are too few to split twice."""
    for noun, codes in (("group", problem.groups), ("time", problem.times)):
        if codes is not None and (count := len(np.unique(codes))) < 3:
            raise FoldpathError(
                f"the rows have only {counted(count, noun)}, and three are needed: to fit, to tune "
                f"and to test. Name another column with --{noun}, or set data.{noun}=false"
            )


def settle(split: Split, default: Split, problems: Sequence[Problem], room: int = 1) -> Split:
    """Give a split with no number of folds that of `default`, or as many as the rows allow.

    With a time order, the first period is left long enough to hold `room` periods of its own.
    """
    if split.kind != "kfold" or split.folds is not None:
        return split
    if default.kind != "kfold":
        return split.model_copy(update={"kind": default.kind, "train": default.train})
    folds = min(default.n_folds, *(_most_folds(problem, room) for problem in problems))
    return split.model_copy(update={"folds": folds} if folds > 1 else {"kind": "holdout"})


def _most_folds(problem: Problem, room: int) -> int:
    if problem.times is not None:
        return min(len(np.unique(problem.times)), len(problem) // _LEAST_PERIOD) // room - 1
    return len(problem) if problem.groups is None else len(np.unique(problem.groups))
