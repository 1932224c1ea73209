"""Least squares on a subset of the columns, for many sizes from one search.

Every search works on the QR triangle of [X y], so after O(np²) the number of rows no longer
matters. A stepwise search then costs O(p³) for all sizes, and an exhaustive one is exponential at
worst. The chosen columns are refitted by `least_squares`, and have its accuracy.
"""

__lazy_modules__ = ["foldpath.solvers.subsets.branch_and_bound"]

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.solvers.least_squares import LinearFit, Reduced, reduce_rows, solve
from foldpath.solvers.subsets.branch_and_bound import best_subsets
from foldpath.solvers.subsets.stepwise import backward_order, forward_order

MAX_OPERATIONS = 10**10
"""The most work that an exhaustive search may do, which is some seconds' worth."""

MAX_PRUNED_COLUMNS = 64
"""With more columns, an exhaustive search must be affordable even if no branch is pruned."""

_COLUMNS_PER_STEP = 40
"""Compressing this many columns costs about as much as one forward step on the original rows."""


def select_subsets(
    X: Array, y: Array, weights: Array | None, sizes: Sequence[int], search: str
) -> tuple[Array, LinearFit]:
    """For each size, the columns that `search` chooses by training error, and their fit.

    The first result is a mask of shape (n_sizes, n_columns). A size beyond the rank is made up with
    the first unused columns, and one beyond the number of columns takes them all.
    """
    n_rows, n_columns = X.shape
    sizes = [min(int(size), n_columns) for size in sizes]
    if search == "exhaustive":
        _check_affordable(n_rows, n_columns, sizes)
    few = search == "forward" and max(sizes) * _COLUMNS_PER_STEP < n_columns
    problem = reduce_rows(X, y, weights, compress=not few)
    # Scaling the target keeps its squares within range, whatever its unit.
    unit = replace(problem, targets=problem.targets / (np.abs(problem.targets).max(initial=0) or 1))
    supports = np.zeros((len(sizes), n_columns), dtype=bool)
    for support, size, chosen in zip(supports, sizes, _search(unit, sizes, search), strict=True):
        support[chosen] = True
        support[np.flatnonzero(~support)[: size - len(chosen)]] = True
    return supports, fit_subsets(problem, supports)


def fit_subsets(problem: Reduced, supports: Array) -> LinearFit:
    """Least squares on the columns in each row of the mask `supports`."""
    coef = np.zeros(supports.shape)
    for row, used in zip(coef, supports, strict=True):
        row[used] = solve(problem.columns[:, used], problem.targets, problem.noise[used])[:, 0]
    return problem.restore(coef)


def _search(problem: Reduced, sizes: list[int], search: str) -> list[Array]:
    if search != "exhaustive":
        forward = search == "forward"
        order = forward_order(problem, max(sizes)) if forward else backward_order(problem)
        return [order[:size] for size in sizes]

    found = best_subsets(problem, sizes, MAX_OPERATIONS)
    if found is None:
        raise _too_long(problem.columns.shape[1], max(sizes))
    return found


def _check_affordable(n_rows: int, n_columns: int, sizes: list[int]) -> None:
    """Refuse a large exhaustive search that has too many columns or too few rows to prune."""
    if n_columns <= MAX_PRUNED_COLUMNS and n_columns < n_rows:
        return
    depth = min(n_rows - 1, n_columns)
    largest = max((size for size in sizes if size < depth), default=0)
    if math.comb(n_columns, min(largest, n_columns // 2)) * depth > MAX_OPERATIONS:
        raise _too_long(n_columns, largest)


def _too_long(n_columns: int, size: int) -> FoldpathError:
    return FoldpathError(
        f"an exhaustive search for up to {size:,} of these {n_columns:,} columns is past the limit "
        f'of {MAX_OPERATIONS:,} operations; use search="forward", a smaller size or fewer columns'
    )
