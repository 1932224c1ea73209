"""A comparison's findings, as sentences."""

import numpy as np
import pandas as pd

from foldpath.data.dataset import Dataset
from foldpath.plots.labels import interval_phrase, number_label
from foldpath.plots.validation import choice_phrase
from foldpath.selection.diagnostics import explained_alone
from foldpath.selection.intervals import Interval, too_few
from foldpath.selection.nested import Nested
from foldpath.words import counted, listing

BASELINE = "baseline"

_GIVEAWAY = 0.95
_LEAST_TO_JUDGE = 5
"""The fewest rows of a class from which anything can be said about it."""


def ranking_findings(nested: Nested, differences: pd.DataFrame) -> list[str]:
    """Which family is chosen, and which others it can be told apart from."""
    chosen, best = nested.best_family, differences["model"].iloc[0]
    level = differences["model"][~differences["clearly_worse"]].tolist()
    tuned = nested.refitted[chosen].tuned
    setting = f" ({choice_phrase(tuned)})" if tuned.axes else ""
    findings = [f"The chosen model is {chosen}{setting}{_agreement(nested)}."]
    if BASELINE in level:
        guess = "class frequencies" if nested.problem.n_classes else "mean"
        sentence = f"No model clearly beats the baseline, which always predicts the {guess}."
        return [sentence, *findings]
    if len(level) > 1:
        findings.append(f"These rows cannot tell {listing(level)} apart; the rest are worse.")
    else:
        findings.append(f"On held-out rows {best} is clearly better than every other family.")
    if best != chosen:
        findings.append(
            f"{best} did best on the outer splits, but the choice is left to the inner folds, "
            "since that is the procedure whose error was measured."
        )
    return findings


def _agreement(nested: Nested) -> str:
    by_split = nested.best_by_split
    if len(by_split) < 2:
        return ""
    usual = max([nested.best_family, *by_split], key=by_split.count)
    votes = f"{by_split.count(usual)} of {len(by_split)} outer splits"
    return f", as in {votes}" if usual == nested.best_family else f", though {votes} chose {usual}"


def error_findings(
    nested: Nested, test: Interval, baseline: float, familiar: dict[str, float]
) -> list[str]:
    """How wrong the chosen model will be on new rows, and how far to trust that."""
    metric, problem = nested.procedure.metric, nested.problem
    beside = ", ".join(f"{name} {number_label(value)}" for name, value in familiar.items())
    kind = "95% interval" if problem.times is None else "approximate 95% interval"
    rows = "new rows" if problem.times is None else "later rows"
    findings = [
        f"On {rows}, expect {metric.label} {number_label(test.value)} ({kind} "
        f"{interval_phrase(test.low, test.high)}; {beside}), against {number_label(baseline)} for "
        "the baseline. That is the error of the whole procedure, the choice of family included."
    ]
    if too_few(nested.held_out(), metric):
        findings.append(
            "The data are too few for an interval that can be trusted: the errors have a long "
            "tail, and rare rows not yet seen may put the true figure well above this range."
        )
    return findings


def warnings(data: Dataset, seed: int) -> list[str]:
    """Reasons in the table itself to doubt the result."""
    findings = []
    explained = explained_alone(data.problem, seed)
    if columns := dict.fromkeys(data.sources[at] for at in np.flatnonzero(explained > _GIVEAWAY)):
        names = [f'"{name}"' for name in columns]
        names = [*names[:4], f"{len(names) - 4} more"] if len(names) > 5 else names
        subject = f"Column {names[0]}" if len(names) == 1 else f"Each of {listing(names)}"
        findings.append(
            f"{subject} all but gives away the target by itself. If it will not be known when "
            "predicting, leave it out with --drop."
        )
    counts = np.bincount(data.problem.y) if data.classes else np.empty(0)
    if rare := [
        f'"{data.classes[code]}" ({counted(counts[code], "row")})'
        for code in np.flatnonzero(counts < _LEAST_TO_JUDGE)
    ]:
        subject = f"Class {rare[0]} is" if len(rare) == 1 else f"Classes {listing(rare)} are"
        findings.append(f"{subject} too rare to judge: these errors say little about such rows.")
    return findings
