"""A tested model in everyday words: how good it is, whether to trust it, and what to do next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldpath.data.dataset import Dataset
from foldpath.data.roles.giveaways import giveaways
from foldpath.data.table import quote
from foldpath.metrics.measures import METRICS
from foldpath.metrics.metric import Metric
from foldpath.plots.labels import number_label
from foldpath.selection.held_out import HeldOut
from foldpath.selection.intervals import too_few
from foldpath.studies.decisions import outcome_phrase
from foldpath.studies.holdout import HoldoutScore
from foldpath.words import counted, listing

_LEAST_TO_JUDGE = 5
"""The fewest rows of a class from which anything can be said about it."""
_RARE_SHARE = 0.2
"""Where the positive class is rarer, accuracy alone would hide how much of it is missed."""
_MOST_NAMED = 5


@dataclass(frozen=True)
class Guess:
    """The baseline that a model is set against."""

    held_out: HeldOut
    beaten: bool
    """The model's loss is lower by more than chance."""
    phrase: str = "always guessing the average"
    """What it does, for a numeric target."""


@dataclass(frozen=True)
class Assessment:
    """A model's held-out predictions and the checks on them, as sentences.

    Without `independent`, the held-out rows also chose the model. Without `one_model`, the
    predictions pool the different models that the splits chose.
    """

    data: Dataset
    metric: Metric
    held_out: HeldOut
    guess: Guess
    holdout: HoldoutScore
    independent: bool = True
    one_model: bool = True

    def answer(self, use: str) -> list[str]:
        """How good, how trustworthy, and the next step, which is `use` if nothing is amiss."""
        concerns = self._concerns()
        if not concerns:
            return [self._quality(), self._support(), f"Next, {use}."]
        reasons = "; ".join(reason for reason, _ in concerns)
        step = concerns[0][1]
        return [self._quality(), f"Do not rely on it yet: {reasons}.", f"Next, {step}."]

    def warnings(self) -> list[str]:
        """The reasons to doubt the result that the answer gives only in short."""
        findings = []
        if self._too_few:
            findings.append(
                "The data are too few for an interval that can be trusted: the errors have a long "
                "tail, and rare rows not yet seen may put the true figure well above this range."
            )
        if rare := self._rare:
            subject = f"Class {rare[0]} is" if len(rare) == 1 else f"Classes {listing(rare)} are"
            findings.append(
                f"{subject} too rare to judge: these errors say little about such rows."
            )
        return findings

    @cached_property
    def _too_few(self) -> bool:
        return self.independent and too_few(self.held_out, self.metric)

    @cached_property
    def _rare(self) -> list[str]:
        counts = np.bincount(self.data.problem.y) if self.data.classes else np.empty(0)
        return [
            f'"{self.data.classes[code]}" ({counted(counts[code], "row")})'
            for code in np.flatnonzero(counts < _LEAST_TO_JUDGE)
        ]

    @cached_property
    def _shares(self) -> np.ndarray:
        """Each class's share of the held-out rows."""
        held_out = self.held_out
        weights = held_out.problem.weights_of(held_out.rows)
        totals = np.bincount(held_out.y, weights, len(self.data.classes))
        return totals / totals.sum()

    @cached_property
    def _errors(self) -> tuple[float, float]:
        """The model's and the guess's error rates, or their mean absolute errors."""
        if self.data.classes:
            return self.held_out.value(METRICS["error"]), 1 - float(self._shares.max())
        return self.held_out.value(METRICS["mae"]), self.guess.held_out.value(METRICS["mae"])

    @property
    def _guessing(self) -> str:
        return "guessing" if self.data.classes else self.guess.phrase

    def _quality(self) -> str:
        data, (error, guessed) = self.data, self._errors
        subject = "It" if self.one_model else "A model chosen this way"
        if not data.classes:
            return (
                f"{subject} misses the actual {quote(data.target)} by {number_label(error)} on "
                f"average, against {number_label(guessed)} for {self._guessing}."
            )
        total = _out_of(error, guessed)
        right, by_guess = (f"{round((1 - each) * total):,}" for each in (error, guessed))
        how = f"is right about {right} times in {total:,}, against {by_guess}"
        if not error:
            how = f"was right on every row tested, against {by_guess} in {total:,}"
        how += f" for always guessing {quote(data.classes[int(self._shares.argmax())])}"
        flags = self.metric.binary or self.metric.tunes_threshold
        if len(data.classes) == 2 and (flags or self._shares[data.problem.positive] < _RARE_SHARE):
            return f"{subject} {outcome_phrase(data, self.held_out)}. In all it {how}."
        return f"{subject} {how}."

    def _support(self) -> str:
        problem, (error, guessed) = self.data.problem, self._errors
        count = len(np.unique(self.held_out.rows))
        rows = counted(count, "row" if problem.times is None else "later row")
        unseen = "that it had not seen" if problem.groups is None else "from groups new to it"
        # Its probabilities or its costly mistakes can be better where the plain count is not.
        measure = "" if error < guessed else f" in {self.metric.label}"
        sentence = (
            f"The checks support it: it clearly beats the baseline{measure}, on {rows} {unseen}"
        )
        scores = self.holdout.metrics
        if self.data.holdout and scores.get("holdout_agrees") and not scores["holdout_overlap"]:
            sentence += f", and {self.data.holdout.name} agrees"
        return f"{sentence}."

    def _concerns(self) -> list[tuple[str, str]]:
        """Each failed check, the gravest first, with what to do about it."""
        data, concerns = self.data, []
        if names := [f'"{name}"' for name in giveaways(data)]:
            if len(names) > _MOST_NAMED:
                names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more"]
            subject = f"column {names[0]}" if len(names) == 1 else f"each of {listing(names)}"
            cure = "if such a column will not be known when predicting, leave it out with --drop"
            concerns.append((f"{subject} all but gives away the target by itself", cure))
        if not self.guess.beaten:
            cure = f"look for more rows, or for columns that say more about {quote(data.target)}"
            concerns.append((f"these rows show no clear gain over {self._guessing}", cure))
        if data.holdout and self.holdout.falls_short:
            name = data.holdout.name
            cure = f"find out how the rows of {name} differ from those of {data.name}"
            concerns.append((f"it does clearly worse on {name} than expected", cure))
        if not self.independent:
            cure = "test it on other rows with study.test, or use study=compare"
            concerns.append(("the rows that scored it also chose it, which flatters it", cure))
        if self._too_few:
            reason = "the rows are too few to say how large its worst errors can be"
            concerns.append((reason, "add rows if you can, and allow for larger errors until then"))
        if self._rare:
            reason = "a class has too few rows to tell how well it is predicted"
            concerns.append((reason, "add rows of the rare classes, or merge them into others"))
        return concerns


def _out_of(*rates: float) -> int:
    """100, or the power of ten in which the least of these error rates is at least one mistake."""
    total, least = 100, min(filter(None, rates), default=1)
    while least * total < 1 and total < 1_000_000:
        total *= 10
    return total
