"""Least squares on every leading set of a matrix's columns, from one factorisation."""

import math
from collections.abc import Iterable

import numpy as np
from numba import njit
from scipy.linalg import lapack, qr, solve_triangular

from foldpath.arrays import Array

_PANEL = 32
_DEPENDENT = 1e-12
"""A column is left out if no more than this share of its length lies outside the earlier ones."""


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def orthogonalise(rows: Array, count: int) -> float:
    """Make `rows[count]` orthonormal to the rows before it. Return its length before rescaling.

    One pass of Gram-Schmidt leaves rounding errors in proportion to what it took away, which may
    be nearly everything. The second pass removes them.
    """
    new = rows[count]
    for step in range(2 * count):
        earlier, product = rows[step % count], 0.0
        for i in range(len(new)):
            product += earlier[i] * new[i]
        for i in range(len(new)):
            new[i] -= product * earlier[i]
    square = 0.0
    for i in range(len(new)):
        square += new[i] * new[i]
    length = math.sqrt(square)
    for i in range(len(new)):
        new[i] /= length
    return length


def leading_fits(blocks: Iterable[Array], n_targets: int, sizes: Array) -> Array:
    """The coefficients of the fits on the first `sizes[i]` columns: (n_sizes, n_targets, p).

    `blocks` are the rows of [A | Y], some at a time. If there are several, the first is tall.

    If A = QR, the first k columns of A are Q times the first k columns of R, so one factorisation,
    at O(np²), serves every k. A column that depends on earlier ones gets the coefficient 0,
    whatever its units. The fits are backward stable, so predictions between the rows lose about
    log₁₀ cond(A) digits.
    """
    reduced = None
    for block in blocks:
        if reduced is None:
            reduced = qr(block, mode="raw", check_finite=False)[1]
        else:
            reduced = lapack.dtpqrt(0, min(_PANEL, 1 + len(reduced) // 8), reduced, block)[0]
    assert reduced is not None
    columns, targets = reduced[:, :-n_targets].T, reduced[:, -n_targets:]
    kept, basis = _independent(columns)
    coefficients = np.zeros((len(sizes), n_targets, len(columns)))
    if len(kept):
        used = kept[:, None] < sizes
        right = used[:, :, None] * (basis @ targets)[:, None, :]
        triangle = basis @ columns[kept].T
        solved = solve_triangular(triangle, right.reshape(len(kept), -1), check_finite=False)
        coefficients[..., kept] = solved.reshape(right.shape).transpose(1, 2, 0)
    return coefficients


def _independent(columns: Array) -> tuple[Array, Array]:
    """The vectors that do not depend on earlier ones, and the orthonormal rows that they yield."""
    largest = np.abs(columns).max(axis=1, keepdims=True, initial=0)
    columns = columns / np.where(largest > 0, largest, 1)
    floors = _DEPENDENT * np.linalg.norm(columns, axis=1)
    basis = np.empty((min(columns.shape), columns.shape[1]))
    kept: list[int] = []
    for index, column in enumerate(columns):
        if len(kept) == len(basis):
            break
        basis[len(kept)] = column
        if orthogonalise(basis, len(kept)) > floors[index]:
            kept.append(index)
    return np.array(kept, dtype=np.intp), basis[: len(kept)]
