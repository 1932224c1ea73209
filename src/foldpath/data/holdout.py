"""Reading a test file as its training table was read."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.columns.schema import Column, Schema
from foldpath.data.dataset import Holdout
from foldpath.data.options import DataSettings
from foldpath.data.roles.partitions import group_codes
from foldpath.data.roles.totals import total_row, without_footer, without_row
from foldpath.data.roles.weights import scaled_weights, weighted_rows
from foldpath.data.table import Table, listed, match_name, quote
from foldpath.errors import FoldpathError
from foldpath.selection.problem import Problem
from foldpath.words import counted


@dataclass(frozen=True)
class HoldoutReader:
    """What the training table settled.

    Attributes
    ----------
    target, weight : Column
        The parsers of those columns, the second if there is one.
    values : array of shape (n_rows,)
        What `target` read for each row of `problem`.
    group : str, optional
        The name of the column that gave the groups.
    """

    settings: DataSettings
    schema: Schema
    problem: Problem
    target: Column
    values: Array
    weight: Column | None
    group: str | None

    def read(self, table: Table) -> Holdout:
        """The rows that have a target and a weight."""
        table = without_footer(table)
        if len(table.index) < 2:
            raise FoldpathError(f"{table.name} has too few rows to test on; give at least two")
        values, cells = self._column(table, self.target, "target")
        if (total := total_row(ParsedColumn(self.target, values))) is not None:
            return self.read(without_row(table, total, "it holds the total of the others"))
        X, notes = self.schema.encode(table, self.settings)
        rows, weights = np.flatnonzero(~np.isnan(values)), None
        if not len(rows):
            raise FoldpathError(f"{table.name} has no values of {quote(self.target.name)} to score")
        if lacking := len(values) - len(rows):
            notes.append(f"Left out {counted(lacking, 'row')} without a target.")
        if self.weight:
            weights, written = self._column(table, self.weight, "weight")
            rows = weighted_rows(weights, written, rows, table.name)
            weights = scaled_weights(weights[rows])
        y = values[rows]
        problem = replace(
            self.problem,
            X=X[rows],
            y=self._classes(y, cells.iloc[rows], table.name) if self.problem.n_classes else y,
            weights=weights,
            groups=self._groups(table, rows),
            times=self._times(X, rows),
        )
        notes = [f"In {table.name}: {note}" for note in (*table.notes, *notes)]
        return Holdout(table.name, problem, tuple(notes))

    def _name(self, table: Table, name: str) -> str | None:
        if not table.headed and len(table.names) != len(self.schema.positions):
            return None
        return match_name(name, table.names) or table.aliased(name)

    def _column(self, table: Table, parser: Column, role: str) -> tuple[Array, pd.Series]:
        """A column's values, and its cells as they are written."""
        if (name := self._name(table, parser.name)) is None:
            raise FoldpathError(
                f"{table.name} lacks the {role} column {quote(parser.name)}; add it or, to predict "
                "rows without scoring them, use foldpath predict"
            )
        alone = self.schema.model_copy(update={"columns": (parser,), "target": ""})
        return alone.encode(table, self.settings)[0][:, 0], table.series(name)

    def _classes(self, values: Array, cells: pd.Series, where: str) -> Array:
        known, first = np.unique(self.values, return_index=True)
        places = pd.Index(known).get_indexer(values)
        against_the_rest = len(known) > self.problem.n_classes
        if (places < 0).any() and not against_the_rest:
            raise FoldpathError(
                f"{where} has {listed(cells[places < 0].unique().tolist())} in "
                f"{quote(self.target.name)}, and no training row has; respell or remove those rows"
            )
        return np.where(places < 0, 0, self.problem.y[first][places])

    def _groups(self, table: Table, rows: Array) -> Array | None:
        if not (name := self.group and self._name(table, self.group)):
            return None
        codes = pd.factorize(table.series(name).iloc[rows].replace("", None))[0]
        return group_codes(np.where(codes < 0, np.nan, codes))

    def _times(self, X: Array, rows: Array) -> Array | None:
        """An order in which neighbours may err together: a clock's, or else the file's."""
        if self.problem.times is None:
            return None
        clocks = [at for at in self.problem.clocks if np.isfinite(X[rows, at]).all()]
        return X[rows, clocks[0]] if clocks else rows
