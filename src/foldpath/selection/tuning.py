"""Choosing one family's candidate by validation, and fitting it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

from foldpath.arrays import Array, at_most
from foldpath.engine.routing import fit_parameters
from foldpath.errors import FoldpathError
from foldpath.estimators.encoding import ColumnEncoder
from foldpath.estimators.target_scale import TargetPipeline
from foldpath.metrics.measures import variance
from foldpath.metrics.metric import Metric
from foldpath.selection.family import Family, candidates_of
from foldpath.selection.held_out import Predictions
from foldpath.selection.knob import Facts, are_numbers
from foldpath.selection.problem import Problem
from foldpath.selection.rules import Rule, choose
from foldpath.selection.splits import Fold
from foldpath.selection.validation import Validation

MOST_SCORED_ROWS = 20_000
"""A loss in one inner fold is measured on at most this many rows."""
MOST_TRAINING_ROWS = 5_000
"""The same for a training loss, which decides nothing."""

_MOST_EXTENSIONS = 3
_WORTH_EXTENDING = 0.02
"""A curve that falls by less than this many standard errors in its last step has levelled out."""
_WORTH_TELLING = 0.1


@dataclass(frozen=True)
class Tuned:
    """A family's validation losses over its grid, and the candidate that the rule chose.

    The candidates run from simplest to most complex, as the cells of an array with `axes`.
    """

    family: Family
    axes: dict[str, list[Any]]
    losses: Array
    errors: Array
    index: int
    extended: tuple[str, ...] = ()
    """The parameters whose default grids had to be extended."""
    at_edge: tuple[str, ...] = ()
    """The parameters whose loss is still falling where their grids end, though they could go on."""
    failure: str = ""
    train_losses: Array | None = None
    thresholds: Array | None = None
    """As for `Validation`."""

    @property
    def candidates(self) -> list[dict[str, Any]]:
        return candidates_of(self.axes)

    @property
    def loss(self) -> float:
        """The chosen candidate's validation loss."""
        return float(self.losses[self.index])

    @property
    def threshold(self) -> float | None:
        """The probability from which the chosen candidate flags a row, if that was tuned."""
        value = np.nan if self.thresholds is None else self.thresholds[self.index]
        return None if np.isnan(value) else float(value)

    @property
    def choice(self) -> dict[str, Any]:
        cell = np.unravel_index(self.index, [len(values) for values in self.axes.values()])
        return {
            name: values[at] for (name, values), at in zip(self.axes.items(), cell, strict=True)
        }

    def fit(self, problem: Problem, seed: int) -> Pipeline:
        """The chosen candidate, fitted to `problem`, with its `threshold` as `threshold_`."""
        if self.family.sample:
            problem = problem.take(self.family.sampled(np.arange(len(problem)), seed))
        pipeline = self.family.pipeline(problem, seed, self.choice)
        if problem.n_classes and np.ptp(problem.y) == 0:
            pipeline.steps[-1] = (pipeline.steps[-1][0], DummyClassifier())
        if self.family.scale:
            pipeline = TargetPipeline(pipeline.steps, scale=self.family.scale)
        pipeline.fit(problem.X, problem.y, **fit_parameters(pipeline, problem.row_data))
        pipeline.threshold_ = self.threshold
        return pipeline

    def train_loss(self, model: Pipeline, problem: Problem, metric: Metric, seed: int) -> float:
        """The loss of the `model` that `fit` gave, on the rows that it learned from."""
        seen = at_most(self.family.sampled(np.arange(len(problem)), seed), MOST_TRAINING_ROWS, seed)
        outputs = Predictions.of(model, problem.X[seen], problem.n_classes, metric)
        return float(
            metric.loss(problem.y[seen], outputs.scored_by(metric), problem.weights_of(seen))
        )


def facts_of(problem: Problem, n_rows: int) -> Facts:
    """The size and scale of a problem that is to be fitted `n_rows` rows at a time."""
    columns = problem.X.shape[1]
    if problem.categorical or np.isnan(problem.X).any():
        columns = len(ColumnEncoder(problem.categorical, scale=False).fit(problem.X).sources_)
    spread = 1.0 if problem.n_classes else float(np.sqrt(variance(problem.y, problem.weights)))
    return Facts(n_rows, columns, spread or 1.0)


