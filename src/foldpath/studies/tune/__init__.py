"""The `tune` trial: one family along its grid."""

from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np
from pydantic import model_validator
from sklearn.pipeline import Pipeline

from foldpath.arrays import Array, at_most
from foldpath.data.dataset import Dataset
from foldpath.errors import FoldpathError
from foldpath.metrics.metric import Metric
from foldpath.parallel import single_threaded
from foldpath.plots.figure import Figure
from foldpath.plots.labels import interval_phrase, number_label
from foldpath.plots.regions import decision_panel
from foldpath.plots.validation import choice_phrase
from foldpath.selection.budget import afford_alone, check_family
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.problem import Problem
from foldpath.selection.rules import Rule, choose
from foldpath.selection.splits import Fold, Split
from foldpath.selection.tuning import MOST_SCORED_ROWS, Tuned, tune_family
from foldpath.studies import decisions
from foldpath.studies.amounts import AmountSettings, deliver
from foldpath.studies.answer import Assessment
from foldpath.studies.held_out import (
    loss_metrics,
    prediction_figures,
    quoted_interval,
    size_metrics,
)
from foldpath.studies.holdout import check_holdout, score_holdout
from foldpath.studies.result import Result
from foldpath.studies.terms import best_of, glossary_of
from foldpath.studies.tune.guess import constant_guess
from foldpath.studies.tune.one_family import OneFamily
from foldpath.studies.tune.summary import (
    grid_curve,
    grid_figure,
    grid_notes,
    grid_table,
    validation_loss,
)

_MOST_DRAWN_ROWS = 1_000


class TuneSettings(OneFamily, AmountSettings):
    """`split` validates the candidates, within the rows that `test` leaves for training.

    Without `refit`, the chosen candidate learns from the first fold's training rows alone.
    `names` renames parameters and columns in the tables and metrics.
    """

    split: Split
    test: Split | None
    rule: Rule
    refit: bool = True
    log_target: bool = False
    names: dict[str, str] = {}

    @model_validator(mode="after")
    def _check_family(self) -> Self:
        check_family(self.model, self.data.problem, self.scoring)
        check_holdout(self.data, self.scoring)
        return self


@dataclass(frozen=True)
class Tuning:
    """What `tune` computed, for a trial that adds to its result."""

    tuned: Tuned
    metric: Metric
    training: Problem
    """The rows that were not set aside. `folds` index these."""
    folds: list[Fold]
    model: Pipeline
    train_loss: float
    held_out: HeldOut
    """The chosen candidate's predictions for the test rows or else the validation rows."""
    notes: list[str]


def tune(settings: TuneSettings, seed: int) -> Result:
    """Choose a candidate by validation, fit it, and test it on the rows set aside."""
    return tuning_result(settings, run_tuning(settings, seed))


def run_tuning(settings: TuneSettings, seed: int) -> Tuning:
    """The computation of `tune`."""
    problem, metric = settings.data.problem, settings.scoring
    family, notes = afford_alone(settings.scaled(settings.model, log=settings.log_target), problem)
    tests = settings.test.divide(problem, seed, nested=True) if settings.test else []
    if len(tests) > 1:
        raise FoldpathError("study.test must be one hold-out split; study=compare repeats the test")
    training = problem.take(tests[0][0]) if tests else problem
    folds = settings.split.divide(training, seed)
    with single_threaded():
        train = len(family.grid) == 1 and len(training) <= MOST_SCORED_ROWS
        tuned = tune_family(family, training, folds, metric, settings.rule, seed, train=train)
        fitted = training if settings.refit else training.take(folds[0][0])
        model = tuned.fit(fitted, seed)
        train_loss = tuned.train_loss(model, fitted, metric, seed)
        models = [model] if tests else (tuned.fit(problem.take(rows), seed) for rows, _ in folds)
        outputs = [
            Predictions.of(each, problem.X[held], problem.n_classes, metric)
            for each, (_, held) in zip(models, tests or folds, strict=True)
        ]
    held_out = HeldOut(problem, tests or folds, outputs)
    return Tuning(tuned, metric, training, folds, model, train_loss, held_out, notes)


