"""What the report says of the chosen model: the columns that it uses, and its learning curve."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldpath.arrays import at_most
from foldpath.data.dataset import Dataset
from foldpath.parallel import single_threaded
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.marks import Estimates, Line, Rule
from foldpath.selection.nested import Nested
from foldpath.selection.nested.diagnostics import Diagnostics, diagnose, most_used, rows_used
from foldpath.selection.paired import compare_losses
from foldpath.studies.compare.kept_columns import kept_finding, kept_table
from foldpath.studies.compare.partial_dependence import dependence_of
from foldpath.studies.held_out import quoted_interval
from foldpath.words import listing

_SHARES = (0.125, 0.25, 0.5)
_MOST_DRAWN = 15
_MOST_SHUFFLED, _SHORTLISTED = 300, 20
"""With more columns than the first, only so many get an importance."""
_MOST_TRACED, _TRACED_IN_DOUBT = 6, 2
_MOST_TERMS = 60
"""A longer table of coefficients leaves out the zeros."""
_WORTHWHILE = 0.03
"""Halving the rows must cost this share of the loss before more rows are said to help."""

EXPLANATION_CAPTIONS = {
    "partial_dependence": "The mean prediction when a column is set to each value in every row.",
    "kept_columns": "The columns that the best sparse family keeps on all the rows (final) or in "
    "any outer split, with the number and the share of the splits that kept each.",
}


@dataclass(frozen=True)
class Explanation:
    """Parts to add to a `Result`, and the `model` that they are about, fitted to all the rows."""

    findings: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    model: Any = None


def explain(data: Dataset, nested: Nested, family: str, model: Any = None) -> Explanation:
    """Explain one family, or the blend. `model` is its fit to all the rows, if that is at hand."""
    columns: dict[str, list[int]] = {}
    for position, source in enumerate(data.sources):
        columns.setdefault(source, []).append(position)
    n_columns, seed = len(columns), nested.procedure.seed
    if n_columns > _MOST_SHUFFLED:
        names, model = list(columns), nested.fit(family) if model is None else model
        with single_threaded():
            used = most_used(model, nested.problem, list(columns.values()), _SHORTLISTED, seed)
        columns = {names[at]: columns[names[at]] for at in used}
    diagnostics = diagnose(nested, family, list(columns.values()), _SHARES, model)
    importance = _importance_table(list(columns), diagnostics)
    texts = {data.sources[start] for start, _ in data.problem.texts}
    plain = importance[~importance["column"].isin(texts)]
    traced = _leaders(plain)[:_MOST_TRACED] or plain["column"][:_TRACED_IN_DOUBT]
    leading = {name: columns[name] for name in traced}
    parts = [
        _importance(importance, nested, family, n_columns),
        _partial_dependence(data, diagnostics.model, family, leading, seed),
        _kept_columns(data, nested),
        _learning_curve(diagnostics, nested, family),
    ]
    return Explanation(
        [finding for part in parts for finding in part.findings],
        {name: table for part in parts for name, table in part.tables.items()},
        {name: figure for part in parts for name, figure in part.figures.items()},
        diagnostics.model,
    )


def fits_to_explain(nested: Nested) -> float:
    """About how many times the final fit `explain` costs. Its predictions count as one a choice."""
    choices = {id(each.tuned) for each in nested.models[nested.delivered]}
    return len(choices) * (2 + sum(_SHARES))


def coefficient_table(
    data: Dataset, nested: Nested, ranking: list[str], fit: Callable[[str], Any]
) -> pd.DataFrame | None:
    """The coefficients of the best linear family in `ranking`, in the columns' own units."""
    for name in ranking:
        if name not in nested.tuned or not _linear_on_a_sample(nested, name):
            continue
        model = fit(name)
        encoder, last = model[0], model[-1]
        if encoder is last or not hasattr(last, "coef_") or not hasattr(last, "intercept_"):
            continue
        weights = np.atleast_2d(last.coef_)
        if weights.shape[1] != len(encoder.scale_) or hasattr(last, "basis"):
            continue
        slopes = weights / encoder.scale_
        intercepts = last.intercept_ - slopes @ encoder.mean_
        terms = ["intercept", *encoder.get_feature_names_out(data.features, data.categories)]
        table = pd.DataFrame(
            {
                "model": name,
                "term": terms * len(slopes),
                "coefficient": np.column_stack([intercepts, slopes]).ravel(),
            }
        )
        if data.classes:
            labels = [data.classes[code] for code in last.classes_[-len(slopes) :]]
            table.insert(1, "class", [label for label in labels for _ in terms])
        if len(terms) > _MOST_TERMS:
            # On standardised columns, the weights say which terms to show first.
            sizes = np.abs(weights) if encoder.scale else weights != 0
            sizes = np.column_stack([np.full(len(sizes), np.inf), sizes]).ravel()
            order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
            table = table.iloc[order].reset_index(drop=True)
        return table
    return None


