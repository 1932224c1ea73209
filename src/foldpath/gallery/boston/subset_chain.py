"""Subset search by validation error: one subset of each size, with its errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.gallery.boston.design import Design, Scores
from foldpath.plots.figure import Mark
from foldpath.plots.marks import BLUE, Line, chosen
from foldpath.selection.criteria import least_mse
from foldpath.solvers.subsets.errors import MAX_ENUMERATED, best_of_each_size, subset_errors
from foldpath.solvers.subsets.stepwise import backward_order, forward_order


@dataclass(frozen=True)
class Chain:
    """`subsets[k]` holds the positions of k attributes, chosen by validation error."""

    design: Design
    subsets: list[Array]
    scores: Scores

    @classmethod
    def of(cls, design: Design, subsets: list[Array]) -> Self:
        return cls(design, subsets, design.score(design.fit(subsets)))

    @classmethod
    def exhaustive(cls, design: Design) -> Self:
        """The best of all the subsets of each size."""
        return cls.of(design, best_of_each_size(subset_errors(design.reduced, design.held)[1]))

    @classmethod
    def stepwise(cls, design: Design, search: str) -> Self:
        """The subsets that `forward` or `backward` search passes through."""
        steps = forward_order if search == "forward" else backward_order
        order = steps(design.reduced, held=design.held)
        return cls.of(design, [order[:size] for size in range(len(order) + 1)])

    @property
    def sizes(self) -> Array:
        return np.arange(len(self.subsets))

    @property
    def size(self) -> int:
        """The size with the least validation error."""
        return least_mse(self.scores.validation, self.design.y)

    @property
    def best(self) -> Array:
        return self.subsets[self.size]

    @property
    def mse(self) -> float:
        return float(self.scores.validation[self.size])

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "size": self.sizes,
                "features": map(self.design.cell, self.subsets),
                "train_mse": self.scores.train,
                "validation_mse": self.scores.validation,
            }
        )

    def validation_marks(self) -> list[Mark]:
        """The validation curve, its standard error and its minimum."""
        middle, errors = self.scores.validation, self.scores.errors
        label, marker = "validation, ± one standard error", "o" if len(middle) <= 50 else ""
        curve = Line(
            self.sizes, middle, label, BLUE, "-", marker, low=middle - errors, high=middle + errors
        )
        return [curve, chosen(self.size, self.mse, "least validation error")]

    def error_range(self) -> tuple[float, float]:
        """The least and the greatest error that its curves show."""
        train, middle, errors = self.scores.train, self.scores.validation, self.scores.errors
        return min(train.min(), middle.min()), max(train.max(), (middle + errors).max())


def few_of(design: Design, wanted: Sequence[str] | int) -> Design:
    """The attributes whose subsets are all tried."""
    design = design if isinstance(wanted, int) else design.named(wanted)
    count = min(wanted, len(design.names)) if isinstance(wanted, int) else len(design.names)
    if count > MAX_ENUMERATED:
        raise FoldpathError(
            f"study.attributes gives {count:,} columns, and the limit for trying every subset is "
            f"{MAX_ENUMERATED}; give fewer, or use study=stepwise"
        )
    return design.independent(count)


def searchable(design: Design, wanted: Sequence[str] | int) -> Design:
    """Backward search starts from the full fit, which needs some rows for each attribute."""
    if not isinstance(wanted, int):
        design = design.named(wanted)
        wanted = len(design.names)
    return design.independent(max(1, min(wanted, len(design.y) // 2)))
