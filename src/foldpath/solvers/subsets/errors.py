"""The training and held-out error of every subset of some columns.

Held-out errors have no bound to prune by, so all 2ᵖ subsets are visited. They are built by
doubling: each subset of the first j columns holds the later columns and the target with its own
columns taken out, and gives one subset without column j + 1 and one with it. The held-out rows
undergo the same operations, so they end as the residuals. Most subsets have few columns left to
update, and each costs O(p) on average, whatever the number of rows.
"""

import numpy as np

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.solvers.least_squares import Reduced, reduce_rows

MAX_ENUMERATED = 24
"""The most columns whose subsets are all scored."""

_CACHED_CELLS = 2**17


def held_out_rows(problem: Reduced, X: Array, y: Array) -> Array:
    """Held-out rows, standardised as in the problem and QR-compressed, with the target last.

    For standardised coefficients b, the squared length of `rows @ [b, -1]` is their MSE.
    """
    columns = (X - problem.centres - problem.remainders) / problem.scales
    held = reduce_rows(columns, y - problem.means, fit_intercept=False)
    return np.hstack([held.columns * held.scales, held.targets])


def subset_errors(problem: Reduced, held: Array | None = None) -> Array:
    """Training and held-out MSE, of shape (2, 2ᵖ). Subset s has column j if bit j of s is set.

    A column that depends on a subset's earlier columns gets the coefficient 0.
    """
    n_fitting, n_columns = problem.columns.shape
    if n_columns > MAX_ENUMERATED:
        raise FoldpathError(
            f"cannot score every subset of {n_columns:,} columns; the limit is {MAX_ENUMERATED}"
        )
    rows = problem.stacked(held)
    errors = np.empty((2, 2**n_columns))
    floors = np.append(problem.noise**2, 0)
    _double(rows.T[:, :, None], floors[:, None], np.zeros(1, np.intp), 1, n_fitting, errors)
    return errors


def best_of_each_size(errors: Array) -> list[Array]:
    """The columns of the subset with the least error at each size, from one row of errors."""
    sizes = np.bitwise_count(np.arange(len(errors), dtype=np.uint32))
    groups = (np.flatnonzero(sizes == size) for size in range(sizes[-1] + 1))
    return [members(group[errors[group].argmin()]) for group in groups]


def members(subset: int) -> Array:
    """The columns of the subset with this number."""
    return np.flatnonzero(subset >> np.arange(MAX_ENUMERATED) & 1)


def _double(
    vectors: Array, floors: Array, subsets: Array, bit: int, n_fitting: int, errors: Array
) -> None:
    """Fill in `errors` for all extensions of `subsets`. `vectors` is (column, row, subset)."""
    if len(vectors) == 1:
        for side, residuals in zip(errors, np.split(vectors[0], [n_fitting]), strict=True):
            side[subsets] = np.einsum("rs,rs->s", residuals, residuals)
        return
    products = np.einsum("crs,rs->cs", vectors[:, :n_fitting], vectors[0, :n_fitting])
    multiples = products[1:] / np.where(products[0] > floors[0], products[0], np.inf)
    without = (vectors[1:], floors[1:], subsets)
    having = (
        vectors[1:] - multiples[:, None] * vectors[0],
        floors[1:] + multiples**2 * floors[0],
        subsets + bit,
    )
    branches = [without, having]
    if 2 * vectors.size <= _CACHED_CELLS:
        joined = [np.concatenate(pair, axis=-1) for pair in zip(without, having, strict=True)]
        branches = [(joined[0], joined[1], joined[2])]
    for branch in branches:
        _double(*branch, 2 * bit, n_fitting, errors)
