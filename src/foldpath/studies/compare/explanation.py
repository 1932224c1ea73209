"""The chosen model's permutation importance and learning curve, and linear coefficients."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldpath.arrays import at_most
from foldpath.data.dataset import Dataset
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.marks import Estimates, Line, Rule
from foldpath.selection.nested import Nested
from foldpath.selection.nested.diagnostics import Diagnostics, diagnose, rows_used
from foldpath.selection.paired import compare_losses
from foldpath.studies.held_out import quoted_interval
from foldpath.words import listing

_SHARES = (0.125, 0.25, 0.5)
_MOST_DRAWN = 15
_WORTHWHILE = 0.03
"""Halving the rows must cost this share of the loss before more rows are said to help."""


@dataclass(frozen=True)
class Explanation:
    """Parts to add to a `Result`."""

    findings: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)


def explain(data: Dataset, nested: Nested, family: str) -> Explanation:
    """The permutation importance and the learning curve of one family, or of the blend."""
    columns: dict[str, list[int]] = {}
    for position, source in enumerate(data.sources):
        columns.setdefault(source, []).append(position)
    diagnostics = diagnose(nested, family, list(columns.values()), _SHARES)
    importance = _importance(list(columns), diagnostics, nested, family)
    learning = _learning_curve(diagnostics, nested, family)
    return Explanation(
        importance.findings + learning.findings,
        importance.tables | learning.tables,
        importance.figures | learning.figures,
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


def _importance(
    names: list[str], diagnostics: Diagnostics, nested: Nested, family: str
) -> Explanation:
    rises = pd.DataFrame(diagnostics.rises)
    table = pd.DataFrame({"column": names, "rise": rises.mean(), "standard_error": rises.sem()})
    table = table.sort_values("rise", ascending=False, kind="stable", ignore_index=True)
    top = table.head(_MOST_DRAWN)
    margin = 2 * top["standard_error"].fillna(0)
    leaders = top["column"][top["rise"] > margin].head(3)
    verdict = (
        f"{family} leans most on " + listing(f'"{shorten(name)}"' for name in leaders)
        if len(leaders)
        else f"No one column clearly matters to {family}"
    )
    label = "mean rise, ± two standard errors between splits"
    marks = Estimates(
        top["column"].tolist(), top["rise"], top["rise"] - margin, top["rise"] + margin, label
    )
    loss = nested.procedure.metric.loss_label
    figure = Figure(
        verdict,
        [Panel([Rule(x=0), marks], f"rise in the held-out {loss} when the column is shuffled")],
        "This shows what the model uses, not what causes the target. Columns that carry the same "
        "information share the credit.",
        panel_size=(7.2, 1.0 + 0.26 * len(top)),
    )
    return Explanation([f"{verdict}."], {"importance": table}, {"importance": figure})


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