def tuning_result(settings: TuneSettings, tuning: Tuning) -> Result:
    """The result of `tune`."""
    data, tuned, metric, held_out = settings.data, tuning.tuned, tuning.metric, tuning.held_out
    problem = tuning.training
    name = "curve" if len(tuned.axes) < 2 else "grid"
    table = grid_table(tuned, metric, problem, settings.names)
    figure = grid_figure(tuned, metric, problem)
    metrics = {
        **{f"best_{k}": float(v) for k, v in _renamed(tuned, settings) if isinstance(v, Real)},
        "cv_loss": validation_loss(tuned, metric, problem),
        f"cv_{metric.name}": float(problem.quote(metric, tuned.losses[tuned.index])),
        f"train_{metric.name}": float(problem.quote(metric, tuning.train_loss)),
        **size_metrics(data),
    }
    test = quoted_interval(held_out, metric) if settings.test else None
    if test:
        metrics |= loss_metrics(test, metric)
    if tuned.threshold is not None:
        metrics["threshold"] = tuned.threshold
    holdout = score_holdout(data, tuning.model, metric, test)
    decided = decisions.decision_tables(data, held_out) if metric.tunes_threshold else {}
    delivery = deliver(settings, tuning.model, held_out)
    tested = f", and {len(held_out.rows):,} others test the choice" if settings.test else ""
    column = table[settings.names.get(f"cv_{metric.name}", f"cv_{metric.name}")]
    best = table[column.rank(method="first", ascending=not metric.higher_is_better) <= 10]
    long = len(table) > 15
    guess, independent = constant_guess(held_out, metric), settings.test is not None
    assessment = Assessment(data, metric, held_out, guess, holdout, independent)
    setting = f" with {choice_phrase(tuned)}" if tuned.axes else ""
    answer = [
        f"The chosen model is {tuned.family.name}{setting}.",
        *assessment.answer("apply it with foldpath predict, or try others with study=compare"),
    ]
    return Result(
        title=f"How complex should {tuned.family.name} be to predict {data.target} in {data.name}?",
        findings=[
            *answer,
            *_findings(tuning, metrics, settings.rule),
            *assessment.warnings(),
            *decisions.decision_findings(data, metric, tuned.threshold),
            *holdout.findings,
        ],
        lead=len(answer),
        metrics=metrics | holdout.metrics,
        tables={name: table, "columns": data.columns, **decided},
        figures={
            **({name: figure} if figure else {}),
            **_regions(data, tuning),
            **prediction_figures(data, held_out, tuned.threshold),
        },
        captions={
            name: "Each candidate's score on the validation rows.",
            **({"summary": "The candidates that did best in validation."} if long else {}),
            "columns": "How each column was read.",
            **{name: decisions.CAPTIONS[name] for name in decided},
        },
        summary=best if long else None,
        notes=[
            *data.notes,
            f"The candidates are compared on {len(problem):,} rows by "
            f"{settings.split.describe(tuning.training)}{tested}.",
            *tuning.notes,
            *grid_notes(tuned),
            *delivery.notes,
            *holdout.notes,
        ],
        curves=grid_curve(tuned, metric, problem),
        model=delivery.model,
        glossary=glossary_of([tuned.family]) | _column_meanings(settings),
        best={str(column.name): best_of(metric)},
    )


def _column_meanings(settings: TuneSettings) -> dict[str, str]:
    metric = settings.scoring
    meanings = {
        f"cv_{metric.name}": f"the {metric.label} on the validation rows.",
        "standard_error": "about how far that would move with another sample of rows.",
        f"train_{metric.name}": f"the {metric.label} on the rows learned from, which flatters.",
    }
    return {settings.names.get(name, name): text for name, text in meanings.items()}


def _renamed(tuned: Tuned, settings: TuneSettings) -> list[tuple[str, object]]:
    return [(settings.names.get(name, name), value) for name, value in tuned.choice.items()]


def _findings(tuning: Tuning, metrics: dict[str, float], rule: Rule) -> list[str]:
    tuned, metric = tuning.tuned, tuning.metric
    shown = {name: number_label(value) for name, value in metrics.items()}
    count, validation = len(tuned.losses), f"{metric.label} of {shown[f'cv_{metric.name}']}"
    if count == 1:
        setting = f"With {choice_phrase(tuned)}, " if tuned.axes else ""
        findings = [f"{setting}{tuned.family.name} has a validation {validation}."]
    else:
        how = (
            "does best" if rule == "min" else "is the simplest within a standard error of the best"
        )
        best = choose(tuned.losses)
        near = np.count_nonzero(tuned.losses <= tuned.losses[best] + tuned.errors[best])
        findings = [
            f"Of {count:,} candidates, {choice_phrase(tuned)} {how}, with a validation "
            f"{validation}.",
            f"{near:,} candidates are within a standard error of the best, so other rows might "
            "favour any of them."
            if near > 1
            else "No other candidate is within a standard error of it.",
        ]
    if "test_loss" in metrics:
        test = quoted_interval(tuning.held_out, metric)
        findings.insert(
            1,
            f"On test rows that played no part in the choice, its {metric.label} is "
            f"{number_label(test.value)} (95% interval {interval_phrase(test.low, test.high)}), "
            f"against {shown[f'train_{metric.name}']} on its training rows.",
        )
    return findings


def _regions(data: Dataset, tuning: Tuning) -> dict[str, Figure]:
    if not data.classes or len(data.features) != 2 or data.problem.categorical:
        return {}
    shown = data.problem.take(at_most(tuning.held_out.rows, _MOST_DRAWN_ROWS, 0))
    complete = np.isfinite(shown.X).all(axis=1)
    classes = [str(label) for label in data.classes]

    def predict(X: Array) -> Array:
        if tuning.tuned.threshold is None:
            return np.asarray(tuning.model.predict(X))
        return Predictions.of(tuning.model, X, len(classes), tuning.metric).predictions

    panel = decision_panel(predict, shown.X[complete], shown.y[complete], classes, *data.features)
    title = f"Where the chosen {tuning.tuned.family.name} predicts each class"
    return {"regions": Figure(title, [panel], "The points are held-out rows.")}
