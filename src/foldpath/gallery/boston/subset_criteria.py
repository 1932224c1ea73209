"""Subset search by Cp, AIC and BIC, which hold no rows out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.gallery.boston.design import Design
from foldpath.selection.criteria import aic, bic, least_mse, mallows_cp
from foldpath.solvers.subsets.errors import best_of_each_size, subset_errors
from foldpath.solvers.subsets.stepwise import forward_order


def fittest_subsets(design: Design, exhaustive: bool = True) -> tuple[list[Array], pd.DataFrame]:
    """The best-fitting subset of each size on all the rows, and a table of its criteria.

    Unless `exhaustive`, the subsets are those that forward search passes through.
    """
    pooled = _pooled(design)
    if exhaustive:
        subsets = best_of_each_size(subset_errors(pooled.reduced)[0])
    else:
        order = forward_order(pooled.reduced)
        subsets = [order[:size] for size in range(len(order) + 1)]
    mse, rows = pooled.score(pooled.fit(subsets)).train, len(pooled.y)
    sizes = np.arange(len(subsets))
    return subsets, pd.DataFrame(
        {
            "size": sizes,
            "features": map(design.cell, subsets),
            "cp": mallows_cp(mse, sizes, rows, variance=mse[-1]),
            "mse": mse,
            "aic": aic(mse, sizes + 1, rows),
            "bic": bic(mse, sizes + 1, rows),
        }
    )


def cp_coefficients(design: Design, exhaustive: bool) -> Array:
    """The coefficients of the subset that Cp chooses, fitted on all the rows."""
    subsets, criteria = fittest_subsets(design, exhaustive)
    return _pooled(design).fit([subsets[least_mse(criteria["cp"], design.y)]]).coef[0]


def _pooled(design: Design) -> Design:
    return replace(
        design, X=np.vstack([design.X, design.X_held]), y=np.append(design.y, design.y_held)
    )
