"""A table made ready for a trial."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from foldpath.data.columns.schema import Schema
from foldpath.selection.problem import Problem


@dataclass(frozen=True)
class Holdout:
    """Rows from another file, read as the table was, which only the delivered model may see."""

    name: str
    problem: Problem
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Dataset:
    """The arrays of a table, with the names and the account that a report needs.

    Nothing in `problem` was learned from other rows: filling gaps, encoding categories and
    scaling are left to each fold.

    Attributes
    ----------
    name : str
        The bundled set's name, or the file's.
    problem : Problem
    target : str
    classes : tuple
        The label of each class code. Empty for regression.
    features : tuple of str
        A name for each column of `problem.X`.
    sources : tuple of str
        For each column of `problem.X`, the table's column that it came from. A date or a text
        gives several.
    categories : dict of int to tuple of str
        For each categorical column of `problem.X`, the label of each code.
    row_numbers : Index
        Where each used row stands among the table's rows, from 1.
    columns : DataFrame
        How each column was read: `column`, `kind`, `missing`, `used`, `reason`.
    notes : tuple of str
        What was inferred (target, task, groups, time order) or dropped, and how to override it.
    schema : Schema
        Turns other raw rows into a matrix like `problem.X`.
    digest : str
        A hash of the contents.
    holdout : Holdout, optional
        The rows of `data.test`.
    """

    name: str
    problem: Problem
    target: str
    classes: tuple[Any, ...]
    features: tuple[str, ...]
    sources: tuple[str, ...]
    categories: dict[int, tuple[str, ...]]
    row_numbers: pd.Index
    columns: pd.DataFrame
    notes: tuple[str, ...]
    schema: Schema
    digest: str
    holdout: Holdout | None = None
