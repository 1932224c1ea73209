"""Ridge or the lasso along a grid of λ that is laid out from the data."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.estimators.penalised import Lasso, Ridge
from foldpath.gallery.boston.design import Design
from foldpath.paths.native.penalised import LassoPath, RidgePath
from foldpath.selection.rules import choose
from foldpath.solvers.lasso import emptying_penalty
from foldpath.words import counted


@dataclass(frozen=True)
class PenaltyCurve:
    """One model on one set of attributes, at rising penalties from 0.

    `total` is the validation MSE plus the penalty term, and `errors` the former's standard error.
    """

    model: str
    scaled: bool
    penalties: Array
    coef: Array
    validation: Array
    errors: Array
    total: Array

    @classmethod
    def of(cls, model: str, design: Design, scaled: bool, points: int, margin: float) -> Self:
        """`model` is "ridge" or "lasso". If `scaled`, the fitting rows span [0, 1]."""
        spreads, varies = design.reduced.scales, design.reduced.noise < 1
        if scaled:
            least, span = design.X.min(axis=0), np.where(varies, np.ptp(design.X, axis=0), 1)
            X, X_held = (design.X - least) / span, (design.X_held - least) / span
            design, spreads = replace(design, X=X, X_held=X_held), spreads / span
        spreads = spreads[varies]
        if model == "ridge":
            # Ridge halves a direction's coefficient where λ equals its variance.
            low, high = spreads.min() ** 2 / margin, (spreads**2).sum() * margin
        else:
            high = emptying_penalty(design.X, design.y) or 1.0
            low = high * spreads.min() / spreads.max() / margin
        penalties = np.append(0, np.geomspace(low, high, points))
        candidates = [{"penalty": penalty} for penalty in penalties]
        path = (
            RidgePath(Ridge(), candidates) if model == "ridge" else LassoPath(Lasso(), candidates)
        )
        fits = path.fit(design.X, design.y).functions
        scores = design.score(fits)
        sizes = (fits.coef**2 if model == "ridge" else np.abs(fits.coef)).sum(axis=1)
        total = scores.validation + penalties * sizes
        end = _ridge_end(penalties, total, high / margin) if model == "ridge" else len(total)
        end = max(end, choose(scores.validation) + 2)  # or its least error would be cut off
        parts = (penalties, fits.coef, scores.validation, scores.errors, total)
        return cls(model, scaled, *(part[:end] for part in parts))

    @property
    def n_attributes(self) -> int:
        return self.coef.shape[1]

    @property
    def scale(self) -> str:
        return "rescaled" if self.scaled else "raw"

    @property
    def inputs(self) -> str:
        return counted(self.n_attributes, f"{self.scale} attribute")

    @property
    def least_total(self) -> int:
        """The position of the least total. It is 0 if no penalty lowers it."""
        return choose(self.total)

    @property
    def least_validation(self) -> int:
        return choose(self.validation)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "model": self.model,
                "features": self.n_attributes,
                "scaled": self.scaled,
                "penalty": self.penalties,
                "validation_mse": self.validation,
                "total": self.total,
                "nonzero": np.count_nonzero(self.coef, axis=1),
            }
        )


def _ridge_end(penalties: Array, total: Array, halving: float) -> int:
    """One point past the last dip of the total or, with no dip, past the λ that halves the fit."""
    dips = np.flatnonzero(total < total[0] * (1 - 1e-9))
    return int(dips[-1] if len(dips) else np.searchsorted(penalties, halving)) + 2