def _linear_on_a_sample(nested: Nested, family: str) -> bool:
    """Whether a family has coefficients. Only a fit shows that, and a small one will do."""
    problem, seed = nested.problem, nested.procedure.seed
    try:
        model = nested.tuned[family].fit(
            problem.take(at_most(np.arange(len(problem)), 50, 0)), seed
        )
    except ValueError:  # too few rows to tell
        return True
    return hasattr(model[-1], "coef_")


def _importance_table(names: list[str], diagnostics: Diagnostics) -> pd.DataFrame:
    rises = pd.DataFrame(diagnostics.rises)
    table = pd.DataFrame({"column": names, "rise": rises.mean(), "standard_error": rises.sem()})
    return table.sort_values("rise", ascending=False, kind="stable", ignore_index=True)


def _leaders(importance: pd.DataFrame) -> list[str]:
    """The columns among the most important whose rise is clear of its uncertainty."""
    top = importance.head(_MOST_DRAWN)
    return top["column"][top["rise"] > 2 * top["standard_error"].fillna(0)].tolist()


def _importance(table: pd.DataFrame, nested: Nested, family: str, n_columns: int) -> Explanation:
    top, leaders = table.head(_MOST_DRAWN), _leaders(table)[:3]
    margin = 2 * top["standard_error"].fillna(0)
    verdict = (
        f"{family} leans most on " + listing(f'"{shorten(name)}"' for name in leaders)
        if leaders
        else f"No one column clearly matters to {family}"
    )
    between = "splits" if len(nested.folds) > 1 else "parts of the held-out rows"
    label = f"mean rise, ± two standard errors between {between}"
    marks = Estimates(
        top["column"].tolist(), top["rise"], top["rise"] - margin, top["rise"] + margin, label
    )
    loss = nested.procedure.metric.loss_label
    caption = (
        "This shows what the model uses, not what causes the target. Columns that carry the same "
        "information share the credit."
    )
    if len(table) < n_columns:
        caption += f" Of the {n_columns:,} columns, only those that move it most are measured."
    figure = Figure(
        verdict,
        [Panel([Rule(x=0), marks], f"rise in the held-out {loss} when the column is shuffled")],
        caption,
        panel_size=(7.2, 1.0 + 0.26 * len(top)),
    )
    return Explanation([f"{verdict}."], {"importance": table}, {"importance": figure})


def _partial_dependence(
    data: Dataset, model: Any, family: str, columns: dict[str, list[int]], seed: int
) -> Explanation:
    with single_threaded():
        dependence = dependence_of(data, model, family, columns, seed)
    if dependence is None:
        return Explanation()
    table, figure = dependence
    return Explanation([], {"partial_dependence": table}, {"partial_dependence": figure})


def _kept_columns(data: Dataset, nested: Nested) -> Explanation:
    if (table := kept_table(data, nested)) is None:
        return Explanation()
    return Explanation(kept_finding(data, table, len(nested.folds)), {"kept_columns": table})


def _learning_curve(diagnostics: Diagnostics, nested: Nested, family: str) -> Explanation:
    if _SHARES[-1] not in diagnostics.smaller:
        return Explanation(
            [f"There is no learning curve: the chosen {family} needs over half the rows."]
        )
    metric, whole = nested.procedure.metric, nested.held_out(family)
    size = np.mean([rows_used(nested, family, fold) for fold in range(len(nested.folds))])
    by_share = {**diagnostics.smaller, 1: whole}
    losses = {share: each.losses(metric) for share, each in by_share.items()}
    ends = [quoted_interval(each, metric) for each in by_share.values()]
    table = pd.DataFrame(
        [(round(size * s), e.value, e.low, e.high) for s, e in zip(losses, ends, strict=True)],
        columns=["rows", "test_mean", "test_low", "test_high"],
    )
    gain = compare_losses(losses[_SHARES[-1]], losses[1], metric).difference
    worthwhile = _WORTHWHILE * losses[1].mean
    if gain.value <= worthwhile:
        verdict = (
            "More rows are unlikely to help much"
            if gain.high <= 3 * worthwhile
            else ("There is no sign that more rows would help")
        )
    else:
        verdict = "More rows would help" if gain.low > 0 else "More rows may help"
    half, full = (number_label(end.value) for end in ends[-2:])
    evidence = f"the {metric.label} of {family} is {half} with half the rows and {full} with all"
    curve = Line(
        table["rows"],
        table["test_mean"],
        "held-out rows, with a 95% interval",
        marker="o",
        low=table["test_low"],
        high=table["test_high"],
    )
    figure = Figure(
        f"{verdict}: {evidence}",
        [Panel([curve], "training rows", metric.label, xscale="log")],
        "Each split's chosen candidate is refitted on a random part of its training rows. It is "
        "not tuned again, so the left of the curve is somewhat pessimistic.",
        panel_size=(7.2, 3.3),
    )
    return Explanation(
        [f"{verdict}: {evidence}."], {"learning_curve": table}, {"learning_curve": figure}
    )
