"""Solving (A + sI)x = b for many shifts s of one symmetric positive semidefinite matrix.

Householder reflections give A = QTQᵀ with T tridiagonal, in 4n³/3 operations. Then
A + sI = Q(T + sI)Qᵀ, and each shift costs O(n) to solve and O(n²) to turn back. That is the first
step of an eigendecomposition, and the rest is not needed. A few shifts are cheaper by Cholesky's
method, at n³/3 each.

Both are backward stable. The reduction loses the digits of the condition number of A + sI, and
Cholesky's method only those of that matrix scaled to a unit diagonal.
"""

import numpy as np
from scipy.linalg import lapack

from foldpath.arrays import Array

_MOST_FACTORED = 4
_PANEL = 32


def solve_shifted(A: Array, B: Array, shifts: Array, most_condition: float | None = None) -> Array:
    """Solutions of shape (n_shifts, n_targets, n) for the columns of `B`. `A` is not changed.

    They are NaN where the shifted matrix is not positive definite to working precision, or where
    no method keeps the condition number below `most_condition`.
    """
    solutions = np.full((len(shifts), B.shape[1], len(A)), np.nan)
    if len(shifts) > _MOST_FACTORED and len(A) > 1:
        _by_reduction(A, B, shifts, most_condition, solutions)
    for index in np.flatnonzero(np.isnan(solutions[:, 0, 0])):
        factor = cholesky(A, shifts[index], most_condition)
        if factor is not None:
            solutions[index] = lapack.dpotrs(factor, B, lower=True)[0].T
    return solutions


def cholesky(A: Array, shift: float, most_condition: float | None = None) -> Array | None:
    """L with LLᵀ = A + shift·I, or None if it fails or the scaled condition number is too large."""
    shifted = A.copy()
    shifted.flat[:: len(A) + 1] += shift
    factor, failed = lapack.dpotrf(shifted.T, lower=True, overwrite_a=True)
    if failed or not np.isfinite(factor.diagonal()).all():
        return None
    if most_condition is None:
        return factor
    # With a unit diagonal, the norm of the inverse is what magnifies the errors of the entries.
    scaled = factor / np.sqrt(A.diagonal() + shift)[:, None]
    return factor if lapack.dpocon(scaled, 1.0, "L")[0] * most_condition > 1 else None


def _by_reduction(
    A: Array, B: Array, shifts: Array, most_condition: float | None, solutions: Array
) -> None:
    n = len(A)
    reflectors, diagonal, beside, scalars, _ = lapack.dsytrd(A.T, lower=True, lwork=_PANEL * n)
    reflectors = np.asfortranarray(reflectors[1:, :-1])

    def reflect(vectors: Array, trans: str) -> Array:
        # With little room LAPACK takes the reflections one at a time, which suits few vectors.
        count = vectors.shape[1]
        room = count if count < 8 else 2 * _PANEL * (count + 2 * _PANEL + 1)
        vectors[1:] = lapack.dormqr("L", trans, reflectors, scalars, vectors[1:], room)[0]
        return vectors

    usable = np.arange(len(shifts))
    if most_condition is not None:
        spectrum = lapack.dsterf(diagonal, beside)[0]
        usable = np.flatnonzero((spectrum[0] + shifts) * most_condition > spectrum[-1] + shifts)
    rotated = reflect(np.array(B, order="F"), "T")
    for index in usable:
        *_, solution, failed = lapack.dptsv(diagonal + shifts[index], beside, rotated)
        if not failed:
            solutions[index] = solution.T
    reflect(solutions.reshape(-1, n).T, "N")
