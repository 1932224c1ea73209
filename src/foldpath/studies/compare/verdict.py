"""A comparison's findings, as sentences."""

from collections.abc import Mapping

import pandas as pd

from foldpath.metrics.metric import Metric
from foldpath.plots.labels import interval_phrase, number_label
from foldpath.plots.validation import choice_phrase
from foldpath.selection.held_out import Losses
from foldpath.selection.intervals import Interval
from foldpath.selection.last_value import LAST_VALUE
from foldpath.selection.nested import Nested
from foldpath.selection.nested.blending import BLEND
from foldpath.selection.paired import MARGIN, Verdict, compare_losses
from foldpath.studies.compare.blend import weights_phrase
from foldpath.words import listing

BASELINE = "baseline"
BASELINES = (BASELINE, LAST_VALUE)

_LARGE_RATIO = 1.25
"""A gain over the baseline from this size up stands out in the table, whether or not it is sure."""


def unanimous(nested: Nested) -> bool:
    """Whether every outer split chose the delivered model, so that its row is the estimate."""
    return set(nested.best_by_split) == {nested.delivered}


def chosen_finding(nested: Nested) -> str:
    """The delivered model, by name alone."""
    if nested.blend and nested.delivered == BLEND:
        return f"The chosen model is a blend of {listing(nested.blend.choice)}."
    named = "the baseline" if nested.delivered == BASELINE else nested.delivered
    return f"The chosen model is {named}."


def choice_findings(nested: Nested) -> list[str]:
    """Its settings or weights, how many outer splits chose it, and a blend's best single family."""
    chosen, by_split = nested.delivered, nested.best_by_split
    tuned = nested.tuned[nested.best_family]
    if nested.blend and chosen == BLEND:
        family = nested.best_family + (f" ({choice_phrase(tuned)})" if tuned.axes else "")
        sentences = [f"The blend is {weights_phrase(nested.blend)}."]
        kind, tuning = "a blend", ", each weighing it afresh"
        single = [f"The best single family is {family}; study.blend=false delivers it."]
    else:
        sentences = [f"{chosen} is tuned to {choice_phrase(tuned)}."] if tuned.axes else []
        kind, tuning, single = chosen, ", each tuning it afresh" if tuned.axes else "", []
    if len(by_split) > 1:
        usual = max([chosen, *by_split], key=by_split.count)
        rival = "" if usual == chosen else f", and {by_split.count(usual)} chose {usual}"
        votes = f"{by_split.count(chosen)} of {len(by_split)} outer splits"
        sentences.append(f"{votes} chose {kind}{tuning if chosen in by_split else ''}{rival}.")
    return [*filter(None, [" ".join(sentences)]), *single]


def surprise_findings(nested: Nested, ranking: list[str]) -> list[str]:
    """Why the delivered model is not the table's top row, or the best family not its top family."""
    top, first_family = ranking[0], next(name for name in ranking if name in nested.tuned)
    if top == nested.delivered:
        if first_family == nested.best_family:
            return []
        return [
            f"{first_family} is the table's first single family, but {nested.best_family} does "
            "better in the validation on all the rows, which makes the choice."
        ]
    if nested.procedure.rule == "one_se":
        why = "rule=one_se takes the simplest single family within a standard error of the best"
    else:
        why = (
            "it did best in cross-validation on all the rows. The table tests that way of "
            "choosing, and would flatter a model that was picked from the table itself"
        )
    return [f"{top} tops the table, but {nested.delivered} is delivered: {why}."]


def better_baseline(ranking: list[str]) -> str:
    """The baseline that the verdict is against, given the models from best to worst."""
    return next(name for name in ranking if name in BASELINES)


def beats_baseline(
    model: str, losses: Mapping[str, Losses], differences: pd.DataFrame, metric: Metric
) -> bool:
    """Whether this model's gain over the better baseline is more than chance."""
    rows = differences.set_index("model")
    reference = better_baseline(rows.index.tolist())
    if model == rows.index[0]:
        return bool(rows["verdict"][reference] == Verdict.WORSE)
    return compare_losses(losses[reference], losses[model], metric, len(rows) - 1).ratio.low > 1


def baseline_finding(
    losses: Mapping[str, Losses], differences: pd.DataFrame, metric: Metric
) -> str | None:
    """The doubt that anything was learned, unless the better baseline is worse than the best."""
    rows, best = differences.set_index("model"), differences["model"].iloc[0]
    reference = better_baseline(rows.index.tolist())
    if rows["verdict"][reference] == Verdict.WORSE:
        return None
    baseline = "the baseline, which always predicts the " + (
        "class frequencies" if metric.for_classes else "mean"
    )
    if reference == LAST_VALUE:
        baseline = f"the baseline {LAST_VALUE}, which repeats the latest known value"
    if beating := [
        name
        for name in rows.index.drop(reference)
        if beats_baseline(name, losses, differences, metric)
    ]:
        return f"These rows show a gain over {baseline}, for {listing(beating)} but not for {best}."
    if rows["ratio"][reference] < _LARGE_RATIO:
        return f"No model clearly beats {baseline}."
    return (
        f"The {metric.loss_label} of {best} is {1 - 1 / rows['ratio'][reference]:.0%} below that "
        f"of {baseline}, but the gain rests on too few rows to rule out chance."
    )


def ranking_findings(differences: pd.DataFrame, metric: Metric) -> list[str]:
    """The column of verdicts in `differences`, as sentences."""
    best, rest = differences["model"].iloc[0], differences.iloc[1:]
    named = {each: rest["model"][rest["verdict"] == each].tolist() for each in Verdict}
    sentences = [f"On held-out rows {best} has the best {metric.label}."]
    if names := named[Verdict.AS_GOOD]:
        sentences.append(f"About as good, within {MARGIN:.0%}: {listing(names)}.")
    if names := named[Verdict.UNDECIDED]:
        sentences.append(f"Not shown to be worse, nor to be as good: {listing(names)}.")
    if names := named[Verdict.WORSE]:
        sentences.append(f"Worse: {listing(names)}.")
    findings = [" ".join(sentences)]
    worse = rest["verdict"] == Verdict.WORSE
    if unsteady := rest["model"][worse.cummax() & ~worse].tolist():
        findings.append(
            f"{names[0]} trails {best} steadily from row to row. The gap is no smaller for "
            f"{listing(unsteady)}, but too uneven to rule out chance."
        )
    return findings


def error_finding(
    nested: Nested, test: Interval, reference: str, baseline: float, familiar: dict[str, float]
) -> str:
    """How wrong the chosen model will be on new rows."""
    metric, problem = nested.procedure.metric, nested.problem
    beside = "".join(f"; {name} {number_label(value)}" for name, value in familiar.items())
    kind = "95% interval" if problem.times is None else "approximate 95% interval"
    rows = "new rows" if problem.times is None else "later rows"
    named = "the baseline" if reference == BASELINE else f"the baseline {reference}"
    finding = (
        f"On {rows}, expect {metric.label} {number_label(test.value)} ({kind} "
        f"{interval_phrase(test.low, test.high)}{beside}), against {number_label(baseline)} for "
        f"{named}. This is the figure to quote: the model was chosen without the rows that "
        "scored it"
    )
    if unanimous(nested):
        return f"{finding}."
    return f"{finding}. It pools the outer splits' own choices, so it is no one row of the table."
