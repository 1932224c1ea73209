"""Least squares on every leading set of a matrix's columns, from one factorisation."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.linalg import qr, solve_triangular

from foldpath.arrays import Array

_DEPENDENT = 1e-12
"""A column is left out if no more than this share of its length lies outside the earlier ones."""


def orthogonalise(vector: Array, basis: Array) -> tuple[Array, float]:
    """The part of `vector` orthogonal to the orthonormal rows of `basis`, and its length.

    One pass of Gram-Schmidt leaves an error of the size of what it removed. The second removes it.
    """
    vector = vector - basis.dot(vector).dot(basis)
    vector -= basis.dot(vector).dot(basis)
    return vector, math.sqrt(vector.dot(vector))


def leading_fits(blocks: Iterable[Array], n_targets: int, sizes: Array) -> Array:
    """The coefficients of the fits on the first `sizes[i]` columns: (n_sizes, n_targets, p).

    `blocks` are the rows of [A | Y], some at a time. If A = QR, the first k columns of A are Q
    times the first k columns of R, so one factorisation, at O(np²), serves every k. A column that
    depends on earlier ones gets the coefficient 0, whatever its units. The fits are backward
    stable, so predictions between the rows lose about log₁₀ cond(A) digits.
    """
    reduced = None
    for block in blocks:
        stacked = block if reduced is None else np.vstack([reduced, block])
        reduced = qr(stacked, mode="raw", check_finite=False)[1]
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
        new, length = orthogonalise(column, basis[: len(kept)])
        if length > floors[index]:
            basis[len(kept)] = new / length
            kept.append(index)
    return np.array(kept, dtype=np.intp), basis[: len(kept)]
