"""The `compare` trial: several families, each tuned inside shared outer splits."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd

from foldpath.data.dataset import Dataset
from foldpath.metrics.measures import METRICS
from foldpath.plots.figure import Figure
from foldpath.plots.labels import interval_phrase, number_label
from foldpath.selection.intervals import too_few
from foldpath.selection.last_value import LAST_VALUE
from foldpath.selection.nested import Nested
from foldpath.selection.nested.blending import BLEND
from foldpath.selection.tuning import Tuned
from foldpath.studies import decisions
from foldpath.studies import held_out as reporting
from foldpath.studies.amounts import deliver
from foldpath.studies.answer import Assessment, Guess
from foldpath.studies.compare import blend, leaderboard, verdict
from foldpath.studies.compare.comparison import routine_notes, run_comparison
from foldpath.studies.compare.explanation import (
    EXPLANATION_CAPTIONS,
    Explanation,
    coefficient_table,
    explain,
    fits_to_explain,
)
from foldpath.studies.compare.settings import CompareSettings
from foldpath.studies.compare.verdict import BASELINES
from foldpath.studies.holdout import score_holdout
from foldpath.studies.result import Child, Result
from foldpath.studies.terms import best_of, glossary_of
from foldpath.studies.tune.summary import (
    grid_curve,
    grid_figure,
    grid_table,
    validation_loss,
)

_CAPTIONS = {
    "summary": "Each model's score on held-out rows, the best first.",
    "models": "Each model, tuned inside each outer split. The sd is between splits.",
    "differences": "Each model's loss against the best one's, on the same rows. The ratio's 95% "
    "interval allows for the best having been picked from several; low and high are its ends as "
    "differences.",
    "measures": "Every metric on the held-out rows. The last row, the whole procedure, scores "
    "whichever model each outer split chose.",
    "choices": "The model, the candidates and any blend's weights that each outer split chose.",
    "blend": "The members of the blend, weighed on all the rows.",
    "columns": "How each column was read.",
    "predictions": "Each row's prediction by the model that the split holding it out chose.",
    **decisions.CAPTIONS,
    "coefficients": "The best linear family, fitted on all rows: the change in the prediction, or "
    "in a class's score, for one of each column's own units. For a log_ family it is the change in "
    "the prediction's logarithm.",
    **EXPLANATION_CAPTIONS,
    "importance": "The rise in held-out loss when a column is shuffled.",
    "learning_curve": "The chosen model's held-out error by the number of training rows.",
}
_TUNED_CAPTION = {
    "summary": f"{_CAPTIONS['summary']} Each has its threshold tuned, so the baseline may flag "
    "every row."
}

_FITTING_SHARE = 0.85
"""Of a budget. The rest is for the tables and the tests of significance."""


def compare(settings: CompareSettings, seed: int) -> Result:
    """Say which model predicts best, how complex it should be and how wrong it will be."""
    deadline = None if settings.budget is None else time.time() + _FITTING_SHARE * settings.budget
    nested, notes = run_comparison(settings, seed, deadline)
    explaining, model = settings.explain and nested.delivered not in BASELINES, None
    if explaining and deadline is not None:
        began, model = time.time(), nested.fit(nested.delivered)
        explaining = time.time() + fits_to_explain(nested) * (time.time() - began) < deadline
        if not explaining:
            notes.append("Importance and the learning curve are left out, to fit in the budget.")
    explanation = Explanation(model=model)
    if explaining:
        explanation = explain(settings.data, nested, nested.delivered, model)

    @cache
    def fit(name: str) -> Any:
        at_hand = name == nested.delivered and explanation.model is not None
        return explanation.model if at_hand else nested.fit(name)

    result = _result(settings, nested, fit, explanation, [*settings.data.notes, *notes])
    return replace(result, routine=routine_notes(settings, nested))


def _result(
    settings: CompareSettings,
    nested: Nested,
    fit: Callable[[str], Any],
    explanation: Explanation,
    notes: list[str],
) -> Result:
    data = settings.data
    metric, problem, held_out = nested.procedure.metric, data.problem, nested.held_out()
    by_split = metric.as_loss(held_out.quote(metric, held_out.losses(metric).fold_means))
    test = reporting.quoted_interval(held_out, metric)
    losses = {name: nested.held_out(name).losses(metric) for name in nested.models}
    differences = leaderboard.differences_table(losses, metric)
    ranking = differences["model"].tolist()
    models = leaderboard.models_table(nested)
    ranked = models.set_index("model").loc[ranking].reset_index()
    measures = {name: leaderboard.measures(nested.held_out(name), metric) for name in nested.models}
    overall = leaderboard.measures(held_out, metric)
    reference = verdict.better_baseline(ranking)
    baseline = measures[reference][metric.name]
    usual = ("accuracy", "auc") if data.classes else ("rmse", "mae", "r2")
    familiar = [name for name in usual if name != metric.name and name in overall]
    tuned = {name: each for name, each in nested.tuned.items() if each.axes}
    threshold = nested.final(nested.delivered).threshold
    holdout = score_holdout(data, fit(nested.delivered), metric, test)
    tables = {
        "models": models,
        "differences": differences,
        "measures": pd.DataFrame([*measures.values(), overall], [*measures, "whole procedure"])
        .rename_axis("model")
        .reset_index(),
        "choices": leaderboard.choices_table(nested),
        "blend": blend.weights_table(nested.blend) if nested.blend else None,
        "columns": data.columns,
        "predictions": reporting.prediction_table(data, held_out),
        **decisions.decision_tables(data, held_out),
        "coefficients": coefficient_table(data, nested, ranking, fit),
        **explanation.tables,
        **{f"grid_{name}": grid_table(each, metric, problem) for name, each in tuned.items()},
    }
    figures = _figures(data, nested, ranked, explanation, tuned)
    beside = {METRICS[name].label: overall[name] for name in familiar}
    doubt = verdict.baseline_finding(losses, differences, metric)
    beaten = verdict.beats_baseline(nested.delivered, losses, differences, metric)
    guess = Guess(nested.held_out(reference), beaten)
    if reference == LAST_VALUE:
        guess = replace(guess, phrase="repeating the latest known value")
    assessment = Assessment(
        data, metric, held_out, guess, holdout, one_model=verdict.unanimous(nested)
    )
    answer = [
        " ".join(filter(None, [doubt, verdict.chosen_finding(nested)])),
        *assessment.answer("apply it to new rows with foldpath predict"),
    ]
    delivery = deliver(settings, fit(nested.delivered), held_out)
    every = [*METRICS.values(), metric]
    return Result(
        title=f"Which model best predicts {data.target} in {data.name}?",
        findings=[
            *answer,
            *verdict.ranking_findings(differences, metric),
            *verdict.surprise_findings(nested, ranking),
            verdict.error_finding(nested, test, reference, baseline, beside),
            *assessment.warnings(),
            *holdout.findings,
            *decisions.decision_findings(data, metric, threshold),
            *verdict.choice_findings(nested),
            *([blend.gain_finding(nested, losses)] if nested.blend and not doubt else ()),
            *(() if doubt else explanation.findings),
        ],
        lead=len(answer),
        metrics={
            **reporting.size_metrics(data),
            "baseline_loss": metric.as_loss(baseline),
            f"baseline_{metric.name}": baseline,
            "cv_loss": validation_loss(nested.final(nested.delivered), metric, problem),
            **reporting.loss_metrics(test, metric),
            **({"blend_gain": blend.gain(nested, losses)[0]} if nested.blend else {}),
            "too_few_rows": int(too_few(held_out, metric)),
            **{f"test_{name}": value for name, value in overall.items()},
            **({} if threshold is None else {"threshold": threshold}),
            **holdout.metrics,
        },
        tables={name: table for name, table in tables.items() if table is not None},
        figures=figures,
        captions=_CAPTIONS
        | (_TUNED_CAPTION if metric.tunes_threshold else {})
        | {f"grid_{name}": f"{name}, validated on all rows." for name in tuned},
        summary=_summary(nested, ranked, differences, measures, familiar[-2:]),
        notes=[*notes, *delivery.notes, *holdout.notes],
        curves={"split_loss": pd.Series(by_split, range(1, len(by_split) + 1))},
        children=_children(nested, models, measures, list(figures)),
        model=delivery.model,
        glossary=glossary_of(each.family for each in nested.tuned.values()),
        best={key: best_of(each) for each in every for key in (each.name, each.label)}
        | dict.fromkeys(["test_mean", f"cv_{metric.name}"], best_of(metric)),
    )


def _figures(
    data: Dataset,
    nested: Nested,
    ranked: pd.DataFrame,
    explanation: Explanation,
    tuned: dict[str, Tuned],
) -> dict[str, Figure]:
    """The figures, the most important first, since the page folds the later ones away."""
    metric, top = nested.procedure.metric, ranked.iloc[0]
    threshold = nested.final(nested.delivered).threshold
    title = f"{top['model']} has the best held-out {metric.label}, {number_label(top['test_mean'])}"
    errors = list(reporting.prediction_figures(data, nested.held_out(), threshold).items())
    leading = 1 if threshold is None else 2  # the mistakes, and the threshold that sets them
    figures = {
        "models": leaderboard.models_figure(ranked, nested.delivered, metric.label, title),
        **dict(errors[:leading]),
        **explanation.figures,
        **dict(errors[leading:]),
        "blend": blend.weights_figure(nested, nested.blend) if nested.blend else None,
        **{
            f"grid_{name}": grid_figure(tuned[name], metric, data.problem)
            for name in ranked["model"]
            if name in tuned
        },
    }
    return {name: figure for name, figure in figures.items() if figure is not None}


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
            "against the best": differences["verdict"],
            "splits won": [bests.count(name) for name in names],
        }
    )


def _children(
    nested: Nested, models: pd.DataFrame, measures: dict[str, dict[str, float]], drawn: list[str]
) -> dict[str, Child]:
    metric, children = nested.procedure.metric, {}
    for name, row in models.set_index("model").iterrows():
        final = nested.final(name)
        own = f"grid_{name}" if isinstance(final, Tuned) else BLEND
        children[name] = Child(
            params={"model": name, **final.choice},
            metrics={
                **leaderboard.family_metrics(row, metric),
                "cv_loss": validation_loss(final, metric, nested.problem),
                **{f"test_{key}": value for key, value in measures[name].items()},
            },
            curves=grid_curve(final, metric, nested.problem) if isinstance(final, Tuned) else {},
            figures=[figure for figure in drawn if figure == own],
        )
    return children
