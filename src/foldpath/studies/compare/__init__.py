"""The `compare` trial: several families, each tuned inside shared outer splits."""

from collections.abc import Sequence
from typing import Self

import pandas as pd
from pydantic import model_validator

from foldpath.data.dataset import Dataset
from foldpath.data.model import TableModel
from foldpath.errors import FoldpathError, unknown_name
from foldpath.metrics.measures import METRICS, metric_for
from foldpath.plots.labels import interval_phrase, number_label
from foldpath.selection.budget import afford, check_family, check_nestable, settle
from foldpath.selection.family import Family
from foldpath.selection.intervals import too_few
from foldpath.selection.nested import Nested, Procedure, compare_nested
from foldpath.selection.rules import Rule
from foldpath.selection.splits import Split
from foldpath.selection.tuning import facts_of
from foldpath.selection.validation import held_out_weights
from foldpath.settings import Settings, Values
from foldpath.studies import held_out as reporting
from foldpath.studies.compare import leaderboard, verdict
from foldpath.studies.compare.explanation import Explanation, coefficient_table, explain
from foldpath.studies.compare.verdict import BASELINE
from foldpath.studies.result import Child, Result
from foldpath.studies.tune.summary import (
    grid_curve,
    grid_figure,
    grid_notes,
    grid_table,
    validation_loss,
)

_CAPTIONS = {
    "summary": "Each family's error on held-out rows, the best first.",
    "models": "Each family, tuned inside each outer split. The sd is between splits.",
    "differences": "Each family's loss against the best one's, on the same rows. The ratio's 95% "
    "interval allows for the best having been picked from several; low and high are its ends as "
    "differences.",
    "measures": "Every metric on the held-out rows. The last row is the whole procedure's.",
    "choices": "The family and the candidates that each outer split chose.",
    "columns": "How each column was read.",
    "predictions": "Each row's prediction by the model that the split holding it out chose.",
    "thresholds": "Precision and recall of the second class, from held-out probabilities.",
    "coefficients": "The best linear family, fitted on all rows: the change in the prediction, or "
    "in a class's score, for one of each column's own units.",
    "importance": "The rise in held-out loss when a column is shuffled.",
    "learning_curve": "The chosen family's held-out error by the number of training rows.",
}


class Size(Settings):
    """The splits for a table of more than `rows` rows, where their folds are left open."""

    rows: int
    outer: Split
    inner: Split


class CompareSettings(Settings):
    """Families are listed from simplest to most complex. The baseline always takes part."""

    data: Dataset
    models: tuple[Family, ...] | None
    baseline: Family
    for_regression: tuple[Family, ...]
    for_classes: tuple[Family, ...]
    grids: dict[str, dict[str, Values]]
    split: Split
    inner: Split
    sizes: tuple[Size, ...]
    metric: str | None
    rule: Rule
    explain: bool

    @property
    def families(self) -> list[Family]:
        """The baseline and the families asked for, with any grids given in `grids`."""
        default = self.for_classes if self.data.classes else self.for_regression
        listed = default if self.models is None else self.models
        named = {BASELINE: self.baseline} | {family.name: family for family in listed}
        for name, grid in self.grids.items():
            if name not in named:
                raise unknown_name("model", name, named, "this comparison")
            named[name] = Family.parse({**dict(named[name]), "grid": named[name].grid | grid})
        return list(named.values())

    @model_validator(mode="after")
    def _check_families(self) -> Self:
        if len(self.families) < 2:
            raise ValueError("study.models names no family to compare with the baseline")
        for family in self.families:
            check_family(family, self.data.problem, metric_for(self.metric, len(self.data.classes)))
        return self


def compare(settings: CompareSettings, seed: int) -> Result:
    """Say which family predicts best, how complex it should be and how wrong it will be."""
    nested, notes = run_comparison(settings, seed)
    data, best = settings.data, nested.best_family
    informative = settings.explain and best != BASELINE
    explanation = explain(data, nested, best) if informative else Explanation()
    return _result(data, nested, explanation, [*data.notes, *notes])


def run_comparison(settings: CompareSettings, seed: int) -> tuple[Nested, list[str]]:
    """The nested comparison, fitted to the table's size, and notes on how it was done."""
    problem = settings.data.problem
    check_nestable(problem)
    facts = facts_of(problem, len(problem))
    afforded = [afford(family, facts, problem.n_classes) for family in settings.families]
    size = [each for each in settings.sizes if len(problem) > each.rows][-1]
    outer = settle(settings.split, size.outer, [problem], room=3)
    folds = outer.divide(problem, seed, nested=True)
    inner = settle(settings.inner, size.inner, [problem.take(rows) for rows, _ in folds[:10]])
    metric = metric_for(settings.metric, problem.n_classes)
    held_out_weights(problem, folds, metric)  # fails now if the metric is undefined
    nested = compare_nested(
        [family for family, _ in afforded if family],
        problem,
        folds,
        Procedure(inner, metric, settings.rule, seed),
        refit=True,
    )
    notes = [note for _, own in afforded for note in own]
    notes += [f"{name} is left out: {why.rstrip('.')}." for name, why in nested.failures.items()]
    if BASELINE not in nested.outcomes or len(nested.outcomes) < 2:
        raise FoldpathError(f"nothing is left to compare. {notes[-1]}")
    method = (
        f"Tested by {outer.describe(problem)}. Inside each split, every family is tuned by "
        f"{inner.describe(problem)} (rule={settings.rule})."
    )
    notes += [note for each in nested.refitted.values() for note in grid_notes(each.tuned)]
    return nested, [method, *notes]


