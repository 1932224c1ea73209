"""What a trial returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import pandas as pd

type Format = Literal["png", "svg", "pdf", "tex"]
"""What a result's figures and tables can be saved as."""


@dataclass(frozen=True)
class Child:
    """One of several things that a trial sets side by side, such as a model family."""

    params: Mapping[str, Any]
    metrics: Mapping[str, float]
    curves: Mapping[str, pd.Series] = field(default_factory=dict)
    figures: Sequence[str] = ()
    """Names of the parent's figures that belong to it."""


@dataclass(frozen=True, repr=False)
class Result:
    """The outcome of a trial, as plain data. All its text but `derivation` is plain text.

    Attributes
    ----------
    title : str
        The question that the trial answers.
    findings : list of str
        The answer, in sentences built from this run's numbers, the most important first.
    metrics : dict of str to float
        The keys are identifiers, never a user's text.
    tables : dict of str to DataFrame
        The first is the main table. An index of names, as `groupby` gives, is written as columns.
    figures : dict of str to Figure
        Foldpath's own are not yet drawn, and `figure.draw()` gives a Matplotlib figure. A trial
        may also give a Matplotlib figure or axes, or a seaborn grid or `Plot`.
    captions : dict of str to str
        A sentence on how to read each table, or each figure that has no caption, by its name.
    summary : DataFrame, optional
        The main table as it should be shown to a person, if that differs from the table itself.
    notes : list of str
        How the data were read and split, and anything that was cut down or left out.
    curves : dict of str to Series
        Values against an integer index, which are tracked as stepped metrics.
    children : dict of str to Child
        Each is tracked as a run of its own.
    model : TableModel, optional
        The chosen model, which predicts from a raw data frame.
    derivation : str
        The argument behind the answer: CommonMark, with LaTeX in `$…$` and `$$…$$`.
    glossary : dict of str to str
        What each term means. The page and the terminal explain it where it first stands.
    best : dict of str to {"min", "max"}
        Which value of a column is the best, and so is bold in a LaTeX table.
    files : dict of str to bytes, str or Path
        Other files by name, each as its contents or a file to copy. They go in `files/`.
    lead : int, optional
        How many of the findings answer the question. The others follow the main table.
    routine : list of str
        Those of the notes that the page folds away, and the terminal only counts.
    """

    title: str
    findings: Sequence[str]
    metrics: Mapping[str, float] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    figures: Mapping[str, Any] = field(default_factory=dict)
    captions: Mapping[str, str] = field(default_factory=dict)
    summary: pd.DataFrame | None = None
    notes: Sequence[str] = ()
    curves: Mapping[str, pd.Series] = field(default_factory=dict)
    children: Mapping[str, Child] = field(default_factory=dict)
    model: Any = None
    derivation: str = ""
    glossary: Mapping[str, str] = field(default_factory=dict)
    best: Mapping[str, Literal["min", "max"]] = field(default_factory=dict)
    files: Mapping[str, bytes | str | Path] = field(default_factory=dict)
    lead: int | None = None
    routine: Sequence[str] = ()

    @property
    def answer(self) -> Sequence[str]:
        """The findings that stand before the main table."""
        return self.findings[: self.lead]

    @property
    def evidence(self) -> Sequence[str]:
        """The findings that follow it."""
        return self.findings[len(self.answer) :]

    @property
    def main_table(self) -> pd.DataFrame | None:
        """The table to show first."""
        return next(iter(self.tables.values()), None) if self.summary is None else self.summary

    @property
    def main_caption(self) -> str:
        """How to read the main table: the caption named `summary`, or the first table's."""
        first = next(iter(self.tables), "")
        return self.captions.get("summary") or self.captions.get(first, "")

    def save(self, directory: str | Path, formats: Sequence[str] = ("png",)) -> Path:
        """Write a run directory that `foldpath predict` and `foldpath.load` accept, and return it.

        `formats` may add "svg" and "pdf" for the figures, and "tex" for the tables.
        """
        # Writing belongs to a higher layer, which a trial must be able to run without importing.
        return resolve_name("foldpath.runs.saving:save_result")(self, Path(directory), formats)

    def __repr__(self) -> str:
        table = [] if self.main_table is None else [self.main_table.to_string(max_rows=30)]
        return "\n".join([self.title, *self.answer, *table, *self.evidence])
