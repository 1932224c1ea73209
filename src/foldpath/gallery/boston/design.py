"""A table's attributes as numbers, split into fitting and validation rows, for subset studies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator
from sklearn.base import BaseEstimator

from foldpath.arrays import Array
from foldpath.data.dataset import Dataset
from foldpath.engine.path import Path
from foldpath.errors import FoldpathError, unknown_name
from foldpath.estimators.encoding import ColumnEncoder
from foldpath.gallery.boston.columns import column_notes
from foldpath.metrics.measures import METRICS
from foldpath.plots.labels import shorten
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split
from foldpath.selection.validation import Candidates
from foldpath.settings import Settings
from foldpath.solvers.least_squares import LinearFit, Reduced, reduce_rows
from foldpath.solvers.subsets import fit_subsets
from foldpath.solvers.subsets.errors import held_out_rows
from foldpath.solvers.subsets.stepwise import forward_order
from foldpath.words import listing

_MOST_NAMED = 6


def _numeric_target(data: Dataset) -> Dataset:
    if data.classes:
        raise FoldpathError(
            f'this study predicts a number, and "{data.target}" holds classes; choose another '
            "target, or set data.task=regression if they are numbers"
        )
    return data


def _one_hold_out(split: Split) -> Split:
    if split.kind != "holdout" or split.repeats > 1:
        raise FoldpathError(
            "this study uses one hold-out split; use split=holdout or split=first, or "
            "cross-validate with study=tune"
        )
    return split


def _names_or_count(value: object) -> tuple[str, ...] | int:
    if isinstance(value, int):
        if value < 1:
            raise FoldpathError("give a count of at least 1, or names")
        return value
    names = value if isinstance(value, list | tuple) else [value]
    if not names or value is None:
        raise FoldpathError("is empty; name at least one attribute, or give a count")
    return tuple(dict.fromkeys(map(str, names)))


RegressionData = Annotated[Dataset, AfterValidator(_numeric_target)]


class DesignSettings(Settings):
    """The table, its one split, and the attributes to search: their names, or how many at most."""

    data: RegressionData
    split: Annotated[Split, AfterValidator(_one_hold_out)]
    attributes: Annotated[tuple[str, ...] | int, BeforeValidator(_names_or_count)]


@dataclass(frozen=True)
class Scores:
    """The training MSE of some fits, their validation MSE, and the standard error of that."""

    train: Array
    validation: Array
    errors: Array


@dataclass(frozen=True)
class Design:
    """Encoded attributes, in which each level of a category is an attribute of its own.

    Whatever the encoding or the choice of attributes has learned comes from the fitting rows.
    `sources` holds, for each attribute, the names by which a user may ask for it.
    """

    names: tuple[str, ...]
    sources: tuple[frozenset[str], ...]
    X: Array
    y: Array
    X_held: Array
    y_held: Array
    notes: tuple[str, ...]

    @classmethod
    def of(cls, data: Dataset, split: Split, seed: int) -> Self:
        """Every attribute of the table."""
        problem = data.problem
        fitting, held = split.divide(problem, seed)[0]
        encoder = ColumnEncoder(problem.categorical, scale=False).fit(problem.X[fitting])
        names = tuple(encoder.get_feature_names_out(data.features, data.categories))
        sources = tuple(
            frozenset({name, data.features[column], data.sources[column]})
            for name, column in zip(names, encoder.sources_, strict=True)
        )
        note = (
            f"The models are fitted on {len(fitting):,} rows and validated on {len(held):,}, by "
            f"{split.describe(problem)}."
        )
        X, X_held = (encoder.transform(problem.X[rows]) for rows in (fitting, held))
        y, y_held = problem.y[fitting], problem.y[held]
        return cls(names, sources, X, y, X_held, y_held, (*data.notes, *column_notes(data), note))

    @cached_property
    def reduced(self) -> Reduced:
        return reduce_rows(self.X, self.y)

    @cached_property
    def held(self) -> Array:
        return held_out_rows(self.reduced, self.X_held, self.y_held)

    def named(self, wanted: Sequence[str]) -> Self:
        """Only these attributes, in this order. A category stands for all its levels."""
        columns: list[int] = []
        for name in wanted:
            own = [column for column, names in enumerate(self.sources) if name in names]
            if not own:
                valid = [each for names in self.sources for each in sorted(names, key=len)]
                raise unknown_name("attribute", name, valid)
            columns += own
        return self._take(list(dict.fromkeys(columns)))

    def independent(self, most: int) -> Self:
        """The attributes that forward search adds by training error, `most` of them at most.

        No subset of these has a dependent column, so each has exactly one least-squares fit.
        """
        order = forward_order(self.reduced, most)
        if len(order) == 0:
            raise FoldpathError("no attribute varies in the fitting rows; use others, or more rows")
        left = np.setdiff1d(np.arange(len(self.names)), order)
        if len(left) == 0:
            return self
        if len(order) == most:
            note = (
                f"Of {len(self.names):,} attributes, the search uses the first {most:,} that "
                "forward search adds by training error."
            )
        else:
            note = f"Left out as constant, or determined by the others: {self.phrase(left)}."
        return replace(self._take(sorted(order)), notes=(*self.notes, note))

    def fit(self, subsets: Sequence[Array]) -> LinearFit:
        """Least squares on each subset of the attributes, given by their positions."""
        supports = [np.isin(np.arange(len(self.names)), subset) for subset in subsets]
        return fit_subsets(self.reduced, np.array(supports))

    def score(self, fits: LinearFit) -> Scores:
        """The errors of several linear functions of the attributes."""

        class Fitted(Path):
            sweeps = ()

            def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
                return self  # the searches fit all their subsets from one shared reduction

            def predict(self, X: Array) -> Array:
                return fits.predict(X).T

        candidates = Candidates(BaseEstimator(), [{}] * len(fits.coef), Fitted)
        problem = Problem(np.vstack([self.X, self.X_held]), np.append(self.y, self.y_held))
        fitting, held = np.split(np.arange(len(problem)), [len(self.y)])
        found = candidates.validate(problem, [(fitting, held)], METRICS["mse"], train=True)
        if found.failure or found.train_losses is None:
            raise FoldpathError(f"the fits could not be scored: {found.failure}")
        return Scores(found.train_losses[:, 0], found.losses, np.nan_to_num(found.errors))

    def cell(self, subset: Array) -> str:
        """A subset in full, for a table."""
        separator = ", " if any(" " in name for name in self.names) else " "
        return separator.join(self.names[column] for column in subset) or "none"

    def phrase(self, subset: Array) -> str:
        """A subset in a few words, for a sentence."""
        words = [shorten(self.names[column]) for column in subset]
        if len(words) > _MOST_NAMED:
            words[_MOST_NAMED - 1 :] = [f"{len(words) - _MOST_NAMED + 1} others"]
        return listing(words) or "no attribute"

    def _take(self, columns: list[int]) -> Self:
        return replace(
            self,
            names=tuple(self.names[column] for column in columns),
            sources=tuple(self.sources[column] for column in columns),
            X=self.X[:, columns],
            X_held=self.X_held[:, columns],
        )