def _result(data: Dataset, nested: Nested, explanation: Explanation, notes: list[str]) -> Result:
    metric, problem, held_out = nested.procedure.metric, data.problem, nested.held_out()
    by_split = metric.as_loss(held_out.quote(metric, held_out.losses(metric).fold_means))
    test = reporting.quoted_interval(held_out, metric)
    losses = {name: nested.held_out(name).losses(metric) for name in nested.outcomes}
    differences = leaderboard.differences_table(losses, metric)
    ranking = differences["model"].tolist()
    models = leaderboard.models_table(nested)
    ranked = models.set_index("model").loc[ranking].reset_index()
    measures = {name: leaderboard.measures(nested.held_out(name)) for name in nested.outcomes}
    overall = leaderboard.measures(held_out)
    baseline = measures[BASELINE][metric.name]
    usual = ("accuracy", "auc") if data.classes else ("rmse", "r2")
    familiar = [name for name in usual if name != metric.name and name in overall]
    tuned = {name: each.tuned for name, each in nested.refitted.items() if each.tuned.axes}
    tables = {
        "models": models,
        "differences": differences,
        "measures": pd.DataFrame([*measures.values(), overall], [*measures, "whole procedure"])
        .rename_axis("model")
        .reset_index(),
        "choices": leaderboard.choices_table(nested),
        "columns": data.columns,
        "predictions": reporting.prediction_table(data, held_out),
        "thresholds": reporting.threshold_table(held_out),
        "coefficients": coefficient_table(data, nested, ranking),
        **explanation.tables,
        **{f"grid_{name}": grid_table(each, metric, problem) for name, each in tuned.items()},
    }
    title = (
        f"{ranking[0]} has the best held-out {metric.label}, {number_label(ranked['test_mean'][0])}"
    )
    figures = {
        "models": leaderboard.models_figure(ranked, nested.best_family, metric.label, title),
        **reporting.prediction_figures(data, held_out),
        **explanation.figures,
        **{f"grid_{name}": grid_figure(each, metric, problem) for name, each in tuned.items()},
    }
    beside = {METRICS[name].label: overall[name] for name in familiar}
    doubt = verdict.baseline_finding(losses, differences, metric)
    residuals = None if data.classes else held_out.y - held_out.predictions
    return Result(
        title=f"Which model best predicts {data.target} in {data.name}?",
        findings=[
            *([doubt] if doubt else ()),
            verdict.choice_finding(nested),
            *verdict.ranking_findings(differences, nested.best_family, metric),
            *verdict.error_findings(nested, test, baseline, beside),
            *verdict.warnings(data, nested.procedure.seed),
            *(() if doubt else explanation.findings),
        ],
        metrics={
            **reporting.size_metrics(data),
            "baseline_loss": metric.as_loss(baseline),
            f"baseline_{metric.name}": baseline,
            "cv_loss": validation_loss(nested.refitted[nested.best_family].tuned, metric, problem),
            **reporting.loss_metrics(test, metric),
            "too_few_rows": int(too_few(held_out, metric)),
            **{f"test_{name}": value for name, value in overall.items()},
        },
        tables={name: table for name, table in tables.items() if table is not None},
        figures={name: figure for name, figure in figures.items() if figure is not None},
        captions=_CAPTIONS | {f"grid_{name}": f"{name}, validated on all rows." for name in tuned},
        summary=_summary(nested, ranked, differences, measures, familiar),
        notes=notes,
        curves={"split_loss": pd.Series(by_split, range(1, len(by_split) + 1))},
        children=_children(nested, models, measures, [*filter(figures.get, figures)]),
        model=TableModel.of(data, nested.refitted[nested.best_family].model, residuals),
    )


def _summary(
    nested: Nested,
    ranked: pd.DataFrame,
    differences: pd.DataFrame,
    measures: dict[str, dict[str, float]],
    familiar: Sequence[str],
) -> pd.DataFrame:
    names, bests = ranked["model"], nested.best_by_split
    return pd.DataFrame(
        {
            "model": names,
            nested.procedure.metric.label: ranked["test_mean"],
            "95% interval": map(
                interval_phrase, ranked["test_low"], ranked["test_high"], strict=True
            ),
            **{METRICS[key].label: [measures[name].get(key) for name in names] for key in familiar},
            "against the best": ["", *differences["verdict"][1:]],
            "splits won": [bests.count(name) for name in names],
        }
    )


def _children(
    nested: Nested, models: pd.DataFrame, measures: dict[str, dict[str, float]], drawn: list[str]
) -> dict[str, Child]:
    metric, children = nested.procedure.metric, {}
    for name, row in models.set_index("model").iterrows():
        tuned = nested.refitted[name].tuned
        children[name] = Child(
            params={"model": name, **tuned.choice},
            metrics={
                **leaderboard.family_metrics(row, metric),
                "cv_loss": validation_loss(tuned, metric, nested.problem),
                **{f"test_{key}": value for key, value in measures[name].items()},
            },
            curves=grid_curve(tuned, metric, nested.problem),
            figures=[figure for figure in drawn if figure == f"grid_{name}"],
        )
    return children