def tune_family(
    family: Family,
    problem: Problem,
    folds: Sequence[Fold],
    metric: Metric,
    rule: Rule,
    seed: int,
    *,
    train: bool = False,
) -> Tuned:
    """Validate the family's grid on `folds`, extending a default grid whose edge is best.

    With `train`, also record each candidate's mean loss on the folds' own training rows.
    """
    folds = [(family.sampled(rows, seed), held) for rows, held in folds]
    search = GridSearch(family, facts_of(problem, min(len(rows) for rows, _ in folds)), metric)
    while search.pending:
        plan = family.plan(problem, seed, search.pending)
        search.record(plan.validate(problem, folds, metric, train=train))
    return search.tuned(rule)


class GridSearch:
    """A family's grid, which grows while its edge is best. The caller validates the `pending`."""

    def __init__(self, family: Family, facts: Facts, metric: Metric) -> None:
        self.family, self.facts, self.metric = family, facts, metric
        self.axes = self._default = family.axes(facts)
        self.pending = candidates_of(self.axes)
        self._extensions = dict.fromkeys(family.adaptive, (0, 0))
        self._scores: dict[str, Array] = {}
        self._thresholds: dict[str, float] = {}
        self._attempts, self._failure = 0, ""

    def record(self, found: Validation) -> None:
        """Take the scores of the pending candidates, and extend the grid if they call for it."""
        own = [] if found.train_losses is None else [found.train_losses.mean(axis=1)]
        scores = np.column_stack([found.losses, found.errors, *own])
        self._scores.update(zip(map(repr, self.pending), scores, strict=True))
        if found.thresholds is not None:
            self._thresholds.update(zip(map(repr, self.pending), found.thresholds, strict=True))
        self._failure, self.pending = self._failure or found.failure, []
        losses, errors, *_ = self._table()
        if not np.isfinite(losses).any():
            cause = self._failure or f"its {self.metric.label} is not finite"
            raise FoldpathError(f"no candidate of {self.family.name} could be scored: {cause}")
        upper = _falling_edges(self.axes, losses, _WORTH_EXTENDING * errors)
        wider = {
            name: (below + (upper.get(name) is False), above + (upper.get(name) is True))
            for name, (below, above) in self._extensions.items()
        }
        if wider != self._extensions and self._attempts < _MOST_EXTENSIONS:
            self._extensions, self.axes = wider, self.family.axes(self.facts, wider)
            self.pending = [c for c in candidates_of(self.axes) if repr(c) not in self._scores]
            self._attempts += 1

    def tuned(self, rule: Rule) -> Tuned:
        """The finished search, with the candidate that the rule chooses."""
        family, axes = self.family, self.axes
        losses, errors, *own = self._table()
        extended = tuple(name for name in axes if axes[name] != self._default[name])
        at_edge = tuple(
            name
            for name, upper in _falling_edges(axes, losses, _WORTH_TELLING * errors).items()
            if name in family.knobs
            and family.knobs[name].goes_beyond(axes[name], upper, self.facts)
        )
        index = choose(losses, rule, errors)
        tuned = Tuned(family, axes, losses, errors, index, extended, at_edge, self._failure, *own)
        if not self._thresholds:
            return tuned
        thresholds = [self._thresholds[repr(each)] for each in candidates_of(axes)]
        return replace(tuned, thresholds=np.array(thresholds))

    def _table(self) -> Array:
        return np.array([self._scores[repr(each)] for each in candidates_of(self.axes)]).T


def _falling_edges(axes: dict[str, list[Any]], losses: Array, margins: Array) -> dict[str, bool]:
    """The numeric parameters whose best value ends their grid and beats the next by its margin.

    Each maps to whether that is the grid's upper end.
    """
    best = choose(losses)
    surface = losses.reshape([len(values) for values in axes.values()])
    cell = np.unravel_index(best, surface.shape) if axes else ()
    edges = {}
    for axis, (name, values) in enumerate(axes.items()):
        at = int(cell[axis])
        if not are_numbers(values) or len(values) < 2 or 0 < at < len(values) - 1:
            continue
        inner = 1 if at == 0 else at - 1
        fall = surface[(*cell[:axis], inner, *cell[axis + 1 :])] - losses[best]
        if fall > np.nan_to_num(margins[best]):
            edges[name] = bool(values[at] > values[inner])
    return edges
